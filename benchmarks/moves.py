"""Moved pages: the matcher on its own, and a job whose whole site moves. Run as a module, it matches a file."""

import pickle
import random
import sys
from itertools import accumulate
from pathlib import Path

from aiohttp import web

from benchmarks.growth import random_names
from benchmarks.jobs import write_job
from benchmarks.servers import anchors, free_port, hosts, page
from benchmarks.timing import Bench, Timed, compare, same_work, timed
from blink.links.fingerprints import text_fingerprint
from blink.links.matching import Page, match_pages

WORDS = random_names(30_000)
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))


def _text(seed: int, is_edited: bool = False) -> str:
    """300 words, of which 60 are its section's template. An edit rewrites 60 others."""
    template, own, edit = (random.Random(each) for each in (-1 - seed % 50, seed, seed + 10**9))
    parts = [(template, 60), (own, 180), (edit if is_edited else own, 60)]
    return " ".join(word for chance, count in parts for word in chance.choices(WORDS, cum_weights=_ZIPF, k=count))


def _site(count: int, is_new: bool) -> list[Page]:
    """Every page gets an edit and an address that has nothing of the old one, and every other a new title."""
    pages = []
    for number in range(count):
        name = " ".join(random.Random(number + 10**9 * (is_new and number % 2)).choices(WORDS, k=3))
        path = f"p/{count - number}" if is_new else f"s{number % 50}/{name.replace(' ', '-')}"
        fingerprint = text_fingerprint(_text(number, is_new))._replace(title=f"{name} | Notes", name=name)
        pages.append(Page(f"https://example.org/{path}", fingerprint))
    return pages


def matching(bench: Bench) -> None:
    def run(count: int) -> Timed:
        (file := bench.scratch / "pages").write_bytes(pickle.dumps((_site(count, False), _site(count, True))))
        result = timed((sys.executable, "-m", "benchmarks.moves", file), variables={"PYTHONPATH": str(Path.cwd())})
        same_work(int(result.output) > 0.99 * count, f"only {result.output.strip()} pages were matched")
        return result

    small, large = run(10_000), run(100_000)
    compare("Matching 100,000 lost pages with 100,000 new ones", large, "10,000 with 10,000", small)


def moved_site(bench: Bench) -> None:
    count, port, flag = 10_000, free_port(), bench.scratch / "moved"

    async def answer(request: web.BaseRequest) -> web.Response:
        folder = "/new/" if flag.exists() else "/old/"
        name = "0" if request.path == "/" else request.path.removeprefix(folder)
        if not name.isdigit() or int(name) >= count:
            return page("", 404)
        links = anchors([f"{folder}{(int(name) * 5 + step) % count}" for step in range(5)])
        return page(f"<main><h1>Note {name}</h1><p>{_text(int(name))}</p></main><nav>{links}</nav>")

    with hosts(answer, ["127.0.0.1"], port):
        job = write_job(bench.scratch, f"http://127.0.0.1:{port}/")
        first = timed(("blink", "crawl", "run", job))
        flag.touch()
        second = timed(("blink", "crawl", "run", job))
    exported = timed(("blink", "export", "redirects", job, "--format", "csv")).output.count(",301,")
    same_work(exported == count, f"{exported} redirects were exported")
    compare(f"A job's crawl that finds all its {count:,} pages moved", second, "Its first crawl", first)


if __name__ == "__main__":
    old, new = pickle.loads(Path(sys.argv[1]).read_bytes())
    found = match_pages(old, new)
    pairs = ((found.get(lost.url), its.url) for lost, its in zip(old, new, strict=True))
    print(sum(match is not None and match.is_confirmed and match.target == url for match, url in pairs))
