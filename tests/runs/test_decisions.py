from datetime import timedelta

import pytest

from blink.items import LinkItem
from blink.job.load import job_from
from blink.links.verdicts import Finding, Reason
from blink.runs.writer.decisions import Decider
from blink.store.state.streaks import Streak
from blink.util.clock import now
from tests.support.stores import NOT_FOUND, SERVER_ERROR


def decide(finding, streaks=None, **server):
    tolerance = job_from(
        {"link_check": {"tolerance": {"by_category": {"server": server}}}}
    ).link_check.tolerance.by_category
    return Decider(tolerance, {1: streaks or {}}, now()).decide(1, LinkItem("https://a.test/", finding, False))


@pytest.mark.parametrize(
    ("finding", "category"),
    [
        (NOT_FOUND, "client"),
        (Finding().because(Reason.DNS_FAILURE), "client"),
        (Finding(http_status=302).because(Reason.REDIRECT_LOOP), "connection"),
        (Finding(http_status=200).because(Reason.MISSING_FRAGMENT), "other"),
        (SERVER_ERROR, "server"),
    ],
)
def test_categories(finding, category):
    assert decide(finding).category == category


@pytest.mark.parametrize(("hours", "decision"), [(47, "pending_tolerance"), (49, "reportable")])
def test_age_ends_the_tolerance_whatever_the_count(hours, decision):
    since = now() - timedelta(hours=hours)
    outcome = decide(SERVER_ERROR, {"server": Streak(1, since)}, min_consecutive_failures=9, min_age_days=2)

    assert (outcome.decision, outcome.failing_since) == (decision, since)


def test_an_age_of_zero_reports_at_once():
    assert decide(SERVER_ERROR, min_consecutive_failures=9, min_age_days=0).decision == "reportable"
