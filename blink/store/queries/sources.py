"""Find the pages that hold a link."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, FromClause, ScalarSelect, Select, and_, func, select

from blink.model.pages import Source
from blink.model.runs import RunKind
from blink.store.db.job_db import JobDb
from blink.store.db.listing import EVERYTHING, Listing
from blink.store.db.urls import page_url, url_number, url_numbers, url_of, url_order
from blink.store.history.link_sets import parts_holding, select_parts
from blink.store.history.positions import read_page_blobs
from blink.store.queries.snapshots import Snapshot
from blink.store.tables.jobs import runs, urls
from blink.store.tables.pages import link_set_parts, link_set_urls, pages

MAX_LISTED_PAGES = 20  # for each link, in a report or a response that has many


class LinkingPages(list[str]):
    """All the pages that hold a link, nearest to the start first. Links with the same `key` have the same pages."""

    def __init__(self, key: Hashable, pages: Iterable[str]) -> None:
        super().__init__(pages)
        self.key = key


class Sources(NamedTuple):
    pages: LinkingPages
    listed: list[Source]


class LinkingPage(NamedTuple):
    url: str
    since: datetime  # the start of the oldest stored crawl in which it held the link


def _has_part(table: FromClause) -> ColumnElement[bool]:
    return and_(table.c.job_id == link_set_parts.c.job_id, table.c.link_set == link_set_parts.c.link_set)


def _holders(table: FromClause) -> FromClause:
    """Join each link with the rows of a table of pages that hold it."""
    in_part = and_(link_set_parts.c.job_id == link_set_urls.c.job_id, link_set_parts.c.part == link_set_urls.c.link_set)
    return link_set_urls.join(link_set_parts, in_part).join(table, _has_part(table))


def select_by_part(
    snapshot: Snapshot, links: Collection[int] | None, *columns: ColumnElement[Any]
) -> Select[*tuple[Any, ...]]:
    """Select each part that holds one of `links`, or any for None, with columns of the pages that have it."""
    db, query = snapshot.db, select(link_set_parts.c.part, *columns)
    query = query.join_from(link_set_parts, snapshot.pages, _has_part(snapshot.pages))
    query = query.where(db.owns(link_set_parts))
    return query if links is None else query.where(link_set_parts.c.part.in_(select_parts(db, links)))


def source_count(snapshot: Snapshot, link: ColumnElement[int]) -> ScalarSelect[int]:
    """Select the number of pages that hold the link in that column of an outer query."""
    query = select(func.count()).select_from(_holders(snapshot.pages))
    return query.where(snapshot.db.owns(link_set_urls), link_set_urls.c.url_id == link).scalar_subquery()


def linking_pages(snapshot: Snapshot, links: Collection[str]) -> dict[str, LinkingPages]:
    """Return the pages that hold each link, nearest to the start first. It is far cheaper than `sources_of`."""
    return _linking_pages(snapshot, links, url_numbers(snapshot.db, links))[0]


def _linking_pages(
    snapshot: Snapshot, links: Collection[str], numbers: dict[str, int]
) -> tuple[dict[str, LinkingPages], dict[str, int | None]]:
    """Return the pages that hold each link, and the digest of each such page's positions."""
    held = snapshot.pages
    parts = parts_holding(snapshot.db, numbers.values())
    query = select_by_part(snapshot, numbers.values(), held.c.depth, page_url(held), held.c.places)
    in_parts, depths, urls_of_pages, digests = snapshot.db.columns(query)
    by_part: dict[int, list[tuple[int, str]]] = defaultdict(list)
    for part, page in zip(in_parts, zip(depths, urls_of_pages, strict=True), strict=True):
        by_part[part].append(page)
    merged: dict[tuple[int, ...], LinkingPages] = {}
    found: dict[str, LinkingPages] = {}
    for link in links:
        key = tuple(part for part in parts.get(numbers.get(link, 0), ()) if part in by_part)
        if key not in merged:
            merged[key] = LinkingPages(key, (url for _, url in sorted(page for part in key for page in by_part[part])))
        found[link] = merged[key]
    return found, dict(zip(urls_of_pages, digests, strict=True))


def sources_of(
    snapshot: Snapshot,
    links: Collection[str],
    choose: Callable[[str, LinkingPages], Sequence[str]] | None = None,
    *,
    with_positions: bool = True,
) -> dict[str, Sources]:
    """Return the pages that hold each link, and its position in them.

    `choose(link, pages)` picks the pages to list. Each costs a read, unless `with_positions` is false.
    """
    numbers = url_numbers(snapshot.db, links)
    linking, places = _linking_pages(snapshot, links, numbers)
    chosen = {link: choose(link, held) if choose else held for link, held in linking.items()}
    wanted: dict[int, list[tuple[str, str]]] = defaultdict(list)
    for link, some in chosen.items() if with_positions else ():
        for page in some:
            wanted[places[page] or 0].append((link, page))
    positions = {
        (link, page): blob.position_of(numbers[link], page)
        for digest, blob in read_page_blobs(snapshot.db, wanted)
        for link, page in wanted[digest]
    }
    return {
        link: Sources(linking[link], [positions.get((link, page)) or Source(page, None, link, "", "") for page in some])
        for link, some in chosen.items()
    }


def linking_since(db: JobDb, crawl: int, link: str, listing: Listing = EVERYTHING) -> list[LinkingPage]:
    """List the pages of a crawl that hold a link, and since when, sorted by URL."""
    first = (
        select(pages.c.job_id, pages.c.url_id, func.min(pages.c.first_run).label("run"))
        .select_from(_holders(pages))
        .where(db.owns(link_set_urls), link_set_urls.c.url_id == url_number(db, link), pages.c.first_run <= crawl)
        .group_by(pages.c.job_id, pages.c.url_id)
        .having(func.max(pages.c.last_run) >= crawl)
        .subquery()
    )
    since = select(runs.c.started_at).where(db.owns(runs), runs.c.kind == RunKind.CRAWL, runs.c.number >= first.c.run)
    query = select(urls.c.url, since.order_by(runs.c.number).limit(1).scalar_subquery())
    query = listing.applied(query.join_from(first, urls, url_of(first)), {"url": url_order(db)})
    return list(map(LinkingPage._make, db.execute(query)))
