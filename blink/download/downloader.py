"""Scrapy's downloader, which here tells blink how each request ended. Middlewares do not hear of every end."""

from typing import Any

from scrapy import Request
from scrapy.core import downloader
from scrapy.exceptions import IgnoreRequest
from scrapy.utils.defer import deferred_from_coro
from twisted.internet.defer import Deferred

from blink.download.fetch import Fetch
from blink.job.scrapy_settings import is_customised


class Downloader(downloader.Downloader):
    """Frees what a cancelled request holds, and reports one that a user's middleware replaces as dropped."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._is_customised = is_customised(self.settings)

    def fetch(self, request: Request) -> Deferred[Any]:  # type: ignore[override]
        if self._is_customised or "page_load" in request.meta:
            return super().fetch(request).addBoth(self._ended, request)
        # The throttle middleware gives out the slots, so Scrapy's own queue would only add a task and its time.
        self.active.add(request)
        download = self.middleware.download_async(self.handlers.download_request_async, request)
        outcome: Deferred[Any] = deferred_from_coro(download)
        return outcome.addBoth(self._ended, request)

    def _ended(self, outcome: object, request: Request) -> object:
        self.active.discard(request)
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch and fetch.hop.abandon:
            fetch.hop.abandon()
        if fetch and request.errback and isinstance(outcome, Request) and outcome.meta.get("fetch") is not fetch:
            self.crawler.engine.crawl(outcome)
            raise IgnoreRequest("A middleware has put another request in its place.")
        return outcome
