"""Keep to each host's limits on open requests and on their pace."""

import asyncio
import time
from dataclasses import dataclass
from functools import partial

from scrapy import Request
from scrapy.http import Response

from blink.control import shared_task
from blink.download.fetch import Fetch, NoResponse, ProxyOverride
from blink.download.hosts import Host
from blink.download.session import Session
from blink.links.challenges import is_challenge
from blink.links.response import HttpResult, NetworkError
from blink.links.urls import origin_of
from blink.middlewares.session import Middleware


@dataclass(slots=True)
class _Slot:
    """What one open request holds."""

    host: Host
    fetch: Fetch
    proxy: str | None
    started: float
    open_requests: int
    probe_timer: asyncio.TimerHandle | None = None


class ThrottleMiddleware(Middleware):
    """Holds a request until its host has a slot, and tells the host what came of it.

    Scrapy's own slots go by host name alone, and do not slow down on a 429.
    """

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._slots: dict[Fetch, _Slot] = {}

    async def process_request(self, request: Request) -> Response | None:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch is None:
            return None
        if fetch.hop.delay:
            delay, fetch.hop.delay = fetch.hop.delay, 0
            try:
                await asyncio.sleep(delay)
            finally:
                self.session.hosts.paused_requests -= 1
        proxy = self.session.proxy_for(request)
        host = self.session.hosts.get(request.url, proxy)
        fetch.hop.was_rate_limited = fetch.hop.abandoned = False
        if not fetch.is_probe and (failure := host.cached_failure(request.url)):
            return _repeat(failure, fetch)
        if fetch.is_probe and not host.responses and host.throttle.open < host.throttle.limit:
            host.throttle.open += 1  # a slot is kept for it
        else:
            await host.throttle.acquire(first=fetch.is_retry or fetch.is_probe or fetch.is_urgent)
        if not fetch.is_probe and (failure := host.cached_failure(request.url)):
            host.throttle.release()
            return _repeat(failure, fetch)
        try:
            await self.session.hosts.overall.acquire()
        except BaseException:
            host.throttle.release()
            raise
        self._slots[fetch] = slot = _Slot(host, fetch, proxy, time.monotonic(), host.throttle.open)
        fetch.hop.abandon = partial(self._abandon, fetch)
        if not host.responses and not fetch.is_probe:
            # Early enough to be over before this request's slot goes to the next.
            timeout = self.session.timeout_for(request)
            slot.probe_timer = asyncio.get_running_loop().call_later(
                timeout / 3, self._probe_host, slot, request.url, timeout / 2
            )
        return None

    def process_response(self, request: Request, response: Response) -> Response:
        if fetch := request.meta.get("fetch"):
            self._finish(fetch, fetch.record_response(response))
        return response

    def process_exception(self, request: Request, exception: Exception) -> None:
        if fetch := request.meta.get("fetch"):
            self._finish(fetch, exception.result if isinstance(exception, NoResponse) else None)

    def _finish(self, fetch: Fetch, result: HttpResult | None) -> None:
        if (slot := self._slots.pop(fetch, None)) is None:
            return
        if result:
            self.session.stats.requests += result.error is not NetworkError.BLOCKED_ADDRESS
        if result and not slot.fetch.is_probe:
            self.session.network.record(result, slot.proxy, slot.started)
            slot.fetch.hop.was_rate_limited = not is_challenge(result, None) and slot.host.record(result, slot.started)
            slot.host.adapt(slot.fetch, result, slot.started, slot.open_requests)
        self._release(slot)

    def _abandon(self, fetch: Fetch) -> None:
        if slot := self._slots.pop(fetch, None):
            slot.fetch.hop.abandoned = True
            if slot.fetch.hop.transfer:
                slot.fetch.hop.transfer.cancel()
            self._release(slot)

    def _release(self, slot: _Slot) -> None:
        slot.fetch.hop.abandon = None
        if slot.probe_timer:
            slot.probe_timer.cancel()
        self.session.hosts.overall.release()
        slot.host.throttle.release()

    def _probe_host(self, slot: _Slot, url: str, timeout: float) -> None:
        """Request the front page beside a request that hangs, to tell a dead host from a slow page."""
        host = slot.host

        async def responds() -> bool:
            probe = Fetch(
                origin_of(url) + "/", proxy_override=ProxyOverride(slot.proxy), is_probe=True, timeout=timeout
            )
            return (await self.session.download(probe)).error is not NetworkError.TIMEOUT

        if not host.responses and host.probe is None:
            host.probe = shared_task(responds())
            # Some firewalls keep only robots waiting.
            if slot.fetch.hop.is_connected and host.throttle.limit > 2 and self.session.browser.may_decide(url):
                host.browser_probe = shared_task(self.session.browser.gets_response(url, timeout))


def _repeat(failure: HttpResult, fetch: Fetch) -> Response:
    """Give a request the result that its host is known to give."""
    if failure.status is None:
        raise NoResponse(failure)
    fetch.hop.result = failure
    return Response(failure.url, failure.status, body=failure.body)
