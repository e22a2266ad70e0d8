"""The robots.txt of each of the site's hosts."""

import asyncio

from protego import Protego

from blink.check.checker import Checker
from blink.check.fetch import Read
from blink.links.urls import origin_of

AGENT = "blink"
_LARGEST_FILE = 512_000  # what RFC 9309 asks a crawler to read
_LONGEST_CRAWL_DELAY = 30


class Robots:
    def __init__(self, checker: Checker) -> None:
        self._checker = checker
        self._obeyed = checker.job.crawl.respect_robots
        self._files: dict[str, asyncio.Task[Protego | None]] = {}

    async def allows(self, url: str) -> bool:
        rules = await self._rules(url) if self._obeyed else None
        return rules is None or bool(rules.can_fetch(url, AGENT))

    async def sitemaps(self, url: str) -> list[str]:
        rules = await self._rules(url) if self._obeyed else None
        return list(rules.sitemaps) if rules else []

    async def _rules(self, url: str) -> Protego | None:
        origin = origin_of(url)
        if origin not in self._files:
            self._files[origin] = asyncio.create_task(self._fetch(origin))
        file = self._files[origin]
        return file.result() if file.done() else await asyncio.shield(file)

    async def _fetch(self, origin: str) -> Protego | None:
        """A file that cannot be had forbids nothing: a site in trouble is what its owner wants to hear of."""
        answer = (await self._checker.follower.follow(f"{origin}/robots.txt", Read.ALL)).answer
        if not answer.succeeded:
            return None
        rules = Protego.parse(answer.body[:_LARGEST_FILE].decode("utf-8-sig", errors="replace"))
        if delay := rules.crawl_delay(AGENT):
            gate = self._checker.requester.host(origin, self._checker.access.proxy_for(origin)).gate
            gate.interval = max(gate.interval, min(delay, _LONGEST_CRAWL_DELAY))
        return rules

    def close(self) -> None:
        for file in self._files.values():
            file.cancel()
