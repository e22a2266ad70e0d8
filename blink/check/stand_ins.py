"""Take the `ok` from a page of the site whose status 200 hides a failure."""

import asyncio
import secrets

from blink.check.fetch_result import FetchResult
from blink.download.fetch import Fetch
from blink.download.session import Session
from blink.extract.html import BRIEF_CHARACTERS, HtmlPage, page_in
from blink.links.maintenance import count_links
from blink.links.redact import redact
from blink.links.response import HttpResult
from blink.links.urls import folder_of, origin_of
from blink.links.verdicts import Finding, Reason
from blink.model.stand_ins import KnownSite, SmallPage, is_confirmed, is_stand_in

_MAX_LINKS = 30  # with images and scripts
_MAX_BYTES = 200_000  # a host's notice may have its pictures inline
_QUOTED_CHARACTERS = 100
_ERROR_TYPES = ("", "text/plain", "application/json", "text/xml", "application/xml")


class StandInDetector:
    """Compares each small page with its last good read, and a link that seems mended with a made-up address."""

    def __init__(self, session: Session) -> None:
        self._session, self._site = session, session.options.known_site

    async def check(self, fetch: Fetch, result: FetchResult, finding: Finding) -> Finding:
        """Return `finding`, or one that says why the page is not believed."""
        site, http = self._site, result.http
        if site is None or finding.reason or not fetch.is_link or result.anonymous or http.status == 304:
            return finding
        known = next((url for url in map(redact, (http.url, fetch.url)) if url in site.sizes), None)
        is_comparable = self._session.scope.is_internal(fetch.url) and (known or site.was_broken(redact(fetch.url)))
        if not (is_comparable and _may_be_small(http)):
            return finding
        if known:
            message = await self._compare_with_last_read(site, known, result)
        else:
            message = await self._compare_with_made_up_address(fetch.url, result)
        if message:
            return Finding(http_status=http.status, stage=finding.stage).because(Reason.SITE_UNAVAILABLE, message)
        return finding

    async def _compare_with_last_read(self, site: KnownSite, url: str, result: FetchResult) -> str | None:
        size = site.sizes[url]
        if result.page and len(result.page.body) == size:
            return None
        page = _small_page(result.http, result.page)
        if page is None or not page.is_almost_nothing(size):
            return None
        known = await asyncio.to_thread(site.last_read, url)
        if known is None or not is_stand_in(page, known):
            return None
        message = f"It has lost its links, and no longer looks like the site. {_describe(page)}"
        return None if site.is_crawl and is_confirmed(page, known, message) else message

    async def _compare_with_made_up_address(self, url: str, result: FetchResult) -> str | None:
        page = _small_page(result.http, result.page)
        if page is None or not page.is_almost_nothing(None):
            return None
        if not page.is_blank:
            made_up = await self._session.download(Fetch(f"{origin_of(url)}{folder_of(url)}{secrets.token_hex(12)}"))
            other = _small_page(made_up, page_in(made_up)) if _may_be_small(made_up) else None
            if other is None or (other.title, other.text) != (page.title, page.text):
                return None
        return f"It shows no page of its own. {_describe(page)}"


def _may_be_small(http: HttpResult) -> bool:
    is_whole = http.succeeded and http.status != 304 and not http.truncation
    return is_whole and len(http.body) < _MAX_BYTES and count_links(http.body) <= _MAX_LINKS


def _small_page(http: HttpResult, html: HtmlPage | None) -> SmallPage | None:
    """Describe a response. Returns None for a file, and for a page that leaves its content to scripts."""
    if html is None:
        text = " ".join(http.body.decode(errors="replace").split())
        is_message = not text or (http.content_type in _ERROR_TYPES and len(text) <= BRIEF_CHARACTERS)
        return SmallPage(http.url, len(http.body), "", redact(text), frozenset()) if is_message else None
    if html.brief_text is not None and html.waits_for_scripts:
        return None
    links, brief = frozenset(map(redact, html.outline.links)), html.brief_text and redact(html.brief_text)
    return SmallPage(redact(http.url), len(html.body), redact(html.title), brief, links)


def _describe(page: SmallPage) -> str:
    words = page.text or page.title
    if len(words) > _QUOTED_CHARACTERS:
        words = words[:_QUOTED_CHARACTERS] + "…"
    return f"It says: “{words}”" if words else "It shows no text."
