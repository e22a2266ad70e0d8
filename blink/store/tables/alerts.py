"""Alerts, and the messages about them. No row names a run, so all of them outlive a purge."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, Table, Text

from blink.store.tables.base import SafeText, UtcMillis, key, metadata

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
    Column("failing_since", UtcMillis, nullable=False),
    Column("opened_at", UtcMillis, nullable=False),
    Column("as_of", UtcMillis, nullable=False),
    Column("reopened", Boolean, nullable=False),
    Column("owner", JSON),
    Column("hold_until", UtcMillis),
    Column("ignore_until", UtcMillis),
    Column("resolved_at", UtcMillis),
    Column("resolution", SafeText, nullable=False),
    Column("retest_asked_at", UtcMillis),
    Column("notice", Integer),
    Column("in_digest", Boolean, nullable=False),
    Column("announced_at", UtcMillis),
    Column("reminded_at", UtcMillis),
    Column("closed_as", Text),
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
    Column("at", UtcMillis, nullable=False),
    Column("actor", JSON),
    Column("note", SafeText, nullable=False),
    Column("until", UtcMillis),
    Column("assignee", JSON),
)

digests = Table(
    "digests",
    metadata,
    key("job_id"),
    Column("since", UtcMillis, nullable=False),  # the start of the period that the next weekly digest covers
)

# Open incidents. A row is deleted when its incident is over.
job_troubles = Table(
    "job_troubles",
    metadata,
    key("job_id"),
    Column("subject", Text, primary_key=True),
    Column("since", UtcMillis, nullable=False),
    Column("message", SafeText, nullable=False),
    Column("announced", Boolean, nullable=False),
)

# A row is deleted once its destination has taken it.
outbox = Table(
    "outbox",
    metadata,
    key("job_id"),
    key("id"),
    Column("destination", SafeText, nullable=False),
    Column("kind", Text, nullable=False),
    Column("notice", Integer),
    Column("body", JSON, nullable=False),
    Column("created_at", UtcMillis, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("error", SafeText, nullable=False),
    Column("wait", Text, nullable=False),
    Column("due_at", UtcMillis, nullable=False),
    Column("token", Text, nullable=False),  # empty unless a process is sending it
    Column("machine", SafeText, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("claimed_at", UtcMillis),
    Column("refused_at", UtcMillis),
)

slack_posts = Table(
    "slack_posts",
    metadata,
    key("job_id"),
    key("notice"),
    Column("destination", SafeText, primary_key=True),
    Column("channel", SafeText, nullable=False),
    Column("ts", SafeText, nullable=False),
    Column("help_ts", SafeText, nullable=False),
)

slack_events = Table(
    "slack_events",
    metadata,
    key("job_id"),
    Column("event_id", SafeText, primary_key=True),
    Column("seen_at", UtcMillis, nullable=False),
)
