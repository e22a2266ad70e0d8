"""Spare the download, or at least the parsing, of a page that has not changed."""

from dataclasses import replace

from scrapy import Request
from scrapy.exceptions import NotConfigured
from scrapy.http import Response

from blink.download.fetch import Fetch
from blink.download.session import Session
from blink.download.validators import conditions, digest_of, validators_in
from blink.middlewares.session import Middleware


class ConditionalMiddleware(Middleware):
    """Sends the validators of a page that an earlier crawl read. A resumed crawl spares even the request."""

    def __init__(self, session: Session) -> None:
        if session.options.known_page is None:
            raise NotConfigured
        super().__init__(session)
        self._known_page = session.options.known_page

    async def process_request(self, request: Request) -> Response | None:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch is None or not fetch.is_crawled or fetch.chain.anonymous or "#" in fetch.url:
            return None
        early, fetch.early = fetch.early, None
        hop = done.hop if early and (done := await early) else None
        if hop and hop.result and (hop.result.status == 200 or not fetch.needs_body):
            fetch.hop.result, fetch.hop.known = hop.result, hop.known
            return Response(request.url, hop.result.status or 0, body=hop.result.body)
        fetch.hop.known = known = self._known_page(request.url)
        if known and known.finished:
            return Response(request.url, 304)
        if known and not fetch.needs_body:
            request.headers.update(conditions(known.etag, known.last_modified))
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        """Take the same body as last time for a 304. Many sites send no validators, or new ones at each deploy."""
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch is None or not fetch.is_crawled or response.status != 200 or self.session.credentials.has_credentials:
            return response
        result, known = fetch.record_response(response), fetch.hop.known
        if result.truncation or not result.is_html or fetch.hop.refusal:
            return response
        result.digest = result.digest or digest_of(result)
        if known is None or known.digest != result.digest or fetch.needs_body or not fetch.is_link:
            return response
        etag, last_modified = validators_in(result.headers)
        fetch.hop.known = replace(known, etag=etag, last_modified=last_modified)
        fetch.hop.result, fetch.hop.page = replace(result, status=304, body=b""), None
        return Response(request.url, 304, body=fetch.hop.result.body)
