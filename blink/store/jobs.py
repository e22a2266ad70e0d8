"""Transactions on one job's rows. Every query of a job takes a `JobDb`."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from sqlalchemy import (
    ARRAY,
    JSON,
    ColumnElement,
    Connection,
    CursorResult,
    Dialect,
    Executable,
    FromClause,
    Select,
    Table,
    TypeDecorator,
    any_,
    cast,
    func,
    insert,
    literal,
    select,
    update,
)
from sqlalchemy.types import NullType, TypeEngine

from blink.errors import BlinkError
from blink.links.redact import RULES_VERSION
from blink.store.database import Database, DatabaseBusyError, retry_if_busy
from blink.store.tables.base import SafeText, storable
from blink.store.tables.jobs import counters, jobs

_REDACTION = "redaction"  # the counter that holds the version of the rules which the job's rows have been through


@dataclass(frozen=True, slots=True)
class JobDb:
    """A transaction, and the job that it is about."""

    connection: Connection
    job_id: int

    @property
    def is_sqlite(self) -> bool:
        return self.connection.dialect.name == "sqlite"

    def execute(self, statement: Executable) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement)

    def owns(self, table: FromClause) -> ColumnElement[bool]:
        """Return the condition that limits a table to this job's rows."""
        return table.c.job_id == self.job_id

    def among(self, column: ColumnElement[int], numbers: Collection[int]) -> ColumnElement[bool]:
        """Return an `IN` condition that passes any count of numbers as one parameter."""
        if self.is_sqlite:
            return column.in_(select(func.json_each(json.dumps(list(numbers))).table_valued("value").c.value))
        # The driver takes many times as long to write an array from a list.
        written = literal(f"{{{','.join(map(str, numbers))}}}", NullType())
        return column == any_(cast(written, ARRAY(column.type)))

    def columns(self, query: Select[*tuple[Any, ...]]) -> list[list[Any]]:
        """Return each column of numbers or text that a query selects. The rows are in no order.

        A column comes as one value, which is several times as fast as rows.
        """
        gather = func.json_group_array if self.is_sqlite else func.json_agg
        gathered = self.execute(select(*map(gather, query.subquery().c))).one()
        return [json.loads(column) if self.is_sqlite else column or [] for column in gathered]

    def number_set(self, query: Select[int]) -> set[int]:
        return set(self.columns(query)[0])

    def take_numbers(self, name: str, count: int = 1) -> range:
        """Allocate the job's next numbers in the sequence `name`. No number is ever reused."""
        this = (self.owns(counters), counters.c.name == name)
        advance = update(counters).where(*this).values(last=counters.c.last + count).returning(counters.c.last)
        last = self.execute(advance).scalar()
        if last is None:
            last = count
            self.execute(insert(counters).values(job_id=self.job_id, name=name, last=last))
        return range(last - count + 1, last + 1)

    def insert(self, table: Table, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """Add many rows to the job, several times as fast as SQLAlchemy does from dictionaries."""
        if not rows:
            return
        dialect = self.connection.dialect
        columns = zip(names, zip(*rows, strict=True), strict=True)
        rows = list(zip(*(_prepared(table.c[name].type, values, dialect) for name, values in columns), strict=True))
        listed = ", ".join(map(dialect.identifier_preparer.quote, ("job_id", *names)))
        cursor: Any = self.connection.connection.cursor()
        if self.is_sqlite:
            cursor.executemany(f"INSERT INTO {table.name} ({listed}) VALUES ({self.job_id}{', ?' * len(names)})", rows)
        else:
            with cursor.copy(f"COPY {table.name} ({listed}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((self.job_id, *row))
        cursor.close()

    def insert_alike(
        self, table: Table, key: ColumnElement[int], numbers: Sequence[int], values: Mapping[str, Any]
    ) -> None:
        """Add a row for each number. The rows differ in nothing else, so the database can make them by itself."""
        if not numbers:
            return
        each = func.json_each(json.dumps(numbers)) if self.is_sqlite else func.unnest(literal(numbers, ARRAY(key.type)))
        listed = each.table_valued("value") if self.is_sqlite else each.table_valued("value").render_derived()
        named = {"job_id": self.job_id, **values}
        constants = (cast(literal(value, table.c[name].type), table.c[name].type) for name, value in named.items())
        self.execute(insert(table).from_select([key.name, *named], select(listed.c.value, *constants)))


def _prepared(kind: TypeEngine[Any], values: Sequence[Any], dialect: Dialect) -> Iterable[Any]:
    """Return a column's values as the driver takes them."""
    if isinstance(kind, JSON):
        return ["null" if value is None else json.dumps(value) for value in values]
    if isinstance(kind, SafeText) and storable(text := "".join(filter(None, values))) == text:
        return values
    if isinstance(kind, TypeDecorator) and (convert := kind.bind_processor(dialect)):
        return map(cache(convert), values)  # most rows share their times
    return values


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
        from blink.store.redaction import holds_secrets, redact_job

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
