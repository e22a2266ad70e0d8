"""Spare the download of a page that has not changed."""

import re

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from blink.download.fetch import Fetch
from blink.download.session import Session
from blink.middlewares.session import Middleware


class ConditionalMiddleware(Middleware):
    """Sends the validators of a page that an earlier crawl read. A resumed crawl spares even the request."""

    def __init__(self, session: Session) -> None:
        if session.options.known_page is None:
            raise NotConfigured
        super().__init__(session)
        self._known_page = session.options.known_page

    def process_request(self, request: Request) -> Response | None:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch is None or not fetch.is_crawled or fetch.chain.anonymous:
            return None
        fetch.hop.known = known = self._known_page(request.url)
        if known is None:
            return None
        if known.finished:
            return Response(request.url, 304)
        for name, value in (
            ("If-None-Match", known.etag and _spellings(known.etag)),
            ("If-Modified-Since", known.last_modified),
        ):
            if value and value.isascii():
                request.headers[name] = value
        return None


def _spellings(etag: str) -> str:
    """List an ETag with and without the suffix that Apache adds when it compresses, and then fails to match."""
    plain = re.sub('-(?:gzip|br)"$', '"', etag)
    return etag if plain == etag else f"{plain}, {etag}"
