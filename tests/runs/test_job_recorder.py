"""The recorder with its real writer process, under faults."""

import asyncio
import os
import resource
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from blink.errors import BlinkError
from blink.items import LinkItem
from blink.job import paths
from blink.model.runs import RunStats
from blink.reports.traffic import Traffic
from blink.runs.job_start import start_job_crawl
from blink.runs.recorder import SiteSummary
from blink.runs.writer.client import WriterClient
from blink.schedule import idle_work
from blink.store.db.database import URL_VARIABLE
from blink.store.db.pool import StorePool
from blink.store.history.texts import waiting_versions
from tests.support.scanning import wait_for
from tests.support.serving import until
from tests.support.stores import NOT_FOUND, SITE, History, html_page

A = "https://a.test/"


def record(history, pages, midway=lambda writer: None, stats=None):
    """`midway` gets the writer's process once the first page is stored."""
    writer = WriterClient()
    plan = start_job_crawl(history.job, writer, None, Traffic(), check=True, resume=True, use_cache=False)
    recorder = plan.recorder
    if stats:
        plan.stats.pages, plan.stats.incomplete = stats.pages, stats.incomplete

    async def crawl():
        await recorder.add_page(pages[0])
        while not history.json("jobs pages"):
            await asyncio.sleep(0.05)
        midway(writer._writer.process)
        try:
            for page in pages[1:]:
                await recorder.add_page(page)
            recorder.add_link(LinkItem(A, NOT_FOUND, False))
        finally:
            await recorder.finish(plan.stats, SiteSummary([f"{SITE}/orphan"]))

    with ThreadPoolExecutor(1) as pool:  # this thread's event loop is the reactor's
        pool.submit(asyncio.run, crawl()).result()
    return recorder


@pytest.fixture
def on_sqlite(tmp_path, capsys):
    history = History(tmp_path, capsys)
    yield history
    history.store.database.close()


def test_a_run_is_stored_with_its_text_report_and_log(history):
    recorder = record(history, [html_page("/", [A], "Welcome"), html_page("/b")], stats=RunStats(pages=2))

    assert recorder._summary[0].startswith("Crawl run complete: run_id=1, pages_visited=2, pages_failed=0, ext")
    assert history.json("jobs page-text", "--url", f"{SITE}/")["main_text"] == f"Welcome\nTo {A}"
    assert f"{SITE}/orphan" in history.run("check show", "--format", "report-json")[1]
    assert len(list(paths.reports_dir(history.job).iterdir())) == 1
    assert "Link-check complete: link_check_run_id=1," in next(paths.logs_dir(history.job).iterdir()).read_text()


def test_nothing_is_lost_when_postgres_restarts(postgres, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv(URL_VARIABLE, postgres.new_database())
    history = History(tmp_path, capsys)

    with ThreadPoolExecutor(1) as pool:

        def restart(_):
            postgres.control("stop")
            pool.submit(postgres.control, "start")

        record(history, [html_page("/"), html_page("/b", [A])], restart)

    assert history.column("first_source", "check show") == ["/b line 2"]
    history.store.database.close()


def test_a_run_waits_for_a_locked_file(on_sqlite):
    with closing(sqlite3.connect(on_sqlite.store.database.path, check_same_thread=False)) as other:

        def lock(_):
            other.execute("BEGIN IMMEDIATE")
            asyncio.get_running_loop().call_later(0.5, other.rollback)

        record(on_sqlite, [html_page("/"), html_page("/b")], lock)

    assert on_sqlite.column("url", "jobs pages") == ["/b", "/"]


def test_a_dead_writer_ends_the_run_with_a_message(on_sqlite):
    with pytest.raises(BlinkError, match="writes the results has died"):
        record(on_sqlite, [html_page("/"), html_page("/b")], lambda writer: writer.kill())

    assert on_sqlite.column("url", "jobs pages") == ["/"]


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux")
@pytest.mark.real_processes
def test_a_full_disk_fails_the_run_and_it_can_be_resumed(on_sqlite):
    pages = [html_page("/"), html_page("/big", text=os.urandom(3_000_000).hex())]

    with pytest.raises(BlinkError, match=r"site\.sqlite3: .*disk"):
        record(on_sqlite, pages, lambda writer: resource.prlimit(writer.pid, resource.RLIMIT_FSIZE, (2**21, 2**21)))
    assert on_sqlite.column("status", "jobs history") == ["failed"]

    record(on_sqlite, [html_page("/big")])
    assert on_sqlite.column("status", "jobs history") == ["finished"]
    assert on_sqlite.column("url", "jobs pages") == ["/big", "/"]


def test_a_run_without_a_network_fails(on_sqlite):
    stats = RunStats()
    stats.mark_incomplete("network_down", "This machine has no network.")

    with pytest.raises(BlinkError, match="no network"):
        record(on_sqlite, [html_page("/", [A])], stats=stats)
    assert on_sqlite.json("check show") == []
    assert not paths.reports_dir(on_sqlite.job).exists()


def test_an_idle_server_stores_the_text_in_place_of_the_body(history, monkeypatch):
    history.crawl({"/": [A]}, texts={"/": "Welcome"})
    monkeypatch.setattr(idle_work, "_PAUSE_SECONDS", 0.01)

    def is_waiting():
        with history.store.read() as db:
            return bool(waiting_versions(db, 1))

    async def serve():
        with closing(StorePool()) as stores:
            work = asyncio.create_task(idle_work.extract_texts_when_idle(lambda: [history.job], stores, lambda: True))
            await asyncio.to_thread(until, lambda: not is_waiting())
            work.cancel()

    assert is_waiting()
    wait_for(serve())
    history.crawl({"/": [A]}, texts={"/": "Goodbye"})

    first = history.json("jobs page-text", "--url", f"{SITE}/", "--run-id", 1)
    assert first["main_text"] == f"Welcome\nTo {A}"
    assert 0 < history.column("text_similarity_prev", "jobs pages-content-metrics")[0] < 1


@pytest.mark.real_processes
def test_only_the_writer_loads_the_database_library(job_folder, site):
    site.page("/", '<a href="/gone">Gone</a>')
    job_folder.write(site.url())
    script = "import sys, blink.cli.main as m; print(m.main(sys.argv[1:]), 'sqlalchemy' in sys.modules)"

    printed = subprocess.check_output([sys.executable, "-c", script, "crawl", "run", job_folder.path, "--check"])

    assert (b"reportable_failures=1" in printed, printed.split()[-2:]) == (True, [b"0", b"False"])


@pytest.mark.real_processes
def test_scrapy_finds_the_spiders_without_the_database_library():
    script = (
        "import sys; from scrapy.settings import Settings; from scrapy.spiderloader import SpiderLoader;"
        "settings = Settings(); settings.setmodule('blink.settings');"
        "print(*sorted(SpiderLoader(settings).list()), 'sqlalchemy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "links site False\n"
