"""The scheduler's state: one row for each job and type of task."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import copy
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, insert, select, update

from blink.model.runs import KINDS_BY_TASK_TYPE, RunKind
from blink.store.db.database import Database
from blink.store.server.tickets import withdraw_ticket
from blink.store.tables.schedule import scheduled_tasks

TaskKey = tuple[str, RunKind]  # a job's id, and the kind of run


@dataclass(slots=True)
class TaskState:
    """The scheduler's stored state for one job and kind of run."""

    job: str
    kind: RunKind
    plan: str = ""  # the settings from which the next two were worked out
    due_at: datetime | None = None
    next_run_at: datetime | None = None  # `due_at` and jitter
    awaits_crawl_at: datetime | None = None  # when a check found no crawl to check
    queued_at: datetime | None = None
    by_hand: bool = False
    retries: int = 0  # how often the run was cut off, and taken up again
    token: str | None = None  # names the run that is going
    started_at: datetime | None = None
    machine: str = ""  # this and the next two: the server that follows the run
    pid: int = 0
    heartbeat_at: datetime | None = None
    run_pid: int | None = None
    replaced: bool = False  # the run is to be stopped for the next
    last_start_at: datetime | None = None
    last_end_at: datetime | None = None
    last_exit_code: int | None = None
    last_error: str | None = None
    failures: int | None = None  # of a crawl, in a row
    retry_at: datetime | None = None  # when a crawl that failed is tried again

    @property
    def key(self) -> TaskKey:
        return self.job, self.kind


def task_states(connection: Connection) -> dict[TaskKey, TaskState]:
    states = (_from_row(dict(row)) for row in connection.execute(select(scheduled_tasks)).mappings())
    return {state.key: state for state in states}


@contextmanager
def editing_tasks(database: Database) -> Iterator[dict[TaskKey, TaskState]]:
    """Lock and yield all task states, and save the changes. The lock keeps two servers from starting one run."""
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql(f"LOCK TABLE {scheduled_tasks.name} IN EXCLUSIVE MODE")
        before = task_states(connection)
        states = {key: copy(state) for key, state in before.items()}
        yield states
        for key, state in states.items():
            if key not in before:
                connection.execute(insert(scheduled_tasks).values(_to_row(state)))
            elif state != before[key]:
                row = (scheduled_tasks.c.job == state.job, scheduled_tasks.c.task_type == state.kind.task_type)
                connection.execute(update(scheduled_tasks).where(*row).values(_to_row(state)))
                if (ended := before[key].token) and ended != state.token:
                    withdraw_ticket(connection, ended)


def _to_row(state: TaskState) -> dict[str, Any]:
    row = asdict(state)
    row["task_type"] = row.pop("kind").task_type
    return row


def _from_row(row: dict[str, Any]) -> TaskState:
    kind = KINDS_BY_TASK_TYPE[row.pop("task_type")]
    return TaskState(kind=kind, **row)
