"""Read single pages of a site again, outside a crawl."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

from blink.check.checker import Checker
from blink.check.results import FetchResult
from blink.crawl.rendering import Rendering
from blink.download.fetch import BodyLimit, Fetch, Hop
from blink.extract.registry import EXTRACTORS, positions_in
from blink.items import PageItem
from blink.links.redact import is_redacted, redact_finding
from blink.links.results import Truncation
from blink.links.verdicts import Finding, Reason, Verdict
from blink.model.pages import KnownPage, Outline, Source, with_absolute_hrefs
from blink.model.state import MAINTENANCE, stands_in_for
from blink.runs.writer.maintenance import maintenance_title
from blink.runs.writer.redaction import redact_positions
from blink.store.site_pages import PageRead


class Reread(NamedTuple):
    finding: Finding  # on the page's own address
    page: PageRead | None = None  # None if the response says nothing of the page that the state has
    plain_links: tuple[str, ...] = ()  # with their secrets, and without those that look like buttons


class PageReader:
    """Reads pages as a crawl does, and renders those in which the crawl found links from scripts."""

    def __init__(self, checker: Checker) -> None:
        self._checker, self._rendering = checker, Rendering(checker.session, checker.fallback.scripts, known_links=())

    async def request(self, url: str, known: Mapping[str, Source]) -> FetchResult:
        """Request a page. Its `known` links help to tell it from a maintenance page."""
        earlier = KnownPage(Outline(tuple(known)), "text/html", None, None) if known else None
        return await self._checker.fetch(Fetch(url, BodyLimit.PAGE, is_link=True, hop=Hop(known=earlier)))

    async def read(self, url: str, known: Mapping[str, Source]) -> Reread:
        if is_redacted(url):
            return Reread(Finding().because(Reason.NOT_CHECKED, "Its address has a secret, which only a crawl knows."))
        if skip := self._checker.skip(url):
            return Reread(skip.finding)
        result = await self.request(url, known)
        finding, http = redact_finding(result.finding), result.http
        if finding.verdict is not Verdict.OK:
            return Reread(finding, None if finding.verdict is Verdict.SKIPPED else PageRead(finding, {}))
        if http.url != url or http.truncation not in (None, Truncation.TOO_LARGE):
            return Reread(finding)
        if not (page := await asyncio.to_thread(_page_in, result)):
            return Reread(finding)
        if (title := maintenance_title(page)) is not None and stands_in_for(title, known.values()):
            return Reread(MAINTENANCE, PageRead(MAINTENANCE, {}))
        unbound = result.page.unbound_links if result.page else set()
        had_script_links = not page.is_asset and any(source.line is None for source in known.values())
        if (had_script_links or unbound) and not http.by_browser and self._rendering.applies_to(page.outline):
            await self._render(page, unbound)
        positions = await asyncio.to_thread(positions_in, page)
        if not self._checker.job.crawl.url_normalization.external.store_raw_href:
            positions = with_absolute_hrefs(positions)
        marked = dict(page.outline.marks)
        plain = tuple(link for link in page.links if link not in marked)
        return Reread(finding, PageRead(finding, redact_positions(positions), page.unrendered), plain)

    async def _render(self, page: PageItem, unbound: set[str]) -> None:
        rendered = await self._rendering.render(page.url, page.outline, page.body, needs_scripts=True)
        gone = unbound - (rendered.kept if rendered else frozenset())
        links = tuple(url for url in page.outline.links if url not in gone)
        page.outline = replace(
            page.outline, links=links, marks=page.outline.marks + (rendered.marks if rendered else ())
        )
        if rendered:
            page.rendered, page.script_links = rendered.dom, rendered.added
        page.unrendered = rendered is None


def _page_in(result: FetchResult) -> PageItem | None:
    http = result.http
    page = PageItem(http.url, 0, result.finding, http.content_type or "text/html")
    if result.page:
        page.body, page.encoding, page.outline = result.page.body, result.page.encoding, result.page.outline
    elif http.succeeded and not http.is_html and (extractor := EXTRACTORS.get(http.content_type)):
        page.body = extractor.content(http)
        page.outline = extractor.outline(page.body, page.url)
    else:
        return None
    return page
