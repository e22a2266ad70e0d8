"""What runs, time and the shell do to alerts, and what the channel then sees."""

import shutil
from datetime import timedelta

import pytest

from blink.alerts.job_health import run_failed
from blink.links.verdicts import Finding, Reason, by_rule
from blink.model.runs import RunKind
from blink.runs.job_store import open_store
from blink.store.alerts.records import _alert as read_alert
from blink.store.alerts.records import alerted_links, matching_alerts, unannounced_alerts
from blink.store.db.database import Database
from blink.store.db.job_store import JobStore
from blink.store.upkeep.whole_job import copy_job, row_counts
from tests.support.scheduling import write_job
from tests.support.slack import ANN, BY_WEBHOOK, THREADED, notifications
from tests.support.stores import FORBIDDEN, NOT_FOUND, OK, SERVER_ERROR, SITE, TIMEOUT

A, B = "https://else.test/a", "https://else.test/b"
NO_HOST = Finding().because(Reason.DNS_FAILURE)


def headlines(slack):
    return [message.text.partition("\n")[0] for message in slack.messages]


def test_only_broken_links_past_their_tolerance_alert(watched, slack):
    findings = {"/gone": NOT_FOUND, A: FORBIDDEN, B: SERVER_ERROR}
    watched.crawl({"/": list(findings)}, findings)
    assert watched.states() == {"/gone": "open"}
    watched.check(findings)
    watched.check(findings)
    assert watched.states() == {"/gone": "open", B: "open"}
    assert len(slack.messages) == 2


def test_an_alert_closes_only_on_evidence(watched, slack):
    watched.breaks(A, B)
    watched.check({A: TIMEOUT}, gap="cap")
    watched.crawl({"/": FORBIDDEN}, gap="unreadable_page")
    watched.crawl({"/": [A, B]}, check=False)
    assert watched.states() == {A: "open", B: "open"}

    watched.run("check ignore add", "--target-url", B)
    watched.check({A: OK, B: NOT_FOUND})
    assert watched.states() == {A: "resolved", B: "resolved"}
    assert "A rule now covers the link" in slack.messages[1].thread


def test_a_capped_crawl_closes_the_alert_of_a_link_whose_pages_it_has_all_read(either_database, watched):
    c = "https://else.test/c"
    watched.crawl({"/": [A, B], "/far": [B], "/old": [c]}, dict.fromkeys((A, B, c), NOT_FOUND), gap="cap")
    watched.crawl({"/": [A, B]}, dict.fromkeys((A, B), NOT_FOUND), gap="cap")
    watched.crawl({"/": [], "/far": FORBIDDEN}, gap="cap", check=False)
    assert watched.states() == {A: "resolved", B: "open", c: "open"}

    watched.crawl({"/": [], "/far": [], "/old": NOT_FOUND}, gap="cap", check=False)
    assert watched.states() == {A: "resolved", B: "resolved", c: "resolved", "/old": "open"}


@pytest.mark.parametrize("reason", [Reason.CRAWL_TRAP, Reason.NOT_CHECKED])
def test_a_page_that_the_trap_guard_or_a_cap_leaves_out_keeps_its_alerts(watched, reason):
    watched.crawl({"/": ["/list?page=9"], "/list?page=9": [A]}, {A: NOT_FOUND})
    watched.crawl({"/": ["/list?page=9"]}, {"/list?page=9": by_rule(reason)})
    assert watched.states() == {A: "open"}

    watched.crawl({"/": ["/list?page=9"]}, {"/list?page=9": by_rule(Reason.EXCLUDED)})
    assert watched.states() == {A: "resolved"}


def test_the_clock_reads_no_alert_that_it_has_no_news_for(either_database, watched, monkeypatch):
    watched.breaks(A, B)
    watched.act("hold", A)
    monkeypatch.setattr("blink.store.alerts.records._alert", None)
    watched.after(timedelta(days=2))
    monkeypatch.setattr("blink.store.alerts.records._alert", read_alert)
    assert watched.states() == {A: "on_hold", B: "open"}


def test_the_most_urgent_go_first_and_the_rest_in_one_digest(either_database, watched, slack):
    watched.configure(notifications=notifications(max_blinks_per_run=2))
    rest = [f"https://else.test/{number}" for number in range(300)]
    watched.crawl({"/": [*rest, A, B], "/x": [A, B], "/y": [B]}, dict.fromkeys([*rest, A, B], NOT_FOUND))

    first, second, digest = slack.messages
    assert (B in first.text, A in second.text) == (True, True)
    assert "300 more broken links" in digest.text
    assert "and 275 more" in digest.text
    assert watched.handle(slack.reaction(digest, "white_check_mark"))["error"] == "ambiguous_target"
    assert watched.handle(slack.typed(f"resolve {rest[299]}", digest)) == {"ok": True}
    assert "1 of 300 resolved" in digest.text


