"""Remember what the browser showed, for as long as the pages, scripts and data behind it stay the same."""

import asyncio
from collections.abc import Awaitable, Callable, Set
from typing import Any

from blink.control import shared_task
from blink.download.browser.render import Dependency
from blink.download.fetch import Fetch
from blink.download.validators import conditions
from blink.links.redact import has_secret
from blink.links.response import HttpResult
from blink.util.disk_cache import DiskCache

_GONE = (404, 410)


class BrowserMemory:
    """Gives a value back only after the server has said of each of its dependencies that it has not changed."""

    def __init__(self, download: Callable[..., Awaitable[HttpResult]], cache: DiskCache | None) -> None:
        self._download, self._cache = download, cache
        self.is_on = cache is not None
        self._checks: dict[Dependency, asyncio.Task[bool]] = {}

    def remember(self, key: str, value: object, dependencies: Set[Dependency] | None) -> None:
        """Keep a plain value, if there is a way to ask about each dependency."""
        if self._cache and dependencies and all(map(_can_be_checked, dependencies)):
            self._cache.put(key, (value, set(dependencies)))

    async def recall(self, key: str) -> tuple[Any, set[Dependency]] | None:
        """Return a value with its dependencies, or None if it is unknown or may be out of date."""
        if not self._cache or not (entry := self._cache.get(key)):
            return None
        value, dependencies = entry
        for dependency in dependencies - self._checks.keys():
            self._checks[dependency] = shared_task(self._is_unchanged(*dependency))
        checks = asyncio.gather(*(self._checks[each] for each in dependencies))
        return (value, dependencies) if all(await asyncio.shield(checks)) else None

    async def _is_unchanged(self, url: str, status: int | None, etag: str | None, date: str | None) -> bool:
        fetch = Fetch(url, obeys_robots=False)  # it stands for the browser's request
        result = await self._download(fetch, headers=conditions(etag, date), meta={"dont_redirect": True})
        if status in _GONE:
            return result.status == status
        return result.status == 304 or (result.status == 200 and bool(etag) and result.headers.get("etag") == etag)


def together(first: set[Dependency] | None, second: set[Dependency] | None) -> set[Dependency] | None:
    """Return the dependencies of something that rests on two loads."""
    return None if first is None or second is None else first | second


def _can_be_checked(dependency: Dependency) -> bool:
    url, status, *validators = dependency
    return not has_secret(url) and (status in _GONE or (status in (200, 304) and any(validators)))
