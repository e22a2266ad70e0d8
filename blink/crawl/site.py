"""The order of one crawl: the start URLs, what they link to, what only sitemaps list, and the links that waited."""

import asyncio
import logging
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress

from scrapy import Request

from blink.check.checker import Checker
from blink.check.tracker import LinkTracker
from blink.control import Stopped, shared_task
from blink.crawl.admission import Admission
from blink.crawl.caps import Caps
from blink.crawl.frontier import CrawlRequest, Frontier
from blink.crawl.look_ahead import LookAhead
from blink.crawl.reading import PageReader
from blink.crawl.rendering import Rendering
from blink.crawl.sitemaps import Sitemaps
from blink.crawl.visitor import visit_anonymously
from blink.job.start_url import start_addresses
from blink.links.action_rules import Access
from blink.links.actions import may_act
from blink.links.families import is_in_family
from blink.links.urls import without_fragment
from blink.model.runs import IncompleteReason

logger = logging.getLogger(__name__)

_MAX_BYTES_AWAITING_BROWSER = 40_000_000
_MAX_PAGES_IN_PIPELINES = 150
_MAX_PAUSED_REQUESTS = 200
_QUEUED_FOR_EACH_SLOT = 1.5
_QUEUED_FOR_OTHER_HOSTS = 8  # a redirect off the site must not leave one of the site's slots empty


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
        self.caps = Caps(self._settings, checker.scope, self._stats)
        self.admission = Admission(checker, tracker, self._is_wanted)
        self._rendering = Rendering(checker.session, checker.fallback.scripts, tracker.seen)
        self.reader = PageReader(checker, tracker, self.caps, self.admission, self._rendering)
        self.sitemap_of: dict[str, str] = {}  # for each address that only a sitemap led to
        self.all_listed: Collection[str] = ()
        self.read_all_sitemaps = not self._settings.use_sitemaps or self._settings.max_depth is not None
        self._listed: list[tuple[str, str]] = []  # pages from sitemaps that wait, last first
        self._sitemaps, self._open_starts = Sitemaps(checker), 0
        # A cap limits requests too, and only a page of this run shows that a link may be sent credentials.
        is_free = not (self._has_cap or self._settings.max_depth is not None or checker.session.rules.actions.signed_in)
        known = checker.session.options.known_urls if is_free else ()
        self._look_ahead = LookAhead(checker, tracker, known, self._spare_slots)
        self._reading_sitemaps: asyncio.Task[dict[str, str]] | None = None

    @property
    def is_idle(self) -> bool:
        return not self.frontier.in_progress and (self._control.stopped or not (self.frontier or self._listed))

    @property
    def _has_cap(self) -> bool:
        return bool(self._settings.max_pages_per_run or self._settings.max_runtime_seconds)

    def _spare_slots(self) -> int:
        """Return how many of the site's slots the crawl has no use for, once it is known that the site is up."""
        if self.frontier or not self.reader.start_pages or self._control.stopped:
            return 0
        return self._checker.session.hosts.site_concurrency - len(self.frontier.downloading)

    def _is_wanted(self, url: str) -> bool:
        """Return whether an address is read whatever its family brings.

        Those that the last crawl requested are, so that what is known of them stays up to date.
        """
        options = self._checker.session.options
        if (
            url in self.all_listed
            or self._views_of(url)
            or url in options.worked_before
            or url in options.failed_before
        ):
            return True
        return any(is_in_family(url, pattern) for pattern in self._settings.read_families)

    def _width(self) -> int:
        """Return how many requests may be in the downloader: enough that the next is there when a slot is free."""
        hosts = self._checker.session.hosts
        return (
            int(max(hosts.site_concurrency, 1) * _QUEUED_FOR_EACH_SLOT)
            + _QUEUED_FOR_OTHER_HOSTS
            + min(hosts.paused_requests, _MAX_PAUSED_REQUESTS)
        )

    def next_request(self, responses_in_progress: int) -> Request | None:
        """Return the request to start now, if there is one. It is None while the spider or a pipeline lags."""
        frontier, caps = self.frontier, self.caps
        if self._rendering.waiting_bytes > _MAX_BYTES_AWAITING_BROWSER or self._control.stopped:
            return None
        if responses_in_progress - self._rendering.waiting_pages > _MAX_PAGES_IN_PIPELINES:
            return None
        while True:
            if not frontier and not caps.is_reserved and (listed := self._next_listed()):
                frontier.add(listed)
            if (crawl := frontier.peek()) is None:
                self._look_ahead.fill()
                return None
            is_page = self._settings.max_pages_per_run and caps.would_crawl(crawl)
            if is_page and caps.is_reserved:
                return None
            request = frontier.pop() or self._make_request(crawl)
            if self._tracker.is_resolved(crawl.url) and not crawl.is_reread:  # a redirect led there meanwhile
                frontier.finished(crawl)
                continue
            if is_page and not caps.is_reached:
                caps.reserve(crawl)
            if early := self._look_ahead.claim(crawl.url):
                request.meta["fetch"].early = early
            return request

    def finished(self, crawl: CrawlRequest) -> None:
        """Note that a request is done. After the start URLs, begin to read the sitemaps beside the crawl."""
        self.caps.release(crawl)
        self.frontier.finished(crawl)
        self._open_starts -= crawl.is_start
        if crawl.is_start and not self._open_starts and self._wants_sitemaps and not self._has_cap:
            self._reading_sitemaps = shared_task(self._sitemaps.listed_pages(self.reader.start_pages))
            self._control.cancel_on_stop(self._reading_sitemaps)

    @property
    def _wants_sitemaps(self) -> bool:
        is_capped = self._settings.max_depth is not None or self._stats.message_for(IncompleteReason.CAP)
        return self._settings.use_sitemaps and bool(self.reader.pages) and not is_capped

    def resumed_requests(self) -> list[CrawlRequest]:
        """Return, once, requests for the pages that the last crawl knew of when it was cut short."""
        order, self._read_order = self._read_order, ()
        options = self._checker.session.options
        # Only the page that holds a link shows its family, and whether it may be sent credentials.
        if self._checker.session.credentials.has_credentials:
            order = [url for url in order if options.access.get(url) is Access.CREDENTIALS]
        plain = (url for url in order if "?" not in url or (options.known_page and options.known_page(url)))
        return self.link_requests(plain) if self.reader.pages else []

    def link_requests(self, urls: Iterable[str], check_only: bool = False) -> list[CrawlRequest]:
        """Return requests for those of these links of the site that are new, though no page of this run holds them."""
        targets = self._tracker.add_unmarked(urls)
        return [CrawlRequest(target, depth=1, check_only=check_only) for target in targets]

    def reread_requests(self, pages: Iterable[str]) -> list[CrawlRequest]:
        """Return requests to read some pages again for a retest. Their links are only checked."""
        pages = [url for url in pages if not self._checker.skip(url)]
        self._tracker.seen.difference_update(pages)
        self._tracker.add_unmarked(pages)
        return [CrawlRequest(url, is_reread=True) for url in pages]

    def start_requests(self, check_only: bool = False) -> list[CrawlRequest]:
        starts = [without_fragment(url) for url, _ in start_addresses(self._checker.job)]
        logger.info("Crawling %s", ", ".join(starts))
        for url in starts:
            if skip := self._checker.skip(url):
                message = f"The start URL {url} is left out: {skip.finding.message}"
                self._stats.mark_incomplete(IncompleteReason.UNREADABLE_PAGE, message)
        requests = [
            CrawlRequest(target, is_start=True, check_only=check_only) for target in self._tracker.add_all(starts)
        ]
        self._open_starts = len(requests)
        return requests

    async def unlinked_requests(self, extra_links: Sequence[str]) -> list[CrawlRequest]:
        """Read the sitemaps, and return the first requests for addresses that no page has linked to."""
        # Visitors have asked for these, and found nothing.
        plain = [url for url in extra_links if url not in self._tracker.seen and not may_act(url)]
        requests = [CrawlRequest(target, depth=1) for url in plain if (target := self.admission.add_readable(url))]
        requests += self.link_requests(extra_links)
        if self._wants_sitemaps:
            with suppress(Stopped), self._control.stoppable():
                reading = self._reading_sitemaps or self._sitemaps.listed_pages(self.reader.start_pages)
                self.all_listed = listed = await reading
                # Pages are about to leave the site's state, and a deploy may have hidden their sitemap for a moment.
                if not all(url in listed or self._is_known(url) for url in self._checker.session.options.worked_before):
                    listed |= await self._sitemaps.listed_on_second_try(self.reader.start_pages)
                self.read_all_sitemaps = self._sitemaps.read_all
                unseen = {url: sitemap for url, sitemap in listed.items() if not self._is_known(url)}
                self._listed = sorted(unseen.items(), key=lambda entry: -self._views_of(entry[0]))[::-1]
                self.reader.unlinked = {url for url in unseen if not self.admission.is_waiting(url)}
        if not requests and (first := self._next_listed()):
            requests.append(first)
        return requests

    async def waiting_requests(self) -> list[CrawlRequest]:
        """Return the next requests for links that have waited until the crawl is idle."""
        with suppress(Stopped), self._control.stoppable():
            return await self.admission.release()
        return []

    async def finish(self, is_whole_site: bool) -> list[str]:
        """Report what only the whole crawl shows, and return the pages that only a sitemap lists."""
        credentials = self._checker.session.credentials
        self._look_ahead.close()
        self.admission.close()
        self._rendering.close()
        with suppress(Stopped), self._control.stoppable():
            is_user = credentials.has_login and not credentials.is_only_gate and self._checker.job.target.auth.verify
            if is_whole_site and is_user and not self._checker.login.has_failed:
                await visit_anonymously(self._checker, self._tracker, self.reader.start_pages)
            await self._checker.login.close(needs_proof=is_whole_site)
        if self._stats.incomplete:
            return []
        return sorted(url for url in self.reader.unlinked if self._checker.targets.of_link(url) in self.reader.pages)

    def _is_known(self, url: str) -> bool:
        return url in self._tracker.seen or self._tracker.is_resolved(self._checker.targets.of_link(url))

    def _next_listed(self) -> CrawlRequest | None:
        while self._listed:
            url, sitemap = self._listed.pop()
            if self._is_known(url):
                continue
            if self.caps.is_reached:
                self.caps.report_pages()
                self._listed.clear()
                return None
            self.sitemap_of[url] = sitemap
            if target := self.admission.add_readable(url):
                return CrawlRequest(target, depth=1)
        return None
