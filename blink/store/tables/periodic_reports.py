"""How a site's report on a period is shared."""

from sqlalchemy import JSON, Column, Table, Text

from blink.store.tables.base import SafeText, UtcMillis, key, metadata

report_options = Table(
    "report_options",
    metadata,
    key("job_id"),
    Column("naming", Text, nullable=False),
    Column("recipients", JSON, nullable=False),
    Column("mailed_at", UtcMillis),  # the last monthly mail, or else when it got its first recipient
)

# The links that need no sign-in. Only a digest of each token is kept.
report_links = Table(
    "report_links",
    metadata,
    key("job_id"),
    key("id"),
    Column("digest", Text, nullable=False),
    Column("host", SafeText, nullable=False),  # a link ends when its job is given another site
    Column("period", Text, nullable=False),
    Column("label", SafeText, nullable=False),
    Column("created_by", SafeText, nullable=False),
    Column("created_at", UtcMillis, nullable=False),
)

# A job has a row once it has been crawled with a login, since its store may then name private pages.
logins_used = Table("logins_used", metadata, key("job_id"), Column("since", UtcMillis, nullable=False))
