"""Fetch and apply the robots.txt of each of the site's hosts, as RFC 9309 says."""

import asyncio
from dataclasses import replace
from typing import NamedTuple

from protego import Protego

from blink.control import shared_task
from blink.download.fetch import BodyLimit, Download, Fetch
from blink.download.hosts import Hosts
from blink.links.judge import judge
from blink.links.response import HttpResult, NetworkError, Truncation
from blink.links.urls import origin_of
from blink.links.verdicts import Finding, Reason, by_rule
from blink.model.runs import IncompleteReason, RunStats

AGENT = "blink"
HOW_TO_IGNORE = "To go on regardless, use --ignore-robots (in a job, set crawl.respect_robots to false)."
MAX_BYTES = 512_000  # what RFC 9309 asks a crawler to read
MAX_CRAWL_DELAY = 30
# No request to such a host can succeed, so its links share the failure.
_HOST_IS_DOWN = (
    *(NetworkError.NO_SUCH_HOST, NetworkError.REFUSED, NetworkError.BLOCKED_ADDRESS),
    *(NetworkError.CERTIFICATE, NetworkError.UNKNOWN_ISSUER, NetworkError.HANDSHAKE),
)


class _File(NamedTuple):
    rules: Protego | None
    failure: HttpResult | None = None  # set if it could not be read, and there is no earlier copy


class Robots:
    """Reads each robots.txt once in a run. While one cannot be read, nothing on its host may be crawled."""

    def __init__(self, download: Download, hosts: Hosts, stats: RunStats, copies: dict[str, str]) -> None:
        """Start from `copies`, the last good robots.txt of each origin, and keep those up to date."""
        self._download, self._hosts, self._stats, self._copies = download, hosts, stats, copies
        self._files: dict[str, asyncio.Future[_File]] = {}
        self._front_pages: dict[str, asyncio.Future[HttpResult]] = {}

    async def refusal(self, url: str, is_start: bool = False) -> Finding | None:
        """Return the verdict on a URL that must not be requested, or None.

        A start URL is requested even if robots.txt cannot be read: only that tells whether the whole site is down.
        """
        rules, failure = await self._file(url)
        if failure is None:
            return None if rules is None or rules.can_fetch(url, AGENT) else _FORBIDDEN
        if is_start:
            return None
        if failure.error in _HOST_IS_DOWN:
            return judge(replace(failure, url=url))
        if _is_unreachable(await self._front_page(url)):
            message = f"{origin_of(url)} is down. {judge(failure).message}"
            self._stats.mark_incomplete(IncompleteReason.UNREADABLE_PAGE, message)
            return by_rule(Reason.NOT_CHECKED, message)
        return by_rule(Reason.NOT_CHECKED, await self.report_unreadable(url) or "")

    async def report_unreadable(self, url: str) -> str | None:
        """Mark the run as incomplete if this URL's robots.txt could not be read, and return the reason."""
        if (failure := (await self._file(url)).failure) is None:
            return None
        message = (
            f"{origin_of(url)}/robots.txt could not be read, so blink does not know what it may request there. "
            f"{judge(failure).message or 'The file broke off.'} {HOW_TO_IGNORE}"
        )
        self._stats.mark_incomplete(IncompleteReason.ROBOTS, message)
        return message

    async def sitemaps(self, url: str) -> list[str]:
        rules = (await self._file(url)).rules
        return list(rules.sitemaps) if rules else []

    def forget(self) -> None:
        self._files = {origin: file for origin, file in self._files.items() if not file.done()}
        self._front_pages = {origin: page for origin, page in self._front_pages.items() if not page.done()}

    def close(self) -> None:
        for file in self._files.values():
            file.cancel()
        for page in self._front_pages.values():
            page.cancel()

    async def _fetch(self, url: str) -> HttpResult:
        return await self._download(Fetch(url, BodyLimit.ALL, obeys_robots=False))

    async def _front_page(self, url: str) -> HttpResult:
        origin = origin_of(url)
        if origin not in self._front_pages:
            self._front_pages[origin] = shared_task(self._fetch(f"{origin}/"))
        return await asyncio.shield(self._front_pages[origin])

    async def _file(self, url: str) -> _File:
        origin = origin_of(url)
        if origin not in self._files:
            self._files[origin] = shared_task(self._read(origin))
        file = self._files[origin]
        return file.result() if file.done() else await asyncio.shield(file)

    async def _read(self, origin: str) -> _File:
        result = await self._fetch(f"{origin}/robots.txt")
        if not _is_unreachable(result):
            body = result.body[:MAX_BYTES] if result.succeeded else b""
            self._copies[origin] = body.decode("utf-8-sig", errors="replace")
        elif origin not in self._copies:
            return _File(None, result)
        elif result.error not in _HOST_IS_DOWN:
            note = f"{origin}/robots.txt could not be read, so its last good copy was used. {HOW_TO_IGNORE}"
            self._stats.notes.append(note)
        if not self._copies[origin]:
            return _File(None)
        rules = Protego.parse(self._copies[origin])
        if delay := rules.crawl_delay(AGENT):
            self._hosts.set_crawl_delay(origin, min(delay, MAX_CRAWL_DELAY))
        return _File(rules)


_FORBIDDEN = by_rule(Reason.ROBOTS, f"{Reason.ROBOTS.sentence} {HOW_TO_IGNORE}")


def _is_unreachable(result: HttpResult) -> bool:
    """Return whether a request failed in a way that says nothing of the file. A 4xx means that there is none."""
    if result.status is None:
        return result.error not in (None, NetworkError.INVALID_URL)
    if result.succeeded:
        return result.truncation in (Truncation.STALLED, Truncation.DROPPED)
    return result.status in (408, 429) or 500 <= result.status < 600
