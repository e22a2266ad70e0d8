"""A large site, and a job that has monitored it for a long time."""

import asyncio
import os
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from unittest.mock import patch

from aiohttp import web

from benchmarks.jobs import write_job
from benchmarks.servers import PROSE, free_port, hosts, page
from blink.alerts import workflow
from blink.alerts.lifecycle import Action, ActionRequest
from blink.items import LinkItem, PageItem
from blink.job import paths
from blink.job.load import load_job
from blink.job.model import Job
from blink.links.verdicts import Finding, Reason, WarningCode
from blink.model.alerts import Actor
from blink.model.pages import Outline
from blink.model.runs import RunKind, RunStats
from blink.runs.after_run import after_run
from blink.runs.job_store import open_store
from blink.runs.text_worker import work_off_some
from blink.runs.writer.config import writer_config
from blink.runs.writer.messages import WriteBatch
from blink.runs.writer.results import Writer
from blink.store.alerts.records import active_alerts
from blink.store.db.database import URL_VARIABLE, Database
from blink.store.db.job_store import JobStore
from blink.store.history import runs
from blink.store.state.ignore_rules import add_rule
from blink.store.upkeep.whole_job import copy_job
from blink.util.clock import now
from tests.support.postgres import Postgres, postgres_programs

OK = Finding(http_status=200)
NOT_FOUND = Finding(http_status=404).because(Reason.NOT_FOUND)
FORBIDDEN = Finding(http_status=403).because(Reason.FORBIDDEN)
MOVED = OK.warn(WarningCode.PERMANENT_REDIRECT)
OWNER = "ada@example.org"

_OTHER_HOSTS = [f"127.0.9.{number + 1}" for number in range(250)]
_BIRDS = ("Swifts", "Herons", "Wrens", "Terns", "Larks", "Kites", "Rooks")
_PLACES = ("on the moor", "by the weir", "in Småland", "at dusk", "in winter", "of the coast")


@dataclass
class LargeSite:
    """It has ten distinct links for each page. 2% are broken, 1% unverified, and 5% have a warning."""

    pages: int = 10_000
    runs: int = 100
    port: int = field(default_factory=free_port)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def links(self) -> int:
        return self.pages * 10

    def page_url(self, number: int) -> str:
        return f"{self.url}/part{number % 40}/page{number}" if number else f"{self.url}/"

    def link_url(self, number: int) -> str:
        """One link in 1,000 is an old address of one of the site's own pages."""
        if number % 1000 == 100:
            return f"{self.url}/old/article/{number}"
        return f"http://{_OTHER_HOSTS[number % len(_OTHER_HOSTS)]}:{self.port}/some/article/{number}"

    def links_on(self, number: int) -> tuple[list[str], list[str]]:
        """Five pages, its own nine links and one that another page has too; and a footer with a broken link."""
        inside = (self.page_url((number * 5 + step) % self.pages) for step in range(1, 6))
        outside = (*range(number * 9, number * 9 + 9), number * 31 % (self.pages * 9))
        return [*inside, *(self.link_url(each) for each in outside if each > 2)], list(map(self.link_url, range(3)))

    def body_of(self, number: int, run: int) -> str:
        def anchors(urls: list[str], first: int) -> str:
            texts = (f"{_BIRDS[n % 7]} {_PLACES[n % 6]}, note {n}" for n in range(first, first + len(urls)))
            return "\n".join(f'<a href="{url}">{text}</a>' for url, text in zip(urls, texts, strict=True))

        own, footer = self.links_on(number)
        news = f"<p>News of run {run // 10}.</p>" if number % 50 == 0 else ""
        return f"<main>{PROSE * 10}{news}{anchors(own, number * 15)}</main>\n<footer>{anchors(footer, 0)}</footer>"

    @contextmanager
    def serving(self, delay: float = 0) -> Iterator[None]:
        """Serve the pages. Every other link is dead."""

        async def answer(request: web.BaseRequest) -> web.Response:
            number = request.path.rpartition("/page")[2] if request.path != "/" else "0"
            await asyncio.sleep(delay)
            exists = number.isdigit() and int(number) < self.pages
            return page(self.body_of(int(number), self.runs + 1)) if exists else page("", 404)

        with hosts(answer, [*_OTHER_HOSTS, "127.0.0.1"], self.port):
            yield


def large_job(root: Path, site: LargeSite, with_text: bool = False) -> Job:
    """Write the job's file and its history, in which each run is a crawl and its check."""
    crawl = {"render_mode": "never", "concurrency": 8}
    content = {"extract_main_text": with_text, "main_text_extractor": "regex"}
    root.mkdir(exist_ok=True)
    job = load_job(write_job(root, f"{site.url}/", crawl=crawl, content=content))
    with open_store(job) as store:
        _write_runs(job, store, site)
        _work_on_alerts(job, store, site)
    return job