def test_traffic_decides_what_is_most_urgent(watched, slack):
    watched.path.with_name("views.csv").write_text("page,views\n/busy,900\n/x,1\n")
    watched.configure(notifications=notifications(), traffic={"file": "views.csv"})
    watched.crawl({"/": [A], "/x": [A], "/busy": [B]}, {A: NOT_FOUND, B: NOT_FOUND})
    assert B in slack.messages[0].text
    assert "900 views" in slack.messages[0].text


def test_a_dead_hosts_links_are_one_alert(watched, slack):
    dead = [f"https://dead.test/{number}" for number in range(4)]
    watched.crawl({"/": dead[:3]}, dict.fromkeys(dead, NO_HOST))
    watched.crawl({"/": dead}, dict.fromkeys(dead, NO_HOST))
    assert headlines(slack) == [":warning: *Dead host:* 4 broken links to `dead.test`"]

    assert watched.handle(slack.press(slack.messages[0], "on_hold")) == {"ok": True}
    assert set(watched.states().values()) == {"on_hold"}
    watched.check(dict.fromkeys(dead, OK))
    assert headlines(slack) == [":white_check_mark: *Resolved:* 4 broken links to `dead.test`"]
    assert slack.messages[0].thread.count("works again") == 1


@pytest.mark.parametrize(("third", "messages"), [(SERVER_ERROR, 1), (OK, 2)])
def test_server_errors_are_one_alert_only_if_nothing_on_the_host_works(watched, slack, third, messages):
    findings = {A: SERVER_ERROR, B: SERVER_ERROR, "https://else.test/c": third}
    watched.crawl({"/": list(findings)}, findings)
    watched.check(findings)
    assert len(slack.messages) == messages


def test_no_link_is_blamed_for_blinks_own_network(watched, slack):
    watched.crawl({"/": [A]})
    watched.check({A: NO_HOST}, gap="interrupted")
    watched.check({A: NO_HOST}, gap="network_down")
    run_failed(watched.job, watched.store, RunKind.CHECK, "exit status 2")
    assert watched.states() == {}
    watched.check({A: OK})
    assert headlines(slack) == [
        ":rotating_light: *site:* The link check failed",
        ":white_check_mark: *site:* The link check works again",
    ]


def test_a_good_check_does_not_clear_a_crawl_that_fails(watched, slack):
    watched.crawl({"/": [A]})
    for _ in range(2):
        run_failed(watched.job, watched.store, RunKind.CRAWL, "It hung at https://user:secret@site.test/")
        watched.check({A: OK})
    assert len(slack.messages) == 1
    assert "secret" not in slack.messages[0].text
    assert "The crawl failed" in watched.run("alerts list")[2]


def test_reminders_name_the_owner_and_a_hold_ends_with_one(watched, slack):
    watched.breaks(A)
    (alert,) = slack.messages
    watched.handle(slack.reaction(alert, "bust_in_silhouette"))
    watched.after(timedelta(days=3, minutes=1))
    assert f"Reminder: this is still broken. Claimed by <@{ANN}>." in alert.replies[-1].text

    watched.act("hold", A, "--for", "20d")
    for days in (8, 19, 21, 22, 60):
        watched.after(timedelta(days=days))
    assert alert.thread.count("Reminder") == 2
    assert "the hold has ended" in alert.replies[-1].text
    assert (watched.states(), len(slack.messages)) == ({A: "claimed"}, 1)


def test_an_ignored_link_that_comes_and_goes_stays_quiet_until_the_ignore_ends(watched, slack):
    watched.breaks(A)
    watched.act("ignore", "1", "--note", "flaky")
    watched.check({A: OK})
    watched.check({A: NOT_FOUND})
    assert (watched.states(), len(slack.messages)) == ({A: "ignored"}, 1)
    watched.after(timedelta(days=31))
    assert "Broken again" in slack.messages[1].text


def test_without_a_server_the_next_check_completes_a_retest(watched, slack):
    watched.breaks(A)
    watched.handle(slack.reaction(slack.messages[0].replies[0], "curly_loop::skin-tone-3"))
    watched.check({A: NOT_FOUND})
    watched.check({A: NOT_FOUND})
    assert slack.messages[0].thread.count("Retested. Still broken") == 1


