"""Keep a crawl to its caps on pages and on depth."""

from blink.crawl.frontier import CrawlRequest
from blink.job.model import Crawl
from blink.links.scope import Scope, looks_like_page
from blink.model.runs import IncompleteReason, RunStats
from blink.reports.wording import counted


class Caps:
    """Counts the pages that are read or in flight, and reports a cap once it leaves a page out."""

    def __init__(self, settings: Crawl, scope: Scope, stats: RunStats) -> None:
        self._max_pages, self._max_depth, self._scope, self._stats = (
            settings.max_pages_per_run,
            settings.max_depth,
            scope,
            stats,
        )
        self._reserved = 0

    @property
    def is_reached(self) -> bool:
        return 0 < self._max_pages <= self._stats.pages

    @property
    def is_reserved(self) -> bool:
        """Whether the requests in flight could reach the cap, so that the next must wait."""
        return bool(self._reserved) and 0 < self._max_pages <= self._stats.pages + self._reserved

    def reserve(self, request: CrawlRequest) -> None:
        request.counts_as_page = True
        self._reserved += 1

    def release(self, request: CrawlRequest) -> None:
        self._reserved -= request.counts_as_page
        request.counts_as_page = False

    def is_too_deep(self, request: CrawlRequest) -> bool:
        return self._max_depth is not None and request.depth > self._max_depth

    def would_crawl(self, request: CrawlRequest) -> bool:
        """Return whether the request is probably for a page that the crawl will read."""
        in_scope = request.is_start or (self._scope.is_crawled(request.url) and not self.is_too_deep(request))
        return in_scope and not request.check_only and looks_like_page(request.url)

    def count_page(self, request: CrawlRequest) -> bool:
        """Count a page in and return True, or report the cap that leaves it out."""
        if self.is_too_deep(request):
            self.report_depth()
        elif self.is_reached:
            self.report_pages()
        else:
            self._stats.pages += 1
            return True
        return False

    def report_pages(self) -> None:
        message = f"The crawl stopped at its cap of {counted(self._max_pages, 'page')}."
        self._stats.mark_incomplete(IncompleteReason.CAP, message)

    def report_depth(self) -> None:
        message = f"The crawl stopped at its depth limit of {self._max_depth}."
        self._stats.mark_incomplete(IncompleteReason.CAP, message)
