"""A job with a long history: its listings, and its dashboard and API while a crawl is writing."""

import io
import subprocess
import time
from contextlib import redirect_stderr, redirect_stdout
from urllib.parse import quote, urlsplit
from urllib.request import urlopen

from werkzeug.routing import Map, Rule

from benchmarks.large_job import OWNER, LargeSite, large_job, on_each_database
from benchmarks.servers import free_port, listening
from benchmarks.timing import Bench, median_seconds, row, same_work
from blink.cli.main import main
from blink.job import paths
from blink.job.model import Job
from blink.runs.job_store import open_store
from blink.store.history import runs
from blink.store.state.site import find_site, save_site

_PAGES, _API = "/dashboard/results/site", "/api/results/jobs/site"
# These read nothing of a job's history, or only one file, or they show the Report tab's content again.
_NOT_TIMED = (
    *("/auth/", "/static/", "/notifications/", "/dashboard/account", "/dashboard/admin/users"),
    *("/page-source", "/artifacts/", "/relaunch", "/report.pdf", "/shared/"),
)


def listing_times(job: Job, site: LargeSite, rounds: int) -> dict[str, float]:
    """In this process, so without Python's start and the imports."""

    def perform(command: str) -> None:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            same_work(main([*command.split(), "--job", str(job.path)]) == 0, f"{command} failed")

    commands = [f"jobs {name}" for name in ("history", "pages", "external-links", "pages-diff", "external-links-diff")]
    commands += [f"jobs external-link-sources --target-url {site.link_url(0)}", "jobs pages-content-metrics"]
    commands += [f"jobs page-text --url {site.url}/", "jobs db-stats", "check show", "check show --only-failed"]
    commands += ["check ignore list", "check ignore impact", "alerts list"]
    perform(commands[0])
    return {command: median_seconds(lambda command=command: perform(command), rounds) for command in commands}


def page_paths(job: Job, site: LargeSite) -> list[str]:
    """Each old run is asked for once, so that nothing of it is cached."""
    home, footer, old = quote(f"{site.url}/"), quote(site.link_url(0)), site.runs // 2
    views = ("broken", "new", "still", "mended", "unverified", "warnings", "ignored", "skipped", "all")
    of_run = ["", "/pages", "/structure", "/changes", "/logs", f"/page?url={home}"]
    of_job = ["", "/history", "/crawls", "/link-checks", "/files", "/totals", "/settings", "/fix", "/redirects"]
    of_job += [f"/latest?show={view}" for view in views] + [f"/latest{path}" for path in of_run[1:]]
    of_job += [f"/runs/{old - 3 * index}{path}" for index, path in enumerate(of_run)] + [f"/runs/{site.runs + 1}"]
    of_job += [f"/latest?show=all&q={text}" for text in ("article/8999", "note+8999", "herons", "part7/", "404")]
    of_job += ["/latest?q=herons", "/latest?show=all&sort=url", "/latest?include_status=404&page=20"]
    of_job += ["/latest/pages?show=all&sort=url", "/latest/pages?show=all&q=page89", f"/fix?owner={OWNER}"]
    of_job += ["/report", "/fix?q=page89", "/alerts", "/alerts?state=all", "/alerts?q=herons"]
    of_job += [f"/link?url={footer}", f"/link?url={quote(site.link_url(7))}"]
    of_job += [f"/reports/{max(paths.reports_dir(job).iterdir()).name}", f"/logs/{time.strftime('%F', time.gmtime())}"]
    of_api = ["/runs", f"/runs/{site.runs}", f"/runs/{old + 10}", f"/runs/{site.runs}/page-main-text?url={home}"]
    of_api += [f"/runs/{site.runs}/structure", f"/runs/{old + 20}/structure?external_mode=failed"]
    of_api += ["/state", "/links", "/links?show=all", "/links?q=herons", f"/sources?url={footer}"]
    of_api += ["/alerts", "/alerts/1", "/settings", "/settings/exclusions?pattern=article/89", "/settings/changes"]
    others = ["/", "/health", "/metrics", "/dashboard", "/dashboard/results", "/dashboard/schedule", "/dashboard/mine"]
    others += [
        "/dashboard/admin/runtime",
        "/dashboard/admin/add-site",
        "/dashboard/admin/mail",
        "/dashboard/admin/team",
    ]
    others += ["/api/schedule", "/api/results/jobs", f"/api/alerts/mine?owner={OWNER}"]
    return [*(_PAGES + path for path in of_job), *(_API + path for path in of_api), *others]


