"""Execute one attempt, locally or on a node, and report a failure."""

import asyncio
import logging
from contextlib import suppress

from blink.errors import BlinkError
from blink.job import paths
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.runs.job_store import open_store
from blink.runs.logs import DailyLog
from blink.schedule.attempt import RunAttempt
from blink.schedule.local import Launcher, end_orphan, run_locally
from blink.schedule.scrapyd.fleet import Fleet
from blink.schedule.task_table import COULD_NOT_RUN, MAX_RETRIES, TIMED_OUT, Exited, RunOutcome, Unfinished
from blink.store.db.database import Database, retry_if_busy
from blink.store.db.job_store import JobStore
from blink.store.history.runs import last_ended, live_runs
from blink.store.state.site import find_site
from blink.util.clock import now

log = logging.getLogger(__name__)


async def execute(attempt: RunAttempt, fleet: Fleet, launcher: Launcher) -> None:
    outcome: RunOutcome | None
    try:
        outcome = await _outcome(attempt, fleet, launcher)
    except Exception as error:
        if not isinstance(error, BlinkError | OSError):
            log.exception("A run of %s could not be followed.", attempt.state.job)
        outcome = Exited(COULD_NOT_RUN, str(error))
    if isinstance(outcome, Exited):
        outcome = await asyncio.to_thread(_with_stored_result, attempt, outcome)
    if outcome is Unfinished.LOST and attempt.state.retries >= MAX_RETRIES:
        outcome = Exited(
            COULD_NOT_RUN, f"The run was cut off {MAX_RETRIES + 1} times, by a machine or server that died."
        )
    await asyncio.to_thread(_log_outcome, attempt, outcome)
    attempt.outcome = outcome


async def _outcome(attempt: RunAttempt, fleet: Fleet, launcher: Launcher) -> RunOutcome | None:
    if attempt.inherited:
        return await (fleet.follow(attempt) if await fleet.has(attempt) else end_orphan(attempt))
    if blocker := await asyncio.to_thread(retry_if_busy, lambda: _blocker(attempt)):
        return blocker
    return await (fleet.run(attempt) if fleet.nodes else run_locally(attempt, launcher))


def _with_stored_result(attempt: RunAttempt, exited: Exited) -> Exited:
    """Correct a run's exit status by what it stored, since that status says nothing of the site."""
    with suppress(BlinkError, OSError), open_store(attempt.job, create=False) as store, store.read() as db:
        run, started = last_ended(db, attempt.state.kind), attempt.state.started_at
        if not (run and run.finished_at and started and run.finished_at >= started):
            return exited
        site = find_site(db) if run.kind is RunKind.CRAWL else None
        if exited.code == TIMED_OUT and site and site.crawl == run.number and run.stats.pages_read > 1:
            write_to_log(attempt.job, logging.INFO, f"{exited.error} The next one goes on from there.")
            return Exited(0)
        if exited.code == 0 and run.failure:
            # An early retry would only trip a firewall's rule again.
            return Exited(0, run.failure, may_retry=not run.was_blocked)
    return exited


def _blocker(attempt: RunAttempt) -> Unfinished | None:
    """Return why the run cannot start now, if so. The store also knows of runs that were started in a shell."""
    kind = attempt.state.kind
    with open_store(attempt.job, create=False) as store, store.read() as db:
        if any(run.kind is kind for run in live_runs(db)):
            return Unfinished.DROPPED
        return Unfinished.NO_CRAWL if kind is RunKind.CHECK and not find_site(db) else None


def _log_outcome(attempt: RunAttempt, outcome: RunOutcome | None) -> None:
    job, name = attempt.job, attempt.state.kind.label
    match outcome:
        case Exited(code, error) if code:
            write_to_log(job, logging.ERROR, f"The {name} failed (status {code}): {error}")
            try:
                _report(attempt, error or "")
            except Exception as failure:
                log.error("%s: the failure could not be reported: %s", job.meta.job_id, failure)
        case Unfinished.LOST:
            write_to_log(job, logging.WARNING, f"The {name} lost its node or its server, and starts again.")
        case Unfinished.DROPPED:
            write_to_log(job, logging.INFO, f"A {name} made way for another.")


def _report(attempt: RunAttempt, error: str) -> None:
    """Open an incident for a failed run, which the server's alert worker then sends."""
    from blink.alerts.job_health import open_incident, run_failed

    job, state = attempt.job, attempt.state
    try:
        with open_store(job) as store, store.write() as db:
            open_incident(job, db, state.kind.task_type, error, now())
    except (BlinkError, OSError):
        # The outbox is in the database that has failed, so this goes out at once, and not for each later run.
        if not (state.last_error and error.startswith(state.last_error)):
            with JobStore(Database(None), job.meta.job_id) as in_memory:
                run_failed(job, in_memory, state.kind, error)


def write_to_log(job: Job, level: int, message: str) -> None:
    """Write a line to the server's log and to the job's."""
    log.log(level, "%s: %s", job.meta.job_id, message)
    with suppress(OSError):
        paths.logs_dir(job).mkdir(0o700, parents=True, exist_ok=True)
    DailyLog(paths.logs_dir(job)).emit(logging.LogRecord(log.name, level, "", 0, message, None, None))
