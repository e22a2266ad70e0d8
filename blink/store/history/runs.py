"""Crawls and link checks: starting and ending them, and their history."""

import os
import secrets
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, and_, func, insert, select, update

from blink.errors import BlinkError
from blink.links.redact import redact
from blink.model.runs import Incomplete, IncompleteReason, RunKind, RunStats, UnreadFamily
from blink.store.db.blobs import read_blobs, save_blobs
from blink.store.db.event_order import next_update
from blink.store.db.job_db import JobDb
from blink.store.db.owners import is_alive, this_machine
from blink.store.db.packing import digest_of, pack
from blink.store.db.spans import RunPosition
from blink.store.tables.jobs import runs
from blink.util.clock import now

_LATEST_RUNS = 5  # enough to look past those that have not ended
_FAILURES = (IncompleteReason.FAILED, IncompleteReason.SITE_DOWN, IncompleteReason.BLOCKED)
_CRAWL_FAILURES = (IncompleteReason.ROBOTS, IncompleteReason.SESSION_LOST, IncompleteReason.NO_BROWSER)


class Status(StrEnum):
    RUNNING = "running"
    FINISHED = "finished"  # though perhaps incomplete, as at a cap
    INTERRUPTED = "interrupted"
    FAILED = "failed"  # none of its verdicts count


@dataclass(slots=True)
class Counts:
    """The totals of a run's verdicts. The field names are stored as JSON, so they cannot be renamed."""

    external: int = 0  # links that leave the site and that no rule leaves out
    passed: int = 0
    failed: int = 0  # broken or unverified, with an HTTP status
    errored: int = 0  # the same, with none
    ignored: int = 0
    pending_tolerance: int = 0
    reportable: int = 0
    verdicts: dict[str, int] = field(default_factory=dict)
    categories: dict[str, int] = field(default_factory=dict)  # of the failed and errored

    @property
    def checked(self) -> int:
        return self.passed + self.failed + self.errored

    @property
    def skipped(self) -> int:
        """The number of links that neither passed nor are reportable."""
        return self.ignored + self.pending_tolerance


@dataclass(frozen=True, slots=True)
class StoredRun:
    """A crawl or a link check, as the store has it."""

    kind: RunKind
    number: int
    crawl: int
    status: Status
    started_at: datetime
    finished_at: datetime | None  # for a killed run, its last heartbeat
    stats: RunStats  # at most a second old while the run lasts
    counts: Counts  # all 0 until it ends
    error: str | None
    report: str | None
    as_of: datetime  # this and the next: its start and its end, as `next_update` orders them
    applied_at: datetime | None

    @property
    def met_outage(self) -> bool:
        return self.stats.message_for(IncompleteReason.SITE_DOWN) is not None

    @property
    def was_blocked(self) -> bool:
        return self.stats.message_for(IncompleteReason.BLOCKED) is not None

    @property
    def has_results(self) -> bool:
        """Whether its verdicts count."""
        return self.status is not Status.FAILED and not (self.met_outage or self.was_blocked)

    @property
    def complete(self) -> bool:
        return self.status is Status.FINISHED and not self.stats.incomplete

    @property
    def failure(self) -> str | None:
        """Why the run could not do its job, if so. Being stopped is no failure, nor is an unreadable part."""
        stats = self.stats
        if error := self.error or stats.message_for(*_FAILURES):
            return error
        if self.kind is not RunKind.CRAWL or self.status is not Status.FINISHED:
            return None
        if stats.pages_read:
            return stats.message_for(*_CRAWL_FAILURES)
        reasons = (entry.message for entry in stats.incomplete)
        return stats.message_for(*_CRAWL_FAILURES) or " ".join(["No page could be read.", *reasons])

    @property
    def seconds(self) -> float:
        return ((self.finished_at or now()) - self.started_at).total_seconds()


class Claim(NamedTuple):
    """The right to write a run. It ends with the run, or when another process takes the run for dead."""

    kind: RunKind
    step: RunPosition
    token: str


