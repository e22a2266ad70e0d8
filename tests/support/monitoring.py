"""A job whose real runs go in this process, against a site on loopback that a test edits."""

import asyncio
import threading
import zlib
from contextlib import suppress
from multiprocessing import Pipe
from types import SimpleNamespace

import pytest

from blink.alerts import workflow
from blink.alerts.lifecycle import Action, ActionRequest
from blink.job.defaults import overlay
from blink.model.alerts import Actor
from blink.runs.job_run import plan_check, plan_crawl
from blink.runs.writer import preload, process
from blink.store.alerts.incidents import open_incidents
from blink.store.alerts.records import alerts_on
from blink.store.queries.snapshots import SiteState
from blink.util.clock import now
from blink.web.snapshot import Results
from tests.support.scanning import wait_for
from tests.support.stores import History
from tests.support.web import NOT_FOUND, Answer, file, html, links

MAINTENANCE = html("<h1>Down for maintenance</h1>", "Down for maintenance")
SETTINGS = {
    "crawl": {"render_mode": "never", "retry_count": 0},
    "link_check": {"implementation": "http", "retry_count": 0, "write_json_report": False},
    "content": {"extract_main_text": False},
}


class EditedSite:
    """Pages by path, each a list of hrefs. `fault(request)` may give another answer in the place of any."""

    def __init__(self, host):
        self.host, self.url = host, host.url
        self.pages, self.texts, self.sitemap = {}, {}, None
        self.fault, self.requests = lambda request: None, 0
        host.fallback = self._answer

    def fail(self, answer, paths=None, after=0, until=float("inf")):
        """Give `answer` for these paths or for all, between two counts of the requests from now."""
        self.requests = 0
        self.fault = lambda request: (
            answer if after < self.requests <= until and request.path in (paths or [request.path]) else None
        )

    def recover(self):
        self.fault = lambda request: None

    def _answer(self, request):
        with self.host.lock:
            self.requests += 1
            faulty = self.fault(request)
        if faulty:
            return faulty(request) if callable(faulty) else faulty
        if request.path == "/sitemap.xml" and self.sitemap is not None:
            entries = "".join(f"<url><loc>{self.url(path)}</loc></url>" for path in self.sitemap)
            return file(
                "application/xml", f'<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</urlset>'
            )
        if request.path not in self.pages:
            return NOT_FOUND
        text = self.texts.get(request.path, f"All about {request.path}")
        page = html(f"<p>{text}</p>{links(*self.pages[request.path])}", title=request.path)
        etag = f'"{zlib.crc32(page.body.encode())}"'
        return (
            Answer(304, "", {"ETag": etag})
            if request.headers.get("if-none-match") == etag
            else Answer(200, page.body, {"ETag": etag})
        )


class Monitor(History):
    """Runs the job `site`. URLs in what it returns are only paths."""

    def __init__(self, root, capsys, site, other):
        self.site, self.other = EditedSite(site), other
        super().__init__(root, capsys)

    def configure(self, **settings):
        super().configure(**overlay({"target": {"base_url": self.site.url()}, **SETTINGS}, settings))

    def crawl(self, check=True, stop_after=None):
        """`stop_after` is the count of requests at which it is interrupted."""
        self._run(plan_crawl(self.job, None, check=check, resume=False, use_cache=False), stop_after)

    def check(self):
        self._run(plan_check(self.job, None, run_id=None, limit=None))

    def _run(self, plan, stop_after=None):
        from blink.spiders.runner import run_plan

        async def run():
            running, goal = asyncio.ensure_future(run_plan(plan)), self.site.requests + (stop_after or 0)
            while stop_after and not running.done() and self.site.requests < goal:
                await asyncio.sleep(0.001)
            if stop_after and not running.done():
                plan.control.interrupt()
            await running

        wait_for(run())

    def act(self, action, url, length=None):
        with self.store.write() as db:
            request = ActionRequest(Action(action), Actor("Ann", "shell"), length)
            return [change.alert for change in workflow.act(self.job, db, [alerts_on(db, [url])[url]], request, now())]

    def retest(self, url):
        """Return what the retest says. No request is stored, as a running server would then make the retest too."""
        from blink.spiders.retests import retest

        with self.store.read() as db:
            alerts = list(alerts_on(db, [url]).values())
        return wait_for(retest(self.job, self.store, alerts))[url].remark

    def recheck(self, path):
        from blink.spiders.retests import recheck_page

        return wait_for(recheck_page(self.job, self.store, self.site.url(path)))

    def path_of(self, url):
        return url.removeprefix(self.site.url("")).removeprefix(self.other.url(""))

    def alerts(self, state="active"):
        """The id and the state of each link's latest alert."""
        listed = self.json("alerts list", "--state", state, "--limit", 0)
        return {self.path_of(alert["url"]): (alert["id"], alert["state"]) for alert in listed}

    def verdicts(self):
        return {self.path_of(row["target_url"]): row["verdict"] for row in self.json("check show", "--limit", 0)}

    def broken(self):
        return {path for path, verdict in self.verdicts().items() if verdict == "broken"}

    def look(self, question):
        """Return `question(results)` for the site's state."""
        with self.store.read() as db:
            return question(Results(self.job, SiteState(db)))

    def incidents(self):
        with self.store.read() as db:
            return set(open_incidents(db))

    def changes(self):
        """The counts of new and of fixed links."""
        return self.look(lambda results: (len(results.new), len(results.fixed)))

    def pages(self):
        return self.look(lambda results: {self.path_of(page.url) for page in results.pages if page.is_page})


class WriterThread:
    """Stands in for the writer's process, so that the test's clock holds for it too."""

    def __init__(self, _module):
        self.connection, theirs = Pipe()
        thread = threading.Thread(target=self._serve, args=(theirs,), daemon=True)
        thread.start()
        self.process, self.kill = SimpleNamespace(wait=thread.join), self.connection.close

    @staticmethod
    def _serve(line):
        with line, suppress(EOFError):
            process.serve(line)


@pytest.fixture
def monitor(jobs_root, capsys, site, other, monkeypatch, clock):
    """Name `either_database` first to run on both."""
    monkeypatch.setattr(preload, "Child", WriterThread)
    made = Monitor(jobs_root, capsys, site, other)
    yield made
    made.store.database.close()
