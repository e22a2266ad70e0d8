"""Tell a page's own failure from one of the whole site, and wait for a short outage to end."""

import asyncio
import secrets
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto

from blink.control import shared_task
from blink.download.fetch import Download, Fetch
from blink.download.hosts import Host
from blink.links.maintenance import says_maintenance
from blink.links.results import HttpResult
from blink.links.urls import origin_of, path_of
from blink.model.runs import IncompleteReason, RunStats

MAX_OUTAGE_SECONDS = 45.0
PAUSES_FOR_LOST_PAGES = (2.0, 5.0)  # before pages that worked in the last run are called gone
_BURST = 3
_GATHER_SECONDS = 0.25
_TEST_TIMEOUT_SECONDS = 10


class Advice(Enum):
    ACCEPT = auto()  # the response is the page's own
    RETRY = auto()
    UNAVAILABLE = auto()


@dataclass(slots=True)
class _Reference:
    url: str
    body_hash: int
    confirmed_at: float  # when the latest request in its section that succeeded was started


class OutageMonitor:
    """Watches one host of the site. In doubt, it requests a reference page: one that worked earlier in the run."""

    def __init__(
        self, download: Download, host: Host, start_url: str | None, worked_before: Collection[str], stats: RunStats
    ) -> None:
        self._download, self._host, self._worked_before, self._stats = download, host, worked_before, stats
        self._start_url = start_url
        self._references: dict[str, _Reference] = {}  # by section of the site; "" is the whole
        self._good_at = time.monotonic()
        self._held: list[tuple[float, asyncio.Future[None]]] = []  # failures that wait to see whether more come
        self._burst_at = self._recovered_at = 0.0
        self._test: asyncio.Task[bool] | None = None
        self._lost_pages = 0
        self._lost_since: float | None = None
        self.in_outage = self.is_down = False

    def record_success(self, url: str, result: HttpResult, started: float) -> None:
        self._good_at = time.monotonic()
        if result.is_html or result.status == 304:
            for section in ("", _section_of(url)):
                if reference := self._references.get(section):
                    reference.confirmed_at = max(started, reference.confirmed_at)
                else:
                    self._references[section] = _Reference(url, hash(result.body), started)
        if self._held and started > self._held[0][0]:
            self._release(lambda failed_at: failed_at < started)

    async def wait_until_up(self) -> None:
        if self.in_outage and self._test:
            await asyncio.shield(self._test)

    async def judge_failure(self, fetch: Fetch, is_common: bool) -> Advice:
        """Say what to do about a failure. `is_common` marks one that healthy sites have too, such as a 404."""
        worked = fetch.url in self._worked_before
        self._lost_pages += worked and not fetch.chain.restarts
        failed_at, in_burst = time.monotonic(), await self._gather()
        reference = self._reference_for(fetch.url)
        in_doubt = self.in_outage or (
            reference and reference.confirmed_at < failed_at and (in_burst or worked or not is_common)
        )
        if reference and in_doubt and await self._had_outage(reference):
            return Advice.UNAVAILABLE if self.is_down else Advice.RETRY
        if worked and (self._lost_pages >= _BURST or fetch.url == self._start_url) and await self._pause():
            return Advice.RETRY
        under_load = fetch.chain.failed_with_open > 1
        may_pass = worked or under_load or (in_burst and not is_common) or fetch.hop.started < self._recovered_at
        if (
            reference
            and may_pass
            and fetch.chain.restarts < (3 if under_load and self._host.has_been_overloaded else 1)
        ):
            await asyncio.sleep(_GATHER_SECONDS if under_load else 0)
            return Advice.RETRY
        return Advice.ACCEPT

    async def judge_page(self, fetch: Fetch, result: HttpResult) -> Advice:
        """Say what to do about a page with status 200 that may be a maintenance page."""
        if reference := self._references.get(""):
            if not await self._had_outage(reference, result):
                return Advice.RETRY if fetch.hop.started < self._recovered_at else Advice.ACCEPT
            return Advice.UNAVAILABLE if self.is_down else Advice.RETRY
        if not await self._stands_for_every_page(fetch, result):
            return Advice.ACCEPT
        if fetch.url in self._worked_before and await self._pause():
            return Advice.RETRY
        self._declare_down(result.url, "It shows a maintenance page.")
        return Advice.UNAVAILABLE

    def close(self) -> None:
        if self._test:
            self._test.cancel()

    def _reference_for(self, url: str) -> _Reference | None:
        return self._references.get(_section_of(url)) or self._references.get("")

    async def _gather(self) -> bool:
        """Wait until a later request succeeds, or more fail. Return whether this failure is one of a burst."""
        failed_at = time.monotonic()
        self._held.append((failed_at, released := asyncio.get_running_loop().create_future()))
        if len(self._held) >= _BURST or self.in_outage:
            self._burst_at = failed_at
            self._release(lambda _: True)
        elif self._host.throttle.idle and failed_at - self._burst_at < _GATHER_SECONDS:
            self._release(lambda _: True)
            return True  # the last of a burst
        deadline = failed_at + _GATHER_SECONDS
        while not released.done() and time.monotonic() < deadline:
            await asyncio.wait([released], timeout=0.01)
            if self._host.throttle.idle:
                break
        self._held = [entry for entry in self._held if entry[1] is not released]
        return self._burst_at >= failed_at

    def _release(self, chosen: Callable[[float], bool]) -> None:
        for failed_at, released in self._held:
            if chosen(failed_at):
                released.set_result(None)
        self._held = [entry for entry in self._held if not entry[1].done()]

    async def _pause(self) -> bool:
        """Wait for the next of the few moments at which lost pages are requested again. False once all are past."""
        self._lost_since = moment = self._lost_since or time.monotonic()
        for pause in PAUSES_FOR_LOST_PAGES:
            moment += pause
            if (left := moment - time.monotonic()) > 0.01:
                await asyncio.sleep(left + 0.02)
                return True
        return False

    async def _had_outage(self, reference: _Reference, suspect: HttpResult | None = None) -> bool:
        """Return whether the reference page fails too, after waiting for that to end."""
        if self.is_down:
            return True
        if self._test is None or self._test.done():
            self._test = shared_task(self._wait_for(reference, suspect))
        return await asyncio.shield(self._test)

    async def _wait_for(self, reference: _Reference, suspect: HttpResult | None) -> bool:
        deadline, pause = max(self._good_at, time.monotonic() - MAX_OUTAGE_SECONDS / 2) + MAX_OUTAGE_SECONDS, 0.5
        try:
            while not self._works(result := await self._request(reference.url), reference, suspect):
                if not self.in_outage:
                    self.in_outage = True
                    self._host.back_off(refused=result.status == 403)
                if time.monotonic() + pause > deadline:
                    what = "shows a maintenance page" if result.succeeded else "fails on pages that worked before"
                    self._declare_down(reference.url, f"It {what}.")
                    break
                await asyncio.sleep(pause)
                pause = min(2 * pause, 5)
            self._recovered_at = time.monotonic() if self.in_outage else self._recovered_at
            return self.in_outage
        finally:
            self.in_outage = False

    def _works(self, result: HttpResult, reference: _Reference, suspect: HttpResult | None) -> bool:
        if result.status in (401, 429):
            return True  # a lost session and a rate limit have rules of their own
        if not result.succeeded or says_maintenance(result):
            return False
        return suspect is None or result.body != suspect.body or hash(result.body) == reference.body_hash

    async def _stands_for_every_page(self, fetch: Fetch, result: HttpResult) -> bool:
        """Before any page has worked, return whether this one is shown in the place of the whole site."""
        is_start = self._start_url in (None, fetch.url)
        if says_maintenance(result):
            return is_start or says_maintenance(await self._request(self._start_url or ""))
        if b"<script" in result.body:
            return False  # an app's shell, too, is the same at every address
        return (await self._request(f"{origin_of(result.url)}/{secrets.token_hex(12)}")).body == result.body

    async def _request(self, url: str) -> HttpResult:
        return await self._download(Fetch(url, is_urgent=True, timeout=_TEST_TIMEOUT_SECONDS))

    def _declare_down(self, url: str, why: str) -> None:
        self.is_down = True
        message = f"{origin_of(url)} is unavailable, so part of the site was not read. {why}"
        self._stats.mark_incomplete(IncompleteReason.UNREADABLE_PAGE, message)


def _section_of(url: str) -> str:
    """Return the first folder of a URL's path. A deploy may take down one such part of a site."""
    first, slash, _ = path_of(url)[1:].partition("/")
    return first if slash else ""
