"""What the two spiders share: they start a run, yield its verdicts, and end it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from dataclasses import fields
from typing import Any, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider, IgnoreRequest
from scrapy.http import Response
from scrapy.logformatter import LogFormatter
from scrapy.settings import BaseSettings
from twisted.python.failure import Failure

from blink.check.fetch_result import FetchResult
from blink.control import Stopped
from blink.download.fetch import Chain, Fetch, Hop
from blink.errors import BlinkError
from blink.items import LinkBatch, LinkItem
from blink.job.scrapy_settings import job_overrides
from blink.model.runs import IncompleteReason
from blink.runs.plan import RunPlan
from blink.runs.run import Run

_TICK_SECONDS = 0.1
_MIN_BATCH = 500  # smaller ones wait for the next tick
_ITEM_READERS = ("FEEDS", "FEED_URI", "ITEM_PIPELINES", "SPIDER_MIDDLEWARES", "EXTENSIONS", "CLOSESPIDER_ITEMCOUNT")


def user_reads_items(settings: BaseSettings) -> bool:
    """Return whether a feed or a component of the user's will see the items."""
    return any(settings.get(name) for name in _ITEM_READERS)


class RunSpider(Spider):
    """A spider that works for a `Run`. The one that `leads` it yields all its verdicts, and ends it."""

    def __init__(self, run: Run, settings: BaseSettings, leads: bool) -> None:
        super().__init__()
        self.run, self.session, self.leads = run, run.session, leads
        self._wake = asyncio.Event()
        self._counts = {"PAGECOUNT": 0, "ITEMCOUNT": 0}
        self._limits = {name: settings.getint(f"CLOSESPIDER_{name}") for name in self._counts}
        self._one_item_per_link = user_reads_items(settings)
        self._close_reason: str | None = None
        self._pending: dict[str, asyncio.TimerHandle | asyncio.Task[None]] = {}

    @classmethod
    def from_crawler(
        cls, crawler: Crawler, job: str = "", plan: RunPlan | None = None, run: Run | None = None, **arguments: Any
    ) -> Self:
        """Take a `job` from `scrapy crawl`, a `plan` from blink's own commands, or the `run` of another spider."""
        if run is None and plan is None:
            if not job:
                raise BlinkError(f"name a job: scrapy crawl {cls.name} -a job=JOB")
            plan = cls.plan_job(job, arguments, job_overrides(crawler.settings))
            plan.options.max_redirects = crawler.settings.getint("REDIRECT_MAX_TIMES")
            plan.options.max_open_requests = crawler.settings.getint("CONCURRENT_REQUESTS")
        return super().from_crawler(
            crawler, run if plan is None else Run(plan, crawler), crawler.settings, leads=run is None
        )

    @classmethod
    def plan_job(cls, job: str, arguments: dict[str, str], overrides: dict[str, Any]) -> RunPlan:
        raise NotImplementedError

    def work(self) -> AsyncIterator[Any]:
        """Yield requests, and items while waiting for them, until all are done."""
        raise NotImplementedError

    def is_idle(self) -> bool:
        """Return whether all the requests that were made so far are done."""
        raise NotImplementedError

    async def start(self) -> AsyncIterator[Any]:
        try:
            if self.leads:
                self._watch_engine()
                if seconds := self.settings.getfloat("CLOSESPIDER_TIMEOUT"):
                    self._pending["limit"] = asyncio.get_running_loop().call_later(seconds, self._stop_at, "TIMEOUT")
                await self.run.open()
            async for output in self.work():
                yield output
            if self.leads:
                self._pending["finish"] = finishing = asyncio.create_task(self.run.finish_checks())
                finishing.add_done_callback(lambda _: self._wake.set())
                async for item in self.wait_until(finishing.done):
                    yield item
                finishing.result()
        except Exception as error:
            self.run.control.fail(error)
        for item in self.link_items():
            yield item
        if self._close_reason:
            raise CloseSpider(self._close_reason)

    async def wait_until(self, condition: Callable[[], bool]) -> AsyncIterator[LinkItem | LinkBatch]:
        """Wait for a condition, and meanwhile yield the verdicts that come in."""
        while not condition():
            self._wake.clear()
            with suppress(TimeoutError):
                async with asyncio.timeout(_TICK_SECONDS):
                    await self._wake.wait()
            for item in self.link_items():
                yield item

    def link_items(self, in_callback: bool = False) -> Iterator[LinkItem | LinkBatch]:
        """Yield the verdicts that have become final."""
        tracker = self.run.tracker
        if self.leads and self._one_item_per_link:
            # One at a time, so that none is lost if the spider is closed halfway.
            tracker.ready.reverse()
            while tracker.ready:
                self.run.unrecorded += 1
                self.count("ITEMCOUNT")
                yield tracker.ready.pop()
        elif self.leads and len(tracker.ready) >= (_MIN_BATCH if in_callback else 1):
            self.run.unrecorded += len(tracker.ready)
            yield LinkBatch(tracker.take_ready())

    async def judge(self, request: Request, outcome: Response | Failure) -> FetchResult | None:
        """Return the verdict on a response or a failed request. It is None if the request was dropped."""
        fetch: Fetch = request.meta["fetch"]
        checker = self.run.checker
        if isinstance(outcome, Response):
            fetch.record_response(outcome)
        elif not fetch.record_error(request.url, outcome.value):
            if not self.run.control.stopped and not isinstance(outcome.value, IgnoreRequest):
                self.run.control.fail(outcome.value or BlinkError("a request failed."))
            return None
        try:
            with self.run.control.stoppable():
                result = await checker.judge(fetch)
                while await checker.login.must_repeat(fetch, result):
                    fetch.chain, fetch.hop = Chain(), Hop()
                    result = await checker.fetch(fetch)
        except Stopped:
            return None
        if isinstance(outcome, Response):
            self.count("PAGECOUNT")
        return result

    def count(self, name: str) -> None:
        """Count a response or an item towards its CLOSESPIDER_ setting."""
        self._counts[name] += 1
        if self._counts[name] == self._limits[name]:
            self._stop_at(name)

    @property
    def responses_in_progress(self) -> int:
        """How many responses are in a callback, or have an item in a pipeline."""
        slot = self.crawler.engine.scraper.slot
        return len(slot.active) if slot else 0

    async def closed(self, reason: str) -> None:
        for timer in self._pending.values():
            timer.cancel()
        if self.leads:
            self.run.control.interrupt()  # unless it has finished
            await self.run.close()
            self._publish_stats()

    def _stop_at(self, limit: str) -> None:
        # Scrapy's own extension would close the pipelines before the last verdicts have passed them.
        if not self.run.control.stopped:
            self._close_reason = f"closespider_{limit.lower()}"
            self.run.control.stop(IncompleteReason.CAP, f"The run stopped at its limit CLOSESPIDER_{limit}.")

    def wake_if_idle(self) -> None:
        if self.is_idle():
            self._wake.set()

    def _watch_engine(self) -> None:
        """Stop the run once the engine starts to close. Scrapy sends no signal then, and waits for every request."""
        self._publish_stats()
        if self.crawler.engine.running:
            self._pending["watch"] = asyncio.get_running_loop().call_later(_TICK_SECONDS, self._watch_engine)
        else:
            self.run.control.interrupt()

    def _publish_stats(self) -> None:
        stats = self.run.stats
        for name in (field.name for field in fields(stats) if field.type is int):
            self.crawler.stats.set_value(f"blink/{name}", getattr(stats, name))
        self.crawler.stats.set_value("downloader/request_count", stats.requests)
        for entry in stats.incomplete:
            self.crawler.stats.set_value(f"blink/incomplete/{entry.code}", 1)


class QuietFormatter(LogFormatter):
    """Composes no log line for each response and item, which would cost time and show secrets."""

    def crawled(self, *_: Any, **__: Any) -> Any:
        return None

    scraped = crawled
