"""Follow redirects as a browser does: by status, by refresh header or tag, and by script."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from dataclasses import replace
from urllib.parse import quote

from scrapy import Request
from scrapy.http import Response

from blink.download.fetch import Fetch
from blink.extract.html import parse_refresh
from blink.links.response import HttpResult
from blink.links.urls import is_web, resolve, without_fragment
from blink.links.verdicts import Finding, Reason, Redirect
from blink.middlewares.session import Middleware

_MAX_REFRESH_SECONDS = 10
_MAX_VISITS = 2  # a chain may come back to an address, with a new cookie
_SCRIPT_BYTES = 20_000
_REFRESH_BYTES = 40_000  # into the body; a refresh tag further down is checked as a plain link
_PRINTABLE = "".join(map(chr, range(32, 127)))


class RedirectMiddleware(Middleware):
    """Turns a response that leads elsewhere into the next request, and ends a chain that loops."""

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        session, meta = self.session, request.meta
        fetch: Fetch | None = meta.get("fetch")
        if fetch is None or fetch.is_probe or meta.get("dont_redirect") or meta.get("handle_httpstatus_all"):
            return response
        if not session.job.link_check.follow_redirects and not session.scope.is_internal(request.url):
            return response
        result = fetch.record_response(response)
        location = _location(result) or await self._location_in_page(fetch, result)
        if location is None:
            return response
        fetch.chain.redirects.append(Redirect(response.status, location))
        fetch.chain.requested.append(request.url)
        fetch.chain.shows_fragments = fetch.chain.shows_fragments and "#" not in location
        url = session.targets.of_redirect(location)
        if len(fetch.chain.redirects) > session.options.max_redirects or fetch.chain.requested.count(url) > _MAX_VISITS:
            refusal = Finding().because(Reason.REDIRECT_LOOP)
        elif not (is_web(url) and resolve(url)) and (skip := session.rules.skip(url)):
            refusal = skip.finding  # Scrapy makes no request for such an address
        else:
            return fetch.redirect(request, url)
        fetch.hop.refusal = replace(refusal, http_status=response.status, stage="http")
        return response

    async def _location_in_page(self, fetch: Fetch, result: HttpResult) -> str | None:
        """Return where a refresh or a script sends a visitor who does nothing."""
        if not result.succeeded or not _may_redirect(result):
            return None
        page = await self.session.bodies.parse(fetch)
        is_brief = page is not None and page.brief_text is not None
        refresh = parse_refresh(result.headers.get("refresh", "")) or (page and page.refresh)
        if refresh and (refresh[0] <= 1 or (refresh[0] <= _MAX_REFRESH_SECONDS and is_brief)):
            location = resolve(refresh[1], page.base if page else result.url)
        elif page and b"location" in page.body[:_SCRIPT_BYTES] and page.may_redirect:
            location = await self.session.browser.script_redirect(result.url, page.template)
        else:
            return None
        return location if location and is_web(location) and without_fragment(location) != result.url else None


def _location(result: HttpResult) -> str | None:
    if (location := result.location) is None:
        return None
    written = quote(location, _PRINTABLE, errors="surrogateescape")  # the very bytes that were sent
    return resolve(written, result.url) or written


def _may_redirect(result: HttpResult) -> bool:
    """Rule most pages out by their bytes, so that they are parsed only when they reach the spider."""
    body = result.body if result.is_html else b""
    end = start + _REFRESH_BYTES if (start := body.find(b"<body")) >= 0 else None
    return (
        "refresh" in result.headers
        or body.find(b"location", 0, _SCRIPT_BYTES) >= 0
        or body.find(b"efresh", 0, end) >= 0
        or body.find(b"EFRESH", 0, end) >= 0
        or body.startswith((BOM_UTF16_BE, BOM_UTF16_LE))
    )
