"""The table of formats that a crawl reads links from, by content type."""

from collections.abc import Callable, Collection
from typing import NamedTuple

from blink.extract.edit_links import edit_url
from blink.extract.html import HtmlPage
from blink.extract.pdf import MAX_PDF_BYTES, pdf_anchor, pdf_outline, pdf_sources, read_pdf
from blink.extract.positions import html_positions, stylesheet_positions, unpacked_positions
from blink.extract.stylesheet import Stylesheet
from blink.extract.text import to_utf8
from blink.items import PageItem
from blink.links.response import HTML_TYPES, PDF_TYPE, HttpResult
from blink.model.pages import Outline, Source


class Extractor(NamedTuple):
    """The functions that read the links and anchors of one content type."""

    content: Callable[[HttpResult], bytes]  # makes what `PageItem.body` holds
    outline: Callable[[bytes, str], Outline]  # takes that content and its URL
    positions: Callable[[PageItem, Collection[str], bool], dict[str, Source]]  # of these links, with lines or without
    anchor: Callable[[str], str] | None = None  # the anchor that a fragment needs, if the format has any
    max_bytes: int | None = None
    is_slow: bool = False  # `content` must run off the reactor


def _html_positions(page: PageItem, urls: Collection[str], lines: bool) -> dict[str, Source]:
    found = unpacked_positions(page.url, page.positions)
    found = found or html_positions(page.body or b"", page.url, urls, page.encoding, lines)
    if page.rendered and (added := [url for url in urls if url not in found]):
        found |= html_positions(page.rendered, page.url, added, page.encoding, lines=False)
    editors = {source.edit_url for source in found.values()}
    if page.rendered and "" in editors and b"edit" in page.rendered:  # a script may add the link to the editor
        editor = max(editors) or edit_url(HtmlPage(page.rendered, page.url))
        return {url: source._replace(edit_url=editor) for url, source in found.items()} if editor else found
    return found


_HTML = Extractor(
    lambda result: to_utf8(result.body, result.charset)[0],
    lambda content, url: HtmlPage(content, url).outline,
    _html_positions,
    anchor=str,
)
_CSS = Extractor(
    lambda result: to_utf8(result.body, result.charset or "utf-8")[0],
    lambda content, url: Stylesheet(content, url).outline,
    lambda page, urls, _: stylesheet_positions(page.body or b"", page.url, urls),
)
_PDF = Extractor(
    lambda result: read_pdf(result.body),
    pdf_outline,
    lambda page, urls, _: pdf_sources(page.body, page.url, set(urls)) if page.body else {},
    anchor=pdf_anchor,
    max_bytes=MAX_PDF_BYTES,
    is_slow=True,
)
EXTRACTORS = {**dict.fromkeys(HTML_TYPES, _HTML), "text/css": _CSS, PDF_TYPE: _PDF}


def positions_in(page: PageItem, wanted: Collection[str] | None = None, lines: bool = True) -> dict[str, Source]:
    """Return the first position of each of the page's links, or of those `wanted`."""
    urls = page.links if wanted is None else wanted
    found = EXTRACTORS.get(page.content_type, _HTML).positions(page, urls, lines)
    sources = {url: found.get(url) or Source(page.url, None, url, "", "") for url in urls}
    return {url: source._replace(is_copy=True) for url, source in sources.items()} if page.is_unblamed else sources
