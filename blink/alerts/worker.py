"""The background work of `blink serve` on alerts: sending, retests, reminders, and the end of holds and ignores."""

import asyncio
import logging
import threading
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from functools import partial
from typing import Any, TypeVar

from blink.alerts import workflow
from blink.alerts.delivery import deliver_to
from blink.alerts.destinations import MAX_WAIT_SECONDS, queues_of
from blink.alerts.job_health import JOB_FILE, close_incident, open_incident
from blink.alerts.report_mail import queue_monthly_report
from blink.alerts.transports.slack.channels import channel_conflicts
from blink.errors import BlinkError
from blink.job.catalog import Jobs
from blink.job.model import Job
from blink.model.alerts import Alert
from blink.store.alerts.incidents import open_incidents
from blink.store.alerts.outbox import due_destinations
from blink.store.alerts.records import awaiting_retest
from blink.store.db.job_store import JobStore
from blink.store.db.pool import StorePool
from blink.util.clock import now

logger = logging.getLogger(__name__)

T = TypeVar("T")
Tasks = dict[tuple[str, ...], Callable[[], Awaitable[Any]]]  # by job id and what is to be done

Retest = Callable[[Job, JobStore, list[Alert]], Awaitable[object]]

_POLL_SECONDS = 2  # for what other processes have stored
_CLOCK_SECONDS = 60
_THREADS = 16


class AlertWorker:
    """Polls each job's store for work. Every task runs on its own, so a slow destination or link delays no other."""

    def __init__(self, jobs: Callable[[], Jobs], stores: StorePool, retest: Retest) -> None:
        self._jobs, self._stores, self._run_retest = jobs, stores, retest
        self._threads = ThreadPoolExecutor(_THREADS, "alerts")  # the routes need the default pool
        self._tasks: dict[tuple[str, ...], asyncio.Task[None]] = {}
        self._errors: dict[tuple[str, ...], str] = {}
        self._woken, self._stopping = asyncio.Event(), threading.Event()
        self._next_clock = 0.0
        self._last_valid: dict[str, Job] = {}
        self._were_invalid: set[str] = set()

    def start(self) -> None:
        if conflicts := channel_conflicts(self._jobs().valid.values()):
            raise BlinkError(conflicts[0])
        self._loop = asyncio.get_running_loop()
        self._main = asyncio.create_task(self._work())

    def wake(self) -> None:
        """Look for work now. It may be called from any thread."""
        self._loop.call_soon_threadsafe(self._woken.set)

    async def stop(self) -> None:
        """Stop all tasks. A message that is being sent is finished, so that it is not sent twice."""
        self._stopping.set()
        tasks = [self._main, *self._tasks.values()]
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
        await asyncio.to_thread(self._threads.shutdown, cancel_futures=True)

    async def _work(self) -> None:
        while True:
            self._woken.clear()
            await self._guarded(("alerts",), self._start_tasks)
            with suppress(TimeoutError):
                async with asyncio.timeout(_POLL_SECONDS):
                    await self._woken.wait()

    async def _start_tasks(self) -> None:
        self._tasks = {key: task for key, task in self._tasks.items() if not task.done()}
        for key, work in (await self._in_thread(self._find_tasks)).items():
            if key not in self._tasks:
                self._tasks[key] = asyncio.create_task(self._guarded(key, work))

    async def _guarded(self, key: tuple[str, ...], work: Callable[[], Awaitable[Any]]) -> None:
        try:
            await work()
            self._errors.pop(key, None)
        except Exception as error:
            self._log_error(key, error)

    def _log_error(self, key: tuple[str, ...], error: Exception) -> None:
        """Log an error once, however often the task is retried."""
        if self._errors.get(key) != str(error):
            self._errors[key] = str(error)
            logger.error("%s: %s", " ".join(key[:2]), error, exc_info=None if isinstance(error, BlinkError) else error)

    def _in_thread(self, work: Callable[..., T], *arguments: Any) -> Awaitable[T]:
        return self._loop.run_in_executor(self._threads, work, *arguments)

    def _find_tasks(self) -> Tasks:
        jobs, tasks = self._jobs(), Tasks()
        invalid = {path.absolute(): error for path, error in jobs.invalid.items()}
        self._last_valid = {name: job for name, job in self._last_valid.items() if job.path in invalid} | jobs.valid
        for name, job in self._last_valid.items():
            try:
                tasks |= self._tasks_of(job)
                self._errors.pop((name, "alerts"), None)
            except BlinkError as error:
                self._log_error((name, "alerts"), error)
        if time.monotonic() >= self._next_clock:
            self._next_clock = time.monotonic() + _CLOCK_SECONDS
            errors = {name: invalid[job.path] for name, job in self._last_valid.items() if job.path in invalid}
            for name, job in self._last_valid.items():
                if name in jobs.valid:
                    tasks[name, "reminders"] = partial(self._in_thread, self._check_deadlines, job)
                elif name in self._were_invalid and job.meta.enabled:  # so it is no edit that is half done
                    tasks[name, "job file"] = partial(self._in_thread, self._report_invalid_file, job, errors[name])
            self._were_invalid = set(errors)
        return tasks

    def _tasks_of(self, job: Job) -> Tasks:
        name, tasks, store = job.meta.job_id, Tasks(), self._stores.of(job)
        with store.read() as db:
            due = due_destinations(db, timedelta(seconds=MAX_WAIT_SECONDS))
            for destination in queues_of(job):
                if destination.id in due:
                    send = partial(deliver_to, job, store, destination, stop=self._stopping)
                    tasks[name, "messages", destination.id] = partial(self._in_thread, send)
            # What one person requested at one moment is one batch, and gets one reply.
            batches: dict[str, list[Alert]] = {}
            for alert in awaiting_retest(db):
                batches.setdefault(str(alert.retest_asked_at), []).append(alert)
        return tasks | {
            (name, "retest", requested): partial(self._retest, job, batch) for requested, batch in batches.items()
        }

    async def _retest(self, job: Job, alerts: list[Alert]) -> None:
        await self._run_retest(job, await self._in_thread(self._stores.of, job), alerts)
        self._woken.set()

    def _check_deadlines(self, job: Job) -> None:
        store = self._stores.of(job)
        with store.read() as db:
            was_invalid = JOB_FILE in open_incidents(db)
        if was_invalid:
            with store.write() as db:
                close_incident(job, db, JOB_FILE)
        if job.meta.enabled:
            workflow.check_deadlines(job, store, now())
            queue_monthly_report(job, store)
        self.wake()

    def _report_invalid_file(self, job: Job, error: str) -> None:
        """Open an incident for a job whose file no longer loads, using its last valid settings."""
        with self._stores.of(job, create=True).write() as db:
            open_incident(job, db, JOB_FILE, error, now())
