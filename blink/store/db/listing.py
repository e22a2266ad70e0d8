"""Searching, sorting and paging for long lists."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Select

from blink.store.db.urls import contains_text
from blink.store.tables.jobs import urls

Query = TypeVar("Query", bound=Select[*tuple[Any, ...]])


class Listing(NamedTuple):
    """Which part of a list is wanted, in what order."""

    search: str = ""  # in the URL
    sort: str = ""  # one of the list's own keys; by default its first
    descending: bool = False
    limit: int | None = None
    offset: int = 0

    def searched(self, query: Query) -> Query:
        return query.where(contains_text(urls.c.url, self.search)) if self.search else query

    def applied(self, query: Query, orders: Mapping[str, ColumnElement[Any]]) -> Query:
        """Add the search, order and limits to a query. Ties are sorted by `orders["url"]`."""
        key = orders[self.sort or next(iter(orders))]
        order = (key.desc() if self.descending else key.asc()).nulls_last()
        return self.searched(query).order_by(order, orders["url"]).limit(self.limit).offset(self.offset)


EVERYTHING = Listing()
