"""The scheduler's state, and what passes between it and the runs on other machines."""

from sqlalchemy import Boolean, Column, Integer, LargeBinary, Table, Text

from blink.store.tables.base import Moment, Words, key, metadata

scheduled_tasks = Table(
    "scheduled_tasks",
    metadata,
    Column("job", Words, primary_key=True),
    Column("task_type", Text, primary_key=True),
    Column("plan", Words, nullable=False),
    Column("due_at", Moment),
    Column("next_run_at", Moment),
    Column("awaits_crawl_at", Moment),
    Column("queued_at", Moment),
    Column("by_hand", Boolean, nullable=False),
    Column("retries", Integer, nullable=False),
    Column("token", Text),
    Column("started_at", Moment),
    Column("machine", Words, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("heartbeat_at", Moment),
    Column("run_pid", Integer),
    Column("replaced", Boolean, nullable=False),
    Column("last_start_at", Moment),
    Column("last_end_at", Moment),
    Column("last_exit_code", Integer),
    Column("last_error", Words),
)

tickets = Table(
    "tickets",
    metadata,
    Column("token", Text, primary_key=True),
    Column("node", Words, nullable=False),
    Column("parcel", LargeBinary, nullable=False),
    Column("taken_at", Moment),
    Column("machine", Words),
    Column("pid", Integer),
    Column("beats", Integer, nullable=False),
    Column("exit_code", Integer),
    Column("error", Words),
)

file_parts = Table(
    "file_parts",
    metadata,
    key("job_id"),
    Column("folder", Text, primary_key=True),
    Column("name", Words, primary_key=True),
    key("id"),
    Column("added_at", Moment, nullable=False),
    Column("data", LargeBinary, nullable=False),
)
