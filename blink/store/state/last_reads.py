"""The last good read of each page, and the pages that have been unreadable since."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import and_, func, or_, select, update

from blink.links.verdicts import Reason
from blink.model.stand_ins import LastRead
from blink.model.state import STALE_AFTER
from blink.store.db.job_db import JobDb
from blink.store.db.urls import page_url, url_number
from blink.store.state.pages import page_states, positions_of
from blink.store.state.site import find_site
from blink.store.tables.state import site_links, site_pages
from blink.util.clock import now

_MANY_PAGES = 3  # that show the same thing, which is then none of theirs
_RAISE_NO_ALERT = (Reason.FORBIDDEN, Reason.LOGIN_REQUIRED, Reason.BOT_WALL, Reason.SITE_UNAVAILABLE)


class WithheldPage(NamedTuple):
    """A page that was read before, and now gives a refusal or a stand-in."""

    url: str
    message: str
    since: datetime


def page_sizes(db: JobDb) -> dict[str, int | None]:
    """Return the size of each page that has links, and that no person has confirmed as changed."""
    page = site_pages.c
    query = select(page_url(site_pages), page.size).where(db.owns(site_pages), page.link_set.is_not(None))
    return dict(zip(*db.columns(query.where(page.is_confirmed.is_not(True))), strict=True))


def last_read(db: JobDb, url: str) -> LastRead | None:
    number, site = url_number(db, url), find_site(db)
    if not site or not (page := page_states(db, [number]).get(number)):
        return None
    failure, alike = "" if page.loaded else page.message, 0
    if failure:
        alike = db.execute(
            select(func.count()).where(db.owns(site_pages), site_pages.c.message == failure)
        ).scalar_one()
    is_stale = page.unread_since is not None and now() - page.unread_since > STALE_AFTER
    return LastRead(page.size, positions_of(db, page), failure, is_stale, bool(site.outage) or alike >= _MANY_PAGES)


def confirm_change(db: JobDb, url: str) -> None:
    """Have a page's next read believed, however little it holds. While the site is down, that goes for every page."""
    site = find_site(db)
    which = [] if site and site.outage else [site_pages.c.url_id == url_number(db, url)]
    db.execute(update(site_pages).where(db.owns(site_pages), *which).values(is_confirmed=True))


def nearest_pages(db: JobDb, count: int, but: Collection[str]) -> list[str]:
    """Return the pages that are nearest to the start."""
    page = site_pages.c
    query = select(page_url(site_pages)).where(db.owns(site_pages), page.read_at.is_not(None), ~page.stylesheet)
    urls = db.execute(query.order_by(page.depth, page.url_id).limit(count + len(but))).scalars()
    return [url for url in urls if url not in but][:count]


def withheld_pages(db: JobDb) -> list[WithheldPage]:
    """Return the pages that a crawl or a link check found withheld, nearest to the start first."""
    page, link = site_pages.c, site_links.c
    joined = site_pages.outerjoin(site_links, and_(link.job_id == page.job_id, link.url_id == page.url_id))
    by_crawl, by_check = ~page.loaded & page.reason.in_(_RAISE_NO_ALERT), link.reason.in_(_RAISE_NO_ALERT)
    query = select(page_url(site_pages), page.message, page.unread_since, link.message, link.since, by_crawl)
    query = query.select_from(joined).where(db.owns(site_pages), page.read_at.is_not(None), or_(by_crawl, by_check))
    return [
        WithheldPage(row[0], *(row[1:3] if row[5] else row[3:5]))
        for row in db.execute(query.order_by(page.depth, page.url_id))
    ]
