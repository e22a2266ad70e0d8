"""Open transactions on one job's data, after redacting what it stored under earlier rules."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from sqlalchemy import (
    Connection,
    Executable,
    select,
)

from blink.errors import BlinkError
from blink.links.redact import RULES_VERSION
from blink.store.db.database import Database, DatabaseBusyError, retry_if_busy
from blink.store.db.job_db import JobDb
from blink.store.db.redaction import holds_secrets, redact_job
from blink.store.tables.jobs import counters, jobs

_REDACTION = "redaction"  # the counter that holds the version of the rules which the job's rows have been through


class JobStore:
    """One job's data in a database. Closing it closes the database."""

    def __init__(self, database: Database, name: str) -> None:
        self.database = database
        self.name = name
        self._id = select(jobs.c.id).where(jobs.c.name == name)
        self._is_redacted = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.database.close()

    @contextmanager
    def read(self) -> Iterator[JobDb]:
        """Open a read transaction. A job that has stored nothing reads as empty."""
        self._ensure_redacted()
        with self.database.read() as connection:
            yield JobDb(connection, connection.execute(self._id).scalar() or 0)

    @contextmanager
    def write(self) -> Iterator[JobDb]:
        """Open a write transaction. A job has one writer at a time, so the transaction may trust what it has read."""
        self._ensure_redacted()
        with self._write() as db:
            yield db

    @contextmanager
    def _write(self) -> Iterator[JobDb]:
        with self.database.write() as connection:
            job_id = connection.execute(self._id.with_for_update()).scalar()
            if job_id is None:
                connection.execute(_insert_job(connection, self.name))
                job_id = connection.execute(self._id.with_for_update()).scalar_one()
                _mark_redacted(JobDb(connection, job_id))
            yield JobDb(connection, job_id)

    def _ensure_redacted(self) -> None:
        """Redact the job's rows, once, if they were written under earlier rules."""
        if self._is_redacted:
            return
        with self.database.read() as connection:
            job_id = connection.execute(self._id).scalar()
            is_due = job_id and _redaction_version(JobDb(connection, job_id)) < RULES_VERSION
        if job_id and is_due:
            self._redact(job_id)
        self._is_redacted = True

    def _redact(self, job_id: int) -> None:
        def rewrite() -> bool:
            with self._write() as db:
                changed = _redaction_version(db) < RULES_VERSION and redact_job(db)
                _mark_redacted(db)
            return changed

        try:
            changed = retry_if_busy(rewrite)
        except DatabaseBusyError:
            raise
        except BlinkError as error:
            with self.database.read() as connection:
                if holds_secrets(JobDb(connection, job_id)):
                    advice = "It holds secrets in clear. Open it once as a user who may write to it."
                    raise BlinkError(f"{error}. {advice}") from error
        else:
            if changed:
                self.database.erase_deleted()


def _redaction_version(db: JobDb) -> int:
    return db.execute(select(counters.c.last).where(db.owns(counters), counters.c.name == _REDACTION)).scalar() or 0


def _mark_redacted(db: JobDb) -> None:
    db.take_numbers(_REDACTION, max(0, RULES_VERSION - _redaction_version(db)))


def _insert_job(connection: Connection, name: str) -> Executable:
    """Build an insert that another process may win. Each dialect is slow to load, so only the one in use is."""
    if connection.dialect.name == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(jobs).values(name=name).on_conflict_do_nothing()
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(jobs).values(name=name).on_conflict_do_nothing()
