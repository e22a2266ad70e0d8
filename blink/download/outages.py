"""Tell a page's own failure from an outage or a firewall's block, and wait for a short one to end."""

import asyncio
import secrets
from collections.abc import Callable, Collection
from dataclasses import dataclass
from enum import Enum, auto

from blink.control import shared_task
from blink.download.fetch import Download, Fetch
from blink.download.hosts import Host
from blink.download.validators import digest_of
from blink.links.challenges import is_plain_challenge
from blink.links.maintenance import count_links, has_few_links, has_lost_links, says_maintenance
from blink.links.response import HTML_TYPES, HttpResult
from blink.links.scope import looks_like_page
from blink.links.urls import origin_of, path_of
from blink.links.verdicts import Finding, Reason
from blink.model.runs import IncompleteReason, RunStats
from blink.util import clock

UNAVAILABLE = Finding().because(Reason.SITE_UNAVAILABLE)
_BLOCKED = Finding().because(Reason.BOT_WALL, "The site has begun to block blink, so this was not requested.")
_HOW_TO_GET_THROUGH = (
    "If visitors are refused too, the site is broken. If not, a firewall or CDN blocks blink: lower "
    "crawl.requests_per_minute, or give blink a secret header (--header, or target.auth.headers_env) and let "
    "requests with that header through."
)

_MAX_OUTAGE_SECONDS = 45.0  # long enough for a restart or a deploy
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.5, 5.0  # between tests of a site that is out
_PAUSES_FOR_LOST_PAGES = (2.0, 5.0)  # before pages that worked in the last run are called gone
_BURST = 3  # failures with no success between them
_GATHER_SECONDS = 0.25  # how long a failure waits to see whether others follow
_TICK_SECONDS = 0.01
_TEST_TIMEOUT_SECONDS = 10
_RESTARTS_UNDER_LOAD = 3  # on a host where a second try has been seen to help
_REFUSED_SECTION = 5  # fewer pages are a private corner, and no part of the site


class Advice(Enum):
    ACCEPT = auto()  # the response is the page's own
    RETRY = auto()
    GIVE_UP = auto()


@dataclass(slots=True)
class _Reference:
    """A page that worked earlier in the run."""

    url: str
    digest: str
    links: int
    confirmed_at: float  # when the latest request in its section that succeeded was started


