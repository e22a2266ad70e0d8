"""What a run has learned about each host: whether it is up, and how fast it takes requests."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace

from blink.download.concurrency import Concurrency
from blink.download.credentials import Credentials
from blink.download.fetch import Fetch
from blink.download.options import SessionOptions
from blink.download.throttle import Clock, Throttle, max_connections
from blink.job.model import Job
from blink.links.challenges import is_plain_challenge
from blink.links.response import HttpResult, NetworkError
from blink.links.scope import Scope
from blink.links.urls import origin_of

MAX_REQUESTS_PER_HOST = 10
BROWSER_CONNECTIONS = 6  # what Chromium may open to one host, unseen by the throttle
MAX_PAUSE_SECONDS = 60.0
_RATE_GAIN = 0.16  # requests a second, for each one that is served
_PROBES = 2  # by HTTP and by the browser, should the first requests all hang
_OVERLOAD_ERRORS = (NetworkError.DROPPED, NetworkError.REFUSED, NetworkError.TIMEOUT)
_MAX_HOSTS = 20_000
_BELOW_LIMIT = 0.93  # of the rate that met a limit: the pace that the host is likely to take for good
_NEAR_LIMIT = 1.25  # up to this multiple of that pace, the rate grows slowly
_SLOW_GAIN = _RATE_GAIN / 40
_BURST_SECONDS = 2
_RATE_SAMPLE = 200  # the latest responses, from which the host's pace is worked out
_MIN_SPAN_SECONDS = 0.01  # so that responses of one instant give a finite pace
_DOWN_SECONDS = 300  # for so long, a host that is down gets no request
_SEVERAL_URLS = 3  # one or two that are refused may have a fault of their own
_SILENT_TIMEOUTS = 12  # in a row, or three rounds of the open requests if that is more
_FIRST_PAUSE_SECONDS, _MAX_DOUBLINGS = 0.5, 5  # for a rate limit that names no pause
_MAX_PAUSES, _MAX_PAUSES_UNSERVED = 6, 2  # in a row; the latter for a host that has served nothing


class Host:
    """One host's throttle, which slows down on rate limits, and its cached failure once it is known to be down."""

    def __init__(
        self, limit: int, interval: float, clock: Clock | None = None, concurrency: Concurrency | None = None
    ) -> None:
        """Allow `limit` open requests, unless the host is the site's and has a `concurrency` to set that."""
        self.throttle, self.concurrency = Throttle(limit, interval, clock), concurrency
        self.throttle.reserved = _PROBES
        self.responses = 0
        self.has_been_overloaded = False
        self.served = 0  # responses that were no rate limit
        self.timeouts = 0  # in a row
        self.probe: asyncio.Task[bool] | None = None  # whether the front page responds
        self.browser_probe: asyncio.Task[bool] | None = None  # whether it responds to a browser
        self._now = self.throttle.clock.now
        self._open_tabs = 0
        self._served_at: deque[float] = deque(maxlen=_RATE_SAMPLE)
        self._limited_at: dict[str, float] = {}
        self._paused_at = self._likely_rate = 0.0
        self._pauses_in_a_row = 0
        self._failure: tuple[float, HttpResult] | None = None

    def cached_failure(self, url: str) -> HttpResult | None:
        """Return the result that any request would get, if the host is down or wants a long pause."""
        if self._failure and self._now() < self._failure[0]:
            return replace(self._failure[1], url=url)
        return None

    def give_up(self, result: HttpResult, seconds: float = _DOWN_SECONDS) -> None:
        self._failure = self._now() + seconds, result
        self.throttle.wake_all()

    def revive(self) -> None:
        if self._failure and self._failure[1].error not in (None, NetworkError.RATE_LIMITED):
            self._failure, self.probe, self.browser_probe, self.timeouts = None, None, None, 0

    def record(self, result: HttpResult, started: float) -> bool:
        """Learn from a result. Return True if the host asked for a slower pace."""
        self.timeouts = self.timeouts + 1 if result.error is NetworkError.TIMEOUT else 0
        if result.status is None:
            return False
        self.responses += 1
        self.reserve_slots()
        now = self._now()
        if result.is_rate_limit or result.status == 503:
            self._limited_at = {url: at for url, at in self._limited_at.items() if now - at < 2 * MAX_PAUSE_SECONDS}
            self._limited_at[result.url] = now
            # A bare 503 is one page's fault, unless a host that served others starts to send it for many.
            # On the site itself, the adaptive limit and the outage monitor see to that.
            recent = sum(now - at < _BURST_SECONDS for at in self._limited_at.values())
            in_burst = self.served and not self.concurrency and recent >= _SEVERAL_URLS
            if result.is_rate_limit or in_burst:
                self._slow_down(result, started, now)
                return True
            return False
        self.served += 1
        self._served_at.append(now)
        if started > self._paused_at:
            self._pauses_in_a_row = 0
            if rate := self.throttle.rate:
                is_near_limit = self._likely_rate <= rate < _NEAR_LIMIT * self._likely_rate
                self.throttle.rate = rate + (_SLOW_GAIN if is_near_limit else _RATE_GAIN)
        return False

    def adapt(self, fetch: Fetch, result: HttpResult, started: float, open_requests: int) -> None:
        """Adapt the limit to a result. `open_requests` is how many the host had open as it started."""
        if self.concurrency is None:
            return
        now, status = self._now(), result.status or 0
        if (
            result.error in _OVERLOAD_ERRORS
            or status in (403, 429)
            or 500 <= status < 600
            or is_plain_challenge(result)
        ):
            if not fetch.chain.failed_with_open:
                fetch.chain.failed_with_open = open_requests
                self.concurrency.record_failure(started, now)
        elif status:
            if fetch.chain.failed_with_open:
                self.has_been_overloaded = True
                self.concurrency.record_overload(fetch.chain.failed_with_open)
                fetch.chain.failed_with_open = 0
            is_page = status == 304 or (status == 200 and result.is_html)
            self.concurrency.record(started, now, open_requests, result.seconds if is_page else None, result.lag)
        self.throttle.limit = self.concurrency.size

    def back_off(self, refused: bool) -> None:
        """Go on more slowly after an outage. If the site refused blink, a firewall may be counting its requests."""
        if refused and self._served_at:
            recent = len(self._served_at) / max(1.0, self._now() - self._served_at[0])
            self.throttle.rate = max(1.0, min(recent, self.throttle.rate or recent) / 2)

    @property
    def limits_rate(self) -> bool:
        """Whether it serves some requests and refuses several, so that more retries will succeed."""
        return self.served > 0 and len(self._limited_at) > 1

    async def is_unresponsive(self) -> bool:
        """After a timeout, return whether the whole host is silent, and not only one page slow."""
        if self.timeouts >= max(_SILENT_TIMEOUTS, 3 * self.throttle.limit):
            return True
        if self.responses or self.probe is None:
            return False
        return not await asyncio.shield(self.probe) and not self.responses

    def _slow_down(self, result: HttpResult, started: float, now: float) -> None:
        pause = result.retry_after
        if pause is not None and pause > MAX_PAUSE_SECONDS:
            if result.status == 429:
                self.give_up(HttpResult("", error=NetworkError.RATE_LIMITED, detail=f"in {pause:.0f} s"), pause)
            return
        if started < self._paused_at:  # it was under way when the pause began
            self.throttle.pause(pause or 0)
            return
        if pause is None:
            pause = _FIRST_PAUSE_SECONDS * 2 ** min(self._pauses_in_a_row, _MAX_DOUBLINGS)
        self._lower_rate(now, pause)
        self._paused_at = now
        self._pauses_in_a_row += 1
        self.throttle.pause(pause)
        is_hopeless = self._pauses_in_a_row > (_MAX_PAUSES if self.served else _MAX_PAUSES_UNSERVED)
        if is_hopeless and len(self._limited_at) >= _SEVERAL_URLS and result.is_rate_limit:
            outage = HttpResult("", 503, {"retry-after": f"{pause:g}"})
            self.give_up(
                outage if result.status == 503 else HttpResult("", error=NetworkError.RATE_LIMITED), MAX_PAUSE_SECONDS
            )

    def _lower_rate(self, now: float, pause: float) -> None:
        """Go on at a pace that is safe, and note the one just below the host's limit, which is approached slowly."""
        if recent := [at for at in self._served_at if now - at < 2 * pause + 1]:
            seconds = now - recent[0]
            self._likely_rate = _BELOW_LIMIT * len(recent) / max(_MIN_SPAN_SECONDS, seconds, pause)
            self.throttle.rate = len(recent) / max(_MIN_SPAN_SECONDS, seconds + pause)

    def reserve_slots(self) -> None:
        """Keep slots free for the browser's connections, or for the probes of a host that has not responded yet."""
        if self._open_tabs and not (self.concurrency and self.concurrency.adapts):
            spare = max(0, MAX_REQUESTS_PER_HOST - self.throttle.limit)
            self.throttle.reserved = max(0, BROWSER_CONNECTIONS - spare)
        else:
            self.throttle.reserved = 0 if self.responses else _PROBES

    @asynccontextmanager
    async def probing(self) -> AsyncIterator[None]:
        """Take one of the slots that are kept for probes."""
        self.throttle.open += 1
        try:
            yield
        finally:
            self.throttle.release()

    @asynccontextmanager
    async def browsing(self) -> AsyncIterator[None]:
        """Take a turn for the browser, whose own connections count towards the host's limit."""
        self._open_tabs += 1
        self.reserve_slots()
        holds_slot = self.throttle.limit < BROWSER_CONNECTIONS and not (self.concurrency and self.concurrency.adapts)
        try:
            await self.throttle.acquire(first=True)
            try:
                if not holds_slot:
                    self.throttle.release()
                yield
            finally:
                if holds_slot:
                    self.throttle.release()
        finally:
            self._open_tabs -= 1
            self.reserve_slots()
            self.throttle.wake()