def _stored(row: Row[*tuple[Any, ...]]) -> StoredRun:
    status, finished_at = Status(row.status), row.finished_at
    if status is Status.RUNNING and not is_alive(row.machine, row.pid, row.heartbeat_at):
        status, finished_at = Status.INTERRUPTED, row.heartbeat_at
    stats = stats_from_json(row.tally)
    if status is Status.INTERRUPTED:
        stats.mark_incomplete(IncompleteReason.INTERRUPTED, "The run was stopped before its end.")
    counts = Counts(**(row.counts or {}))
    return StoredRun(
        RunKind(row.kind),
        row.number,
        row.crawl,
        status,
        row.started_at,
        finished_at,
        stats,
        counts,
        row.error,
        row.report,
        row.as_of or row.started_at,
        row.applied_at or finished_at,
    )


def _runs(db: JobDb, *conditions: ColumnElement[bool], limit: int | None = None) -> list[StoredRun]:
    query = select(runs).where(db.owns(runs), *conditions).order_by(runs.c.number.desc()).limit(limit)
    return [_stored(row) for row in db.execute(query)]


def _the_run(db: JobDb, kind: RunKind, number: int) -> ColumnElement[bool]:
    return and_(db.owns(runs), runs.c.kind == kind, runs.c.number == number)


def run_history(db: JobDb, kind: RunKind, limit: int | None = None) -> list[StoredRun]:
    """Return the runs of one kind, newest first."""
    return _runs(db, runs.c.kind == kind, limit=limit)


def checks_of(db: JobDb, crawl: int) -> list[StoredRun]:
    """Return a crawl's link checks, newest first."""
    return _runs(db, runs.c.kind == RunKind.CHECK, runs.c.crawl == crawl)


def find_run(db: JobDb, kind: RunKind, number: int | None = None) -> StoredRun | None:
    """Return the run with this number, or the latest if no number is given."""
    found = run_history(db, kind, 1) if number is None else _runs(db, _the_run(db, kind, number))
    return found[0] if found else None


def existing_run(db: JobDb, kind: RunKind, number: int) -> StoredRun:
    if run := find_run(db, kind, number):
        return run
    latest = find_run(db, kind)
    hint = f"The latest is {latest.number}; `blink jobs history` lists them." if latest else "None is stored."
    raise BlinkError(f"this job has no {kind} {number}. {hint}")


def last_finished(db: JobDb, kind: RunKind, before: int | None = None) -> StoredRun | None:
    earlier = [] if before is None else [runs.c.number < before]
    found = _runs(db, runs.c.kind == kind, runs.c.status == Status.FINISHED, *earlier, limit=1)
    return found[0] if found else None


def last_ended(db: JobDb, kind: RunKind) -> StoredRun | None:
    return next((run for run in run_history(db, kind, _LATEST_RUNS) if run.finished_at), None)


def live_runs(db: JobDb) -> list[StoredRun]:
    return [run for run in _runs(db, runs.c.status == Status.RUNNING) if run.status is Status.RUNNING]


def orphans_of(db: JobDb, crawl: int) -> list[str]:
    digest = db.execute(select(runs.c.orphans).where(_the_run(db, RunKind.CRAWL, crawl))).scalar()
    return [url for _, listed in read_blobs(db, [digest] if digest else []) for url in listed]


def mark_stale_runs(db: JobDb) -> None:
    """Mark runs whose heartbeat has stopped as interrupted.

    A process that was only suspended then finds that it no longer owns its run.
    """
    for run in _runs(db, runs.c.status == Status.RUNNING):
        if run.status is not Status.RUNNING:
            ended = {"status": run.status, "finished_at": run.finished_at}
            db.execute(update(runs).where(_the_run(db, run.kind, run.number)).values(ended))


def interrupt_runs_of(db: JobDb, machine: str, pid: int) -> None:
    """Mark the runs of a remote process that is known to be dead as interrupted, before its heartbeat expires."""
    its = (db.owns(runs), runs.c.status == Status.RUNNING, runs.c.machine == machine, runs.c.pid == pid)
    db.execute(update(runs).where(*its).values(status=Status.INTERRUPTED, finished_at=runs.c.heartbeat_at))


