"""One link under any order of checks, actions and waits, with the job's real tolerance gates."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from blink.alerts import lifecycle
from blink.alerts.from_state import observation_of
from blink.alerts.lifecycle import Action, ActionError, ActionRequest, Limits
from blink.alerts.wording import describe_event
from blink.items import LinkItem
from blink.job.load import job_from
from blink.links.verdicts import Reason, WarningCode
from blink.model.alerts import FOREVER, Actor, EventType, Evidence, State
from blink.runs.writer.decisions import Decider
from blink.store.queries.link_results import LinkResult
from tests.support.stores import FORBIDDEN, NOT_FOUND, OK, SERVER_ERROR

URL = "https://else.test/page"
START = datetime(2030, 1, 1, tzinfo=UTC)
TOLERANCE = job_from({}).link_check.tolerance.by_category
EVIDENCE = Evidence(URL, Reason.NOT_FOUND, "Gone.")
DAYS = {"slack": (3, 7)}
ANN, BOB = Actor("ann", "shell"), Actor("bob", "shell")


def decided(finding):
    return Decider(TOLERANCE, {}, START).decide(1, LinkItem(URL, finding, False))


def observed(outcome, at):
    evidence = EVIDENCE if outcome.decision == "reportable" else None
    return observation_of(LinkResult(URL, outcome, at, None, None, at, at, None, None), evidence, None, at)


class Life(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.now, self.alert, self.streaks, self.trail = START, None, {}, []
        self.server_errors = self.reminders = 0

    @property
    def active(self):
        return bool(self.alert and self.alert.active)

    def take(self, change):
        if change:
            self.alert = change.alert
            if not self.alert.announced_at and self.alert.state is State.OPEN:
                self.alert, self.reminders = replace(self.alert, announced_at=self.now), 0
            self.trail += [change.event.kind] if change.event else []
        return change and change.event and change.event.kind

    @rule(finding=st.sampled_from([OK, NOT_FOUND, NOT_FOUND, SERVER_ERROR, FORBIDDEN]))
    def check(self, finding):
        before, was_active = self.alert, self.active
        decider = Decider(TOLERANCE, self.streaks, self.now)
        outcome = decider.decide(1, LinkItem(URL, finding, False))
        self.streaks |= decider.changed
        self.server_errors = 0 if finding is OK else self.server_errors + (finding is SERVER_ERROR)
        self.take(lifecycle.observe(URL, before, observed(outcome, self.now), self.now))

        past_tolerance = finding is NOT_FOUND or (finding is SERVER_ERROR and self.server_errors >= 2)
        assert self.active == (finding is not OK and (was_active or past_tolerance))
        assert not (self.alert and self.alert.retest_asked_at)
        if was_active and self.active:
            assert self.alert.state is before.state
        elif self.active:
            still_ignored = before and before.ignore_until and before.ignore_until > self.now
            assert self.alert.state is (State.IGNORED if still_ignored else State.OPEN)
            assert (self.alert.opened_at, self.alert.owner, self.alert.reopened) == (self.now, None, bool(before))

    @precondition(lambda self: self.alert)
    @rule(finding=st.sampled_from([OK, NOT_FOUND]))
    def hear_from_an_older_run(self, finding):
        stale = observed(decided(finding), self.alert.as_of - timedelta(seconds=1))
        assert lifecycle.observe(URL, self.alert, stale, self.now) is None

    @precondition(lambda self: self.alert)
    @rule(
        action=st.sampled_from(Action),
        actor=st.sampled_from([ANN, BOB]),
        length=st.none() | st.integers(0, 10) | st.just(10**9) | st.just(FOREVER),
    )
    def act(self, action, actor, length):
        before, request = self.alert, ActionRequest(action, actor, length)
        if not self.active or action is Action.ACCEPT:  # these links are broken, not replaced
            with pytest.raises(ActionError):
                lifecycle.act(before, request, Limits(), self.now)
            return
        change = lifecycle.act(before, request, Limits(), self.now)
        self.take(change)
        if action is Action.RELEASE and before.state is State.OPEN:
            assert change.event is None
        else:
            assert (change.event.actor, change.event.at) == (actor, self.now)
        expected = {
            Action.CLAIM: (State.ON_HOLD if before.hold_until else State.CLAIMED, actor),
            Action.ON_HOLD: (State.ON_HOLD, before.owner),
            Action.IGNORE: (State.IGNORED, None),
            Action.RELEASE: (State.OPEN, None),
            Action.RESOLVE: (State.RESOLVED, None),
            Action.RETEST: (before.state, before.owner),
        }
        assert (self.alert.state, self.alert.owner) == expected[action]
        if action is Action.ON_HOLD:
            assert timedelta(days=1) <= self.alert.hold_until - self.now <= timedelta(days=90)

    @rule(hours=st.sampled_from([1, 24, 72, 24 * 7, 24 * 100]))
    def wait(self, hours):
        self.now += timedelta(hours=hours)
        if not (before := self.alert):
            return
        kind = self.take(lifecycle.tick(before, DAYS, self.now))
        if not before.active:
            assert kind is None
        elif end := before.hold_until or before.ignore_until:
            ended = EventType.HOLD_ENDED if before.hold_until else EventType.IGNORE_ENDED
            assert kind == (ended if end <= self.now else None)
        else:
            self.reminders += kind is EventType.REMINDED
            age = (self.now - before.announced_at).days if before.announced_at else 0
            assert self.reminders <= sum(day <= age for day in DAYS["slack"])
            assert age < 3 or self.alert.reminded_at
        assert lifecycle.tick(self.alert, DAYS, self.now) is None

    @invariant()
    def is_never_both_held_and_ignored(self):
        assert not (self.alert and self.alert.hold_until and self.alert.ignore_until)

    @invariant()
    def opens_and_closes_in_turn(self):
        turns = [kind for kind in self.trail if kind in ("opened", "reopened", "resolved")]
        assert turns == ["opened", *["resolved", "reopened"] * len(turns)][: len(turns)]


TestLife = Life.TestCase
TestLife.settings = settings(max_examples=100, stateful_step_count=30, deadline=None, derandomize=True, database=None)


def opened():
    return lifecycle.observe(URL, None, observed(decided(NOT_FOUND), START), START).alert


@pytest.mark.parametrize(
    ("reason", "word"), [(Reason.NOT_FOUND, "broken"), (WarningCode.CONTENT_REPLACED, "something else")]
)
def test_the_trail_tells_a_replaced_page_from_a_broken_link(reason, word):
    seen = observed(decided(NOT_FOUND), START)._replace(evidence=Evidence(URL, reason, reason.sentence))
    alert, opening, _ = lifecycle.observe(URL, None, seen, START)
    reminder = lifecycle.tick(replace(alert, announced_at=START), DAYS, START + timedelta(days=3)).event
    assert [describe_event(event).endswith(f"{word}.") for event in (opening, reminder)] == [True, True]


def test_each_destination_is_reminded_on_its_own_days():
    alert, announced = replace(opened(), announced_at=START), []
    for day in range(1, 10):
        if change := lifecycle.tick(alert, {"a": (2, 5), "b": (5, 8)}, START + timedelta(days=day)):
            alert = change.alert
            announced.append((day, change.audience))
    assert announced == [(2, ["a"]), (5, ["a", "b"]), (8, ["b"])]


@pytest.mark.parametrize(
    ("action", "length", "code"),
    [(Action.IGNORE, FOREVER, "invalid_ignore"), (Action.ON_HOLD, START, "invalid_duration")],
)
def test_lengths_that_are_refused(action, length, code):
    with pytest.raises(ActionError) as refusal:
        lifecycle.act(opened(), ActionRequest(action, ANN, length), Limits(ignore_for_ever=False), START)
    assert refusal.value.code == code
