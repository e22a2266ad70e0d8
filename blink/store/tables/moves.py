"""What pages said, and where lost pages went. These rows belong to no run, so they outlive a purge."""

from sqlalchemy import BigInteger, Boolean, Column, LargeBinary, Table, Text

from blink.store.tables.base import SafeText, UtcMillis, key, metadata

# Of external pages, and of those of the site's that have no row in `page_texts` or may lose it.
fingerprints = Table(
    "fingerprints",
    metadata,
    key("job_id"),
    key("url_id"),
    Column("body_digest", BigInteger, nullable=False),  # of the last body, which needs no second look
    Column("fingerprint", LargeBinary, nullable=False),
    Column("replacement", LargeBinary),  # the fingerprint of what the address now shows in that page's place
    sqlite_with_rowid=False,
)

# The columns are those of a `Move`.
moves = Table(
    "moves",
    metadata,
    key("job_id"),
    key("url_id"),
    Column("internal", Boolean, nullable=False),
    Column("found_at", UtcMillis, nullable=False),
    Column("due_at", UtcMillis, nullable=False),
    Column("target", SafeText),
    Column("confidence", Text),
    Column("evidence", SafeText, nullable=False),
    Column("decided_by", SafeText, nullable=False),
    Column("response", Text, nullable=False),
    Column("leads_to", SafeText),
    Column("announced", Boolean, nullable=False),
    sqlite_with_rowid=False,
)

# The last relaunch check that was made from the dashboard.
relaunch_checks = Table(
    "relaunch_checks",
    metadata,
    key("job_id"),
    Column("checked_at", UtcMillis, nullable=False),
    Column("results", LargeBinary, nullable=False),
)
