"""The site's addresses that wait to be requested: the most viewed first, then the shallowest."""

import heapq
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(slots=True, eq=False)
class Family:
    """Addresses of one shape, and how many more of them the crawl requests."""

    pattern: str
    is_view: bool  # its members look like other views of their pages; if not, they continue a series
    free: int  # members that are requested as soon as they are found
    samples: int  # members after those that must bring nothing before the rest are cut off
    requested: int = 0
    judged: int = 0
    longest_list: int = 0  # the most members that one page holds
    is_fruitful: bool = False  # a sample has brought something since the allowance last grew
    is_endless: bool = False
    may_be_finite: bool = False  # until a made-up member has been requested
    was_fruitful: bool = False


@dataclass(slots=True, eq=False)
class CrawlRequest:
    """Why and how the site spider requests one address."""

    url: str
    depth: int = 0
    is_start: bool = False
    check_only: bool = False  # a retest wants its verdict, and not its links
    is_reread: bool = False  # a retest wants its links, though it may have its verdict
    counts_as_page: bool = False  # one of the pages that the cap allows is reserved for it
    holder: str = ""  # the page on which it was found
    is_tool: bool = False  # that page marks it as `nofollow`, or as a feed
    is_control: bool = False  # it goes without the credentials, and is sampled like a view
    lineage: frozenset[str] = frozenset()  # the patterns of the links that led here
    family: Family | None = None
    holder_family: Family | None = None
    is_sample: bool = False
    is_in_doubt: bool = False  # it brought nothing, or was its family's first sample


class Frontier(Generic[T]):
    """A priority queue that hands out at most `width()` requests at a time. Each may carry a payload."""

    def __init__(
        self,
        width: Callable[[], int],
        views_of: Callable[[str], int],
        level_by_level: bool,
        read_order: Sequence[str] = (),
    ) -> None:
        """A depth limit needs `level_by_level`: only then is each page first found by its shortest path.

        Addresses in `read_order` go in that order, after those that it does not have.
        """
        self._ranks = {url: rank for rank, url in enumerate(read_order, 1)}
        self._width, self._views_of, self._level_by_level = width, views_of, level_by_level
        self._waiting: list[tuple[int, int, int, int, CrawlRequest, T | None]] = []
        self._order = count()
        self.downloading: set[CrawlRequest] = set()
        self._unfinished: Counter[int] = Counter()  # by depth; a page may be rendered long after its download

    def __len__(self) -> int:
        return len(self._waiting)

    @property
    def in_progress(self) -> bool:
        return bool(self._unfinished)

    def add(self, request: CrawlRequest, payload: T | None = None) -> None:
        views, rank = self._views_of(request.url), self._ranks.get(request.url, 0)
        order = (request.depth, rank, -views) if self._level_by_level else (rank, -views, request.depth)
        heapq.heappush(self._waiting, (*order, next(self._order), request, payload))

    def peek(self) -> CrawlRequest | None:
        """Return the next request, if it may start now."""
        if not self._waiting or len(self.downloading) >= self._width():
            return None
        request = self._waiting[0][-2]
        if self._level_by_level and request.depth > min(self._unfinished, default=request.depth):
            return None
        return request

    def pop(self) -> T | None:
        """Start the request that `peek` returned."""
        *_, request, payload = heapq.heappop(self._waiting)
        self.downloading.add(request)
        self._unfinished[request.depth] += 1
        return payload

    def downloaded(self, request: CrawlRequest) -> None:
        self.downloading.discard(request)

    def finished(self, request: CrawlRequest) -> None:
        """Note that all the links of a request's page have been added."""
        self.downloading.discard(request)
        self._unfinished[request.depth] -= 1
        if self._unfinished[request.depth] <= 0:
            del self._unfinished[request.depth]
