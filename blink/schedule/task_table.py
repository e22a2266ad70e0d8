"""The scheduler's state machine, free of I/O."""

import random
import secrets
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum, auto

from blink.job.model import Job
from blink.model.runs import RunKind
from blink.schedule.timetable import Timetable, is_scheduled, span, timetable_of
from blink.store.server.tasks import TaskKey, TaskState

TIMED_OUT, COULD_NOT_RUN = -9, -1
MAX_RETRIES = 3
_MAX_ERROR_LENGTH = 500
_CLOCK_SKEW = timedelta(minutes=10)  # between servers that share a database
_FIRST_RETRY, _MAX_RETRY_DOUBLINGS = timedelta(minutes=1), 6


@dataclass(frozen=True)
class Exited:
    """A run's exit status. An error with status 0 is a run that ended, and could not read its site."""

    code: int
    error: str | None = None
    may_retry: bool = True


class Unfinished(Enum):
    """Why a run ended without an exit status."""

    LOST = auto()  # its node or its server died
    POSTPONED = auto()  # its server was told to stop
    DROPPED = auto()  # another run took its place
    NO_CRAWL = auto()


RunOutcome = Exited | Unfinished


class TaskTable:
    """Plans, queues, starts and ends tasks. It changes `states` in place, and collects log lines in `notes`."""

    def __init__(self, states: dict[TaskKey, TaskState], jobs: Mapping[str, Job], now: datetime) -> None:
        self.states, self._jobs, self._now = states, jobs, now
        self.notes: list[tuple[Job, str]] = []

    def plan(self, just_started: bool) -> None:
        """Give a next run to each task that is new or has new times. After a start, each waits out its delay."""
        for job, state in self._tasks():
            timetable = timetable_of(job, state.kind)
            if state.last_end_at and state.last_end_at > self._now + _CLOCK_SKEW:  # it ran under a wrong clock
                state.plan, state.last_start_at, state.last_end_at = "", self._now, self._now
                state.retry_at = state.retry_at and self._now
            if not is_scheduled(job, state.kind):
                state.plan, state.due_at, state.next_run_at, state.awaits_crawl_at = "", None, None, None
                state.queued_at, state.retry_at = state.queued_at if state.by_hand else None, None
            elif state.plan != timetable.plan or (just_started and not state.token and not state.queued_at):
                missed = state.due_at if state.plan == timetable.plan else None
                last_end = self._now if state.token or state.by_hand else state.last_end_at
                state.plan = timetable.plan
                self._set_due(state, timetable, timetable.first_due(self._now, last_end, missed))

    def queue_what_is_due(self) -> None:
        for job, state in self._tasks():
            if state.due_at and state.next_run_at and state.next_run_at <= self._now:
                timetable = timetable_of(job, state.kind)
                self._set_due(state, timetable, timetable.next_due(state.due_at, self._now))
                self._tick(job, state)
            if (
                state.retry_at
                and state.retry_at <= self._now
                and not timetable_of(job, state.kind).window_at(self._now)
            ):
                state.retry_at, state.queued_at = None, state.queued_at or self._now
            if state.awaits_crawl_at and self._crawled_since(state.job, state.awaits_crawl_at):
                state.awaits_crawl_at = None
                self._tick(job, state)

    def request_run(self, key: TaskKey) -> bool:
        state = self.states.setdefault(key, TaskState(*key))
        if state.token or state.queued_at:
            return False
        state.queued_at, state.by_hand = self._now, True
        return True

    def request_another_run(self, key: TaskKey) -> None:
        """Queue a run that starts after the one that is going, if any."""
        state = self.states.setdefault(key, TaskState(*key))
        state.queued_at, state.by_hand = state.queued_at or self._now, True

    def cancel(self, job_id: str) -> None:
        for state in self.states.values():
            if state.job == job_id:
                state.queued_at, state.retry_at, state.replaced = None, None, state.token is not None

    def start_queued(self, max_concurrent: int, only_by_hand: bool) -> list[TaskState]:
        """Start queued tasks in order, manual ones first, up to `max_concurrent` (0 is no limit)."""
        running = sum(state.token is not None for state in self.states.values())
        waiting = [(job, state) for job, state in self._tasks() if state.queued_at and not state.token]
        started = []
        for job, state in sorted(waiting, key=lambda task: (not task[1].by_hand, task[1].queued_at or self._now)):
            if (max_concurrent and running >= max_concurrent) or (only_by_hand and not state.by_hand):
                continue
            state.queued_at = None
            if state.by_hand or not self._in_window(job, state):
                state.token, state.started_at, state.awaits_crawl_at = secrets.token_hex(16), self._now, None
                state.retry_at = None
                started.append(state)
                running += 1
        return started

    def end(self, state: TaskState, outcome: RunOutcome) -> None:
        again = outcome in (Unfinished.LOST, Unfinished.POSTPONED)
        if isinstance(outcome, Exited):
            state.last_start_at, state.last_end_at = state.started_at, self._now
            state.last_exit_code, state.last_error = outcome.code, outcome.error and outcome.error[:_MAX_ERROR_LENGTH]
            self._plan_retry(state, outcome)
        elif outcome is Unfinished.NO_CRAWL:
            state.awaits_crawl_at = state.started_at
        if again:
            state.queued_at = state.started_at
            state.retries = max(1, state.retries + (outcome is Unfinished.LOST))
        else:
            state.by_hand, state.retries = state.by_hand and state.queued_at is not None, 0
        state.token = state.started_at = state.heartbeat_at = state.run_pid = None
        state.replaced = False

    def _plan_retry(self, state: TaskState, outcome: Exited) -> None:
        """Have a scheduled crawl that failed tried again soon, after a pause that doubles with each failure."""
        job, failures = self._jobs.get(state.job), state.failures or 0
        if (
            outcome.error
            and outcome.may_retry
            and state.kind is RunKind.CRAWL
            and job
            and is_scheduled(job, state.kind)
        ):
            state.retry_at = self._now + _FIRST_RETRY * 2 ** min(failures, _MAX_RETRY_DOUBLINGS)
            state.failures = failures + 1
        else:
            state.failures = state.retry_at = None

    def _tasks(self) -> Iterator[tuple[Job, TaskState]]:
        for job_id, job in self._jobs.items():
            for kind in RunKind:
                yield job, self.states.setdefault((job_id, kind), TaskState(job_id, kind))

    def _set_due(self, state: TaskState, timetable: Timetable, due: datetime | None) -> None:
        state.due_at = due
        state.next_run_at = due and due + span(timetable.task.jitter_seconds) * random.random()

    def _crawled_since(self, job_id: str, moment: datetime) -> bool:
        crawl = self.states[job_id, RunKind.CRAWL]
        return crawl.last_exit_code == 0 and crawl.last_end_at is not None and crawl.last_end_at >= moment

    def _tick(self, job: Job, state: TaskState) -> None:
        if self._in_window(job, state):
            return
        if state.token and job.schedule.overlap_policy == "skip":
            self.notes.append((job, f"Skipped a {state.kind.label}: the last one is still running."))
            return
        state.queued_at = state.queued_at or self._now
        state.replaced = state.token is not None and job.schedule.overlap_policy == "replace"

    def _in_window(self, job: Job, state: TaskState) -> bool:
        if window := timetable_of(job, state.kind).window_at(self._now):
            self.notes.append((job, f"Skipped a {state.kind.label}: maintenance window {window.name}."))
        return window is not None
