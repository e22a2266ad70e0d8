"""What crawls read."""

from sqlalchemy import JSON, BigInteger, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text

from blink.store.tables.base import SafeText, key, metadata

# A span: the page was like this in every crawl from `first_run` to `last_run`.
pages = Table(
    "pages",
    metadata,
    key("job_id"),
    key("url_id"),
    key("first_run"),
    Column("last_run", Integer, nullable=False),
    Column("depth", Integer, nullable=False),
    Column("stylesheet", Boolean, nullable=False),
    Column("loaded", Boolean, nullable=False),
    Column("http_status", Integer),
    Column("reason", Text),
    Column("message", SafeText, nullable=False),
    Column("link_set", Integer),
    Column("places", BigInteger),  # a blob: the position of each link in the page
    Index(None, "job_id", "last_run"),
    Index(None, "job_id", "link_set", "last_run"),
    sqlite_with_rowid=False,
)

link_sets = Table(
    "link_sets",
    metadata,
    key("job_id"),
    Column("digest", BigInteger, primary_key=True, autoincrement=False),
    Column("id", Integer, nullable=False),
    sqlite_with_rowid=False,
)

# A set's links are those of its parts, which do not overlap: the set itself, and those that many pages share.
link_set_parts = Table(
    "link_set_parts",
    metadata,
    key("job_id"),
    key("part"),
    key("link_set"),
    Index(None, "job_id", "link_set"),
    sqlite_with_rowid=False,
)

# Here `link_set` is a part.
link_set_urls = Table("link_set_urls", metadata, key("job_id"), key("url_id"), key("link_set"), sqlite_with_rowid=False)

# The blobs of shared links' positions that a page's blob refers to.
blob_parts = Table(
    "blob_parts",
    metadata,
    key("job_id"),
    Column("digest", BigInteger, primary_key=True, autoincrement=False),
    Column("part", BigInteger, primary_key=True, autoincrement=False),
    sqlite_with_rowid=False,
)

# The last body that loaded at each URL: what a conditional request needs, and what stands in for a 304's body.
known_pages = Table(
    "known_pages",
    metadata,
    key("job_id"),
    key("url_id"),
    Column("body_digest", BigInteger, nullable=False),
    Column("recipe", Text, nullable=False),  # a fingerprint of the release and settings that it was read with
    Column("content_type", SafeText, nullable=False),
    Column("etag", SafeText),
    Column("last_modified", SafeText),
    Column("places", BigInteger),
    Column("outline", LargeBinary, nullable=False),
    Column("shared_links", JSON),  # the blobs that hold the links which the outline shares with other pages
)

# The HTML of a row of `page_texts`, until its texts are stored. A crawl does not wait for them.
waiting_bodies = Table(
    "waiting_bodies", metadata, key("job_id"), key("url_id"), key("run"), Column("body", LargeBinary, nullable=False)
)

# A page's text from crawl `run` on, until the next row.
page_texts = Table(
    "page_texts",
    metadata,
    key("job_id"),
    key("url_id"),
    key("run"),
    Column("digest", BigInteger, nullable=False),  # of the extractor's name, and of the HTML if that is kept
    Column("length", Integer, nullable=False),  # of the text that `similarity` is about
    Column("similarity", Float),
    Column("compared_to", Integer),
    Column("text", LargeBinary),  # the main text; these three are cleared past `content.history_keep`
    Column("html", LargeBinary),
    Column("visible", LargeBinary),  # all the text outside the site's menus, header and footer
    Column("fingerprint", LargeBinary),  # made from the waiting body when it is needed, or before that is dropped
)
