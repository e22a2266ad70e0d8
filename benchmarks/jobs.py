"""Runs of a job, which store what they find."""

import json
import shutil
from pathlib import Path

from aiohttp import web

from benchmarks.servers import PROSE, anchors, free_port, hosts, page, slow_web
from benchmarks.timing import Bench, Timed, compare, timed


def write_job(root: Path, url: str, **settings: object) -> Path:
    path = root / "site.job.json"
    path.write_text(json.dumps({"target": {"base_url": url}, **settings}))
    return path


def crawl(job: Path, afresh: bool) -> Timed:
    if afresh:
        shutil.rmtree(job.parent / "data", ignore_errors=True)
    return timed(("scrapy", "crawl", "site", "-a", f"job={job}"))


def second_run(bench: Bench) -> None:
    for outside_hosts in (5, 20):
        _second_run(bench, outside_hosts)


def _second_run(bench: Bench, outside_hosts: int) -> None:
    pages, port = 300, free_port()

    async def answer(request: web.BaseRequest) -> web.Response:
        number = request.path[1:] or "0"
        if not number.isdigit() or int(number) >= pages:
            return page("", 404)
        if request.headers.get("If-None-Match"):
            return web.Response(status=304)
        own = [f"/{(int(number) * 5 + step) % (pages - 1) + 1}" for step in range(5)]
        return page(PROSE * 50 + anchors(own + [url_of(int(number) * 10 + n) for n in range(10)]), ETag='"1"')

    with slow_web(outside_hosts, 0.1) as url_of, hosts(answer, ["127.0.0.1"], port):
        job, sizes = write_job(bench.scratch, f"http://127.0.0.1:{port}/"), {}

        def run(afresh: bool) -> Timed:
            result = crawl(job, afresh)
            sizes[afresh] = sum(file.stat().st_size for file in bench.scratch.glob("data/site/db/*"))
            return result

        first, second = bench.race(lambda: run(afresh=True), lambda: run(afresh=False))
    growth = f"The first run; the database grew by {sizes[False] / sizes[True] - 1:.1%}"
    compare(f"A second run: 300 pages, 3,000 links on {outside_hosts} hosts at 100 ms", second, growth, first)
