"""A snapshot of a site for display: what is broken, what changed, and what to fix first."""

import threading
from collections.abc import Callable, Hashable, Sequence, Sized
from functools import cached_property, lru_cache, wraps
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from cachetools import LRUCache

from blink.errors import BlinkError
from blink.job.model import Job
from blink.links.verdicts import FAILING, Verdict
from blink.model.pages import Source
from blink.model.runs import IncompleteReason, RunKind
from blink.model.state import ChangeKind, SiteStatus
from blink.reports.from_store import reported_links
from blink.reports.priority import Priority, rank
from blink.reports.ranking import prioritize
from blink.reports.traffic import Traffic, read_traffic
from blink.store.db.urls import url_numbers
from blink.store.history.runs import StoredRun, find_run, run_history
from blink.store.queries.link_results import LinkResult, results_by_number, verdict_counts
from blink.store.queries.link_search import (
    BROKEN,
    IGNORED,
    LinkFilter,
    LinkGroup,
    count_links,
    count_unchecked,
    link_groups,
    matching_links,
)
from blink.store.queries.page_links import (
    LinksByPage,
    LinkUsage,
    PageCounts,
    PageRow,
    link_usage,
    page_counts,
    page_rows,
    positions_on,
)
from blink.store.queries.snapshots import RunSnapshot, SiteState, Snapshot, SomeLinks
from blink.store.queries.sources import sources_of
from blink.store.queries.text_search import as_matched, matching_sources
from blink.store.state.site import Site, changes_between
from blink.web.site_tree import TreeNode, site_tree

_HIDE_PAGES = (IncompleteReason.UNREADABLE_PAGE, IncompleteReason.SITEMAP, IncompleteReason.BLOCKED)
_MAX_COPIES = 50  # a link on more pages is in the template, and any of them will do
T = TypeVar("T")
_ENTRY_SIZE, _CHARACTERS_PER_ENTRY = 50, 100  # the cache's own cost for a value, and the text that weighs one entry


def _size(value: object) -> int:
    """Estimate a value's size, in entries of a collection."""
    if isinstance(value, str):
        return _ENTRY_SIZE + len(value) // _CHARACTERS_PER_ENTRY
    return _ENTRY_SIZE + (len(value) if isinstance(value, Sized) else 0)


_cache: LRUCache[Hashable, Any] = LRUCache(500_000, _size)
_cache_lock = threading.Lock()


class Weight(NamedTuple):
    pages: int
    first_page: int  # where to look first
    views: int = 0


class LinkRow(NamedTuple):
    result: LinkResult
    weight: Weight
    source: Source | None
    priority: Priority | None
    is_new: bool


def cached_across_requests(work: Callable[["Results"], T]) -> "cached_property[T]":
    """Cache a property for all requests, until the snapshot changes. Treat the value as read-only."""

    return cached_property(wraps(work)(lambda results: results.cached(work, lambda: work(results))))