def start_crawl(db: JobDb, resume: bool = False, pid: int | None = None) -> Claim:
    """Start a crawl, or with `resume` continue the latest one if it did not finish. `pid` owns it, or this process."""
    mark_stale_runs(db)
    latest = find_run(db, RunKind.CRAWL)
    if latest and latest.status is Status.RUNNING:
        raise BlinkError(
            f"crawl {latest.number} of this job is still running (since {latest.started_at:%Y-%m-%d %H:%M:%S} UTC). "
            "Wait for it, or stop it."
        )
    if resume and latest and latest.status is not Status.FINISHED:
        fresh = _fresh_row(pid)
        db.execute(update(runs).where(_the_run(db, RunKind.CRAWL, latest.number)).values(fresh))
        return _claim(db, RunKind.CRAWL, latest.number, fresh["token"])
    return _start(db, RunKind.CRAWL, None, pid)


def start_check(db: JobDb, crawl: int, pid: int | None = None) -> Claim:
    mark_stale_runs(db)
    return _start(db, RunKind.CHECK, crawl, pid)


def _start(db: JobDb, kind: RunKind, crawl: int | None, pid: int | None) -> Claim:
    number, fresh = db.take_numbers(kind)[0], _fresh_row(pid)
    names = {"job_id": db.job_id, "kind": kind, "number": number, "crawl": crawl or number}
    db.execute(insert(runs).values(**names, **fresh, started_at=now(), as_of=next_update(db)))
    return _claim(db, kind, number, fresh["token"])


def _fresh_row(pid: int | None) -> dict[str, Any]:
    owner = {"machine": this_machine(), "pid": pid or os.getpid(), "token": secrets.token_hex(8)}
    return {
        **owner,
        "heartbeat_at": now(),
        "status": Status.RUNNING,
        "tally": stats_to_json(RunStats()),
        "finished_at": None,
        "applied_at": None,
        "error": None,
    }


def _claim(db: JobDb, kind: RunKind, number: int, token: str) -> Claim:
    query = select(func.max(runs.c.number)).where(db.owns(runs), runs.c.kind == kind, runs.c.number < number)
    return Claim(kind, RunPosition(number, db.execute(query).scalar() or number), token)


def _update(db: JobDb, claim: Claim, **values: Any) -> None:
    ours = (_the_run(db, claim.kind, claim.step.number), runs.c.token == claim.token, runs.c.status == Status.RUNNING)
    if not db.execute(update(runs).where(*ours).values(**values, heartbeat_at=now())).rowcount:
        raise BlinkError(
            f"{claim.kind} {claim.step.number} had no heartbeat for so long that another process closed it."
        )


def note_progress(db: JobDb, claim: Claim, stats: RunStats) -> None:
    """Store the run's stats and heartbeat. Call it in every write of the run: it raises if the claim has ended."""
    _update(db, claim, tally=stats_to_json(stats.redacted()))


def end_run(
    db: JobDb,
    claim: Claim,
    status: Status,
    counts: Counts,
    error: str | None = None,
    orphans: Sequence[str] = (),
    applied_at: datetime | None = None,
) -> None:
    packed = pack(sorted(set(map(redact, orphans))))
    digest = digest_of(packed) if orphans else None
    save_blobs(db, {digest: packed} if digest else {})
    error = error and redact(error)
    ended = {"finished_at": now(), "applied_at": applied_at or next_update(db)}
    _update(db, claim, status=status, **ended, counts=asdict(counts), error=error, orphans=digest)


def note_report(db: JobDb, check: int, file_name: str) -> None:
    db.execute(update(runs).where(_the_run(db, RunKind.CHECK, check)).values(report=file_name))


def stats_to_json(stats: RunStats) -> dict[str, Any]:
    """Return the stored form, in which the reasons for an incomplete run are called `gaps`."""
    stored = asdict(stats)
    stored["gaps"] = stored.pop("incomplete")
    return stored


def stats_from_json(stored: dict[str, Any]) -> RunStats:
    counters = {name: value for name, value in stored.items() if name != "gaps"}
    counters["unread"] = list(map(UnreadFamily._make, stored.get("unread", ())))
    return RunStats(**counters, incomplete=[Incomplete(IncompleteReason(code), text) for code, text in stored["gaps"]])
