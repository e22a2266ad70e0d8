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
from blink.items import PageItem
from blink.runs.job_run import plan_crawl_from_arguments
from blink.runs.plan import RunPlan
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

    @classmethod
    def plan_job(cls, job: str, arguments: dict[str, str], overrides: dict[str, Any]) -> RunPlan:
        return plan_crawl_from_arguments(job, arguments, overrides)

    def is_idle(self) -> bool:
        return self.site.is_idle and not self.responses_in_progress

    async def work(self) -> AsyncIterator[Any]:
        site = self.site
        async for output in self._crawl(site.start_requests()):
            yield output
        # Linked pages come first, so that depth means what it says and a cap falls on the rest.
        async for output in self._crawl(await site.unlinked_requests(self.run.plan.extra_links)):
            yield output
        while site.pages.views.waiting or site.pages.marked:
            requests = await site.view_requests() if site.pages.views.waiting else site.marked_requests()
            async for output in self._crawl(requests):
                yield output
        self.run.summary = SiteSummary(await site.finish(), site.sitemap_of, site.all_listed, site.read_all_sitemaps)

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
                async for output in self.site.pages.process(crawl, result, request.meta["fetch"].hop.known):
                    if isinstance(output, PageItem):
                        self.run.unrecorded += 1
                        self.count("ITEMCOUNT")
                        yield output
                    elif self._within_depth_limit(output):
                        yield self._request(output)
            for resumed in self.site.resumed_requests() if crawl.is_start else ():
                yield self._request(resumed)
            for item in self.link_items(in_callback=True):
                yield item
        except Exception as error:
            self.run.control.fail(error)
        finally:
            self.site.finished(crawl)

    async def _crawl(self, requests: Iterable[CrawlRequest]) -> AsyncIterator[Any]:
        """Yield requests, and wait until they and all that they lead to are done."""
        for request in requests:
            yield self._request(request)
        async for item in self.wait_until(self.is_idle):
            yield item

    def _request(self, crawl: CrawlRequest) -> Request:
        fetch = Fetch(crawl.url, BodyLimit.PAGE, is_link=True, is_crawled=True, trap_step=crawl.step)
        return fetch.request({"crawl": crawl, "depth": crawl.depth}, callback=self.parse, errback=self.parse_failure)

    def _within_depth_limit(self, crawl: CrawlRequest) -> bool:
        """Apply DEPTH_LIMIT. Unlike a job's `max_depth`, it lets no link of the deepest pages be requested."""
        if self.run.plan.job.crawl.max_depth is None or not 0 < self.settings.getint("DEPTH_LIMIT") < crawl.depth:
            return True
        self.site.pages.report_depth_limit()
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
        if not self._spider.engine_is_busy:
            # A user's middleware has put other requests in the place of these.
            for crawl in list(self._site.frontier.downloading):
                self._site.finished(crawl)
        request = self._site.next_request(self._spider.responses_in_progress)
        if request is None:
            self._spider.wake_if_idle()
        return request
