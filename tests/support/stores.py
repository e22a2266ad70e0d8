"""A job's store on each kind of database, and runs written to it with no network."""

import json

import pytest

from blink.cli.main import main
from blink.items import LinkItem, PageItem
from blink.job.load import load_job
from blink.links.verdicts import Finding, Reason, by_rule
from blink.model.pages import Outline
from blink.model.runs import RunKind, RunStats
from blink.runs.job_store import open_store
from blink.runs.recorder import SiteSummary
from blink.runs.writer.config import writer_config
from blink.runs.writer.messages import WriteBatch
from blink.runs.writer.results import Writer
from blink.store.db.database import URL_VARIABLE
from blink.store.history import runs
from tests.support.postgres import Postgres, postgres_programs

SITE = "https://site.test"
OK = Finding(http_status=200)
NOT_FOUND = Finding(http_status=404).because(Reason.NOT_FOUND)
SERVER_ERROR = Finding(http_status=503).because(Reason.SERVER_ERROR)
TIMEOUT = Finding().because(Reason.TIMEOUT)
FORBIDDEN = Finding(http_status=403).because(Reason.FORBIDDEN)


@pytest.fixture(scope="session")
def postgres():
    if not (programs := postgres_programs()):
        pytest.skip("PostgreSQL is not installed")
    server = Postgres(programs)
    yield server
    server.remove()


@pytest.fixture(params=["sqlite", "postgres"])
def either_database(request, monkeypatch):
    monkeypatch.delenv(URL_VARIABLE, raising=False)
    if request.param == "postgres":
        monkeypatch.setenv(URL_VARIABLE, request.getfixturevalue("postgres").new_database())


def absolute(link):
    return SITE + link if link.startswith("/") else link


def html_page(path, links=(), text="", depth=0):
    """One link a line, from line 2 on."""
    anchors = "".join(f'<a href="{link}">To {link}</a>\n' for link in links)
    body = f"<html><body><p>{text}</p>\n{anchors}</body></html>".encode()
    return PageItem(absolute(path), depth, OK, "text/html", body, Outline(tuple(map(absolute, links))), etag='"1"')


class History:
    """Writes a job's runs as the writer process does, and asks about them as a user does."""

    def __init__(self, folder, capsys, name="site", **settings):
        self.path, self._capsys = folder / f"{name}.job.json", capsys
        self.configure(**settings)
        self.store = open_store(self.job)

    def configure(self, content=None, **settings):
        content = {"main_text_extractor": "regex", **(content or {})}
        self.path.write_text(json.dumps({"target": {"base_url": SITE}, "content": content, **settings}))
        self.job = load_job(self.path)

    def writer(self, crawl=True, check=False, resume=False):
        with self.store.write() as db:
            crawling = runs.start_crawl(db, resume) if crawl else None
            checking = runs.start_check(db, runs.find_run(db, RunKind.CRAWL).number) if check else None
        return Writer(self.store, writer_config(self.job, crawling, checking))

    def crawl(self, site, findings=None, *, texts=None, gap=None, check=False, resume=False):
        """`site` gives each page's links, or the finding on a page that fails."""
        findings = {absolute(url): finding for url, finding in (findings or {}).items()}
        pages = []
        for path, links in site.items():
            depth = int(path != "/")
            if isinstance(links, Finding):
                pages.append(PageItem(absolute(path), depth, links))
                findings[absolute(path)] = links
            else:
                pages.append(html_page(path, links, (texts or {}).get(path, f"About {path}"), depth))
        unasked = OK if check else by_rule(Reason.EXTERNAL)
        links = []
        for url in dict.fromkeys(url for page in pages for url in (page.url, *page.links)):
            internal = url.startswith(SITE)
            links.append(LinkItem(url, findings.get(url, OK if internal else unasked), internal))
        stats = self._stats(gap, pages=len(pages), pages_failed=sum(not page.body for page in pages), links=len(links))
        summary = SiteSummary(read_all_sitemaps=not gap)
        self.writer(check=check, resume=resume).save(WriteBatch(pages, links, stats, True, summary))

    def check(self, findings, gap=None):
        links = [LinkItem(absolute(url), finding, url.startswith("/")) for url, finding in findings.items()]
        self.writer(crawl=False, check=True).save(WriteBatch([], links, self._stats(gap), last=True))

    @staticmethod
    def _stats(gap, **counts):
        stats = RunStats(**counts)
        if gap:
            stats.mark_incomplete(gap, f"It ended early: {gap}.")
        return stats

    def run(self, command, *options):
        """The exit status, standard output and standard error."""
        self._capsys.readouterr()
        status = main([*command.split(), "--job", str(self.path), *map(str, options)])
        return status, *self._capsys.readouterr()

    def json(self, command, *options):
        status, out, err = self.run(command, "--format", "json", *options)
        assert status == 0, err
        return json.loads(out)

    def column(self, key, command, *options):
        return [short(row[key]) for row in self.json(command, *options)]

    def rows(self):
        return self.json("jobs db-stats")["table_row_counts"]


def short(value):
    return value.removeprefix(SITE) if isinstance(value, str) else value


@pytest.fixture
def history(either_database, tmp_path, capsys):
    written = History(tmp_path, capsys)
    yield written
    written.store.database.close()
