"""A job on a large site whose footer is full of dead links."""

from aiohttp import web

from benchmarks.jobs import write_job
from benchmarks.servers import PROSE, anchors, free_port, hosts, page
from benchmarks.timing import Bench, row, same_work, timed

PAGES, DEAD_LINKS = 5000, 500


def measure(bench: Bench) -> None:
    port = free_port()
    footer = anchors([f"http://127.0.0.2:{port}/partner/{number}" for number in range(DEAD_LINKS)])

    async def answer(request: web.BaseRequest) -> web.Response:
        if not (number := request.path[1:] or "0").isdigit() or int(number) >= PAGES:
            return page("", 404)
        own = anchors([f"/{(int(number) * 5 + step) % (PAGES - 1) + 1}" for step in range(5)])
        return page(f"<main><h1>Page {number}</h1>{PROSE * 5}\n{own}</main>\n<footer>{footer}</footer>")

    def megabytes(pattern: str) -> float:
        return max(file.stat().st_size for file in bench.scratch.glob(f"data/site/{pattern}")) / 1e6

    with hosts(answer, ["127.0.0.1", "127.0.0.2"], port):
        job = write_job(bench.scratch, f"http://127.0.0.1:{port}/")
        crawl, check = timed(("blink", "crawl", "run", "--check", job)), timed(("blink", "check", "run", job))
    same_work(f"reportable_failures={DEAD_LINKS}," in check.output, "not every dead link was found")
    sizes = f"The database has {megabytes('db/*'):.1f} MB, and a report {megabytes('reports/*'):.1f} MB"
    row(
        f"A job's crawl of {PAGES:,} pages with {DEAD_LINKS} dead links in their footer",
        crawl,
        "Its next check",
        check,
        sizes,
    )
