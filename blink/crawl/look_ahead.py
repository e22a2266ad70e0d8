"""Request the pages of the last crawl while this one has slots to spare, before any link has led to them."""

import asyncio
from collections.abc import Callable, Iterable

from blink.check.checker import Checker
from blink.check.tracker import LinkTracker
from blink.control import shared_task
from blink.download.fetch import BodyLimit, Fetch
from blink.links.maintenance import has_few_links

_MAX_FAILURES = 10  # past this, the site is not as it was
_MAX_WAITING_BYTES = 20_000_000
_RESPONSE_BYTES = 10_000  # what is held of any page, beside its body


class LookAhead:
    """Keeps each response until the crawl asks for its page. One that it never asks for has no part in the results."""

    def __init__(self, checker: Checker, tracker: LinkTracker, urls: Iterable[str], spare: Callable[[], int]) -> None:
        self._checker, self._spare = checker, spare
        self._urls = (url for url in urls if "#" not in url and not tracker.has_target(url) and not checker.skip(url))
        self._unclaimed: dict[str, asyncio.Task[Fetch | None]] = {}
        self._sizes: dict[str, int] = {}
        self._open = self._failures = self._waiting_bytes = 0

    def fill(self) -> None:
        """Start as many requests as there is room for."""
        while self._open < self._spare() and self._failures < _MAX_FAILURES:
            if self._waiting_bytes > _MAX_WAITING_BYTES or (url := next(self._urls, None)) is None:
                return
            self._open += 1
            self._unclaimed[url] = shared_task(self._request(url))

    def claim(self, url: str) -> asyncio.Task[Fetch | None] | None:
        """Hand over the request for a page, if one was sent. It gives None if the page must be requested again."""
        self._waiting_bytes -= self._sizes.pop(url, 0)
        return self._unclaimed.pop(url, None)

    async def _request(self, url: str) -> Fetch | None:
        fetch = Fetch(url, BodyLimit.PAGE, is_crawled=True)
        try:
            result = await self._checker.session.download(fetch, meta={"dont_redirect": True, "dont_retry": True})
        finally:
            self._open -= 1
        # A page with few links may be a notice of an outage, which can be told only while it lasts.
        is_stand_in = result.is_html and has_few_links(result.body)
        is_usable = result.status == 304 or (result.status == 200 and not (result.truncation or is_stand_in))
        self._failures += not is_usable
        if url in self._unclaimed:
            self._sizes[url] = size = len(result.body) + _RESPONSE_BYTES
            self._waiting_bytes += size
        self.fill()
        return fetch if is_usable else None

    def close(self) -> None:
        self._failures = _MAX_FAILURES
        while self._unclaimed:
            self._unclaimed.popitem()[1].cancel()
