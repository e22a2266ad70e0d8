"""Crawls: real documentation, a small site, a site made by scripts, and very large ones."""

import asyncio
import json
import sys
from functools import partial
from pathlib import Path

from aiohttp import web

from benchmarks.servers import PROSE, StaticSite, anchors, free_port, hosts, nginx, page
from benchmarks.timing import LINKCHECKER, LINKINATOR, Bench, Command, Timed, compare, row, same_work, timed

DOCUMENTATION = {
    "Python": Path("/usr/share/doc/python3.11/html"),
    "PostgreSQL": Path("/usr/share/doc/postgresql-doc-15/html"),
    "SQLite": Path("/usr/share/doc/sqlite3"),
    "Django": Path("/usr/share/doc/python-django-doc/html"),
}
SCAN = ("blink", "scan", "--no-external", "--format", "json")
_PATIENCE = 10  # LinkChecker is stopped when it has taken this many times as long as blink


def linkinator(url: str) -> Command:
    flags = ("--recurse", "--check-fragments", "--check-css", "--format", "json")
    return (*LINKINATOR, url, *flags, "--skip", r"^(?!https?://127\.0\.0\.1:)")


def linkchecker(url: str, scratch: Path) -> Command:
    (scratch / "linkcheckerrc").write_text("[checking]\nmaxrequestspersecond=100000\n[AnchorCheck]\n")
    return (LINKCHECKER, "-f", scratch / "linkcheckerrc", "--no-status", "-o", "csv", url)


def _race(bench: Bench, site: StaticSite) -> tuple[Timed, Timed, Timed, Timed]:
    served = {}

    def crawl(name: str, command: Command, limit: float = 900) -> Timed:
        result = timed(command, limit)
        served[name] = site.pages_served()
        return result

    ours, no_browser, peer = bench.race(
        partial(crawl, "blink", (*SCAN, site.url)),
        partial(crawl, "no browser", (*SCAN, "--render", "never", site.url)),
        partial(crawl, "linkinator", linkinator(site.url)),
    )
    slow_peer = crawl("LinkChecker", linkchecker(site.url, bench.scratch), _PATIENCE * ours.seconds)
    for name in ("linkinator", "LinkChecker"):
        same_work(not served[name] - served["blink"], f"only {name} read {sorted(served[name] - served['blink'])[:3]}")
    same_work(len(served["linkinator"]) > 0.9 * len(served["blink"]), f"linkinator left out much of {site.url}")
    return ours, no_browser, peer, slow_peer


def documentation(bench: Bench) -> None:
    sums = [Timed(0)] * 4
    for name, root in DOCUMENTATION.items():
        with nginx(root, bench.scratch) as site:
            results = ours, no_browser, peer, _ = _race(bench, site)
        compare_crawls(f"{name} docs", ours, no_browser, peer)
        sums = [total + more for total, more in zip(sums, results, strict=True)]
    compare("The four, summed", sums[0], "linkinator", sums[2])
    compare("The same with `--render never`", sums[1], "linkinator", sums[2])
    compare("The four, summed", sums[0], "LinkChecker", sums[3])


def compare_crawls(work: str, ours: Timed, no_browser: Timed, peer: Timed) -> None:
    summary = json.loads(ours.output)["summary"]
    compare(f"{work}, {summary['pages']:,} pages, {summary['pages_rendered']} rendered", ours, "linkinator", peer)
    if summary["pages_rendered"]:
        compare("The same with `--render never`", no_browser, "linkinator", peer)


def small(bench: Bench) -> None:
    names = ["index.html", *(f"{number}.html" for number in range(9))]
    for name in names:
        (bench.scratch / name).write_text(page(PROSE * 20 + anchors(names)).text or "")
    with nginx(bench.scratch, bench.scratch) as site:
        ours, _, peer, slow_peer = _race(bench, site)
    compare("A site of ten pages", ours, "linkinator", peer)
    compare("A site of ten pages", ours, "LinkChecker", slow_peer)


def scripted(bench: Bench) -> None:
    """Each page is a shell that fetches its links."""
    pages = 300
    script = """fetch('/links' + location.pathname).then(answer => answer.json()).then(paths =>
        document.querySelector('#app').innerHTML = paths.map(path => `<a href="${path}">link</a>`).join(' '))"""

    async def answer(request: web.BaseRequest) -> web.Response:
        await asyncio.sleep(latency)
        if request.path == "/app.js":
            return web.Response(text=script, content_type="text/javascript", headers={"Cache-Control": "max-age=600"})
        number = request.path.rpartition("/")[2] or "0"
        if not number.isdigit() or int(number) >= pages:
            return page("", 404)
        if request.path.startswith("/links/"):
            return web.json_response([f"/{(int(number) * 5 + step) % (pages - 1) + 1}" for step in range(5)])
        return page('<div id="app"></div><script src="/app.js"></script>')

    for latency in (0, 0.05):
        port = free_port()
        url, loop = f"http://127.0.0.1:{port}/", (sys.executable, Path(__file__).with_name("playwright_loop.py"))
        with hosts(answer, ["127.0.0.1"], port):
            ours, by_links = bench.race((*SCAN, url), (*loop, url, "links"))
            by_quiet = timed((*loop, url, "networkidle"))
        counts = {json.loads(ours.output)["summary"]["pages"], int(by_links.output), int(by_quiet.output)}
        same_work(counts == {pages}, f"pages opened: {counts}")
        work = f"{pages} pages whose links come from scripts, at {latency * 1000:.0f} ms"
        compare(work, ours, "A Playwright loop that waits for a quiet network", by_quiet)
        compare(work, ours, "One that knows to wait for the first link", by_links)


def generated(pages: int, port: int, *command: object) -> Timed:
    async def answer(request: web.BaseRequest) -> web.Response:
        number = request.path.removeprefix("/").removeprefix("p/") or "0"
        if not number.isdigit() or int(number) >= pages:
            return page("", 404)
        return page(PROSE * 10 + anchors([f"/p/{(int(number) * 50 + step) % (pages - 1) + 1}" for step in range(50)]))

    with hosts(answer, ["127.0.0.1"], port):
        return timed(command)


def scale(_: Bench) -> None:
    port = free_port()
    less, more = (generated(pages, port, *SCAN, f"http://127.0.0.1:{port}/") for pages in (10_000, 100_000))
    same_work(json.loads(more.output)["summary"]["pages"] == 100_000, "blink left out pages")
    row("100,000 pages of 50 links", more, "10,000 pages", less, f"{more.seconds / less.seconds:.1f} times as long")
