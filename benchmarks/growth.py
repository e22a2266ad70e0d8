"""Inputs on which time or memory could grow faster than the job."""

import json
import random
import string
from functools import partial

from aiohttp import web

from benchmarks.servers import PROSE, anchors, free_port, hosts, page
from benchmarks.timing import Bench, Timed, row, same_work, timed


def _scan(pages: dict[str, str], other_hosts: int = 0, port: int = 0) -> Timed:
    async def answer(request: web.BaseRequest) -> web.Response:
        return page(pages.get(request.path, ""), 200 if request.path in pages else 404)

    port = port or free_port()
    with hosts(answer, ["127.0.0.1", *(f"127.8.0.{number + 1}" for number in range(other_hosts))], port):
        return timed(("blink", "scan", "--format", "json", f"http://127.0.0.1:{port}/"))


def random_names(count: int) -> list[str]:
    chance = random.Random(count)
    return ["".join(chance.choices(string.ascii_lowercase, k=16)) for _ in range(count)]


def _dead_anchors(count: int) -> dict[str, str]:
    names = random_names(count)
    headings = "".join(f'<h2 id="{name}">Notes</h2>' for name in names)
    return {"/": anchors([f"/notes#{name[:-1]}" for name in names]), "/notes": headings}


def _dead_pages(count: int) -> dict[str, str]:
    pages = {f"/{name}": PROSE + anchors([f"/{name[:-1]}"]) for name in random_names(count)}
    return {"/": anchors(list(pages)), **pages}


def suggestions(bench: Bench) -> None:
    for name, site, count in (("anchors", _dead_anchors, 2000), ("pages", _dead_pages, 500)):
        less, more = bench.race(partial(_scan, site(count)), partial(_scan, site(10 * count)))
        suggested = sum(bool(link["suggestion"]) for link in json.loads(more.output)["links"])
        same_work(suggested > 9 * count, f"only {suggested} suggestions")
        ratio = f"{more.seconds / less.seconds:.1f} times as long"
        row(f"{10 * count:,} dead {name}, each with a suggestion", more, f"{count:,}", less, ratio)


def memory(_: Bench) -> None:
    port, dense = free_port(), '<div><p><b>Note</b> <a href="#top">up</a></p></div>' * 20_000
    large = {f"/{number}": dense for number in range(100)}
    links = anchors([f"http://127.8.0.{number + 1}:{port}/{number}#top" for number in range(100)])
    row("100 external pages of 1 MB, each linked by a fragment", _scan({"/": links, **large}, 100, port), "", "", "")
    rows = "".join(f"<tr><td>Row {number}</td><td>{'some words ' * 4}</td></tr>" for number in range(50_000))
    row("A page of 4 MB, of rows with no table", _scan({"/": rows}), "", "", "")