def test_alerts_from_before_notifications_were_on_are_announced(watched, slack):
    watched.configure()
    watched.breaks(A)
    assert (watched.states(), slack.calls) == ({A: "open"}, [])
    watched.configure(notifications=notifications())
    watched.check({A: NOT_FOUND})
    assert len(slack.messages) == 1


def test_by_incoming_webhook_all_that_is_fixed_is_one_message(watched, slack):
    watched.configure(notifications=notifications(BY_WEBHOOK))
    watched.breaks(A, B)
    watched.check({A: OK, B: OK})
    assert slack.calls == ["webhook"] * 3
    assert not slack.messages[0].buttons
    assert [url for url, _ in slack.messages[2].links] == [A, B]


def test_crawl_summaries_show_the_change(watched, slack):
    watched.configure(notifications=notifications(crawl_summary_on_run=True))
    watched.crawl({"/": []}, check=False)
    watched.crawl({"/": ["/x"], "/x": [A]}, check=False)
    assert "Pages visited: 2 (+1)\nPages failed: 0 (+0)\nLinks found: 3 (+2)" in slack.messages[1].text


def test_the_shell_shows_who_did_what(watched):
    watched.breaks("/gone")
    assert watched.act("claim", f"{SITE}/gone", "--as", "ann", "--note", "mine") == (
        0,
        f"Claimed by ann: {SITE}/gone\n",
    )
    assert "Claimed by ann. mine" in watched.act("show", "1")[1]
    assert watched.run("alerts hold", "1", "--for", "2d")[1].startswith("On hold until")
    assert watched.act("release", "1")[1].startswith("Open")
    for words, text in [
        (("hold", "1", "--for", "soon"), "soon is not a length"),
        (("claim", "7"), "no alert 7"),
        (("claim", A), "no alert on"),
        (("claim",), "name the job and the alert"),
    ]:
        status, output = watched.act(*words)
        assert (status, text in output) == (2, True), output


def test_alerts_outlive_a_purge_and_move_with_their_job(either_database, watched, slack, tmp_path):
    slack.down = True
    watched.configure(notifications=notifications(THREADED))
    watched.breaks(A)
    watched.act("claim", A)
    assert watched.run("jobs purge", "--task-type", "crawl", "--run-id", 1, "--yes")[0] == 0
    with JobStore(Database(tmp_path / "copy.sqlite3"), "site") as copy, watched.store.read() as db:
        assert copy_job(watched.store, copy) == row_counts(db)

    slack.down = False
    assert watched.run("notifications send", "--db", tmp_path / "copy.sqlite3")[0] == 0
    assert "Claimed by" in slack.messages[0].text
    assert f"{SITE}/" in slack.messages[0].text


def test_alerts_are_found_without_a_walk_through_all_urls(watched):
    watched.breaks(A)
    with watched.store.read() as db:
        sqlite, queries = db.connection.connection.driver_connection, []
        sqlite.set_trace_callback(queries.append)
        assert (matching_alerts(db, search="else"), alerted_links(db), unannounced_alerts(db)) == ([1], [A], [])
        sqlite.set_trace_callback(None)
        steps = [row[-1] for query in queries for row in sqlite.execute(f"EXPLAIN QUERY PLAN {query}")]
    assert {step.rpartition("(")[2] for step in steps if " urls " in step} == {"job_id=? AND id=?)"}


def test_a_run_with_nothing_to_send_does_not_load_slacks_sdk(jobs_root, site, slack, run_blink):
    site.page("/")
    job = write_job(jobs_root, "calm", site, settings={"notifications": notifications()})
    ended = run_blink("crawl", "run", job, "--check", PYTHONPROFILEIMPORTTIME="1")
    assert (ended.returncode, "blink.alerts" in ended.stderr, "slack_sdk" in ended.stderr) == (0, True, False)


def test_a_button_from_before_the_database_was_replaced_touches_no_other_alert(watched, slack):
    watched.breaks(A)
    stale = slack.press(slack.messages[0], "resolve")
    watched.store.database.close()
    shutil.rmtree(watched.store.database.path.parent)
    watched.store = open_store(watched.job)
    watched.breaks(B)

    assert watched.handle(stale) == {"ok": False, "error": "unknown_alert"}
    assert watched.states() == {B: "open"}