class Hosts:
    """The hosts of one run, each with the limits that the job gives it, and the throttle over them all."""

    def __init__(self, job: Job, scope: Scope, credentials: Credentials, options: SessionOptions) -> None:
        self._job, self._scope, self._credentials = job, scope, credentials
        self._hosts: dict[tuple[str, str | None], Host] = {}
        self._first_concurrency = options.first_concurrency
        self._of_sites: list[Concurrency] = []
        self.paused_requests = 0  # those that wait for a retry, or for the end of an outage
        per_minute = job.crawl.requests_per_minute
        limit = min(max_connections(), options.max_open_requests or max_connections())
        self.overall = Throttle(limit, 60 / per_minute if per_minute else 0)

    def get(self, url: str, proxy: str | None) -> Host:
        key = origin_of(url), proxy
        if key not in self._hosts:
            if len(self._hosts) > _MAX_HOSTS:
                self._hosts = {key: host for key, host in self._hosts.items() if not host.throttle.idle}
            self._hosts[key] = self._new_host(key[0])
        return self._hosts[key]

    def _new_host(self, origin: str) -> Host:
        crawl, internal = self._job.crawl, self._scope.is_internal(origin + "/")
        limit = crawl.concurrency if internal else self._job.link_check.concurrency
        interval = crawl.request_delay_seconds if internal else 0.0
        if rule := self._credentials.host_rule(origin):
            limit = rule.concurrency or limit
            interval = 1 / rule.requests_per_second if rule.requests_per_second else interval
        if limit and not internal:
            return Host(limit, interval)
        first = self._first_concurrency if internal and not self._of_sites else None
        self._of_sites.append(concurrency := Concurrency(limit, first))
        return Host(concurrency.size, interval, concurrency=concurrency)

    @property
    def site_concurrency(self) -> int:
        """How many requests the site's hosts take at once."""
        return sum(concurrency.size for concurrency in self._of_sites)

    def set_crawl_delay(self, origin: str, seconds: float) -> None:
        throttle = self.get(origin, self._credentials.proxy_for(origin)).throttle
        throttle.interval = max(throttle.interval, seconds)
        throttle.pause(seconds)

    def revive(self) -> None:
        for host in self._hosts.values():
            host.revive()

    def close(self) -> None:
        for host in self._hosts.values():
            for probe in filter(None, (host.probe, host.browser_probe)):
                probe.cancel()
