"""Blame no page of the site for a failure of the whole site."""

from collections.abc import Awaitable

from scrapy import Request
from scrapy.http import Response

from blink.download.fetch import Fetch, NoResponse, Refused
from blink.download.outages import UNAVAILABLE, Advice, OutageMonitor
from blink.download.session import Session
from blink.links.challenges import is_plain_challenge
from blink.links.maintenance import has_few_links, has_lost_links, says_maintenance
from blink.links.response import HttpResult, NetworkError
from blink.middlewares.session import Middleware
from blink.util import clock

_OUTAGE_ERRORS = (NetworkError.REFUSED, NetworkError.DROPPED, NetworkError.TIMEOUT)
_COMMON_STATUSES = (403, 404, 410)
_MAX_RESTARTS = 10  # on a site that keeps going down and coming back
_ALIKE_IN_A_ROW = 3  # two addresses often show one page


class OutageMiddleware(Middleware):
    """Holds back pages that fail together, and requests them again once the site responds as before."""

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._last_body, self._alike = b"", 0

    async def process_request(self, request: Request) -> None:
        if monitor := self._monitor(request):
            if monitor.in_outage:
                await monitor.wait_until_up()
            if monitor.refusal:
                raise Refused(monitor.refusal)
            request.meta["fetch"].hop.started = clock.monotonic()

    async def process_response(self, request: Request, response: Response) -> Request | Response:
        if (monitor := self._monitor(request)) is None:
            return response
        fetch: Fetch = request.meta["fetch"]
        result = fetch.record_response(response)
        if fetch.hop.refusal or (fetch.hop.known and fetch.hop.known.finished):
            return response
        is_common = response.status in _COMMON_STATUSES or is_plain_challenge(result)
        if is_common or 500 <= response.status < 600:
            advice = await self._held(monitor.advise_on_failure(fetch, is_common))
        elif result.succeeded:
            suspect = self._may_stand_in(fetch, result)
            advice = await self._held(monitor.advise_on_page(fetch, result)) if suspect else Advice.ACCEPT
            if advice is Advice.ACCEPT and not fetch.chain.anonymous:
                monitor.record_success(fetch, result)
        else:
            return response
        return _follow(advice, monitor, request) or response

    async def process_exception(self, request: Request, exception: Exception) -> Request | None:
        if not isinstance(exception, NoResponse) or exception.result.error not in _OUTAGE_ERRORS:
            return None
        if (monitor := self._monitor(request)) is None:
            return None
        advice = await self._held(monitor.advise_on_failure(request.meta["fetch"], is_common=False))
        if advice is Advice.GIVE_UP and monitor.refusal:
            raise Refused(monitor.refusal)
        return _follow(advice, monitor, request)

    def _monitor(self, request: Request) -> OutageMonitor | None:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch is None or not fetch.is_link or not self.session.scope.is_internal(request.url):
            return None
        return self.session.outage_monitor(request.url)

    def _may_stand_in(self, fetch: Fetch, result: HttpResult) -> bool:
        """Return whether a page is blank, has lost most of its links, repeats those before it, or says it is down."""
        body, known = result.body, fetch.hop.known
        if result.status == 304 or not result.is_html or not has_few_links(body):
            return False
        self._alike = self._alike + 1 if body == self._last_body else 1
        self._last_body = body
        if not body.strip() or (known and has_lost_links(body, len(known.outline.links))):
            return True
        return self._alike == _ALIKE_IN_A_ROW or says_maintenance(result)

    async def _held(self, judging: Awaitable[Advice]) -> Advice:
        self.session.hosts.paused_requests += 1
        try:
            return await judging
        finally:
            self.session.hosts.paused_requests -= 1


def _follow(advice: Advice, monitor: OutageMonitor, request: Request) -> Request | None:
    fetch: Fetch = request.meta["fetch"]
    if advice is Advice.RETRY and fetch.chain.restarts < _MAX_RESTARTS:
        return fetch.restart(request)
    if advice is not Advice.ACCEPT:
        fetch.hop.refusal = monitor.refusal or UNAVAILABLE
    return None
