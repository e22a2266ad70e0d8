from dataclasses import replace
from datetime import timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sqlalchemy import update

from blink.errors import BlinkError
from blink.items import LinkItem, PageItem
from blink.links.verdicts import Finding
from blink.model.runs import RunKind, RunStats
from blink.runs.writer.config import settings_fingerprint
from blink.runs.writer.messages import WriteBatch
from blink.store.db.database import Database
from blink.store.db.job_store import JobStore
from blink.store.db.urls import UrlNumbers
from blink.store.history.page_writes import PageRecord, reusable_pages, save_pages
from blink.store.history.pages import crawled_pages
from blink.store.history.runs import Counts, Status, end_run, find_run, start_crawl
from blink.store.tables.jobs import runs
from blink.store.upkeep.purge import purge_runs
from blink.util.clock import now
from tests.support.stores import NOT_FOUND, OK, SITE, html_page

A = "https://a.test/"


def test_an_unchanged_run_adds_only_its_own_rows(history):
    history.crawl({"/": ["/a", A], "/a": ["/gone"], "/gone": NOT_FOUND}, check=True)
    before = history.rows()
    history.crawl({"/": ["/a", A], "/a": ["/gone"], "/gone": NOT_FOUND}, {A: replace(OK, stage="cache")}, check=True)

    assert history.rows() == before | {"runs": 4}


def test_a_page_that_answered_304_keeps_its_links_and_text(history):
    history.crawl({"/": [A]})
    page = html_page("/", [A])
    with history.store.read() as db:
        known = reusable_pages(db, settings_fingerprint(history.job), 2)[page.url].unpacked()
        assert reusable_pages(db, "other settings", 2) == {}
    assert (known.outline, known.etag, known.finished) == (page.outline, '"1"', False)

    history.writer().save(
        WriteBatch([replace(page, body=None)], [LinkItem(A, NOT_FOUND, False)], RunStats(), last=True)
    )

    assert history.column("first_source", "check show", "--only-failed") == ["/ line 2"]
    assert history.column("text_similarity_prev", "jobs pages-content-metrics") == [1]


def test_scripts_can_change_a_page_that_answered_304(history):
    history.crawl({"/": [A]})
    dom = html_page("/", [A, "/added"], "From a script").body
    page = replace(html_page("/", [A]), body=None, rendered=dom, needs_scripts=True, script_links=(f"{SITE}/added",))
    links = [LinkItem(url, NOT_FOUND, False) for url in page.links]

    history.writer().save(WriteBatch([page], links, RunStats(), last=True))

    assert history.column("first_source", "check show", "--only-failed") == ["/ line 2", "/"]
    assert history.json("jobs page-text", "--url", page.url)["main_text"].startswith("From a script")


def test_a_second_crawl_is_refused_but_checks_may_overlap(history):
    history.crawl({"/": [A]}, check=True)
    slow = history.writer(check=True)
    with pytest.raises(BlinkError, match="crawl 2 of this job is still running"):
        history.writer()

    history.check({A: OK})
    slow.save(WriteBatch([], [LinkItem(A, NOT_FOUND, False)], RunStats(), last=True))

    assert history.column("passed_total", "jobs history", "--task-type", "link-check") == [1, 0, 2]


def test_a_silent_run_reads_as_interrupted_and_loses_its_claim(history):
    asleep = history.writer()
    asleep.save(WriteBatch([html_page("/")], [], RunStats(pages=1)))
    assert [(row["status"], row["pages_visited"]) for row in history.json("jobs history")] == [("running", 1)]
    with history.store.write() as db:
        db.execute(update(runs).values(heartbeat_at=now() - timedelta(hours=1)))
    assert history.column("status", "jobs history") == ["interrupted"]

    history.crawl({"/b": []}, resume=True)

    with pytest.raises(BlinkError, match="another process closed it"):
        asleep.save(WriteBatch([html_page("/late")], [], RunStats()))
    assert history.column("url", "jobs pages") == ["/b", "/"]
    assert history.column("status", "jobs history") == ["finished"]


observations = st.lists(st.dictionaries(st.sampled_from("abc"), st.sampled_from([200, 404])), max_size=3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(observations | st.integers(1, 6), max_size=10))
def test_spans_give_each_run_back_whatever_is_repeated_or_purged(steps):
    expected = {}
    with JobStore(Database(None), "site") as store, store.write() as db:
        for step in steps:
            if isinstance(step, int):
                if expected.pop(step, None) is not None:
                    purge_runs(db, [find_run(db, RunKind.CRAWL, step)])
                continue
            claim = start_crawl(db)
            expected[claim.step.number] = {url: status for batch in step for url, status in batch.items()}
            for batch in step:
                pages = [PageItem(url, 0, Finding(http_status=status)) for url, status in batch.items()]
                save_pages(db, UrlNumbers(), claim.step, "", [PageRecord(page, False) for page in pages])
            end_run(db, claim, Status.FINISHED, Counts())

        for number, statuses in expected.items():
            assert [(page.url, page.http_status) for page in crawled_pages(db, number)] == sorted(statuses.items())