class Results:
    """The site's current state, or what one run observed, for display."""

    def __init__(self, job: Job, snapshot: Snapshot) -> None:
        self.job, self.snapshot, self.db = job, snapshot, snapshot.db
        self.run: StoredRun | None = snapshot.run if isinstance(snapshot, RunSnapshot) else None
        self.site: Site | None = snapshot.site if isinstance(snapshot, SiteState) else None
        self.crawl_number = self.run.crawl if self.run else self.site.crawl if self.site else 0

    def cached(self, name: Hashable, work: Callable[[], T]) -> T:
        """Return what `work` gave under this name for the same snapshot, or else call it."""
        key = self.key, name
        with _cache_lock:
            known: T | None = _cache.get(key)
        if known is None:
            known = work()
            if self.snapshot.key and _size(known) <= _cache.maxsize:
                with _cache_lock:
                    _cache[key] = known
        return known

    @cached_property
    def crawl(self) -> StoredRun | None:
        """The last crawl in the snapshot, unless it has been purged."""
        return find_run(self.db, RunKind.CRAWL, self.crawl_number)

    @property
    def is_old(self) -> bool:
        """Whether this is a run that a later one has overtaken."""
        if not self.run or not self.run.finished_at:
            return False
        latest = (run for kind in {RunKind.CRAWL, self.run.kind} for run in run_history(self.db, kind, 2))
        return any(run.finished_at and run.as_of > self.run.as_of for run in latest)

    @cached_property
    def key(self) -> Hashable:
        return self.job.meta.job_id, self.snapshot.key, self._traffic_key

    @property
    def status(self) -> SiteStatus:
        if self.site and self.site.outage:
            return SiteStatus.DOWN
        missed = self.crawl and self.crawl.stats.message_for(*_HIDE_PAGES)
        return SiteStatus.PARTLY_UNREADABLE if missed or self.page_counts.unreadable else SiteStatus.UP

    @cached_across_requests
    def unchecked(self) -> int:
        return count_unchecked(self.snapshot) if self.job.link_check.external and self.counts[Verdict.SKIPPED] else 0

    @cached_across_requests
    def counts(self) -> dict[str, int]:
        """The number of links with each verdict. Those that are ignored count as skipped."""
        stored = self.run.counts.verdicts if self.run and self.run.has_results else {}
        return dict(stored) or verdict_counts(self.snapshot)

    @cached_across_requests
    def ignored(self) -> frozenset[int]:
        return frozenset(matching_links(self.snapshot, IGNORED) if self.counts[Verdict.SKIPPED] else ())

    @cached_across_requests
    def warned(self) -> int:
        return count_links(self.snapshot, LinkFilter(warned=True))

    @cached_across_requests
    def failure_groups(self) -> list[LinkGroup]:
        return link_groups(self.snapshot, LinkFilter(FAILING))

    @cached_across_requests
    def broken(self) -> frozenset[int]:
        return frozenset(matching_links(self.snapshot, BROKEN))

    @cached_across_requests
    def _last_changes(self) -> dict[int, ChangeKind]:
        period = self.snapshot.period
        return dict(changes_between(self.db, (ChangeKind.BROKE, ChangeKind.FIXED), *period)) if period else {}

    @cached_property
    def new(self) -> frozenset[int]:
        return self.broken.intersection(link for link, kind in self._last_changes.items() if kind is ChangeKind.BROKE)

    @cached_property
    def still(self) -> frozenset[int]:
        return self.broken - self.new

    @cached_property
    def fixed(self) -> frozenset[int]:
        """The links that were broken, and now work or are on no page."""
        return frozenset(link for link, kind in self._last_changes.items() if kind is ChangeKind.FIXED)

    @property
    def compares(self) -> bool:
        """Whether there is an earlier state, against which links are new or fixed."""
        if self.run:
            return self.run.number > 1 and self.run.has_results
        return bool(self.site and self.site.changes_since and self.site.updated_at > self.site.changes_since)

    @cached_property
    def _traffic_key(self) -> tuple[Path, str, int] | None:
        if not self.job.traffic.file:
            return None
        path = Path(self.job.traffic.file)
        return path, self.job.target.base_url, path.stat().st_mtime_ns if path.exists() else 0

    @property
    def traffic(self) -> Traffic:
        return _traffic(*self._traffic_key)[0] if self._traffic_key else Traffic()

    @property
    def traffic_error(self) -> str:
        return _traffic(*self._traffic_key)[1] if self._traffic_key else ""

    @cached_across_requests
    def ranking(self) -> dict[int, Weight]:
        """The broken links, in the order in which to fix them."""
        weights = self.weights(sorted(self.broken))
        if self.traffic:
            weights = self._with_views(weights)
        return dict(sorted(weights.items(), key=lambda item: (-item[1].views, -item[1].pages)))

    def weights(self, numbers: Sequence[int]) -> dict[int, Weight]:
        spread, nowhere = link_usage(self.snapshot, numbers), LinkUsage(0, 0)
        return {number: Weight(*spread.get(number, nowhere)) for number in numbers}

    def _with_views(self, weights: dict[int, Weight]) -> dict[int, Weight]:
        results, traffic = results_by_number(self.snapshot, list(weights)), self.traffic
        links = reported_links(self.snapshot, results.values(), traffic, 1, with_positions=False)
        busiest = [link.sources[0].page if link.sources else "" for link in links]  # before referrers are added
        prioritize(links, traffic)
        page_numbers = url_numbers(self.db, busiest)
        return {
            number: Weight(weights[number].pages, page_numbers.get(page, 0), link.views)
            for number, link, page in zip(results, links, busiest, strict=True)
        }

    @cached_across_requests
    def priorities(self) -> dict[int, Priority]:
        by_views = bool(self.traffic)
        return rank({number: weight.views if by_views else weight.pages for number, weight in self.ranking.items()})

    def rows(self, numbers: Sequence[int], search: str = "") -> list[LinkRow]:
        """Build the table rows for these links, which may have been removed. Each has the place that `search` found."""
        results = results_by_number(SomeLinks(self.snapshot, numbers), numbers)
        ranked = {number: self.ranking[number] for number in numbers if number in self.broken}
        weights = ranked | self.weights([number for number in numbers if number not in ranked])
        editable = self._editable_sources({n: results[n].url for n in numbers if 1 < weights[n].pages <= _MAX_COPIES})
        pages = {weight.first_page for number, weight in weights.items() if number not in editable}
        positions = positions_on(self.snapshot, pages, weights)
        sources = {n: editable.get(n) or positions.get(weights[n].first_page, {}).get(n) for n in numbers}
        if search:
            matched = {n: found for n, source in sources.items() if source and (found := as_matched(source, search))}
            sources |= matched | matching_sources(self.snapshot, sources.keys() - matched, search)
        return [
            LinkRow(
                results[number],
                weights[number],
                sources[number],
                self.priorities[number] if number in ranked else None,
                self.compares and number in self.new,
            )
            for number in numbers
        ]

    def _editable_sources(self, links: dict[int, str]) -> dict[int, Source]:
        """Return for each link the post that holds it, and not a listing that repeats the post."""
        if not links:
            return {}
        traffic = self.traffic
        found = sources_of(self.snapshot, links.values(), lambda _, pages: traffic.pages_to_list("", pages, 1))
        return {number: found[url].listed[0] for number, url in links.items() if found[url].listed}

    @cached_across_requests
    def pages(self) -> list[PageRow]:
        return page_rows(self.snapshot)

    @cached_across_requests
    def page_counts(self) -> PageCounts:
        return page_counts(self.snapshot)

    @cached_across_requests
    def unread_pages(self) -> list[PageRow]:
        """The pages that the last crawl did not read, and the addresses that failed, by URL."""
        unread = (page for page in page_rows(self.snapshot, only_unread=True) if not page.stylesheet)
        return sorted(unread, key=lambda page: page.url)

    @property
    def stale_pages(self) -> int:
        return sum(page.is_stale for page in self.unread_pages)

    @cached_across_requests
    def files_with_broken_links(self) -> int:
        """The number of style sheets, PDFs and sitemaps that hold a broken link."""
        return sum(not page.is_page and page.number in self.broken_by_page for page in self.pages)

    @cached_across_requests
    def tree(self) -> TreeNode:
        return site_tree((page for page in self.pages if page.is_page), self.job.target.base_url)

    @cached_across_requests
    def broken_by_page(self) -> LinksByPage:
        return LinksByPage(self.snapshot, self.broken)


@lru_cache(maxsize=32)
def _traffic(path: Path, base_url: str, _changed_at: int) -> tuple[Traffic, str]:
    try:
        return read_traffic(path, base_url), ""
    except BlinkError as error:
        return Traffic(), str(error).replace(str(path), path.name)
