"""Alerts, and the messages about them. No row names a run, so all of them outlive a purge."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, Table, Text

from blink.store.tables.base import Moment, Words, key, metadata

alerts = Table(
    "alerts",
    metadata,
    key("job_id"),
    key("id"),
    Column("url_id", Integer, nullable=False),
    Column("state", Text, nullable=False),  # follows from the other columns; kept for filters and counts
    Column("latest", Boolean, nullable=False),  # of its link's alerts
    Column("evidence", JSON, nullable=False),
    Column("views", BigInteger, nullable=False),  # this and the next are in the evidence too; kept for sorting
    Column("source_count", Integer, nullable=False),
    Column("failing_since", Moment, nullable=False),
    Column("opened_at", Moment, nullable=False),
    Column("as_of", Moment, nullable=False),
    Column("reopened", Boolean, nullable=False),
    Column("owner", JSON),
    Column("hold_until", Moment),
    Column("ignore_until", Moment),
    Column("resolved_at", Moment),
    Column("resolution", Words, nullable=False),
    Column("retest_asked_at", Moment),
    Column("notice", Integer),
    Column("in_digest", Boolean, nullable=False),
    Column("announced_at", Moment),
    Column("reminded_at", Moment),
    Index(None, "job_id", "url_id"),
    Index(None, "job_id", "notice"),
    Index(None, "job_id", "retest_asked_at"),
)

alert_events = Table(
    "alert_events",
    metadata,
    key("job_id"),
    key("alert"),
    key("id"),
    Column("kind", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("actor", JSON),
    Column("note", Words, nullable=False),
    Column("until", Moment),
)

# What keeps a job from watching its site. A row lasts as long as the trouble.
job_troubles = Table(
    "job_troubles",
    metadata,
    key("job_id"),
    Column("subject", Text, primary_key=True),
    Column("since", Moment, nullable=False),
    Column("message", Words, nullable=False),
    Column("announced", Boolean, nullable=False),
)

# A row is deleted once its destination has taken it.
outbox = Table(
    "outbox",
    metadata,
    key("job_id"),
    key("id"),
    Column("destination", Words, nullable=False),
    Column("kind", Text, nullable=False),
    Column("notice", Integer),
    Column("body", JSON, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", Words, nullable=False),
    Column("wait", Text, nullable=False),
    Column("due_at", Moment, nullable=False),
    Column("token", Text, nullable=False),  # empty unless a process is sending it
    Column("machine", Words, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("claimed_at", Moment),
)

slack_posts = Table(
    "slack_posts",
    metadata,
    key("job_id"),
    key("notice"),
    Column("destination", Words, primary_key=True),
    Column("channel", Words, nullable=False),
    Column("ts", Words, nullable=False),
    Column("help_ts", Words, nullable=False),
)

slack_events = Table(
    "slack_events",
    metadata,
    key("job_id"),
    Column("event_id", Words, primary_key=True),
    Column("seen_at", Moment, nullable=False),
)
