"""What the dashboard says is true, as a user finds it."""

import csv
import io
import json
import re
import threading
import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect
from selectolax.lexbor import LexborHTMLParser

from tests.support.chromium import in_chromium
from tests.support.serving import SIGN_IN, until
from tests.support.web import NOT_FOUND, html

JOB, API = "/dashboard/results/site", "/api/results/jobs/site"


def texts(client, path, selector):
    response = client.get(path)
    assert response.status == 200, path
    return [" ".join(node.text(separator=" ").split()) for node in LexborHTMLParser(response.text).css(selector)]


def exported(server, query=""):
    rows = csv.DictReader(io.StringIO(server.get(f"{JOB}/latest/links.csv?{query}").text[1:]))
    return {row["url"].rpartition("/")[2]: (row["verdict"], row["reason"], row["http_status"]) for row in rows}


def run_now(server, task_type="crawl"):
    def runs():
        return len(server.json(f"{API}/runs")["runs"])

    before = runs()
    assert server.post(f"{JOB}/run", task_type=task_type, csrf_token=token(server)).status == 302
    until(lambda: runs() > before)
    until(
        lambda: (
            not server.json("/api/schedule")["scheduler"]["queued_tasks"]
            and 'data-live="1"' not in server.get(JOB).text
        )
    )


def token(client):
    return re.search(r'name="csrf_token" value="(\w+)"', client.get(JOB).text)[1]


@pytest.fixture
def server(monitor, serve):
    """Serves a site that has been crawled once, with the broken links `/typo`, on two pages, and `/dead`."""
    away = monitor.other
    monitor.site.pages = {"/": ["/docs/a", "/docs/b", away.page("/fine")], "/docs/b": ["/typo"]}
    monitor.site.pages["/docs/a"] = ["/typo", away.url("/dead"), "/typo"]
    monitor.configure(content={"extract_main_text": True})
    monitor.crawl()
    return serve("--no-scheduler")


def test_run_now_uses_no_cache(monitor, server):
    monitor.other.add("/fine", NOT_FOUND)
    run_now(server)
    assert texts(server, JOB, ".stat")[:4] == ["3 broken", "1 newly broken", "2 still broken", "0 fixed"]


@pytest.mark.parametrize("way", ["on its alert", "by a rule"])
def test_an_ignored_link_leaves_every_count_at_once(either_database, monitor, server, way):
    dead = monitor.other.url("/dead")
    if way == "by a rule":
        monitor.run("check ignore add", "--target-url", dead)
    else:
        monitor.run("alerts ignore", dead, "--for", "infinite")

    for _ in ("at once", "after a run"):
        assert texts(server, JOB, "td.third a") == ["/typo"]
        assert [texts(server, JOB, ".stat")[index] for index in (0, -2)] == ["1 broken", "1 ignored"]
        assert (list(exported(server)), list(exported(server, "show=ignored"))) == (["typo"], ["dead"])
        assert exported(server, "show=skipped") == {}
        assert texts(server, f"{JOB}/link?url={dead}", "h2 .badge")[0] == "ignored"
        assert texts(server, f"{JOB}/latest/structure?external_mode=ignored", "h2 .badge") == ["1 ignored"]
        assert 'verdict="broken"} 1.0' in server.get("/metrics").text
        monitor.crawl()
    assert texts(server, f"{JOB}/history", "td[data-label=Broken]")[0] == "1"

    monitor.run("check ignore remove", "--id", 1) if way == "by a rule" else monitor.act("release", dead)
    assert list(exported(server)) == ["typo", "dead"]


def test_fixed_links_are_exported_and_filtered_by_their_present_verdict(either_database, monitor, server):
    monitor.other.page("/dead")
    monitor.site.pages |= {"/docs/a": [monitor.other.url("/dead")], "/docs/b": []}
    monitor.crawl()

    assert exported(server, "show=mended") == {"dead": ("ok", "", "200"), "typo": ("skipped", "removed", "")}
    assert [list(exported(server, f"show=mended&include_status={code}")) for code in (200, 404)] == [["dead"], []]
    assert server.json(f"{API}/links?show=mended")["total"] == 2


