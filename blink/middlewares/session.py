"""Tie each request to its run."""

import asyncio
from typing import Self

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest

from blink.download.fetch import BodyLimit, Fetch
from blink.download.session import Session, session_of


class Middleware:
    """The base of blink's middlewares. They leave alone a request with no `meta["fetch"]`: it is the browser's."""

    def __init__(self, session: Session) -> None:
        self.session = session

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(session_of(crawler))


class SessionMiddleware(Middleware):
    """Ends a request when its run stops, and gives a `Fetch` to a request that blink did not make."""

    async def process_request(self, request: Request) -> None:
        session, meta = self.session, request.meta
        if "fetch" not in meta and "page_load" not in meta:
            meta["fetch"] = Fetch(request.url, BodyLimit.ALL, is_screened=False)
            if not session.job.target.base_url:  # `scrapy fetch` or `scrapy shell`, where the user names each URL
                await session.add_site(request.url)
        fetch: Fetch | None = meta.get("fetch")
        if fetch and request.headers and not (fetch.chain.redirects or fetch.is_retry):
            fetch.chain.headers = request.headers.copy()
        if fetch and fetch.is_probe:
            return  # a stopped run still tests its own network
        if session.control.stopped:
            raise IgnoreRequest("The run has stopped.")
        if task := asyncio.current_task():
            session.control.cancel_on_stop(task)
