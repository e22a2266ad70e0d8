import json

import pytest

from blink.job import paths
from blink.links.verdicts import Finding, Reason, Redirect, WarningCode
from blink.model.runs import RunKind
from blink.runs.after_run import after_run
from blink.store.history.runs import find_run
from blink.store.queries.link_results import link_history
from tests.support.stores import FORBIDDEN, NOT_FOUND, OK, SERVER_ERROR, SITE, TIMEOUT, short

A, B = "https://a.test/", "https://b.test/x"
PAGES = {"/": ["/more", A], "/more": [B, A]}


def shown(history, key, *options):
    return {short(row["target_url"]): row[key] for row in history.json("check show", *options)}


def test_a_crawl_shows_its_own_verdicts_until_a_check_has_run(history):
    history.crawl({"/": ["/gone", A], "/gone": NOT_FOUND})

    assert shown(history, "reason") == {"/gone": "not_found", "/": "", A: "external"}
    assert shown(history, "first_source", "--only-failed") == {"/gone": f"{SITE}/ line 2"}


def test_a_limited_check_lies_over_the_last_whole_one(history):
    history.crawl(PAGES, {A: NOT_FOUND, B: NOT_FOUND}, check=True)
    history.check({A: OK}, gap="cap")

    assert shown(history, "link_check_run_id", "--search", "//a.") == {A: 2}
    assert shown(history, "link_check_run_id", "--only-failed") == {B: 1}


def test_evidence_comes_back_whole(history):
    moved = Finding(http_status=200, final_url=B, redirects=(Redirect(301, B),), suggestion=B)
    moved = moved.warn(WarningCode.PERMANENT_REDIRECT)
    history.crawl(PAGES, {A: moved}, check=True)
    history.check({A: NOT_FOUND})

    with history.store.read() as db:
        assert [result.outcome.finding for result in link_history(db, A)] == [NOT_FOUND, moved]
    assert shown(history, "source_anchor_texts")[A] == f"To {A} | To {A}"


def test_tolerance_counts_failures_in_a_row(history):
    history.crawl(PAGES)
    states = []
    for finding in (SERVER_ERROR, OK, SERVER_ERROR, FORBIDDEN, SERVER_ERROR):
        history.check({A: finding})
        states.append(shown(history, "decision_state")[A])

    assert states == ["pending_tolerance", "ok", "pending_tolerance", "pending_tolerance", "reportable"]


@pytest.mark.parametrize(
    ("reason", "status", "later"),
    [
        (Reason.HOST_UNREACHABLE, None, "stays_silent"),
        (Reason.RATE_LIMITED, 503, "server_error"),
        (Reason.RATE_LIMITED, 429, "rate_limited"),
    ],
)
def test_an_outage_that_lasts_counts_towards_the_tolerance(history, reason, status, later):
    finding = Finding(http_status=status).because(reason)
    history.crawl(PAGES, {A: finding}, check=True)
    assert shown(history, "verdict")[A] == "unverified"

    history.check({A: finding})
    assert shown(history, "reason")[A] == later


def test_lasting_silence_becomes_broken(history):
    history.crawl(PAGES, {A: TIMEOUT}, check=True)
    assert shown(history, "verdict")[A] == "unverified"

    history.check({A: TIMEOUT})
    assert shown(history, "reason")[A] == "stays_silent"


def test_no_verdict_counts_when_the_network_is_down(history):
    history.crawl(PAGES, check=True)
    history.check({A: TIMEOUT, B: NOT_FOUND}, gap="network_down")
    assert shown(history, "verdict", "--only-failed") == {}
    assert history.column("status", "jobs history", "--task-type", "link_check") == ["failed", "finished"]

    history.check({A: TIMEOUT})
    assert shown(history, "verdict")[A] == "unverified"


def test_an_ignore_rule_excuses_failures_until_it_is_removed(history):
    assert history.run("check ignore add", "--pattern", "TEST/", "--days", 3)[1] == "id=1\n"
    assert history.run("check ignore add", "--target-url", A)[1] == "id=2\n"
    history.crawl(PAGES, {A: NOT_FOUND, B: NOT_FOUND}, check=True)

    assert shown(history, "ignore_rule_id") == {A: 2, B: 1, "/": None, "/more": None}
    assert shown(history, "decision_reason")[A] == f"ignore-rule:2 (exact={A})"
    impact = history.json("check ignore impact", "--rule-id", 2, "--details")
    assert [(row["affected_external_urls"], row["affected_blinks"]) for row in impact["rows"]] == [(1, 2)]
    assert impact["details"]["2"][0] == {"target_url": A, "source_page_url": f"{SITE}/", "anchor_text": f"To {A}"}

    history.run("check ignore remove", "--id", 1)
    assert shown(history, "verdict") == {B: "broken", A: "skipped", "/": "ok", "/more": "ok"}
    assert history.column("id", "check ignore list", "--active-only") == [2]
    assert history.run("check ignore remove", "--id", 9)[0] == 0
    assert history.run("check ignore add", "--pattern", " ")[0] == 2


def test_a_report_from_the_store_is_ranked_by_traffic(history, tmp_path):
    (tmp_path / "views.csv").write_text("page,views\n/,10\n/more,500\n")
    history.configure(traffic={"file": "views.csv"})
    history.crawl({"/": ["/more", A], "/more": [B]}, {A: NOT_FOUND, B: NOT_FOUND}, check=True)

    status, out, _ = history.run("check show", "--format", "report-json")
    report = json.loads(out)
    assert status == 0
    assert [(link["url"], link["priority"]) for link in report["links"]] == [(B, "high"), (A, "low")]
    assert report["links"][1]["sources"][0]["line"] == 3
    assert (report["summary"]["ok"], report["summary"]["broken"]) == (2, 2)
    assert history.run("check show", "--fail-on", "any")[0] == 1


def test_the_link_check_report(history):
    history.crawl({"/": [A, B, "/slow"]}, {A: NOT_FOUND, B: FORBIDDEN, "/slow": TIMEOUT}, check=True)
    with history.store.read() as db:
        check = find_run(db, RunKind.CHECK)
    for _ in range(2):
        after_run(history.job, history.store, [check])

    first, _ = paths.reports_dir(history.job).glob("report_site_????-??-??_??-??*.json")
    report = json.loads(first.read_text())
    assert report["job"]["summary"] == {
        "checked": 4,
        "passed": 1,
        "failed": 2,
        "errored": 1,
        "skipped": 2,
        "ignored": 0,
        "pending_tolerance": 2,
        "reportable_failures": 1,
        "categories": {"client": 1, "server": 0, "timeout": 0, "connection": 0, "other": 0},
    }
    assert report["errors"]["client"][0]["blinks"] == [{"page_url": f"{SITE}/", "anchor_text": f"To {A}"}]
    assert [row["error_category"] for row in report["job"]["suppressed"]["pending_tolerance"]] == ["client", "timeout"]