def _finding_on(site: LargeSite, number: int) -> Finding:
    if number % 1000 == 100:
        return replace(NOT_FOUND, suggestion=site.page_url(number // 9))
    return NOT_FOUND if number % 100 == 0 else FORBIDDEN if number % 100 == 3 else MOVED if number % 20 == 5 else OK


def _page_item(site: LargeSite, number: int, run: int) -> PageItem:
    own, footer = site.links_on(number)
    body, outline = site.body_of(number, run).encode(), Outline(tuple(dict.fromkeys(own + footer)))
    return PageItem(site.page_url(number), len(str(number)) if number else 0, OK, "text/html", body, outline)


def _write_runs(job: Job, store: JobStore, site: LargeSite) -> None:
    chance, findings = random.Random(1), [_finding_on(site, number) for number in range(site.pages * 9)]
    fickle = range(7, len(findings), 45)  # one in twenty of these breaks or mends in each run
    stats = RunStats(pages=site.pages, links=site.links, checked=site.links)
    for run in range(1, site.runs + 1):
        for number in chance.sample(fickle, len(fickle) // 20):
            findings[number] = OK if findings[number] is NOT_FOUND else NOT_FOUND
        whole = run in (1, site.runs)
        pages = [_page_item(site, number, run) for number in range(0, site.pages, 1 if whole else 50)]
        links = [LinkItem(each.url, OK, True) for each in pages]
        for number in range(len(findings)) if whole else fickle:
            links.append(LinkItem(url := site.link_url(number), findings[number], url.startswith(site.url)))
        with store.write() as db:
            claims = runs.start_crawl(db), runs.start_check(db, run)
        writer = Writer(store, writer_config(job, *claims))
        # To save time, only some of the runs update the state and the alerts, and count their verdicts.
        applied = run in (1, site.runs // 2, site.runs - 1, site.runs)
        writer.save(WriteBatch(pages, links, stats, last=applied))
        if applied:
            with store.read() as db:
                ended = [runs.existing_run(db, kind, run) for kind in RunKind]
            after_run(job, store, ended)
        else:
            with store.write() as db:
                for claim in claims:
                    runs.end_run(db, claim, runs.Status.FINISHED, ended[0].counts, None)
        if run == 1:
            _skip_ahead(job, site)
        while work_off_some(store, job.content.main_text_extractor):
            pass


def _skip_ahead(job: Job, site: LargeSite) -> None:
    """Do in one step what the later runs would do with all that stays the same, and take each body for its text."""
    with closing(sqlite3.connect(paths.db_path(job))) as file, file:
        for table in ("pages", "verdicts"):
            file.execute(f"UPDATE {table} SET last_run = ?", (site.runs - 1,))
        file.execute(
            "UPDATE page_texts SET (text, visible) ="
            " (SELECT body, body FROM waiting_bodies WHERE url_id = page_texts.url_id AND run = page_texts.run)"
        )
        file.execute("DELETE FROM waiting_bodies")


def _work_on_alerts(job: Job, store: JobStore, site: LargeSite) -> None:
    """Claim one alert in ten, ignore one in fifty, and add a rule for one host."""
    with store.write() as db:
        alerts, actor = active_alerts(db), Actor(OWNER, "shell")
        for action, chosen in ((Action.CLAIM, alerts[1::10]), (Action.IGNORE, alerts[2::50])):
            workflow.act(job, db, chosen, ActionRequest(action, actor), now())
        add_rule(db, "contains", f"//{_OTHER_HOSTS[3]}:")


@contextmanager
def postgres_url() -> Iterator[str]:
    """Start a server, and make an empty database on it the one that blink uses."""
    if not (programs := postgres_programs()):
        raise SystemExit("This benchmark needs PostgreSQL.")
    server = Postgres(programs)
    try:
        with patch.dict(os.environ, {URL_VARIABLE: server.new_database()}):
            yield os.environ[URL_VARIABLE]
    finally:
        server.remove()


def on_each_database(job: Job) -> Iterator[str]:
    """Yield the name of each kind of database, while blink uses a copy of the job's history in it."""
    with postgres_url() as url:
        with open_store(job, paths.db_path(job)) as source, JobStore(Database(url), job.meta.job_id) as target:
            copy_job(source, target)
        with patch.dict(os.environ, {URL_VARIABLE: ""}):
            yield "SQLite"
        yield "PostgreSQL"
