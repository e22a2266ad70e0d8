"""Sites that no one crawl can read, and links that every page shares."""

import json
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from blink.compat.check_report import write_check_report
from blink.job import paths
from blink.model.pages import Source
from blink.model.runs import RunKind
from blink.runs.writer.config import settings_fingerprint
from blink.store.db.database import Database
from blink.store.db.job_store import JobStore
from blink.store.db.urls import urls_numbered
from blink.store.history.page_writes import reusable_pages
from blink.store.history.runs import find_run
from blink.store.state.links import held_links
from blink.store.state.pages import PageState, positions_of, store_links
from tests.support.stores import NOT_FOUND, SITE, History, absolute

FOOTER = [f"https://away.test/{number}" for number in range(60)]


def test_capped_crawls_take_turns_and_what_they_read_is_checked(either_database, monitor):
    pages = [f"/page{number}" for number in range(11)]
    monitor.site.pages = {"/": pages} | {page: [monitor.other.url(f"/dead{page}")] for page in pages}
    monitor.configure(crawl={"max_pages_per_run": 5})

    sizes = []
    for _ in range(3):
        monitor.crawl(check=False)
        monitor.check()
        sizes.append((len(monitor.pages()), len(monitor.alerts())))
    assert sizes == [(5, 4), (9, 8), (12, 11)]

    monitor.site.pages |= {page: [] for page in pages}
    for _ in range(3):
        monitor.crawl(check=False)
    assert monitor.alerts() == {}


def test_a_page_that_was_deleted_and_unlinked_is_no_broken_link_when_its_turn_comes(monitor):
    pages = [f"/page{number}" for number in range(6)]
    monitor.site.pages = {"/": pages} | {page: [] for page in pages}
    monitor.crawl()
    monitor.configure(crawl={"max_pages_per_run": 3})
    monitor.crawl()

    monitor.site.pages = {"/": pages[:3]} | {page: [] for page in pages[:3]}
    monitor.crawl()

    assert (monitor.alerts("all"), monitor.pages()) == ({}, {"/", *pages[:3]})


def test_what_an_interrupted_first_crawl_read_is_checked(monitor):
    chain = [f"/page{number}" for number in range(200)]
    monitor.site.pages = {"/": [chain[0], monitor.other.url("/dead")]} | {a: [b] for a, b in pairwise(chain)}
    monitor.crawl(check=False, stop_after=10)
    monitor.check()
    assert monitor.alerts().keys() == {"/dead"}


def footer_site(count):
    pages = [f"/page{number}" for number in range(count)]
    return {"/": pages} | {
        page: [*pages[index % 3 : index % 7], f"{page}.png", *FOOTER] for index, page in enumerate(pages)
    }


def test_a_footer_is_stored_once_and_read_back_whole(history):
    site = footer_site(100)
    history.crawl(site, dict.fromkeys(FOOTER, NOT_FOUND), check=True)
    history.crawl(site | {"/page0": ["/page1"]}, dict.fromkeys(FOOTER, NOT_FOUND), check=True)
    history.run("jobs purge", "--task-type", "crawl", "--run-id", 1, "--yes")

    assert history.rows()["link_set_urls"] < 600
    (row,) = history.json("check show", "--search", "away.test/59", "--max-sources", 0)
    assert (row["source_count"], row["first_source"]) == (99, f"{SITE}/page1 line 62")
    with history.store.read() as db:
        known = reusable_pages(db, settings_fingerprint(history.job), 0)
    assert known[f"{SITE}/page5"].unpacked().outline.links == tuple(map(absolute, site["/page5"]))


def test_reports_and_responses_list_a_few_sources_and_count_all(jobs_root, capsys, serve):
    history, api = History(jobs_root, capsys), "/api/results/jobs/site"
    with history.store as store:
        history.crawl(footer_site(510), dict.fromkeys(FOOTER, NOT_FOUND), check=True)
        with store.read() as db:
            check = find_run(db, RunKind.CHECK)
        write_check_report(history.job, store, check)
    server = serve("--no-scheduler")

    report = json.loads(next(paths.reports_dir(history.job).iterdir()).read_text())
    assert {(row["source_count"], len(row["blinks"])) for row in report["errors"]["client"]} == {(510, 20)}
    links = server.json(f"{api}/runs/1")["failed_links"]
    assert {(link["source_count"], len(link["source_pages"])) for link in links} == {(510, 20)}
    assert server.get(f"{api}/runs/1/structure?external_mode=failed").text.count('"source_count": 510') == 60 * 20
    parts = [server.json(f"{api}/sources?url={FOOTER[0]}&page={page}") for page in (1, 2)]
    assert [(len(part["sources"]), part["truncated"], part["total"]) for part in parts] == [
        (500, True, 510),
        (10, False, 510),
    ]


positions = st.tuples(st.none() | st.integers(1, 50), st.lists(st.integers(1, 50), max_size=2))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.tuples(st.sets(st.integers(0, 59), max_size=8), st.integers(0, 60), positions), max_size=8))
def test_pages_get_back_their_own_links_whatever_they_share(pages):
    expected = {
        page: {
            url: Source("", line and line + index, url, "Text", "a", tuple(others) if line else ())
            for index, url in enumerate(FOOTER[:length])
            if index not in left_out
        }
        for page, (left_out, length, (line, others)) in enumerate(pages)
    }
    with JobStore(Database(None), "site") as store, store.write() as db:
        for page, (link_set, places) in store_links(db, expected).items():
            assert positions_of(db, PageState(0, False, True, 200, None, "", link_set, places)) == expected[page]
            assert set(urls_numbered(db, held_links(db, [link_set])).values()) == expected[page].keys()