def test_text_changes_follow_the_last_crawl(monitor, server):
    site = monitor.site
    site.fail(html(status=503), ["/docs/a"])
    monitor.crawl(check=False)
    site.recover()
    site.texts = {"/docs/a": "All about bees", "/": "Home of the bees"}
    site.pages |= {"/": ["/docs/a", "/docs/c"], "/docs/c": []}
    monitor.crawl(check=False)

    changes = f"{JOB}/latest/changes"
    assert sorted(texts(server, changes, "td.lead")) == ["/", "/docs/a"]
    assert (texts(server, changes, "#added li"), texts(server, changes, "#removed li")) == (["/docs/c"], ["/docs/b"])
    assert texts(server, f"{JOB}/latest/page?url={site.url('/docs/a')}", "del, ins") == ["/docs/a", "bees"]


def test_counts_agree_and_dead_addresses_are_no_pages(monitor, server):
    monitor.crawl(check=False)

    assert [texts(server, JOB, ".stat")[index] for index in (0, -1)] == ["2 broken", "6 links on 3 pages"]
    assert texts(server, f"{JOB}/latest/structure", "h2 .badge, summary .badge") == ["2 broken", "2 broken"]
    assert texts(server, f"{JOB}/latest/pages", ".chips a") == ["With broken links 2", "Did not load 0", "All 3"]
    assert texts(server, "/dashboard", "td[data-label=Pages]") == ["3"]
    assert texts(server, f"{JOB}/crawls", "td[data-label=Pages]") == ["3", "3"]
    on_their_pages = [texts(server, f"{JOB}/runs/{number}", ".chips .count")[0] for number in (2, 1)]
    assert texts(server, f"{JOB}/crawls", "td[data-label=Broken]") == on_their_pages == ["1", "2"]


def test_a_link_that_stands_twice_on_a_page_has_both_lines(monitor, server):
    assert "lines 3, 5 ·" in texts(server, f"{JOB}/link?url={monitor.site.url('/typo')}", "td.lead small")[0]


def test_an_outage_is_named_and_makes_nothing_new(monitor, server):
    monitor.site.fail(html(status=502))
    monitor.crawl()
    assert texts(server, "/dashboard/results", "td .badge, td[data-label=Broken]") == ["site is down", "2"]
    assert texts(server, JOB, "#dead-end h2") == ["The site is down"]
    assert 'blink_site_up{job_id="site"} 0.0' in server.get("/metrics").text

    monitor.site.recover()
    monitor.crawl()
    assert texts(server, JOB, ".stat")[:4] == ["2 broken", "0 newly broken", "2 still broken", "0 fixed"]


def test_the_schedule_shows_each_tasks_real_last_result(monitor, server):
    monitor.configure(schedule={"crawl": {"enabled": False}, "link_check": {"enabled": False}})
    routes, monitor.site.pages = monitor.site.pages, {}
    run_now(server)
    assert texts(server, "/dashboard/schedule", "td .badge") == ["failed", "failed"]

    monitor.site.pages = routes
    monitor.crawl()
    assert texts(server, "/dashboard/schedule", "td .badge") == ["by hand"]


def test_a_link_check_of_a_site_that_refuses_connections_has_failed(monitor, server):
    monitor.configure(schedule={"crawl": {"enabled": False}, "link_check": {"enabled": False}})
    monitor.site.host.close()
    run_now(server, "link_check")
    assert texts(server, "/dashboard/schedule", "td[data-label=Last] + td .badge") == ["failed"]


def test_the_schedule_is_in_plain_words_and_keeps_a_running_task_apart_from_its_last_result(monitor, server):
    weekly = {"mode": "cron", "expression": "0 7 * * MON"}
    windows = [{"name": "backup", "cron": "* 23 * * *"}]
    monitor.configure(schedule={"timezone": "Asia/Tokyo", "crawl": weekly, "maintenance_windows": windows})
    when = texts(server, "/dashboard/schedule", "td:nth-child(3)")
    assert "every Monday at 7:00, Asia/Tokyo not during backup: * 23 * * * Asia/Tokyo" in when
    assert all(each.endswith("* 23 * * * Asia/Tokyo") for each in when)

    def last_times():
        return re.findall(r'"Last"><time datetime="(.*?)"', server.get("/dashboard/schedule").text)

    before, released = last_times(), threading.Event()
    monitor.site.fault = lambda request: released.wait(60) and None
    time.sleep(1)  # the page shows whole seconds
    server.post(f"{JOB}/run", csrf_token=token(server))
    until(lambda: "running" in texts(server, "/dashboard/schedule", "td .badge"))
    during = last_times()
    released.set()
    assert sorted(during) == sorted(before) != []


