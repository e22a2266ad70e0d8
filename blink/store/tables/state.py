"""What is known of each site now. Only an observation changes it, and no purge does.

The times that put updates in order come from `next_update`: all but `since`, a link's `checked_at`, `down_since` and
`unread_since`, which are the clock's.
"""

from sqlalchemy import BigInteger, Boolean, Column, Index, Integer, Table, Text, true

from blink.store.tables.base import SafeText, UtcMillis, key, metadata
from blink.store.tables.verdicts import outcome_columns

sites = Table(
    "sites",
    metadata,
    key("job_id"),
    Column("revision", Integer, nullable=False),  # counts the updates, so that readers can cache
    Column("updated_at", UtcMillis, nullable=False),
    Column("crawl", Integer, nullable=False),  # the last one that was applied
    Column("crawled_at", UtcMillis),  # this and the next: the end of the last finished run that found the site up
    Column("checked_at", UtcMillis),
    Column("changes_since", UtcMillis),  # later changes are shown as new and fixed
    Column("outage", SafeText, nullable=False),  # why the site is down, if it is
    Column("down_since", UtcMillis),
)

site_pages = Table(
    "site_pages",
    metadata,
    key("job_id"),
    key("url_id"),
    Column("depth", Integer, nullable=False),
    Column("stylesheet", Boolean, nullable=False),
    Column("loaded", Boolean, nullable=False),  # this and the next three: the latest request
    Column("http_status", Integer),
    Column("reason", Text),
    Column("message", SafeText, nullable=False),
    Column("link_set", Integer),  # this and the next two: the last good read, if there was one
    Column("places", BigInteger),
    Column("read_at", UtcMillis),
    Column("unread_since", UtcMillis),  # the first crawl since then
    Column("size", Integer),  # of the HTML at the last good read
    Column("is_confirmed", Boolean),  # a person has said that its next read is right, however little it holds
    Index(None, "job_id", "link_set"),
    sqlite_with_rowid=False,
)

# The links that a page of the state holds, or that a crawl starts from. No ignore is applied to a row.
site_links = Table(
    "site_links",
    metadata,
    key("job_id"),
    key("url_id"),
    *outcome_columns(),
    Column("since", UtcMillis, nullable=False),  # it has had this verdict
    Column("checked_at", UtcMillis, nullable=False),
    Column("as_of", UtcMillis, nullable=False),  # the start of that run; one that started earlier changes nothing
    Column("kind", Text),  # this and the next: the run, or null for a retest
    Column("run", Integer),
    Column("leads_to", SafeText),  # where an internal link redirected when it last worked
    Column("doubt", SafeText),  # this and the next: a later observation that was no evidence
    Column("doubted_at", UtcMillis),
    Index(None, "job_id", "verdict"),
    sqlite_with_rowid=False,
)
_warned = site_links.c.warned == true()
Index(None, *site_links.c["job_id", "warned"], sqlite_where=_warned, postgresql_where=_warned)

# What a crawl found that each address may be sent. It has a row if the job signs in, or the crawl overruled a rule.
link_access = Table(
    "link_access",
    metadata,
    key("job_id"),
    key("url_id"),
    Column("access", Text, nullable=False),
    sqlite_with_rowid=False,
)

# The addresses that a sitemap names, which belong to the site though no page may link to them.
listed_urls = Table("listed_urls", metadata, key("job_id"), key("url_id"), sqlite_with_rowid=False)

site_changes = Table(
    "site_changes",
    metadata,
    key("job_id"),
    Column("kind", Text, primary_key=True),
    Column("at", UtcMillis, primary_key=True),
    key("url_id"),
    sqlite_with_rowid=False,
)
