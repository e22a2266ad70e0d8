"""Starts each job's runs when they are due, and follows them to their end."""

import asyncio
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from copy import copy
from datetime import datetime, timedelta
from pathlib import Path

from blink.errors import BlinkError
from blink.job.catalog import Catalog
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.schedule.attempt import RunAttempt
from blink.schedule.idle_work import extract_texts_when_idle
from blink.schedule.local import Launcher
from blink.schedule.runner import execute, write_to_log
from blink.schedule.scrapyd.fleet import Fleet
from blink.schedule.status import NodeStatus, ScheduleStatus, next_run, state_location, task_statuses
from blink.schedule.task_table import TaskTable, Unfinished
from blink.store.db.database import URL_VARIABLE, Database
from blink.store.db.owners import is_alive, this_machine
from blink.store.db.pool import StorePool
from blink.store.server.tasks import TaskState, editing_tasks
from blink.util.clock import now

log = logging.getLogger(__name__)

_TICK_SECONDS = 1
_NODES_SECONDS = 5
_HEARTBEAT = timedelta(seconds=10)


class Scheduler:
    """Starts runs when they are due, and monitors them. All its state is in the database, which servers can share."""

    def __init__(self, jobs_root: Path, max_concurrent: int, nodes: Sequence[str] = ()) -> None:
        if nodes and not os.environ.get(URL_VARIABLE):
            raise BlinkError(f"scrapyd nodes and the server must share a PostgreSQL database. Set {URL_VARIABLE}.")
        self._catalog, self._max_concurrent = Catalog(jobs_root), max_concurrent
        self._database = Database(state_location(jobs_root))
        self.stores = StorePool()
        self._fleet = Fleet(nodes, self._database)
        self._launcher = Launcher()
        self._nodes: list[NodeStatus] = []
        self._jobs: dict[str, Job] = {}
        self._invalid: dict[Path, str] = {}
        self._attempts: dict[str, RunAttempt] = {}  # by token
        self._followers: set[asyncio.Task[None]] = set()
        self._loops: list[asyncio.Task[None]] = []
        self._wake = asyncio.Event()
        self._timetable = self._planned = self._stopping = False
        self._last_error: str | None = None

    async def start(self, timetable: bool = True) -> None:
        """Start the scheduler. Without `timetable`, it starts only the runs that `run_now` requests."""
        self._timetable = timetable
        await self._tick()
        idle_work = extract_texts_when_idle(lambda: self._jobs.values(), self.stores, lambda: not self._followers)
        self._loops = [asyncio.create_task(loop) for loop in (self._keep_ticking(), self._watch_nodes(), idle_work)]

    async def stop(self) -> None:
        """Stop the scheduler. Local runs stop, and resume after the next start; runs on nodes continue."""
        if self._loops:
            self._stopping = True
            self._wake.set()
            for loop in self._loops[1:]:
                loop.cancel()
            await asyncio.wait(self._loops)
            self._loops = []
            for attempt in self._attempts.values():
                attempt.stop_as = attempt.stop_as or Unfinished.POSTPONED
            await asyncio.gather(*self._followers)
            await self._tick()
        self._launcher.close()
        self._database.close()
        self.stores.close()

    async def status(self) -> ScheduleStatus:
        def read() -> ScheduleStatus:
            jobs = self._catalog.read()
            running, tasks = self._timetable and bool(self._loops), task_statuses(jobs, self._database, self.stores)
            return ScheduleStatus(self._catalog.root, running, self._max_concurrent, tasks, jobs.invalid, self._nodes)

        return await asyncio.to_thread(read)

    def next_run(self, job: Job, kind: RunKind) -> datetime | None:
        """Return when a task would start with the settings of `job`. It reads the database."""
        return next_run(job, kind, self._database) if self._timetable else None

    async def run_now(self, job_id: str, kind: RunKind) -> bool:
        """Queue a run, or return False if it is queued or running already. A requested crawl checks its links too."""

        def enqueue() -> bool:
            with editing_tasks(self._database) as states:
                return TaskTable(states, {}, now()).request_run((job_id, kind))

        queued = await asyncio.to_thread(enqueue)
        self._wake.set()
        return queued

    async def crawl_again(self, job_id: str, only_if_running: bool) -> bool:
        """Queue a crawl that starts with the job's file as it is now. Return whether it must wait for another."""

        def enqueue() -> bool:
            with editing_tasks(self._database) as states:
                is_running = (key := (job_id, RunKind.CRAWL)) in states and states[key].token is not None
                if is_running or not only_if_running:
                    TaskTable(states, {}, now()).request_another_run(key)
                return is_running

        waits = await asyncio.to_thread(enqueue)
        self._wake.set()
        return waits

    async def cancel(self, job_id: str) -> None:
        """Stop a job's runs, and drop those that are queued."""

        def drop() -> None:
            with editing_tasks(self._database) as states:
                TaskTable(states, {}, now()).cancel(job_id)

        await asyncio.to_thread(drop)
        self._wake.set()

    async def _keep_ticking(self) -> None:
        while True:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wake.wait(), _TICK_SECONDS)
            self._wake.clear()
            if self._stopping:
                return
            await self._tick()
            if self._jobs and not (self._followers or self._fleet.nodes):
                self._launcher.prepare()

    async def _watch_nodes(self) -> None:
        while self._fleet.nodes:
            self._nodes = await self._fleet.status()
            await asyncio.sleep(_NODES_SECONDS)

    async def _tick(self) -> None:
        try:
            begun = await asyncio.to_thread(self._advance)
        except Exception as error:
            if str(error) != self._last_error:
                log.error("The scheduler waits: %s", error, exc_info=not isinstance(error, BlinkError | OSError))
            self._last_error = str(error)
            return
        self._last_error = None
        for attempt in begun:
            self._attempts[attempt.token] = attempt
            follower = asyncio.create_task(execute(attempt, self._fleet, self._launcher))
            self._followers.add(follower)
            follower.add_done_callback(self._followers.discard)
            follower.add_done_callback(lambda _: self._wake.set())

    def _advance(self) -> list[RunAttempt]:
        """Record ended runs and start due ones, in one transaction. If it fails, the next tick does the same work."""
        self._read_jobs()
        ended = {token: attempt.outcome for token, attempt in self._attempts.items() if attempt.outcome}
        begun = []
        with editing_tasks(self._database) as states:
            moment = now()
            table = TaskTable(states, self._jobs, moment)
            for state in states.values():
                if state.token in ended:
                    table.end(state, ended[state.token])
                elif state.token in self._attempts:
                    self._keep(state, self._attempts[state.token], moment)
                elif state.token and not self._stopping and not _has_follower(state):
                    if state.job in self._jobs:
                        begun.append(self._own(state, moment, inherited=True))
                    else:
                        table.end(state, Unfinished.DROPPED)
            if not self._stopping:
                if self._timetable:
                    table.plan(just_started=not self._planned)
                    table.queue_what_is_due()
                started = table.start_queued(self._max_concurrent, only_by_hand=not self._timetable)
                begun += [self._own(state, moment, inherited=False) for state in started]
        self._planned = True
        for token in ended:
            del self._attempts[token]
        for job, note in table.notes:
            write_to_log(job, logging.INFO, note)
        return begun

    def _read_jobs(self) -> None:
        self._jobs, invalid = self._catalog.read()
        for path, error in invalid.items():
            if self._invalid.get(path) != error:
                log.warning("%s", error)
        self._invalid = invalid

    def _own(self, state: TaskState, moment: datetime, inherited: bool) -> RunAttempt:
        attempt = RunAttempt(self._jobs[state.job], copy(state), inherited)
        state.machine, state.pid, state.heartbeat_at = this_machine(), os.getpid(), moment
        return attempt

    def _keep(self, state: TaskState, attempt: RunAttempt, moment: datetime) -> None:
        if self._stopping:
            state.heartbeat_at = None  # for any other server to follow
        elif not state.heartbeat_at or moment - state.heartbeat_at > _HEARTBEAT or state.run_pid != attempt.run_pid:
            state.heartbeat_at, state.run_pid = moment, attempt.run_pid
        if state.replaced:
            attempt.stop_as = attempt.stop_as or Unfinished.DROPPED


def _has_follower(state: TaskState) -> bool:
    """Return whether another live server monitors the run. One with this process's id is an earlier one."""
    if state.heartbeat_at is None or (state.machine, state.pid) == (this_machine(), os.getpid()):
        return False
    return is_alive(state.machine, state.pid, state.heartbeat_at)
