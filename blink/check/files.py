"""Find the images, scripts, style sheets, fonts and PDFs whose status says that they work, and that do not."""

import asyncio
import re
from dataclasses import replace
from urllib.parse import unquote

from blink.check.fetch_result import FetchResult
from blink.download.fetch import BodyLimit, Fetch
from blink.download.session import Session
from blink.extract.html import HtmlPage
from blink.links.redact import redact
from blink.links.response import PDF_TYPE, Truncation
from blink.links.scope import looks_like_page
from blink.links.urls import extension_of, path_of, without_fragment
from blink.links.verdicts import Finding, Reason, WarningCode

# Browsers show an image or run a script that only has the wrong type.
_HAS_HTML = re.compile(
    rb"\s*(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*|<!--.*?-->\s*)*+<(?!svg|!doctype svg)[!a-z]", re.I | re.S
)


async def check_file(session: Session, fetch: Fetch, result: FetchResult, finding: Finding) -> Finding:
    """Return `finding`, unless a web page came in a file's place, or a PDF is damaged."""
    http, page, known = result.http, result.page, session.options.known_site
    if finding.reason or result.anonymous:
        return finding
    is_own_pdf = http.content_type == PDF_TYPE and session.scope.is_internal(http.url)
    if is_own_pdf and http.truncation is Truncation.ENOUGH and known and known.was_broken(redact(fetch.url)):
        await session.download(fetch := Fetch(fetch.url, BodyLimit.PAGE))  # only all of it shows a repair
        await session.bodies.extract(fetch)
        finding = FetchResult.of(fetch).finding
    if fetch.hop.is_damaged:
        return finding.because(Reason.DAMAGED_FILE)
    if page is None or not _HAS_HTML.match(page.body):
        return finding
    if not await _is_loaded_by_a_page(session, fetch):
        if extension_of(fetch.url) != ".pdf" or _presents_file(page, fetch.url):
            return finding
        # Publishers send a link to a paper on to its abstract.
        if page.asks_for_password or (finding.redirects and not session.scope.is_internal(fetch.url)):
            return finding.warn(WarningCode.MAYBE_DEAD)
    return replace(finding, warnings=(), suggestion=None).because(Reason.WRONG_TYPE)


async def _is_loaded_by_a_page(session: Session, fetch: Fetch) -> bool:
    """Return whether a page of this run, or else of the last crawl, has the address as an image or the like."""
    known, url = session.options.known_site, fetch.url
    if url in session.assets:
        return not session.rules.actions.is_start(url)
    if known is None or known.is_crawl or (looks_like_page(url) and not known.was_broken(redact(url))):
        return False
    return await asyncio.to_thread(known.is_asset, redact(url))


def _presents_file(page: HtmlPage, url: str) -> bool:
    """Return whether a page is about the file, as the preview of a wiki or a file host is."""
    name = unquote(path_of(url)).rpartition("/")[2].rpartition(":")[2].casefold().replace("_", " ")
    others = (unquote(path_of(link)) for link in page.links if without_fragment(link) not in (url, page.url))
    return not page.looks_dead and any(name in text.casefold().replace("_", " ") for text in (page.headline, *others))
