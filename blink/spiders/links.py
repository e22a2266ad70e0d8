"""The spider that checks links and crawls nothing."""

from collections.abc import AsyncIterator
from contextlib import suppress
from typing import Any

from scrapy import Request, signals
from scrapy.http import Response
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from blink.check.fetch_result import FetchResult, target_result
from blink.check.host_queue import HostQueue
from blink.control import Stopped
from blink.download.concurrency import MAX_CONCURRENCY
from blink.download.fetch import BodyLimit, Fetch
from blink.errors import BlinkError
from blink.job.start_url import start_addresses
from blink.links.urls import netloc_of, same_site
from blink.runs.dead_links import checked_page
from blink.runs.job_run import plan_check_from_arguments
from blink.runs.plan import RunPlan
from blink.runs.run import Run
from blink.spiders.base import RunSpider

_IN_PROGRESS_PER_HOST = 40  # more than a host may have open, so that waits for a retry leave no slot idle


class LinksSpider(RunSpider):
    """Requests the links that a crawl stored, or those that a running crawl sends it, and yields their verdicts."""

    name = "links"

    def __init__(self, run: Run, settings: BaseSettings, leads: bool) -> None:
        super().__init__(run, settings, leads)
        self._queue = HostQueue(
            self._start, 2 * MAX_CONCURRENCY if run.plan.job.target.base_url and leads else _IN_PROGRESS_PER_HOST
        )
        self._requested: set[Fetch] = set()

    @classmethod
    def plan_job(cls, job: str, arguments: dict[str, str], overrides: dict[str, Any]) -> RunPlan:
        if "max_depth" in overrides.get("crawl", {}):
            raise BlinkError("the Scrapy setting DEPTH_LIMIT does not apply to the links spider, which crawls nothing.")
        return plan_check_from_arguments(job, arguments, overrides)

    def is_idle(self) -> bool:
        return not self._requested and (self._queue.is_idle or self.run.control.stopped)

    async def work(self) -> AsyncIterator[Any]:
        run = self.run
        self.crawler.signals.connect(self.wake_if_idle, signals.scheduler_empty)
        if self.leads:
            with suppress(Stopped), run.control.stoppable():
                await self._find_site()
            run.external.put_nowait(run.tracker.add_unmarked(run.plan.links or ()))
            run.external.put_nowait(None)
        while (targets := await run.external.get()) is not None:
            for target in targets:
                self._queue.add(target)
        async for item in self.wait_until(self.is_idle):
            yield item
        if self.leads:
            with suppress(Stopped), run.control.stoppable():
                await run.checker.login.close(needs_proof=False)

    async def parse(self, response: Response, **_: Any) -> AsyncIterator[Any]:
        assert response.request
        await self._process(response.request, response)
        for item in self.link_items(in_callback=True):
            yield item

    async def parse_failure(self, failure: Failure) -> None:
        await self._process(failure.request, failure)  # type: ignore[attr-defined]

    async def _find_site(self) -> None:
        """Learn again what the crawl may have found: that the site lives under `www.`, or without it."""
        for start, _ in start_addresses(self.run.plan.job):
            if any(same_site(start, url) and netloc_of(url) != netloc_of(start) for url in self.run.plan.links or ()):
                self.session.scope.add_start(start, (await self.session.download(Fetch(start))).url)

    def _start(self, target: str) -> None:
        if self.run.control.stopped:
            return
        body_limit = BodyLimit.PAGE if self.run.tracker.wants_anchors(target) else BodyLimit.PREFIX
        fetch = Fetch(target, body_limit, is_link=True)
        if self.run.checker.fallback.goes_first(target):
            self.run.control.spawn(self._check_in_browser(fetch))
        else:
            self._requested.add(fetch)
            # To yield it from `start` would cost each request two turns of the event loop.
            self.crawler.engine.crawl(fetch.request(callback=self.parse, errback=self.parse_failure))

    async def _check_in_browser(self, fetch: Fetch) -> None:
        await self._resolve(fetch, await self.run.checker.fetch(fetch))
        self._queue.done(fetch.url)

    async def _process(self, request: Request, outcome: Response | Failure) -> None:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch not in self._requested:  # a user's component made it
            return
        try:
            if result := await self.judge(request, outcome):
                await self._resolve(fetch, result)
        except Exception as error:
            self.run.control.fail(error)
        finally:
            self._finish(fetch)

    async def _resolve(self, fetch: Fetch, result: FetchResult) -> None:
        tracker = self.run.tracker
        if page := checked_page(self.run.checker, tracker.links_to(fetch.url), result):
            await self.run.plan.recorder.add_checked_page(page)
        is_whole = fetch.body_limit is BodyLimit.PAGE or (
            result.page is not None and result.http.truncation is None and tracker.wants_anchors(fetch.url)
        )
        if not tracker.resolve(fetch.url, target_result(result, is_whole)):
            self._queue.add(fetch.url)

    def _finish(self, fetch: Fetch) -> None:
        self._requested.remove(fetch)
        self._queue.done(fetch.url)
