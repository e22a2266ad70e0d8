"""Recognise the pages that nobody can edit, so that no link is blamed on them: old revisions, and marked copies."""

import asyncio
import re
from typing import NamedTuple

from blink.check.checker import Checker
from blink.control import shared_task
from blink.extract.html import HtmlPage
from blink.extract.main_text import similarity
from blink.links.families import is_in_family
from blink.links.urls import is_home, origin_of, path_of, query_of
from blink.links.verdicts import Reason

_MAX_REMEMBERED = 500
_COMPARED_CHARACTERS = 10_000
_SAME_TEXT = 0.8
_NUMBER = re.compile(r"\d+")


class _Current(NamedTuple):
    """A page of which others may be revisions."""

    title: str
    text: str
    link_shapes: frozenset[str]


class Copies:
    """A revision has another page's address with a number added, and unlike that page asks not to be indexed."""

    def __init__(self, checker: Checker) -> None:
        self._checker, self._settings = checker, checker.job.crawl
        self._current: dict[str, asyncio.Task[_Current | None]] = {}

    async def reason_for(self, url: str, page: HtmlPage | None) -> Reason | None:
        """Return the verdict on a failing link that only this page holds, or None if the page is to blame."""
        if any(is_in_family(url, pattern) for pattern in self._settings.copy_families):
            return Reason.ONLY_IN_COPIES
        if page is None or "noindex" not in page.robots or not (address := _without_number(url)):
            return None
        if any(is_in_family(url, pattern) for pattern in self._settings.read_families):
            return None
        if address not in self._current:
            if len(self._current) > _MAX_REMEMBERED:
                self._current.clear()
            self._current[address] = shared_task(self._read(address))
        current = await asyncio.shield(self._current[address])
        return Reason.ONLY_IN_HISTORY if current and _is_revision(page, current) else None

    async def _read(self, url: str) -> _Current | None:
        result = None if self._checker.skip(url) else await self._checker.load(url)
        if not result or not (page := result.page) or result.finding.reason or "noindex" in page.robots:
            return None
        if is_home(page.url) and not is_home(url):
            return None
        shapes = frozenset(_NUMBER.sub("0", link) for link in page.links)
        return _Current(page.title, page.content_text[:_COMPARED_CHARACTERS], shapes)


def _is_revision(page: HtmlPage, current: _Current) -> bool:
    has_title = bool(page.title) and page.title == current.title
    if _NUMBER.sub("0", page.url) in current.link_shapes:  # as a list links to its items, and to its next part
        return has_title and similarity(page.content_text, current.text, _COMPARED_CHARACTERS) >= _SAME_TEXT
    return has_title or "noarchive" in page.robots


def _without_number(url: str) -> str | None:
    """Return the address less its numbered parameters, or less its path from the last number on."""
    pairs = query_of(url).split("&")
    if len(kept := [pair for pair in pairs if not pair.partition("=")[2].isdigit()]) < len(pairs):
        return f"{origin_of(url)}{path_of(url)}?{'&'.join(kept)}".removesuffix("?")
    found = re.match(r"(/.+/)\d+(?:/|$)", path_of(url))
    return found and origin_of(url) + found[1]