class _Bursts:
    """Holds each failure for a moment, to see whether it is one of several."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._held: list[tuple[float, asyncio.Future[None]]] = []
        self._burst_at = 0.0

    def record_success(self, started: float) -> None:
        if self._held and started > self._held[0][0]:
            self._release(lambda failed_at: failed_at < started)

    async def is_in_burst(self, in_outage: bool) -> bool:
        """Wait until a later request succeeds, or more fail. Return whether this failure is one of a burst."""
        failed_at = clock.monotonic()
        self._held.append((failed_at, released := asyncio.get_running_loop().create_future()))
        if len(self._held) >= _BURST or in_outage:
            self._burst_at = failed_at
            self._release(lambda _: True)
        elif self._host.throttle.idle and failed_at - self._burst_at < _GATHER_SECONDS:
            self._release(lambda _: True)
            return True  # the last of a burst
        while not released.done() and clock.monotonic() < failed_at + _GATHER_SECONDS:
            await asyncio.wait([released], timeout=_TICK_SECONDS)
            if self._host.throttle.idle:
                break
        self._held = [entry for entry in self._held if entry[1] is not released]
        return self._burst_at >= failed_at

    def _release(self, chosen: Callable[[float], bool]) -> None:
        for failed_at, released in self._held:
            if chosen(failed_at):
                released.set_result(None)
        self._held = [entry for entry in self._held if not entry[1].done()]


class OutageMonitor:
    """Watches one host of the site. When a page fails, it requests a reference page, to see whether that fails too."""

    def __init__(
        self, download: Download, host: Host, start_url: str | None, worked_before: Collection[str], stats: RunStats
    ) -> None:
        self._download, self._host, self._worked_before, self._stats = download, host, worked_before, stats
        self._start_url, self._bursts = start_url, _Bursts(host)
        self._references: dict[str, _Reference] = {}  # by section of the site; "" is the whole
        self._good_at, self._recovered_at = clock.monotonic(), 0.0
        self._test: asyncio.Task[bool] | None = None
        self._lost_pages = self._refused_pages = 0
        self._lost_since: float | None = None
        self._refuses_start = self.in_outage = False
        self.refusal: Finding | None = None  # for every further request, once the host is down or blocks blink

    def record_success(self, fetch: Fetch, result: HttpResult) -> None:
        self._good_at, started = clock.monotonic(), fetch.hop.started
        known = fetch.hop.known if result.status == 304 else None
        if known.content_type in HTML_TYPES if known else result.is_html:
            for section in ("", _section_of(result.url)):
                if reference := self._references.get(section):
                    reference.confirmed_at = max(started, reference.confirmed_at)
                elif known:
                    self._references[section] = _Reference(result.url, known.digest, len(known.outline.links), started)
                else:
                    links = count_links(result.body)
                    self._references[section] = _Reference(result.url, digest_of(result), links, started)
        self._bursts.record_success(started)

    def record_refusal(self, url: str, finding: Finding) -> None:
        """Note that a page's verdict is `forbidden` or `bot_wall`, after the browser has had its turn."""
        if self.refusal or not looks_like_page(url):
            return
        worked = url in self._worked_before
        if url == self._start_url and (worked or finding.reason is Reason.BOT_WALL):
            self._refuses_start = True
            self._report_block(url, finding.http_status)
        self._refused_pages += 1
        if self._refused_pages >= _REFUSED_SECTION and self._refuses_start:
            self.refusal = _BLOCKED
        elif self._refused_pages == _REFUSED_SECTION or worked:
            message = f"The site refuses pages such as {url}, so their links are unchecked. {finding.message}"
            self._stats.mark_incomplete(
                IncompleteReason.UNREADABLE_PAGE, f"{message} If they are private, exclude them."
            )

    async def wait_until_up(self) -> None:
        if self.in_outage and self._test:
            await asyncio.shield(self._test)

    async def advise_on_failure(self, fetch: Fetch, is_common: bool) -> Advice:
        """Say what to do about a failure. `is_common` marks one that healthy sites have too, such as a 404."""
        worked = fetch.url in self._worked_before
        self._lost_pages += worked and not fetch.chain.restarts
        failed_at, in_burst = clock.monotonic(), await self._bursts.is_in_burst(self.in_outage)
        reference = self._references.get(_section_of(fetch.url)) or self._references.get("")
        if reference:
            is_suspect = reference.confirmed_at < failed_at and (in_burst or worked or not is_common)
            if (is_suspect or self.in_outage) and await self._had_outage(reference):
                return self._advice_after_outage
        if worked and (self._lost_pages >= _BURST or fetch.url == self._start_url) and await self._pause(fetch):
            return Advice.RETRY
        if reference and await self._deserves_restart(fetch, may_pass=worked or (in_burst and not is_common)):
            return Advice.RETRY
        return Advice.ACCEPT

    async def advise_on_page(self, fetch: Fetch, result: HttpResult) -> Advice:
        """Say what to do about a page with status 200 that may stand in for the whole site."""
        if reference := self._references.get(""):
            if await self._had_outage(reference, result):
                return self._advice_after_outage
            return Advice.RETRY if fetch.hop.started < self._recovered_at else Advice.ACCEPT
        if fetch.url in self._worked_before:
            # It may be a deploy. If it lasts, the checker compares the page with its last good read.
            return Advice.RETRY if fetch.url == self._start_url and await self._pause(fetch) else Advice.ACCEPT
        if fetch.url == self._start_url and await self._is_at_every_address(result):
            self._declare_down(result.url, "It shows the same notice at every address.")
            return Advice.GIVE_UP
        return Advice.ACCEPT

    def close(self) -> None:
        if self._test:
            self._test.cancel()

    @property
    def _advice_after_outage(self) -> Advice:
        return Advice.GIVE_UP if self.refusal else Advice.RETRY

    async def _deserves_restart(self, fetch: Fetch, may_pass: bool) -> bool:
        """Return whether to request a page again that failed while the site was up. Under load, it first waits."""
        under_load = fetch.chain.failed_with_open > 1
        allowed = _RESTARTS_UNDER_LOAD if under_load and self._host.has_been_overloaded else 1
        if fetch.chain.restarts >= allowed or not (may_pass or under_load or fetch.hop.started < self._recovered_at):
            return False
        await asyncio.sleep(_GATHER_SECONDS if under_load else 0)
        return True

    async def _pause(self, fetch: Fetch) -> bool:
        """Wait for the next of the few moments at which lost pages are requested again. False once all are past."""
        self._lost_since = moment = self._lost_since or clock.monotonic()
        for pause in _PAUSES_FOR_LOST_PAGES:
            moment += pause
            if (left := moment - clock.monotonic()) > _TICK_SECONDS:
                await clock.wait(left + 2 * _TICK_SECONDS)
                return True
        return fetch.hop.started < moment - _TICK_SECONDS  # it was under way while the others had their last turn

    async def _had_outage(self, reference: _Reference, suspect: HttpResult | None = None) -> bool:
        """Return whether the reference page fails too, after waiting for that to end."""
        if self.refusal:
            return True
        if self._test is None or self._test.done():
            self._test = shared_task(self._wait_for(reference, suspect))
        return await asyncio.shield(self._test)

    async def _wait_for(self, reference: _Reference, suspect: HttpResult | None) -> bool:
        began = max(self._good_at, clock.monotonic() - _MAX_OUTAGE_SECONDS / 2)
        pause = _FIRST_PAUSE_SECONDS
        try:
            while not _works(result := await self._request(reference.url), reference, suspect):
                if not self.in_outage:
                    self.in_outage = True
                    self._host.back_off(refused=_is_block(result))
                if clock.monotonic() + pause > began + _MAX_OUTAGE_SECONDS:
                    self._give_up(result)
                    break
                await clock.wait(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            self._recovered_at = clock.monotonic() if self.in_outage else self._recovered_at
            return self.in_outage
        finally:
            self.in_outage = False

    async def _is_at_every_address(self, result: HttpResult) -> bool:
        """Return whether a notice that has nothing to crawl is also the page at a made-up address."""
        if b"<a " in result.body or (result.body.strip() and not says_maintenance(result)):
            return False  # a site of one page, or an app's shell, may be at every address too
        made_up = await self._request(f"{origin_of(result.url)}/{secrets.token_hex(12)}")
        return made_up.succeeded and made_up.body == result.body

    async def _request(self, url: str) -> HttpResult:
        return await self._download(Fetch(url, is_urgent=True, timeout=_TEST_TIMEOUT_SECONDS))

    def _give_up(self, last_test: HttpResult) -> None:
        if _is_block(last_test):
            self.refusal = _BLOCKED
            self._report_block(last_test.url, last_test.status)
        elif last_test.succeeded:
            self._declare_down(last_test.url, "It shows a notice in the place of pages that worked before.")
        else:
            self._declare_down(last_test.url, "It fails on pages that worked before.")

    def _declare_down(self, url: str, why: str) -> None:
        self.refusal = UNAVAILABLE
        message = f"{origin_of(url)} is unavailable, so part of the site was not read. {why}"
        self._stats.mark_incomplete(IncompleteReason.UNREADABLE_PAGE, message)

    def _report_block(self, url: str, status: int | None) -> None:
        message = f"{origin_of(url)} refuses blink (HTTP {status}), so blink stopped sending. {_HOW_TO_GET_THROUGH}"
        self._stats.mark_incomplete(IncompleteReason.BLOCKED, message)


def _is_block(result: HttpResult) -> bool:
    return result.status == 403 or is_plain_challenge(result)


def _works(result: HttpResult, reference: _Reference, suspect: HttpResult | None) -> bool:
    """Return whether the reference page is as it was."""
    if _is_block(result):
        return False
    if result.status in (401, 429):
        return True  # a lost session and a rate limit have rules of their own
    if not result.succeeded or digest_of(result) == reference.digest:
        return result.succeeded
    if has_few_links(result.body) and has_lost_links(result.body, reference.links):
        return False
    return suspect is None or result.body != suspect.body


def _section_of(url: str) -> str:
    """Return the first folder of a URL's path. A deploy may take down one such part of a site."""
    first, slash, _ = path_of(url)[1:].partition("/")
    return first if slash else ""
