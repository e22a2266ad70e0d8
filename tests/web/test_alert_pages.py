"""Alerts on the dashboard and in the API."""

import asyncio
import json
import re
import threading
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta
from http.client import HTTPConnection
from urllib.parse import quote

import pytest

from blink.alerts import worker as alert_worker
from blink.job.catalog import Catalog
from blink.spiders.retests import retest
from blink.store.db.pool import StorePool
from tests.support.serving import SIGN_IN, until
from tests.support.stores import NOT_FOUND

A = "https://else.test/<b>a"
PAGE, API = "/dashboard/results/site/alerts", "/api/results/jobs/site/alerts"
JSON = {"Content_Type": "application/json"}


def test_solvers_act_and_watchers_only_look(watched, slack, serve):
    watched.breaks(A)
    server = serve("--no-scheduler", **SIGN_IN)
    watcher, solver = server.user("w@x.test", site="watcher"), server.user("s@x.test", site="solver")
    stranger = server.user("o@x.test", other="job_admin")

    assert "&lt;b&gt;a" in watcher.get(PAGE).text
    assert ['value="claim"' in each.get(PAGE).text for each in (watcher, solver)] == [False, True]
    assert (stranger.get(PAGE).status, stranger.get(API).status, server.get(API).status) == (403, 403, 401)
    assert [each.post(f"{PAGE}/1", action="claim").status for each in (watcher, stranger)] == [403, 403]
    assert solver.post(f"{PAGE}/1", action="claim", csrf_token="wrong").status == 403
    assert watched.states() == {A: "open"}

    done = solver.post(f"{PAGE}/1", action="on_hold", length="3d", note="<i>asked", next="//else.test/")
    assert (done.status, done.headers["Location"]) == (302, PAGE)
    until(lambda: "by s@x.test. &lt;i&gt;asked" in slack.messages[0].thread)
    about_link = watcher.get(f"/dashboard/results/site/link?url={quote(A, safe='')}").text
    assert "by s@x.test." in about_link
    assert "&lt;i&gt;asked" in about_link


def test_the_api_lists_and_acts(watched, serve):
    watched.breaks(A)
    server = serve("--no-scheduler")

    def act(number, **fields):
        response = server.call("POST", f"{API}/{number}", json.dumps(fields), **JSON)
        return response.status, json.loads(response.text).get("error")

    assert [alert["url"] for alert in server.json(API)["alerts"]] == [A]
    assert act(1, action="mend") == (400, "invalid_action")
    assert act(1, action="ignore", length="2001-01-01") == (400, "invalid_duration")
    assert act(2, action="claim") == (404, "unknown_alert")
    assert act(1, action="resolve") == (200, None)
    assert act(1, action="claim") == (409, "already_resolved")
    assert server.json(API)["alerts"] == []
    assert [event["type"] for event in server.json(f"{API}/1")["events"]] == ["opened", "resolved"]


def test_long_lists_come_a_page_at_a_time_most_urgent_first(either_database, watched, serve):
    links = [f"https://else.test/{number:03}" for number in range(510)]
    watched.crawl({"/": links, "/x": links[-1:]}, dict.fromkeys(links, NOT_FOUND))
    server, ranked = serve("--no-scheduler"), [links[-1], *links[:-1]]

    first, second, third = (server.json(f"{API}?page={number}") for number in (1, 2, 3))
    assert [alert["url"] for alert in first["alerts"] + second["alerts"] + third["alerts"]] == ranked
    assert (first["total"], first["truncated"], second["truncated"]) == (510, True, False)
    assert re.findall(r">(https://else.test/\d+)<", server.get(f"{PAGE}?page=2").text) == ranked[50:100]


def test_requests_that_wait_for_a_lock_hold_up_no_others(watched, serve):
    watched.breaks(A)
    server = serve("--no-scheduler")
    with ExitStack() as stack:
        with watched.store.write():
            waiting = [stack.enter_context(closing(HTTPConnection("127.0.0.1", server.port))) for _ in range(12)]
            for connection in waiting:
                connection.request("POST", f"{API}/1", '{"action": "claim"}', {"Content-Type": "application/json"})
            assert server.get(PAGE).status == 200
        assert {connection.getresponse().status for connection in waiting} == {200}


def test_the_page_shows_messages_that_are_stuck(watched, slack, serve):
    slack.channels = set()
    watched.breaks(A)
    assert "/invite @blink" in serve("--no-scheduler").get(PAGE).text


@pytest.fixture
def worker(watched, jobs_root, monkeypatch):
    """One whose clock strikes all the time, on a loop of its own."""
    monkeypatch.setattr(alert_worker, "_CLOCK_SECONDS", 0)
    monkeypatch.setattr(alert_worker, "_POLL_SECONDS", 0.02)
    stores, loop = StorePool(), asyncio.new_event_loop()
    made = alert_worker.AlertWorker(Catalog(jobs_root).read, stores, retest)
    (thread := threading.Thread(target=loop.run_forever)).start()
    loop.call_soon_threadsafe(made.start)
    yield made
    asyncio.run_coroutine_threadsafe(made.stop(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
    stores.close()


def test_between_runs_the_server_reminds_and_tells_of_a_job_file_that_broke(watched, slack, worker, monkeypatch):
    watched.breaks(A)
    monkeypatch.setattr(alert_worker, "now", lambda: datetime.now(UTC) + timedelta(days=4))
    until(lambda: slack.messages and "Reminder" in slack.messages[0].thread)

    good = watched.path.read_text()
    watched.path.write_text(good[:-1])
    until(lambda: "The job file is invalid" in slack.messages[-1].text)
    watched.path.write_text(good)
    until(lambda: "valid again" in slack.messages[-1].text)
    assert len(slack.messages) == 3


def test_an_alerts_page_outlives_its_runs(watched, serve):
    watched.breaks(A)
    watched.run("jobs purge", "--task-type", "crawl", "--run-id", 1, "--yes")
    page = serve("--no-scheduler").get(f"/dashboard/results/site/link?url={quote(A, safe='')}")
    assert (page.status, "Found broken." in page.text) == (200, True)
