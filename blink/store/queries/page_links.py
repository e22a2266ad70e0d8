"""Queries on pages and their links by URL number, for lists too long to load as text."""

from collections import Counter, defaultdict
from collections.abc import Collection, Container, Iterable, Iterator
from datetime import datetime
from itertools import compress
from typing import NamedTuple

from sqlalchemy import BigInteger, cast, func, select

from blink.model.pages import Source
from blink.model.state import STALE_AFTER
from blink.store.db.urls import page_url, url_numbers, url_of
from blink.store.history.link_sets import parts_holding, select_parts
from blink.store.history.positions import read_page_blobs, read_positions
from blink.store.queries.snapshots import Snapshot
from blink.store.queries.sources import select_by_part
from blink.store.tables.jobs import urls
from blink.store.tables.pages import link_set_parts, link_set_urls
from blink.util.clock import now

_NUMBERS = 2**31


class PageRow(NamedTuple):
    """A page or a style sheet. `http_status`, `loaded` and `message` are those of the latest request."""

    number: int
    url: str
    depth: int
    http_status: int | None
    loaded: bool
    stylesheet: bool
    message: str = ""
    was_read: bool = True  # if not, it is only an address that failed
    unread_since: datetime | None = None

    @property
    def is_page(self) -> bool:
        return self.was_read and not self.stylesheet

    @property
    def may_be_confirmed(self) -> bool:
        """Whether it may have status 200, and a content that blink did not believe."""
        return self.is_page and self.unread_since is not None and self.http_status == 200

    @property
    def is_stale(self) -> bool:
        """Whether its links are those of a read long ago."""
        return self.was_read and self.unread_since is not None and now() - self.unread_since > STALE_AFTER


class PageCounts(NamedTuple):
    read: int  # the pages whose links are known
    failed: int  # the addresses whose latest request failed
    unreadable: int  # those that are both


class LinkUsage(NamedTuple):
    pages: int
    first_page: int  # the number of the one nearest to the start


def page_rows(
    snapshot: Snapshot, numbers: Collection[int] | None = None, *, only_unread: bool = False
) -> list[PageRow]:
    """Return a snapshot's pages and style sheets, in no order."""
    pages = snapshot.pages
    query = select(pages.c.url_id, page_url(pages), *pages.c["depth", "http_status", "loaded", "stylesheet", "message"])
    query = query.add_columns(pages.c.read_at.is_not(None), pages.c.unread_since)
    if numbers is not None:
        query = query.where(snapshot.db.among(pages.c.url_id, numbers))
    if only_unread:
        query = query.where(~pages.c.loaded | pages.c.unread_since.is_not(None))
    return list(map(PageRow._make, snapshot.db.execute(query).all()))


def page_counts(snapshot: Snapshot) -> PageCounts:
    pages = snapshot.pages
    read, failed = pages.c.read_at.is_not(None), ~pages.c.loaded
    counts = (func.count().filter(condition) for condition in (read, failed, read & failed))
    return PageCounts._make(snapshot.db.execute(select(*counts).where(~pages.c.stylesheet)).one())


def link_usage(snapshot: Snapshot, links: Collection[int]) -> dict[int, LinkUsage]:
    """Return how many pages hold each link, and which of them is nearest to the start."""
    if not links:
        return {}
    db, pages = snapshot.db, snapshot.pages
    nearest = func.min(cast(pages.c.depth, BigInteger) * _NUMBERS + pages.c.url_id)
    by_part = select_by_part(snapshot, links, func.count().label("pages"), nearest.label("nearest"))
    parts, counts, firsts = db.columns(by_part.group_by(link_set_parts.c.part))
    count_of, first_of = dict(zip(parts, counts, strict=True)), dict(zip(parts, firsts, strict=True))
    held = {link: count_of.keys() & some for link, some in parts_holding(db, links).items()}
    return {
        link: LinkUsage(sum(map(count_of.__getitem__, some)), min(map(first_of.__getitem__, some)) % _NUMBERS)
        for link, some in held.items()
        if some
    }


class LinksByPage:
    """Which of some links each page holds. Its length is the number of pages that hold any."""

    def __init__(self, snapshot: Snapshot, links: Collection[int]) -> None:
        db = snapshot.db
        self._links = _grouped(*db.columns(select_parts(db, links, link_set_urls.c.url_id)))  # by part
        parts, pages = db.columns(select_by_part(snapshot, links, snapshot.pages.c.url_id))
        self._parts = _grouped(pages, parts)  # by page

    def __len__(self) -> int:
        return len(self._parts)

    def __contains__(self, page: int) -> bool:
        return page in self._parts

    def count(self, page: int) -> int:
        return sum(len(self._links[part]) for part in self._parts.get(page, ()))

    def take(self, page: int, taken: set[int]) -> list[int]:
        """Return a page's links, but for the groups in `taken`, to which it adds its own. It is for walking a site."""
        parts = [part for part in self._parts.get(page, ()) if part not in taken]
        taken.update(parts)
        return [link for part in parts for link in self._links[part]]

    def on(self, pages: Iterable[int]) -> set[int]:
        """Return the links that any of these pages holds."""
        parts = {part for page in pages for part in self._parts.get(page, ())}
        return {link for part in parts for link in self._links[part]}


def _grouped(keys: Iterable[int], values: Iterable[int]) -> dict[int, list[int]]:
    groups = defaultdict(list)
    for key, value in zip(keys, values, strict=True):
        groups[key].append(value)
    return groups


def count_by_page(snapshot: Snapshot, groups: Iterable[Container[int]]) -> Iterator[dict[int, int]]:
    """Yield how many links of each group each page holds. With most of a site's links, `LinksByPage` is far slower."""
    db = snapshot.db
    members, holders = db.columns(select(*link_set_urls.c["url_id", "link_set"]).where(db.owns(link_set_urls)))
    parts, pages = db.columns(select_by_part(snapshot, None, snapshot.pages.c.url_id))
    for links in groups:
        by_part, counts = Counter(compress(holders, map(links.__contains__, members))), defaultdict[int, int](int)
        for part, page in zip(parts, pages, strict=True):
            counts[page] += by_part.get(part, 0)
        yield counts


def page_titles(snapshot: Snapshot, urls_of_pages: Collection[str]) -> dict[str, str]:
    """Return the title of each of these pages that has links."""
    db, pages = snapshot.db, snapshot.pages
    chosen = db.among(pages.c.url_id, url_numbers(db, urls_of_pages).values())
    places = dict(zip(*db.columns(select(page_url(pages), pages.c.places).where(chosen)), strict=True))
    titles = {digest: blob.title for digest, blob in read_page_blobs(db, set(filter(None, places.values())))}
    return {url: titles[digest] for url, digest in places.items() if digest in titles}


def positions_on(
    snapshot: Snapshot, page_numbers: Collection[int], links: Container[int] | None = None
) -> dict[int, dict[int, Source]]:
    """Return where each of `links` stands in each page, by page number and link number. None is all its links."""
    if not page_numbers:
        return {}
    pages = snapshot.pages
    query = select(pages.c.url_id, urls.c.url, pages.c.places).join_from(pages, urls, url_of(pages))
    rows = snapshot.db.execute(query.where(snapshot.db.among(pages.c.url_id, page_numbers))).all()
    positions = dict(read_positions(snapshot.db, {digest for _, _, digest in rows if digest}, links))
    return {
        page: {link: source._replace(page=url) for link, source in positions.get(digest, {}).items()}
        for page, url, digest in rows
    }