def test_the_schedule_says_that_every_site_is_paused(monitor, server):
    monitor.configure(meta={"enabled": False})
    assert texts(server, "/dashboard/schedule", "#idle h2, #idle .figure a, code") == [
        "Every site is paused",
        "Resume it in Settings",
    ]


def test_the_schedule_counts_down_to_no_run_that_a_window_drops(monitor, serve):
    crawl = {"mode": "cron", "expression": "0 * * * *", "jitter_seconds": 0, "phase_offset_seconds": 0}
    hour = (datetime.now(ZoneInfo("UTC")).hour + 12) % 24
    others = ",".join(str(each) for each in range(24) if each != hour)
    windows = [{"name": "most of the day", "cron": f"* {others} * * *"}]
    monitor.configure(
        schedule={"timezone": "UTC", "crawl": crawl, "link_check": {"enabled": False}, "maintenance_windows": windows}
    )

    (task,) = serve().json("/api/schedule")["tasks"]
    assert task["runtime"]["next_run_at"].endswith(f"T{hour:02}:00:00Z")


def test_a_crawl_that_the_scheduler_stops_at_its_limit_is_checked(monitor, serve):
    chain = {f"/{number}": [f"/{number + 1}"] for number in range(2000)}
    monitor.site.pages = {"/": ["/0", monitor.other.url("/dead")], **chain}
    monitor.site.fault = lambda request: time.sleep(0.05)
    soon = {
        "mode": "interval",
        "expression": "1d",
        "jitter_seconds": 0,
        "startup_delay_seconds": 0,
        "phase_offset_seconds": 0,
    }
    monitor.configure(schedule={"crawl": soon | {"max_runtime_seconds": 600}, "link_check": soon})
    server = serve(on_clock=True)
    until(lambda: monitor.site.host.hits["/10"])

    server.skip(600)

    until(lambda: "/dead" in monitor.alerts())
    assert not [task for task in server.json("/api/schedule")["tasks"] if task["runtime"]["failed"]]


def test_users_are_told_when_their_job_file_is_invalid(monitor, serve):
    server = serve("--no-scheduler", **SIGN_IN)
    watcher, admin = server.user("w@example.org", site="watcher"), server.user("a@example.org", site="job_admin")
    monitor.path.write_text(json.dumps({"target": {}}))

    assert texts(watcher, "/dashboard", ".notice b, .empty, .prose") == ["site.job.json is invalid, and does not run."]
    assert "base_url" in texts(admin, "/dashboard", ".prose")[0]
    assert texts(server.user("o@example.org"), "/dashboard", ".notice, .empty h3") == ["You have no jobs yet"]


def test_releasing_an_alert_that_opened_ignored_resumes_its_messages(monitor, receiver):
    dead = monitor.other.url("/dead")
    monitor.configure(notifications={"enabled": True, "destinations": [{"type": "webhook"}]})
    monitor.site.pages = {"/": [dead]}
    monitor.crawl()
    monitor.act("ignore", dead)
    for answer in (html(), NOT_FOUND):
        monitor.other.add("/dead", answer)
        monitor.check()

    monitor.run("alerts release", dead)
    monitor.run("alerts claim", dead)

    assert [message["type"] for message in receiver.received[-2:]] == ["alert.opened", "alert.claimed"]


def test_a_solver_sees_a_fix_within_seconds(monitor, serve):
    monitor.site.pages = {"/": ["/a", "/typo"], "/a": ["/oops"]}
    monitor.crawl()
    server = serve("--no-scheduler", **SIGN_IN)
    solver = server.user("s@example.org", site="solver")
    monitor.site.pages["/"] = ["/a"]

    def visit(page):
        page.context.add_cookies(
            [{"name": "blink_session", "value": solver.cookies["blink_session"], "url": server.url()}]
        )
        page.goto(server.url(f"{JOB}/link?url={monitor.site.url('/typo')}"))
        page.get_by_role("button", name="Retest").click()
        expect(page.locator("h2 .badge")).to_have_text(["removed", "resolved"], timeout=20_000)
        page.get_by_role("link", name="Summary").click()
        expect(page.locator("td.third a")).to_have_text(["/oops"])
        page.locator("td.lead a").click()
        monitor.site.pages["/a"] = []
        page.get_by_role("button", name="Recheck this page").click()
        expect(page.locator(".notice")).to_have_text("The page was read again: 1 link fixed.", timeout=20_000)
        page.get_by_role("link", name="Summary").click()
        expect(page.get_by_text("Nothing to fix")).to_be_visible()

    assert in_chromium(visit) == []
