"""Count all of a job's rows, or copy them to another database."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, Table, delete, func, select

from blink.errors import BlinkError
from blink.model.runs import RunKind
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import live_runs, mark_stale_runs
from blink.store.history.verdicts import is_external_link
from blink.store.tables import metadata
from blink.store.tables.jobs import counters
from blink.store.tables.pages import pages
from blink.store.tables.verdicts import verdicts


class JobTotals(NamedTuple):
    """The numbers of distinct URLs over all stored crawls."""

    pages: int
    external_links: int


def _job_tables() -> list[Table]:
    return [table for table in metadata.sorted_tables if "job_id" in table.c]


def row_counts(db: JobDb) -> dict[str, int]:
    return {table.name: db.execute(select(func.count()).where(db.owns(table))).scalar_one() for table in _job_tables()}


def job_totals(db: JobDb) -> JobTotals:
    def distinct(table: Table, condition: ColumnElement[bool]) -> int:
        return db.execute(select(func.count(table.c.url_id.distinct())).where(db.owns(table), condition)).scalar() or 0

    external = (verdicts.c.kind == RunKind.CRAWL) & is_external_link()
    return JobTotals(distinct(pages, pages.c.loaded & ~pages.c.stylesheet), distinct(verdicts, external))


def copy_job(source: JobStore, target: JobStore) -> dict[str, int]:
    """Copy a job in one transaction, leaving the source unchanged. Returns the number of rows in each table."""
    with source.read() as old, target.write() as new:
        if not old.job_id:
            raise BlinkError(f"{source.database.label} holds nothing of the job {source.name}.")
        if live := live_runs(old):
            raise BlinkError(f"{live[0].kind} {live[0].number} is still running. Wait for it, or stop it.")
        new.execute(delete(counters).where(new.owns(counters)))  # even a new job has one
        if any(row_counts(new).values()):
            raise BlinkError(
                f"{target.database.label} holds data of the job {target.name} already. Nothing was copied."
            )
        for table in _job_tables():
            columns = [column for column in table.c if column.name != "job_id"]
            rows = old.execute(select(*columns).where(old.owns(table)).execution_options(yield_per=1000))
            for batch in rows.partitions():
                new.insert(table, [column.name for column in columns], batch)
        mark_stale_runs(new)
        counts = row_counts(new)
    target.database.tidy()
    return counts
