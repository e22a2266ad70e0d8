"""Recognise the pages that nobody can edit, so that no link is blamed on them: old revisions, and marked copies."""

import asyncio
import re
from typing import NamedTuple

from blink.check.checker import Checker
from blink.control import shared_task
from blink.extract.html import HtmlPage
from blink.extract.main_text import similarity
from blink.links.actions import STATIC_PAGES
from blink.links.families import is_in_family
from blink.links.urls import is_home, origin_of, path_of, query_of, without_query
from blink.links.verdicts import Reason

_MAX_REMEMBERED = 500
_COMPARED_CHARACTERS = 10_000
_SAME_TEXT = 0.8
_NUMBER = re.compile(r"\d+")


class _Current(NamedTuple):
    """A page of which others may be revisions."""

    url: str
    is_indexed: bool
    title: str
    text: str
    link_shapes: frozenset[str]


class Copies:
    """A revision has another page's address with a number added, and asks not to be indexed or repeats it."""

    def __init__(self, checker: Checker) -> None:
        self._checker, self._settings = checker, checker.job.crawl
        self._headlines: set[int] = set()  # hashed with their pages' addresses
        self._current: dict[str, asyncio.Task[_Current | None]] = {}

    async def reason_for(self, url: str, page: HtmlPage | None, holder: str) -> Reason | None:
        """Return the verdict on a failing link that only this page holds, or None if the page is to blame."""
        if any(is_in_family(url, pattern) for pattern in self._settings.copy_families):
            return Reason.ONLY_IN_COPIES
        if not url.endswith(STATIC_PAGES):
            self._headlines.add(hash((url.rstrip("/"), page and page.headline)))
        if page is None or not (address := _without_number(url)):
            return None
        # The latest revision may be indexed. It has the headline of its page, and only a history leads to it.
        may_repeat = any(hash((address.rstrip("/"), each)) in self._headlines for each in (page.headline, None))
        is_listed = not holder or address.rstrip("/") in (
            holder.rstrip("/"),
            (_without_number(holder) or "").rstrip("/"),
        )
        if "noindex" not in page.robots and (is_listed or not may_repeat):
            return None
        if any(is_in_family(url, pattern) for pattern in self._settings.read_families):
            return None
        is_history = _is_revision(page, await self._page_at(address))
        if not is_history and "?" in address and "nofollow" in page.robots:
            is_history = _is_view_of_revision(page, await self._page_at(without_query(address)))
        return Reason.ONLY_IN_HISTORY if is_history else None

    async def _page_at(self, url: str) -> _Current | None:
        if url not in self._current:
            if len(self._current) > _MAX_REMEMBERED:
                self._current.clear()
            self._current[url] = shared_task(self._read(url))
        return await asyncio.shield(self._current[url])

    async def _read(self, url: str) -> _Current | None:
        result = None if self._checker.skip(url) else await self._checker.load(url)
        if not result or not (page := result.page) or result.finding.reason:
            return None
        if is_home(page.url) and not is_home(url):
            return None
        shapes = frozenset(_NUMBER.sub("0", link) for link in page.links)
        return _Current(url, "noindex" not in page.robots, page.title, page.content_text[:_COMPARED_CHARACTERS], shapes)


def _is_revision(page: HtmlPage, current: _Current | None) -> bool:
    if current is None:
        return False
    has_title = bool(page.title) and page.title == current.title
    # Where nothing is indexed, `noindex` says little.
    if not (current.is_indexed or (has_title and "?" in page.url and current.url in page.links)):
        return False
    is_linked = _NUMBER.sub("0", page.url) in current.link_shapes  # as a list's items and further parts are
    is_hidden = "noindex" in page.robots
    if is_hidden and not is_linked:
        return has_title or "noarchive" in page.robots
    is_same = has_title and similarity(page.content_text, current.text, _COMPARED_CHARACTERS) >= _SAME_TEXT
    return is_same and (is_hidden or not is_linked)


def _is_view_of_revision(page: HtmlPage, current: _Current | None) -> bool:
    """Return whether a page leads back to another, and adds a word to its title, as a comparison of versions does."""
    words = set(page.title.split())
    return current is not None and current.url in page.links and set() < set(current.title.split()) < words


def _without_number(url: str) -> str | None:
    """Return the address less its numbered parameters, or less its path from the last number on."""
    pairs = query_of(url).split("&")
    if len(kept := [pair for pair in pairs if not pair.partition("=")[2].isdigit()]) < len(pairs):
        return f"{origin_of(url)}{path_of(url)}?{'&'.join(kept)}".removesuffix("?")
    found = re.match(r"(/.+/)\d+(?:/|$)", path_of(url))
    return found and origin_of(url) + found[1]
