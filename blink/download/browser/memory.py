"""Remember what the browser showed, for as long as the pages, scripts and data behind it stay the same."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Collection, Mapping, Set
from hashlib import sha256
from typing import Any

from blink.control import shared_task
from blink.download.browser.render import Dependency
from blink.download.fetch import BodyLimit, Fetch
from blink.download.validators import conditions
from blink.links.redact import has_secret
from blink.links.response import HttpResult
from blink.util.disk_cache import DiskCache

_GONE = (404, 410)
# Scripts, the hidden markup that they put in, and each tag with attributes that is more than a plain link.
_FOR_SCRIPTS = re.compile(
    rb"<(script|template|textarea)\b(?:[^<]++|<(?!/\1))*+|<(?!a\s+href=[^\s<>]*>)\w++\s[^<>]*+", re.IGNORECASE
)


class BrowserMemory:
    """Gives a value back only after the server has said of each of its dependencies that it has not changed."""

    def __init__(self, download: Callable[..., Awaitable[HttpResult]], cache: DiskCache | None) -> None:
        self._download, self._cache = download, cache
        self.is_on = cache is not None
        self._checks: dict[tuple[Dependency, str | None], asyncio.Task[bool]] = {}

    def remember(
        self, key: str, value: object, dependencies: Set[Dependency] | None, markup: Mapping[str, str] = {}
    ) -> None:
        """Keep a plain value, if there is a way to ask about each dependency."""
        if self._cache and dependencies and all(_can_be_checked(each, markup) for each in dependencies):
            self._cache.put(key, (value, set(dependencies), dict(markup)))

    async def remember_across_edits(
        self, key: str, value: object, dependencies: Set[Dependency] | None, samples: Collection[str]
    ) -> None:
        """Keep what scripts did not do in some pages. It outlasts an edit of those pages' text and plain links."""
        if self._cache and dependencies:
            results = await asyncio.gather(*map(self._request, samples))
            self.remember(key, value, dependencies, {each.url: _markup_of(each) for each in results if each.succeeded})

    async def recall(self, key: str) -> tuple[Any, set[Dependency]] | None:
        """Return a value with its dependencies, or None if it is unknown or may be out of date."""
        if not self._cache or not (entry := self._cache.get(key)):
            return None
        value, dependencies, markup = entry
        wanted = {(each, markup.get(each[0])) for each in dependencies}
        for check in wanted - self._checks.keys():
            self._checks[check] = shared_task(self._is_unchanged(*check))
        checks = asyncio.gather(*(self._checks[each] for each in wanted))
        return (value, dependencies) if all(await asyncio.shield(checks)) else None

    async def _is_unchanged(self, dependency: Dependency, markup: str | None) -> bool:
        url, status, etag, date = dependency
        result = await self._request(url, BodyLimit.PAGE if markup else BodyLimit.PREFIX, conditions(etag, date))
        if status in _GONE:
            return result.status == status
        is_same = (bool(etag) and result.headers.get("etag") == etag) or (bool(markup) and _markup_of(result) == markup)
        return result.status == 304 or (result.status == 200 and is_same)

    async def _request(self, url: str, limit: BodyLimit = BodyLimit.PAGE, headers: object = None) -> HttpResult:
        fetch = Fetch(url, limit, obeys_robots=False)  # it stands for the browser's request
        return await self._download(fetch, headers=headers, meta={"dont_redirect": True})


def _markup_of(result: HttpResult) -> str:
    return sha256(b"".join(found[0] for found in _FOR_SCRIPTS.finditer(result.body))).hexdigest()


def together(first: set[Dependency] | None, second: set[Dependency] | None) -> set[Dependency] | None:
    """Return the dependencies of something that rests on two loads."""
    return None if first is None or second is None else first | second


def _can_be_checked(dependency: Dependency, markup: Mapping[str, str]) -> bool:
    url, status, *validators = dependency
    return not has_secret(url) and (status in _GONE or (status in (200, 304) and (any(validators) or url in markup)))
