"""Jobs, their runs, and what belongs to a job and outlives its runs."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Index, Integer, LargeBinary, Table, Text

from blink.store.tables.base import SafeText, UtcMillis, key, metadata

jobs = Table(
    "jobs",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", SafeText, nullable=False),
    Index(None, "name", unique=True),
)

counters = Table(
    "counters",
    metadata,
    key("job_id"),
    Column("name", Text, primary_key=True),
    Column("last", Integer, nullable=False),
)

runs = Table(
    "runs",
    metadata,
    key("job_id"),
    Column("kind", Text, primary_key=True),
    key("number"),
    Column("crawl", Integer, nullable=False),  # the crawl whose links a check requests; a crawl's own number
    Column("status", Text, nullable=False),
    Column("started_at", UtcMillis, nullable=False),
    Column("finished_at", UtcMillis),
    Column("heartbeat_at", UtcMillis, nullable=False),
    Column("machine", SafeText, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("token", Text, nullable=False),
    Column("tally", JSON, nullable=False),
    Column("counts", JSON),
    Column("error", SafeText),
    Column("orphans", BigInteger),  # a blob
    Column("report", SafeText),  # a file name in the job's reports folder
    Column("as_of", UtcMillis),  # this and the next: its start and its end, as `next_update` orders them
    Column("applied_at", UtcMillis),
)

urls = Table(
    "urls",
    metadata,
    key("job_id"),
    key("id"),
    Column("digest", BigInteger, nullable=False),  # a URL can be too long for an index
    Column("url", SafeText, nullable=False),
    Column("first_seen_at", UtcMillis, nullable=False),
    Index(None, "job_id", "digest", unique=True),
    sqlite_with_rowid=False,
)

blobs = Table(
    "blobs",
    metadata,
    key("job_id"),
    Column("digest", BigInteger, primary_key=True, autoincrement=False),
    Column("data", LargeBinary, nullable=False),
)

ignore_rules = Table(
    "ignore_rules",
    metadata,
    key("job_id"),
    key("id"),
    Column("match_type", Text, nullable=False),
    Column("pattern", SafeText, nullable=False),
    Column("reason", SafeText, nullable=False),
    Column("source", SafeText, nullable=False),
    Column("created_at", UtcMillis, nullable=False),
    Column("expires_at", UtcMillis),
    Column("removed", Boolean, nullable=False),
)
