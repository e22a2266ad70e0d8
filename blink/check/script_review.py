"""Spare the browser by reading a page's scripts, where that shows that they add no link or anchor."""

import asyncio

from blink.control import shared_task
from blink.download.fetch import BodyLimit, Fetch
from blink.download.session import Session
from blink.extract.html import HtmlPage, page_in
from blink.extract.script_code import may_add_links, possible_anchors
from blink.links.fragments import anchor_in
from blink.links.products import (
    BUNDLE_FOLDERS,
    LINK_FREE_SCRIPTS,
    PRERENDERING_GENERATORS,
    SEARCH_PAGE_SCRIPT,
    VUE_GAP,
    VUE_GENERATORS,
)
from blink.links.urls import path_of, resolve

_MAX_SCRIPT_BYTES = 100_000  # a larger one is a library or an app, and always has the means


class ScriptReview:
    """Reads each of the site's scripts once."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._codes: dict[str, asyncio.Task[str | None]] = {}

    async def needs_browser(self, url: str, body: bytes | None) -> bool:
        """Return whether the scripts of a page may add links. With no `body`, the page is requested."""
        if self._session.job.crawl.browser.persist_storage_state:
            return True  # scripts may renew the session
        page = HtmlPage(body, url) if body else await self._request(url)
        if page is None:
            return True
        is_prerendered = bool(PRERENDERING_GENERATORS.match(page.generator))
        is_search = any(file.partition("?")[0].endswith(SEARCH_PAGE_SCRIPT) for file in page.scripts.files)
        if page.scripts.inline_may_add_links and not (is_prerendered or is_search):
            return True
        return any(code is None or may_add_links(code) for code in await self._files_of(page, is_prerendered))

    async def possible_anchors(self, url: str) -> frozenset[str] | None:
        """Return all the anchors that the scripts of a page could make, or None if that may be any."""
        page = await self._request(url)
        if page is None:
            return None
        is_prerendered = bool(VUE_GENERATORS.match(page.generator)) and page.scripts.leave_no_gap(VUE_GAP)
        # Inline scripts differ from page to page, so one that spells out an id says nothing of the next page's.
        if not is_prerendered and page.scripts.inline_may_add_anchors:
            return None
        found: frozenset[str] = frozenset()
        # A link to a missing part of its own page may be a button, which the browser gives an anchor.
        may_have_button = any(
            anchor_in(href) not in page.anchors for href in page.hrefs if href[0] == "#" and anchor_in(href)
        )
        if may_have_button and not is_prerendered and page.scripts.mention("click"):
            return None
        for code in await self._files_of(page, is_prerendered):
            if code is None or (may_have_button and "click" in code) or (anchors := possible_anchors(code)) is None:
                return None
            found |= anchors
        return found

    async def _request(self, url: str) -> HtmlPage | None:
        result = await self._session.download(Fetch(url, BodyLimit.PAGE))
        return page_in(result) if result.succeeded and result.truncation is None else None

    async def _files_of(self, page: HtmlPage, is_prerendered: bool) -> list[str | None]:
        """Return the code of the page's script files that matter. It is None for one that cannot be read."""
        urls = [resolve(source, page.base) or "" for source in page.scripts.files]
        if is_prerendered:  # the generator's own scripts only bring to life the page that it has built
            urls = [url for url in urls if not BUNDLE_FOLDERS.search(url)]
        return await asyncio.gather(*map(self._code_at, urls))

    async def _code_at(self, url: str) -> str | None:
        if LINK_FREE_SCRIPTS.search(path_of(url)) or self._session.browser.blocks(url):
            return ""
        if not self._session.scope.is_internal(url) or self._session.rules.skip(url):
            return None
        if url not in self._codes:
            self._codes[url] = shared_task(self._read(url))
        return await asyncio.shield(self._codes[url])

    async def _read(self, url: str) -> str | None:
        result = await self._session.download(Fetch(url, BodyLimit.ALL, max_bytes=_MAX_SCRIPT_BYTES))
        if result.status in (404, 410):
            return ""
        return result.body.decode(errors="replace") if result.succeeded and result.truncation is None else None
