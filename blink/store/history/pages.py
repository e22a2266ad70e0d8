"""The pages of a crawl."""

from typing import NamedTuple

from sqlalchemy import ColumnElement, and_, select

from blink.store.db.job_db import JobDb
from blink.store.db.listing import EVERYTHING, Listing
from blink.store.db.spans import covers
from blink.store.db.urls import url_of, url_order
from blink.store.tables.jobs import urls
from blink.store.tables.pages import pages


class StoredPage(NamedTuple):
    url: str
    depth: int
    http_status: int | None
    loaded: bool
    reason: str | None
    message: str


def page_of(db: JobDb, crawl: int) -> ColumnElement[bool]:
    """Return the condition for a crawl's pages. It excludes style sheets, which are stored in the same table."""
    return and_(db.owns(pages), covers(pages, crawl), ~pages.c.stylesheet)


def crawled_pages(
    db: JobDb,
    crawl: int,
    listing: Listing = EVERYTHING,
    *,
    only_failed: bool = False,
    max_depth: int | None = None,
    http_status: int | None = None,
) -> list[StoredPage]:
    """List a crawl's pages. Sort keys: `url`, `found` (when the job first saw the URL), `depth`, `http_status`."""
    query = select(urls.c.url, *pages.c["depth", "http_status", "loaded", "reason", "message"])
    query = query.join_from(pages, urls, url_of(pages)).where(page_of(db, crawl))
    if only_failed:
        query = query.where(~pages.c.loaded)
    if max_depth is not None:
        query = query.where(pages.c.depth <= max_depth)
    if http_status is not None:
        query = query.where(pages.c.http_status == http_status)
    orders = {"url": url_order(db), "found": pages.c.url_id, "depth": pages.c.depth, "http_status": pages.c.http_status}
    return list(map(StoredPage._make, db.execute(listing.applied(query, orders))))