def download_paths(site: LargeSite) -> list[str]:
    of_run = (f"{run}/{name}" for run in ("/latest", f"/runs/{site.runs // 5}") for name in ("links.csv", "pages.csv"))
    return [_PAGES + path for path in (*of_run, "/fix.csv", "/redirects/download")]


def untimed_routes(timed: list[str]) -> set[str]:
    from blink.web.app import ROUTES

    routes = {route.path for route in ROUTES if route.method == "GET"}
    matcher = Map([Rule(path, endpoint=path) for path in routes]).bind("")
    routes -= {matcher.match(urlsplit(path).path)[0] for path in timed}
    return {path for path in routes if not any(part in path for part in _NOT_TIMED)}


def view_times(job: Job, wanted: list[str], rounds: int) -> tuple[dict[str, float], dict[str, float]]:
    """The first view of each since the site's state changed, and its later views."""
    port, first, later = free_port(), {}, {}

    def view(path: str, times: int) -> float:
        return median_seconds(lambda: urlopen(f"http://127.0.0.1:{port}{path}").read(), times)

    def crawl_is_writing() -> bool:
        with store.read() as db:
            return any(run.stats.pages for run in runs.live_runs(db))

    with (
        open_store(job) as store,
        listening(("blink", "serve", "--jobs-root", job.root, "--port", port, "--no-scheduler"), port),
        subprocess.Popen(
            ("blink", "crawl", "run", job.path), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as crawl,
    ):
        try:
            while crawl.poll() is None and not crawl_is_writing():
                time.sleep(0.2)
            for path in wanted:
                with store.write() as db:
                    save_site(db, find_site(db))
                first[path], later[path] = view(path, 1), view(path, rounds)
            same_work(crawl_is_writing(), "the crawl ended before the pages were timed")
        finally:
            crawl.terminate()
    return first, later


def report(what: str, times: dict[str, float]) -> None:
    slowest, middle = max(times, key=times.__getitem__), sorted(times.values())[len(times) // 2]
    name = slowest.removeprefix(_PAGES).partition(" --t")[0].partition("?url")[0] or "summary"
    row(
        f"{what}: the median of {len(times)}",
        f"{middle * 1000:.0f} ms",
        f"The slowest, `{name}`",
        f"{times[slowest] * 1000:.0f} ms",
        f"{sum(seconds >= 0.2 for seconds in times.values())} at 200 ms or more",
    )


def measure(bench: Bench) -> None:
    site = LargeSite()
    with site.serving(delay=0.2):
        job = large_job(bench.scratch, site, with_text=True)
        pages, downloads = page_paths(job, site), download_paths(site)
        if missing := untimed_routes(pages + downloads):
            raise SystemExit(f"These routes are not timed: {', '.join(sorted(missing))}")
        size = f"{site.runs} runs, {site.pages:,} pages and {site.links:,} links"
        for database in on_each_database(job):
            report(f"{database}: listing commands on {size}, past start-up", listing_times(job, site, bench.runs))
            first, later = view_times(job, pages + downloads, bench.runs)
            report(f"{database}: pages and API routes while a crawl writes, first view", {p: first[p] for p in pages})
            report(f"{database}: the same, later views", {path: later[path] for path in pages})
            report(f"{database}: CSV files and other downloads", {path: first[path] for path in downloads})
