"""Spare a process that runs hundreds of tests, or forks for them, the work that it would repeat for each."""

import argparse
import gc
import io
import json
import tempfile
from contextlib import closing, redirect_stdout
from functools import partial
from pathlib import Path

from sqlalchemy import create_engine
from sqlalchemy.util import LRUCache

from blink.store.db import database

STATEMENTS = 3000


class SharedStatements(LRUCache):
    """Compiled SQL for all engines of one kind. SQLAlchemy's key starts with the engine's own dialect object."""

    def get(self, key, default=None):
        return super().get((key[0].name, *key[1:]), default)

    def __setitem__(self, key, value):
        super().__setitem__((key[0].name, *key[1:]), value)


def share_work():
    database.create_engine = partial(create_engine, execution_options={"compiled_cache": SharedStatements(STATEMENTS)})
    argparse._ = str  # it would look for a translation of each of its words


def rehearse():
    """Write two runs of a job and read them, so that forks find the commonest statements compiled."""
    from blink.cli.main import build_parser
    from blink.items import LinkItem, PageItem
    from blink.job.load import load_job
    from blink.links.verdicts import Finding, Reason
    from blink.model.pages import Outline
    from blink.model.runs import RunStats
    from blink.runs.recorder import SiteSummary
    from blink.runs.writer.messages import WriteBatch
    from blink.runs.writer.run_store import RunStore

    share_work()
    home, gone, works = "https://site.test/", "https://site.test/gone", Finding(http_status=200)
    page = PageItem(home, 0, works, "text/html", b"<a href=gone>Gone</a>", Outline((gone,)))
    links = [LinkItem(home, works, True), LinkItem(gone, works.because(Reason.NOT_FOUND), True)]
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        (path := Path(folder, "site.job.json")).write_text(json.dumps({"target": {"base_url": home}}))
        job, db = load_job(path), Path(folder, "site.sqlite3")
        for pages in ([page], [page], []):
            with closing(RunStore(lambda: None)) as store:
                store.start_crawl(job, db, 0, True, False, ()) if pages else store.start_check(job, db, 0, False, None)
                store.prepare()
                store.own_pages()
                store.save(WriteBatch(pages, links, RunStats(), True, SiteSummary()))
                store.end({})
                store.record_moves({}, ())
                store.publish()
        for command in ("check show", "alerts list", "jobs history"):
            arguments = build_parser(words := [*command.split(), str(path), "--db", str(db)]).parse_args(words)
            arguments.run(arguments)


def pytest_collection_finish():
    """Keep the collector from walking over every module and test, and run it as seldom as the command does."""
    share_work()
    gc.freeze()
    gc.set_threshold(50_000, 20, 50)
