"""Filter and count links. Searches return URL numbers, so that only the displayed rows are read in full."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Text, cast, func, select, true
from sqlalchemy.sql import Subquery

from blink.links.verdicts import Reason, Verdict
from blink.store.db.urls import url_of, url_order
from blink.store.history.verdicts import is_external_link
from blink.store.queries.snapshots import ALL_VERDICTS, Snapshot
from blink.store.queries.text_search import links_with_text, status_matches
from blink.store.tables.jobs import urls

NO_STATUS, NO_CATEGORY = "none", "uncategorized"

_STATUSES = range(100, 1000)


class Choice(NamedTuple):
    """A filter that admits any of `include`, or anything if that is empty, but none of `exclude`. `4xx` is a class."""

    include: Sequence[str] = ()
    exclude: Sequence[str] = ()

    def admits(self, value: str) -> bool:
        return value not in _expanded(self.exclude) and (not self.include or value in _expanded(self.include))

    def conditions(self, column: ColumnElement[str]) -> Iterator[ColumnElement[bool]]:
        if self.include:
            yield column.in_(_expanded(self.include))
        if self.exclude:
            yield column.not_in(_expanded(self.exclude))


def _expanded(values: Sequence[str]) -> list[str]:
    classes = (value[0] for value in values if value[1:] == "xx")
    return [*values, *(f"{first}{rest:02}" for first in classes for rest in range(100))]


class LinkFilter(NamedTuple):
    """The conditions that a link must meet to be listed."""

    verdicts: Collection[Verdict] = ALL_VERDICTS
    search: str = ""
    status: Choice = Choice()
    category: Choice = Choice()
    warned: bool = False
    by_rule: bool = False  # leave out the links that only wait for a link check
    ignored: bool | None = None  # of the skipped links, only the failures that are ignored, or only the others
    external: bool = False
    numbers: Collection[int] | None = None


BROKEN = LinkFilter((Verdict.BROKEN,))
IGNORED = LinkFilter((Verdict.SKIPPED,), ignored=True)
SKIPPED = LinkFilter((Verdict.SKIPPED,), ignored=False)
LEFT_OUT = LinkFilter((Verdict.SKIPPED,), by_rule=True)  # ignored, or skipped by a rule


class LinkGroup(NamedTuple):
    verdict: Verdict
    status: str
    category: str
    links: int


def _status(links: Subquery) -> ColumnElement[str]:
    return func.coalesce(cast(links.c.http_status, Text), NO_STATUS)


def _category(links: Subquery) -> ColumnElement[str]:
    return func.coalesce(links.c.category, NO_CATEGORY)


def _conditions(snapshot: Snapshot, links: Subquery, wanted: LinkFilter) -> Iterator[ColumnElement[bool]]:
    yield from wanted.status.conditions(_status(links))
    yield from wanted.category.conditions(_category(links))
    if wanted.warned:
        yield links.c.warned == true()
    if wanted.by_rule:
        yield links.c.reason != Reason.EXTERNAL
    if wanted.ignored is not None:
        yield links.c.category.is_not(None) if wanted.ignored else links.c.category.is_(None)
    if wanted.external:
        yield is_external_link(links)
    if wanted.numbers is not None:
        yield snapshot.db.among(links.c.url_id, wanted.numbers)


def matching_links(
    snapshot: Snapshot, wanted: LinkFilter, sort: str = "", descending: bool = False, limit: int | None = None
) -> list[int]:
    """Return the numbers of the matching links. `sort` is `url`, `status`, `found`, or empty for no order."""
    links = snapshot.links(wanted.verdicts)
    query = select(links.c.url_id).where(*_conditions(snapshot, links, wanted))
    if wanted.search:
        found = links_with_text(snapshot, snapshot.db.columns(query)[0], wanted.search)
        if statuses := [status for status in _STATUSES if status_matches(status, wanted.search)]:
            found |= snapshot.db.number_set(query.where(links.c.http_status.in_(statuses)))
        query = query.where(snapshot.db.among(links.c.url_id, found))
    if not sort and limit is None:
        return snapshot.db.columns(query)[0]
    if sort == "url":
        query = query.join_from(links, urls, url_of(links))
    orders: dict[str, list[ColumnElement[Any]]] = {
        "url": [url_order(snapshot.db)],
        "status": [func.coalesce(links.c.http_status, 0), links.c.url_id],
        "found": [links.c.url_id],
    }
    query = query.order_by(*(key.desc() if descending else key for key in orders.get(sort, ())))
    return list(snapshot.db.execute(query.limit(limit)).scalars().all())


def count_links(snapshot: Snapshot, wanted: LinkFilter) -> int:
    """Count the matching links, ignoring the filter's `search`."""
    links = snapshot.links(wanted.verdicts)
    query = select(func.count()).select_from(links).where(*_conditions(snapshot, links, wanted))
    return snapshot.db.execute(query).scalar() or 0


def count_unchecked(snapshot: Snapshot) -> int:
    """Count the links that have not been requested yet."""
    links = snapshot.links([Verdict.SKIPPED])
    query = select(func.count()).where(links.c.reason.in_([Reason.EXTERNAL, Reason.NOT_CHECKED]))
    return snapshot.db.execute(query).scalar() or 0


def link_groups(snapshot: Snapshot, wanted: LinkFilter) -> list[LinkGroup]:
    """Count the links of each verdict, status and category."""
    links = snapshot.links(wanted.verdicts)
    keys = links.c["shown", "http_status", "category"]
    rows = snapshot.db.execute(select(*keys, func.count()).where(*_conditions(snapshot, links, wanted)).group_by(*keys))
    return [
        LinkGroup(Verdict(verdict), str(status or NO_STATUS), category or NO_CATEGORY, count)
        for verdict, status, category, count in rows
    ]
