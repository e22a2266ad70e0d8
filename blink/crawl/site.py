"""The order of one crawl: the start URLs, what they link to, what only sitemaps list, and then doubtful links."""

import asyncio
import logging
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from scrapy import Request

from blink.check.checker import Checker
from blink.check.tracker import LinkTracker
from blink.control import Stopped, shared_task
from blink.crawl.frontier import CrawlRequest, Frontier
from blink.crawl.login_watch import SESSION_LOST
from blink.crawl.pages import PageProcessor
from blink.crawl.sitemaps import Sitemaps
from blink.job.start_url import start_addresses
from blink.links.urls import without_fragment
from blink.model.runs import IncompleteReason

logger = logging.getLogger(__name__)

_MAX_BYTES_AWAITING_BROWSER = 40_000_000
_MAX_PAGES_IN_PIPELINES = 150
_MAX_PAUSED_REQUESTS = 200


class SiteCrawl:
    """Decides which request of a crawl is next. The site spider calls its stages in turn."""

    def __init__(
        self,
        checker: Checker,
        tracker: LinkTracker,
        views_of: Callable[[str], int],
        read_order: Sequence[str],
        make_request: Callable[[CrawlRequest], Request],
    ) -> None:
        self._checker, self._tracker, self._views_of, self._make_request = checker, tracker, views_of, make_request
        self._settings, self._stats, self._control = checker.job.crawl, checker.session.stats, checker.session.control
        self.frontier: Frontier[Request] = Frontier(
            self._width, views_of, self._settings.max_depth is not None, read_order
        )
        self._read_order = read_order
        self.pages = PageProcessor(checker, tracker)
        self.sitemap_of: dict[str, str] = {}  # for each address that only a sitemap led to
        self.all_listed: Collection[str] = ()
        self.read_all_sitemaps = not self._settings.use_sitemaps or self._settings.max_depth is not None
        self._listed: list[tuple[str, str]] = []  # pages from sitemaps that wait, last first
        self._sitemaps, self._open_starts = Sitemaps(checker), 0
        self._reading_sitemaps: asyncio.Task[dict[str, str]] | None = None

    @property
    def is_idle(self) -> bool:
        return not self.frontier.in_progress and (self._control.stopped or not (self.frontier or self._listed))

    def _width(self) -> int:
        """Return how many requests may be in the downloader: enough that the next is there when a slot is free."""
        hosts = self._checker.session.hosts
        return max(hosts.site_window, 1) * 3 // 2 + 8 + min(hosts.paused_requests, _MAX_PAUSED_REQUESTS)

    def next_request(self, responses_in_progress: int) -> Request | None:
        """Return the request to start now, if there is one. It is None while the spider or a pipeline lags."""
        frontier, pages = self.frontier, self.pages
        if pages.bytes_awaiting_browser > _MAX_BYTES_AWAITING_BROWSER or self._control.stopped:
            return None
        if responses_in_progress - pages.awaiting_browser > _MAX_PAGES_IN_PIPELINES:
            return None
        while True:
            if not frontier and not pages.cap_is_reserved and (listed := self._next_listed()):
                frontier.add(listed, self._make_request(listed))
            if (crawl := frontier.peek()) is None:
                return None
            is_page = self._settings.max_pages_per_run and pages.would_crawl(crawl)
            if is_page and pages.cap_is_reserved:
                return None
            request = frontier.pop()
            if self._tracker.is_resolved(crawl.url):  # a redirect led there meanwhile
                frontier.finished(crawl)
                continue
            if is_page and not pages.cap_is_reached:
                pages.reserve_page(crawl)
            return request

    def finished(self, crawl: CrawlRequest) -> None:
        """Note that a request is done. After the start URLs, begin to read the sitemaps beside the crawl."""
        self.pages.release_page(crawl)
        self.frontier.finished(crawl)
        self._open_starts -= crawl.is_start
        has_cap = self._settings.max_pages_per_run or self._settings.max_runtime_seconds  # it may never need them
        if crawl.is_start and not self._open_starts and self._wants_sitemaps and not has_cap:
            self._reading_sitemaps = shared_task(self._sitemaps.listed_pages(self.pages.start_pages))
            self._control.cancel_on_stop(self._reading_sitemaps)

    @property
    def _wants_sitemaps(self) -> bool:
        is_capped = self._settings.max_depth is not None or self._stats.message_for(IncompleteReason.CAP)
        return self._settings.use_sitemaps and bool(self.pages.pages) and not is_capped

    def resumed_requests(self) -> list[CrawlRequest]:
        """Return, once, requests for the pages that the last crawl knew of when it was cut short."""
        order, self._read_order = self._read_order, ()
        session = self._checker.session
        # Only the markup around a link shows whether it is a tool view, or may be sent credentials.
        needs_markup, known = session.credentials.has_credentials, session.options.known_page
        plain = (url for url in order if (known and known(url)) or not (needs_markup or "?" in url))
        return [CrawlRequest(target, 1) for target in self._tracker.add_all(plain)] if self.pages.pages else []

    def start_requests(self) -> list[CrawlRequest]:
        starts = [without_fragment(url) for url, _ in start_addresses(self._checker.job)]
        logger.info("Crawling %s", ", ".join(starts))
        for url in starts:
            if skip := self._checker.skip(url):
                message = f"The start URL {url} is left out: {skip.finding.message}"
                self._stats.mark_incomplete(IncompleteReason.UNREADABLE_PAGE, message)
        requests = [CrawlRequest(target, is_start=True) for target in self._tracker.add_all(starts)]
        self._open_starts = len(requests)
        return requests

    async def unlinked_requests(self, extra_links: Sequence[str]) -> list[CrawlRequest]:
        """Read the sitemaps, and return the first requests for addresses that no page has linked to."""
        requests = [CrawlRequest(target, depth=1) for target in self._tracker.add_all(extra_links)]
        if self._wants_sitemaps:
            with suppress(Stopped), self._control.stoppable():
                reading = self._reading_sitemaps or self._sitemaps.listed_pages(self.pages.start_pages)
                self.all_listed = listed = await reading
                self.read_all_sitemaps = self._sitemaps.read_all
                unseen = {url: sitemap for url, sitemap in listed.items() if not self._is_known(url)}
                self._listed = sorted(unseen.items(), key=lambda entry: -self._views_of(entry[0]))[::-1]
                self.pages.unlinked = set(unseen)
        if not requests and (first := self._next_listed()):
            requests.append(first)
        return requests

    async def view_requests(self) -> list[CrawlRequest]:
        """Sample the links that may be tool views, and return requests for those that are not."""
        with suppress(Stopped), self._control.stoppable():
            return await self.pages.views.settle()
        waiting, self.pages.views.waiting = self.pages.views.waiting, {}
        self._tracker.add_all(waiting)
        return []

    def marked_requests(self) -> list[CrawlRequest]:
        """Settle the links that looked like buttons on every page that holds them, and return those to request."""
        actions, requests = self._checker.session.rules.actions, []
        marked, self.pages.marked = self.pages.marked, {}
        for url, (mark, depth) in marked.items():
            if url in self._tracker.seen:
                continue
            was_requested = self._tracker.is_resolved(self._checker.targets.of_link(url))
            if not was_requested:
                actions.doubt(url)
            if target := self._tracker.add(url, None if was_requested else actions.refusal_for(mark)):
                requests.append(CrawlRequest(target, depth))
        return requests

    async def finish(self) -> list[str]:
        """Report what only the whole crawl shows, and return the pages that only a sitemap lists."""
        with suppress(Stopped), self._control.stoppable():
            if await self.pages.login.was_lost():
                self._stats.mark_incomplete(IncompleteReason.SESSION_LOST, SESSION_LOST)
        self.pages.rendering.close()
        if self._stats.incomplete:
            return []
        return sorted(url for url in self.pages.unlinked if self._checker.targets.of_link(url) in self.pages.pages)

    def _is_known(self, url: str) -> bool:
        return url in self._tracker.seen or self._tracker.is_resolved(self._checker.targets.of_link(url))

    def _next_listed(self) -> CrawlRequest | None:
        while self._listed:
            url, sitemap = self._listed.pop()
            if self._is_known(url):
                continue
            if self.pages.cap_is_reached:
                self.pages.report_cap()
                self._listed.clear()
                return None
            self.sitemap_of[url] = sitemap
            if target := self._tracker.add(url):
                return CrawlRequest(target, depth=1)
        return None
