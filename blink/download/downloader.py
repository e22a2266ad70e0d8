"""Scrapy's downloader, which here tells blink how each request ended. Middlewares do not hear of every end."""

from typing import Any

from scrapy import Request
from scrapy.core import downloader
from scrapy.exceptions import IgnoreRequest
from twisted.internet.defer import Deferred

from blink.download.fetch import Fetch


class Downloader(downloader.Downloader):
    """Frees what a cancelled request holds, and reports one that a user's middleware replaces as dropped."""

    def fetch(self, request: Request) -> Deferred[Any]:  # type: ignore[override]
        return super().fetch(request).addBoth(self._ended, request)

    def _ended(self, outcome: object, request: Request) -> object:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch and fetch.hop.abandon:
            fetch.hop.abandon()
        if fetch and request.errback and isinstance(outcome, Request) and outcome.meta.get("fetch") is not fetch:
            self.crawler.engine.crawl(outcome)
            raise IgnoreRequest("A middleware has put another request in its place.")
        return outcome
