"""Apply reads, and failures to read, to the pages of a site's state."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, delete, select, update

from blink.links.verdicts import Finding
from blink.model.pages import Source
from blink.store.db.job_db import JobDb
from blink.store.db.spans import covers
from blink.store.db.urls import UrlNumbers, urls_numbered
from blink.store.history.link_sets import PageLinks, save_link_sets
from blink.store.history.positions import PositionWriter, read_positions
from blink.store.history.shared_links import SharedLinkFinder
from blink.store.tables.pages import pages
from blink.store.tables.state import site_pages
from blink.util.clock import now


class PageState(NamedTuple):
    """A row of `site_pages`, whose columns are described there."""

    depth: int
    stylesheet: bool
    loaded: bool
    http_status: int | None
    reason: str | None
    message: str
    link_set: int | None = None
    places: int | None = None
    read_at: datetime | None = None
    unread_since: datetime | None = None
    size: int | None = None
    is_confirmed: bool | None = None

    def after_failure(self, failure: "PageState", at: datetime) -> "PageState":
        """Return the page with the status of a failed request, and the links of its last good read."""
        status: dict[str, Any] = {name: getattr(failure, name) for name in ("http_status", "reason", "message")}
        return self._replace(loaded=False, **status, unread_since=self.unread_since or at)


class ReadQuality(NamedTuple):
    """How much of a page a read saw."""

    size: int | None = None  # of its HTML; None for another format, or if it has not changed
    broke_off: bool = False
    too_large: bool = False  # only its start was read
    unrendered: bool = False  # so its scripts may add more links
    is_blank: bool = False  # it leaves its content to scripts, and they drew nothing


class PageRead(NamedTuple):
    """One page, read outside a crawl."""

    finding: Finding
    positions: Mapping[str, Source] = {}  # of all its links
    quality: ReadQuality = ReadQuality()


class PageUpdate:
    """Works out the rows of pages after a crawl or a retest. Only a whole read takes a link from a page."""

    def __init__(self, db: JobDb, as_of: datetime) -> None:
        self._db, self._as_of, self._now = db, as_of, now()
        self._pages: dict[int, PageState] = {}
        self._joined: dict[int, dict[str, Source]] = {}  # old links with new ones

    def add(
        self, number: int, known: PageState | None, found: PageState | None, quality: ReadQuality, is_gone: bool
    ) -> None:
        """Take in a page. `found` is None if it was not requested."""
        known = known if known and known.read_at else None
        if known and known.read_at and known.read_at > self._as_of:  # a later run has read it meanwhile
            self._pages[number] = known
        elif found and not found.loaded:
            if not is_gone:
                self._pages[number] = (known or found).after_failure(found, self._now)
        elif found and not (known and self._is_useless(known, quality)):
            self._pages[number] = found._replace(read_at=self._as_of, size=quality.size or (known and known.size))
            if known and (unseen := self._unseen_links(known, quality)):
                self._joined[number] = unseen | positions_of(self._db, found)
        elif known:
            self._pages[number] = known._replace(unread_since=known.unread_since or self._now)

    def finish(self) -> dict[int, PageState]:
        """Return the row of each page that is not gone."""
        for number, (link_set, places) in store_links(self._db, self._joined).items():
            self._pages[number] = self._pages[number]._replace(link_set=link_set, places=places)
        return self._pages

    def _is_useless(self, known: PageState, quality: ReadQuality) -> bool:
        if quality.is_blank and not known.is_confirmed:
            return any(source.element == "a" for source in positions_of(self._db, known).values())
        return quality.broke_off

    def _unseen_links(self, known: PageState, quality: ReadQuality) -> dict[str, Source]:
        """Return the known links that the page may still hold, in a part that was not read."""
        if known.is_confirmed or not (quality.too_large or quality.unrendered):
            return {}
        links = positions_of(self._db, known)
        # The links that scripts add have no line.
        return links if quality.too_large else {url: source for url, source in links.items() if source.line is None}


def page_states(db: JobDb, numbers: Collection[int] | None = None) -> dict[int, PageState]:
    query = select(*site_pages.c["url_id", *PageState._fields]).where(db.owns(site_pages))
    rows = db.execute(query if numbers is None else query.where(db.among(site_pages.c.url_id, numbers)))
    return {row[0]: PageState._make(row[1:]) for row in rows}


def crawled_states(db: JobDb, crawl: int) -> dict[int, PageState]:
    """Return what a crawl found at each page, with no times."""
    query = select(*pages.c["url_id", *PageState._fields[:-4]]).where(db.owns(pages), covers(pages, crawl))
    return {row[0]: PageState(*row[1:]) for row in db.execute(query)}


def page_numbers(db: JobDb, *conditions: ColumnElement[bool]) -> set[int]:
    return db.number_set(select(site_pages.c.url_id).where(db.owns(site_pages), *conditions))


def save_page_states(db: JobDb, before: Mapping[int, PageState], after: Mapping[int, PageState]) -> None:
    """Write the difference between two sets of rows."""
    changed = {number: page for number, page in after.items() if page != before.get(number)}
    reread: dict[datetime | None, list[int]] = {}
    for number, page in list(changed.items()):
        if number in before and page == before[number]._replace(read_at=page.read_at):
            reread.setdefault(changed.pop(number).read_at, []).append(number)
    for read_at, numbers in reread.items():
        db.execute(update(site_pages).where(_among(db, numbers)).values(read_at=read_at))
    db.execute(delete(site_pages).where(_among(db, before.keys() & changed.keys() | before.keys() - after.keys())))
    db.insert(site_pages, ("url_id", *PageState._fields), [(number, *page) for number, page in changed.items()])


def _among(db: JobDb, numbers: Collection[int]) -> ColumnElement[bool]:
    return db.owns(site_pages) & db.among(site_pages.c.url_id, numbers)


def positions_of(db: JobDb, page: PageState) -> dict[str, Source]:
    """Return the position of each of a page's links, by URL."""
    by_number = dict(read_positions(db, [page.places])).get(page.places, {}) if page.places else {}
    urls = urls_numbered(db, by_number)
    return {urls[number]: source for number, source in by_number.items() if number in urls}


def store_links(db: JobDb, by_page: Mapping[int, Mapping[str, Source]]) -> dict[int, tuple[int | None, int]]:
    """Store the links of pages with their positions, and return each page's `link_set` and `places`."""
    numbers, finder = UrlNumbers(), SharedLinkFinder()
    numbers.learn(db, (url for positions in by_page.values() for url in positions))
    held = {page: PageLinks(list(positions), finder.groups_in(list(positions))) for page, positions in by_page.items()}
    link_sets, writer = save_link_sets(db, numbers, held), PositionWriter(numbers)
    stored = {page: (link_sets.get(page), writer.add(by_page[page], held[page].shared)) for page in by_page}
    writer.save(db)
    return stored
