"""Blame no page of the site for a failure of the whole site."""

import time
from collections.abc import Awaitable

from scrapy import Request
from scrapy.http import Response

from blink.download.fetch import Fetch, NoResponse, Refused
from blink.download.outages import Advice, OutageMonitor
from blink.download.session import Session
from blink.links.challenges import is_challenge
from blink.links.maintenance import has_few_links, says_maintenance
from blink.links.results import HttpResult, NetworkError
from blink.links.verdicts import Finding, Reason
from blink.middlewares.session import Middleware

_UNAVAILABLE = Finding().because(Reason.SITE_UNAVAILABLE)
_OUTAGE_ERRORS = (NetworkError.REFUSED, NetworkError.DROPPED, NetworkError.TIMEOUT)
_COMMON_STATUSES = (403, 404, 410)
_MAX_RESTARTS = 10
_ALIKE_IN_A_ROW = 3


class OutageMiddleware(Middleware):
    """Holds back pages that fail together, and requests them again once the site responds as before."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._last_body, self._alike = b"", 0

    async def process_request(self, request: Request) -> None:
        if monitor := self._monitor(request):
            if monitor.in_outage:
                await monitor.wait_until_up()
            if monitor.is_down:
                raise Refused(_UNAVAILABLE)
            request.meta["fetch"].hop.started = time.monotonic()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if (monitor := self._monitor(request)) is None:
            return response
        fetch: Fetch = request.meta["fetch"]
        result = fetch.record_response(response)
        if fetch.hop.refusal or (fetch.hop.known and fetch.hop.known.finished):
            return response
        if response.status in _COMMON_STATUSES or (500 <= response.status < 600 and not is_challenge(result, None)):
            advice = await self._held(monitor.judge_failure(fetch, response.status in _COMMON_STATUSES))
        elif result.succeeded:
            suspect = self._may_be_maintenance(fetch, result)
            advice = await self._held(monitor.judge_page(fetch, result)) if suspect else Advice.ACCEPT
            if advice is Advice.ACCEPT and not fetch.chain.anonymous:
                monitor.record_success(request.url, result, fetch.hop.started)
        else:
            return response
        return self._follow(advice, request, fetch) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, NoResponse) or exception.result.error not in _OUTAGE_ERRORS:
            return None
        if (monitor := self._monitor(request)) is None:
            return None
        fetch: Fetch = request.meta["fetch"]
        advice = await self._held(monitor.judge_failure(fetch, is_common=False))
        if advice is Advice.UNAVAILABLE:
            raise Refused(_UNAVAILABLE)
        return self._follow(advice, request, fetch)

    def _monitor(self, request: Request) -> OutageMonitor | None:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch is None or not fetch.is_link or not self.session.scope.is_internal(request.url):
            return None
        return self.session.outage_monitor(request.url)

    def _may_be_maintenance(self, fetch: Fetch, result: HttpResult) -> bool:
        """Return whether a page says so, has lost most of its links, or is the same as the pages before it."""
        body = result.body
        if not body or not has_few_links(body) or not result.is_html:
            return False
        self._alike = self._alike + 1 if body == self._last_body else 1
        self._last_body = body
        lost_links = fetch.hop.known is not None and len(fetch.hop.known.outline.links) > 2 * (
            body.count(b"href") + body.count(b"src")
        )
        return lost_links or self._alike == _ALIKE_IN_A_ROW or says_maintenance(result)

    async def _held(self, judging: Awaitable[Advice]) -> Advice:
        self.session.hosts.paused_requests += 1
        try:
            return await judging
        finally:
            self.session.hosts.paused_requests -= 1

    def _follow(self, advice: Advice, request: Request, fetch: Fetch) -> Request | None:
        if advice is Advice.RETRY and fetch.chain.restarts < _MAX_RESTARTS:
            return fetch.restart(request)
        if advice is not Advice.ACCEPT:
            fetch.hop.refusal = _UNAVAILABLE
        return None
