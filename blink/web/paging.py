"""Long lists, a page at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from blink.web.context import RequestContext

T = TypeVar("T")

PAGE_SIZE = 50
_COUNTED_AHEAD = 1000


@dataclass(frozen=True)
class Paging(Generic[T]):
    """One page of a list."""

    items: Sequence[T]
    number: int
    first: int
    total: int
    more: bool  # the list goes on beyond `total`, which was cut off at a limit

    @property
    def last(self) -> int:
        return self.first + len(self.items) - 1

    @property
    def has_next(self) -> bool:
        return self.last < self.total


def fetch_limit(ctx: RequestContext) -> int:
    """Return how many rows to fetch of a list that would be slow to count in full."""
    return (ctx.number("page") or 1) * PAGE_SIZE - PAGE_SIZE + _COUNTED_AHEAD + 1


def paged(ctx: RequestContext, items: Sequence[T], size: int = PAGE_SIZE, fetched: int | None = None) -> Paging[T]:
    """Return the requested page, or the last if it is past the end. `fetched` is the limit of the query for `items`."""
    more = len(items) == fetched
    number = max(1, min(ctx.number("page") or 1, -(-len(items) // size)))
    start = (number - 1) * size
    return Paging(items[start : start + size], number, start + 1, len(items) - 1 if more else len(items), more)
