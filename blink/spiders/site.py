"""The spider that crawls a site's own pages."""

from collections import deque
from collections.abc import AsyncIterator, Iterable
from typing import Any, Self

from scrapy import Request
from scrapy.core.scheduler import BaseScheduler
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from blink.crawl.frontier import CrawlRequest
from blink.crawl.site import SiteCrawl
from blink.download.fetch import BodyLimit, Fetch
from blink.items import ExternalLinks, PageItem
from blink.job.scrapy_settings import is_customised
from blink.job.start_url import start_addresses
from blink.runs.job_run import plan_crawl_from_arguments
from blink.runs.plan import Retest, RunPlan
from blink.runs.recorder import SiteSummary
from blink.runs.run import Run
from blink.spiders.base import RunSpider


class SiteSpider(RunSpider):
    """Requests the site's addresses, and yields its pages and the verdicts on all their links."""

    name = "site"
    custom_settings = {"SCHEDULER": "blink.spiders.site.SiteScheduler"}  # noqa: RUF012

    def __init__(self, run: Run, settings: BaseSettings, leads: bool) -> None:
        super().__init__(run, settings, leads)
        self.site = SiteCrawl(run.checker, run.tracker, run.plan.views_of, run.plan.read_order, self._request)
        self._yields_requests = is_customised(settings)

    @classmethod
    def plan_job(cls, job: str, arguments: dict[str, str], overrides: dict[str, Any]) -> RunPlan:
        return plan_crawl_from_arguments(job, arguments, overrides)

    def is_idle(self) -> bool:
        return self.site.is_idle and not self.responses_in_progress

    async def work(self) -> AsyncIterator[Any]:
        site, plan = self.site, self.run.plan
        async for output in self._crawl(site.start_requests(check_only=bool(plan.retest))):
            yield output
        if plan.retest:
            async for output in self._retest(plan.retest):
                yield output
        # Linked pages come first, so that depth means what it says and a cap falls on the rest.
        requests = await site.unlinked_requests(plan.extra_links) or await site.waiting_requests()
        while requests:
            async for output in self._crawl(requests):
                yield output
            requests = await site.waiting_requests()
        orphans = await site.finish(is_whole_site=not plan.retest)
        access = self.session.rules.actions.access
        self.run.summary = SiteSummary(orphans, site.sitemap_of, site.all_listed, site.read_all_sitemaps, access)

    async def _retest(self, retest: Retest) -> AsyncIterator[Any]:
        """Read the pages that a retest asks for, batch by batch, and then check the links that it has left."""
        tracker, scope, targets = self.run.tracker, self.session.scope, self.session.targets
        retest.started([tracker.finding_on(targets.of_link(url)) for url, _ in start_addresses(self.session.job)])
        while (batch := await retest.next_pages()).pages and not self.run.control.stopped:
            tracker.seen.update(batch.settled_links)
            async for output in self._crawl(self.site.reread_requests(batch.pages)):
                yield output
        links = await retest.links_left()
        internal = {url for url in links if scope.is_internal(targets.remapped(url))}
        yield ExternalLinks([url for url in links if url not in internal])
        async for output in self._crawl(self.site.link_requests(sorted(internal), check_only=True)):
            yield output

    async def parse(self, response: Response, **_: Any) -> AsyncIterator[Any]:
        assert response.request
        async for output in self._process(response.request, response):
            yield output

    async def parse_failure(self, failure: Failure) -> AsyncIterator[Any]:
        async for output in self._process(failure.request, failure):  # type: ignore[attr-defined]
            yield output

    async def _process(self, request: Request, outcome: Response | Failure) -> AsyncIterator[Any]:
        crawl: CrawlRequest | None = request.meta.get("crawl")
        if crawl is None:  # a user's component made it
            return
        self.site.frontier.downloaded(crawl)
        try:
            if result := await self.judge(request, outcome):
                async for output in self.site.reader.read(crawl, result, request.meta["fetch"].hop.known):
                    if isinstance(output, PageItem):
                        self.run.unrecorded += 1
                        self.count("ITEMCOUNT")
                        yield output
                    elif self._within_depth_limit(output):
                        if self._yields_requests:
                            yield self._request(output)
                        else:
                            self._schedule(output)
            for resumed in self.site.resumed_requests() if crawl.is_start else ():
                yield self._request(resumed)
            for item in self.link_items(in_callback=True):
                yield item
        except Exception as error:
            self.run.control.fail(error)
        finally:
            self.site.finished(crawl)

    def _schedule(self, crawl: CrawlRequest) -> None:
        """Add an address to the frontier. Its request is made when its turn comes, as that takes ten times the room."""
        if self.site.frontier:
            self.site.frontier.add(crawl)
        else:
            self.crawler.engine.crawl(self._request(crawl))  # this wakes the engine

    async def _crawl(self, requests: Iterable[CrawlRequest]) -> AsyncIterator[Any]:
        """Yield requests, and wait until they and all that they lead to are done."""
        for request in requests:
            yield self._request(request)
        async for item in self.wait_until(self.is_idle):
            yield item

    def _request(self, crawl: CrawlRequest) -> Request:
        fetch = Fetch(crawl.url, BodyLimit.PAGE, is_link=True, is_crawled=True, needs_body=crawl.is_sample)
        return fetch.request({"crawl": crawl, "depth": crawl.depth}, callback=self.parse, errback=self.parse_failure)

    def _within_depth_limit(self, crawl: CrawlRequest) -> bool:
        """Apply DEPTH_LIMIT. Unlike a job's `max_depth`, it lets no link of the deepest pages be requested."""
        if self.run.plan.job.crawl.max_depth is None or not 0 < self.settings.getint("DEPTH_LIMIT") < crawl.depth:
            return True
        self.site.caps.report_depth()
        return False


class SiteScheduler(BaseScheduler):
    """Scrapy's scheduler for a crawl. New addresses wait in the frontier; a redirect or a retry goes on at once."""

    def __init__(self, spider: SiteSpider) -> None:
        self._spider, self._site = spider, spider.site
        self._urgent: deque[Request] = deque()

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        assert isinstance(crawler.spider, SiteSpider)
        return cls(crawler.spider)

    def has_pending_requests(self) -> bool:
        return bool(self._urgent) or not self._site.is_idle

    def enqueue_request(self, request: Request) -> bool:
        crawl: CrawlRequest | None = request.meta.get("crawl")
        if crawl is None or crawl in self._site.frontier.downloading:
            self._urgent.append(request)
        else:
            self._site.frontier.add(crawl, request)
        return True

    def next_request(self) -> Request | None:
        if self._urgent:
            return self._urgent.popleft()
        request = self._site.next_request(self._spider.responses_in_progress)
        if request is None:
            self._spider.wake_if_idle()
        return request
