from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from blink.job.load import job_from
from blink.model.runs import RunKind
from blink.schedule.task_table import Exited, TaskTable, Unfinished

HOURLY = {"expression": "1h", "jitter_seconds": 0, "startup_delay_seconds": 0}


def job(name, crawl=None, link_check=None, enabled=True, **schedule):
    tasks = {"crawl": HOURLY | (crawl or {}), "link_check": link_check or {"enabled": False}}
    return job_from({"meta": {"job_id": name, "enabled": enabled}, "schedule": schedule | tasks})


class Clockwork:
    def __init__(self, *jobs, cap=0):
        self.states, self.cap, self.now = {}, cap, datetime(2027, 1, 1, tzinfo=UTC)
        self.jobs = {job.meta.job_id: job for job in jobs}

    @property
    def table(self):
        return TaskTable(self.states, self.jobs, self.now)

    def after(self, minutes, just_started=False):
        """The tasks that start."""
        self.now += timedelta(minutes=minutes)
        table = self.table
        table.plan(just_started)
        table.queue_what_is_due()
        return [" ".join(state.key) for state in table.start_queued(self.cap, only_by_hand=False)]

    def end(self, task, outcome=None):
        self.table.end(self.states[tuple(task.split())], outcome or Exited(0))


@pytest.mark.parametrize(
    ("policy", "stopped", "follows"),
    [("skip", False, []), ("queue", False, ["a crawl"]), ("replace", True, ["a crawl"])],
)
def test_a_tick_during_a_run(policy, stopped, follows):
    clock = Clockwork(job("a", overlap_policy=policy))
    assert clock.after(0) == ["a crawl"]

    assert clock.after(61) == []
    assert clock.states["a", "crawl"].replaced == stopped
    clock.end("a crawl")
    assert clock.after(1) == follows


def test_past_the_cap_tasks_wait_in_the_order_in_which_they_came():
    clock = Clockwork(job("a"), job("b", {"phase_offset_seconds": 120}), job("c", {"phase_offset_seconds": 60}), cap=1)

    assert [clock.after(0), clock.after(1), clock.after(1)] == [["a crawl"], [], []]
    clock.end("a crawl")
    assert clock.after(0) == ["c crawl"]


def test_a_window_drops_a_tick_but_not_a_run_by_hand():
    clock = Clockwork(job("a", maintenance_windows=[{"name": "backup", "cron": "0-9 0 * * *"}]))

    assert [clock.after(0), clock.after(15)] == [[], []]
    clock.now -= timedelta(minutes=10)
    assert clock.table.request_run(("a", RunKind.CRAWL))
    assert not clock.table.request_run(("a", RunKind.CRAWL))
    assert clock.after(0) == ["a crawl"]


def test_the_first_check_follows_the_first_good_crawl():
    clock = Clockwork(job("a", link_check=HOURLY | {"expression": "1d"}))
    clock.after(0)
    clock.end("a check", Unfinished.NO_CRAWL)
    clock.end("a crawl", Exited(2, "The site is down."))
    assert [clock.after(0), clock.after(1)] == [[], ["a crawl"]]

    clock.end("a crawl")

    assert clock.after(0) == ["a check"]


def test_a_failed_crawl_is_tried_again_soon_and_ever_less_often():
    clock, starts = Clockwork(job("a", {"expression": "1d"})), []
    for minute in range(300):
        if clock.after(1):
            starts.append(minute)
            clock.end("a crawl", Exited(0, "No page could be read." if minute < 150 else None))

    assert starts == [0, 1, 3, 7, 15, 31, 63, 127, 191]


def test_new_times_count_at_once_and_a_restart_keeps_them():
    clock = Clockwork(job("a", {"expression": "1d"}))
    clock.after(0)
    clock.end("a crawl")
    assert clock.after(30, just_started=True) == []

    clock.jobs["a"] = job("a", {"expression": "1h"})

    assert [clock.after(0), clock.after(30)] == [[], ["a crawl"]]


def test_a_job_that_is_turned_off_leaves_the_queue():
    clock = Clockwork(job("a"), job("b"), cap=1)
    clock.after(0)
    clock.jobs["b"] = job("b", enabled=False)
    clock.end("a crawl")

    assert clock.after(1) == []


def test_jitter_delays_a_tick_and_never_adds_up():
    clock = Clockwork(job("a", {"jitter_seconds": 600}))
    start, delays = clock.now, set()
    clock.after(0)
    for hour in range(1, 30):
        clock.now = start + timedelta(hours=hour - 1)
        clock.after(11)
        delays.add(clock.states["a", "crawl"].next_run_at - start - timedelta(hours=hour))

    assert len(delays) > 1
    assert all(timedelta() <= delay <= timedelta(minutes=10) for delay in delays)


class AnyStory(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        policies = ("skip", "queue", "replace")
        self.clock = Clockwork(*(job(name, link_check=HOURLY, overlap_policy=name) for name in policies), cap=2)
        self.running = set(self.clock.after(0))

    @rule(minutes=st.sampled_from([0, 1, 59, 600]), restart=st.booleans())
    def time_passes(self, minutes, restart):
        started = self.clock.after(minutes, restart)
        assert not self.running & set(started)
        self.running.update(started)
        states = self.clock.states.values()
        assert all(state.next_run_at > self.clock.now for state in states)
        assert len(self.running) == 2 or not any(state.queued_at and not state.token for state in states)

    @rule(outcome=st.sampled_from([Exited(0), Exited(2, "no"), *Unfinished]), pick=st.sampled_from([min, max]))
    def a_run_ends(self, outcome, pick):
        if task := pick(self.running, default=None):
            self.clock.end(task, outcome)
            self.running.remove(task)
            cut_off = outcome in (Unfinished.LOST, Unfinished.POSTPONED)
            assert not cut_off or self.clock.states[tuple(task.split())].queued_at

    @rule(name=st.sampled_from(["skip", "queue"]))
    def someone_asks(self, name):
        assert not (self.clock.table.request_run((name, RunKind.CRAWL)) and f"{name} crawl" in self.running)

    @invariant()
    def the_cap_holds(self):
        assert {" ".join(key) for key, state in self.clock.states.items() if state.token} == self.running
        assert len(self.running) <= 2


TestAnyStory = AnyStory.TestCase
TestAnyStory.settings = settings(derandomize=True, deadline=None, max_examples=50)


def test_a_task_that_somebody_asks_for_goes_ahead_of_the_queue():
    clock = Clockwork(job("a"), job("b"), job("c"), cap=1)
    assert clock.after(0) == ["a crawl"]
    assert clock.after(1) == []

    clock.table.request_run(("c", RunKind.CHECK))
    clock.end("a crawl")

    assert clock.after(1) == ["c check"]


def test_a_run_under_a_wrong_clock_does_not_stop_the_schedule():
    clock, month = Clockwork(job("a")), 30 * 24 * 60
    assert clock.after(month) == ["a crawl"]
    clock.end("a crawl")

    assert (clock.after(-month), clock.after(61)) == ([], ["a crawl"])


@pytest.mark.parametrize(("may_retry", "follows"), [(True, ["a crawl"]), (False, [])])
def test_a_crawl_that_a_firewall_blocked_is_not_retried_early(may_retry, follows):
    clock = Clockwork(job("a"))
    clock.after(0)
    clock.end("a crawl", Exited(0, "It failed.", may_retry))

    assert clock.after(5) == follows
