"""The link tracker and the host queue, fed by hand."""

import pytest

from blink.check.cache import VerdictCache
from blink.check.checker import Checker
from blink.check.fetch_result import TargetResult
from blink.check.host_queue import HostQueue
from blink.check.tracker import LinkTracker
from blink.control import RunControl
from blink.download.options import SessionOptions
from blink.download.session import Session
from blink.links.fragments import Anchors
from blink.links.response import Truncation
from blink.links.verdicts import Finding, Reason, WarningCode
from blink.model.pages import Outline
from blink.model.runs import RunStats
from blink.runs.run import scope_of
from tests.support.scanning import job_for

SITE, OK = "https://site.test/", Finding(http_status=200)
PAGE, ELSEWHERE = SITE + "guide", "http://other.test/a"


@pytest.fixture
def tracker():
    job, stats = job_for(SITE), RunStats()
    session = Session(None, job, scope_of(job), stats, RunControl(stats), SessionOptions())
    return LinkTracker(Checker(session), VerdictCache(None, 0))


def reasons(tracker):
    return {link.url: link.finding.reason for link in tracker.take_ready()}


def test_links_to_one_page_share_one_request_before_and_after_it(tracker):
    assert tracker.add_all([PAGE + "#setup", PAGE, PAGE]) == [PAGE]
    tracker.resolve(PAGE, TargetResult(OK, Anchors({"setup"})))
    assert tracker.add_all([PAGE + "#gone"]) == []

    assert reasons(tracker) == {PAGE + "#setup": None, PAGE: None, PAGE + "#gone": Reason.MISSING_FRAGMENT}
    assert tracker.take_ready() == []


def test_a_late_fragment_needs_the_whole_page(tracker):
    tracker.add_all([ELSEWHERE])
    tracker.add_all([ELSEWHERE + "#part"])

    assert not tracker.resolve(ELSEWHERE, TargetResult(OK, unread=Truncation.ENOUGH))
    assert tracker.wants_anchors(ELSEWHERE)


@pytest.mark.parametrize(("down", "reason"), [(False, Reason.DNS_FAILURE), (True, Reason.NETWORK_ERROR)])
def test_a_host_that_did_not_respond_is_judged_at_the_end(tracker, down, reason):
    tracker.add_all([ELSEWHERE])
    tracker.resolve(ELSEWHERE, TargetResult(Finding().because(Reason.DNS_FAILURE)))
    assert reasons(tracker) == {}

    tracker.finish(network_down=down)

    assert reasons(tracker) == {ELSEWHERE: reason}


def test_a_later_page_can_make_a_link_mixed_content(tracker):
    tracker.expect_mixed_content()
    tracker.add_all([ELSEWHERE])
    tracker.resolve(ELSEWHERE, TargetResult(OK))
    tracker.add_outline(Outline(embedded=(ELSEWHERE,)))

    tracker.finish(network_down=False)

    assert [link.finding.warnings for link in tracker.take_ready()] == [(WarningCode.MIXED_CONTENT,)]


def test_a_link_that_was_never_requested_is_not_checked(tracker):
    tracker.add_all([PAGE, "mailto:ann@site.test"])

    tracker.finish(network_down=False)

    assert reasons(tracker) == {PAGE: Reason.NOT_CHECKED, "mailto:ann@site.test": Reason.UNSUPPORTED_SCHEME}


def test_one_hosts_backlog_holds_up_no_other():
    queue = HostQueue((started := []).append, per_host=1)
    for url in ("http://a.test/1", "http://a.test/2", "http://a.test/3", "http://b.test/1"):
        queue.add(url)
    queue.remove("http://a.test/2")

    queue.done("http://a.test/1")

    assert started == ["http://a.test/1", "http://b.test/1", "http://a.test/3"]


def test_a_cache_file_that_is_something_else_is_left_alone(tmp_path):
    (path := tmp_path / "notes.txt").write_text("mine")
    cache = VerdictCache(path, hours=1)
    cache.put(ELSEWHERE, OK)

    cache.save()

    assert path.read_text() == "mine"
