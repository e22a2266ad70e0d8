"""Where in its page a link stands. This takes a second parse, so it is done only when someone will read it."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterable
from itertools import accumulate

from selectolax.lexbor import LexborNode

from blink.extract.html import LINK_ATTRIBUTES, HtmlPage
from blink.extract.stylesheet import Stylesheet
from blink.links.pages import CrawledPage, Source

_LONGEST_TEXT = 200
_MARK = "data-blink-at"
_LINK_TAG = re.compile(
    rb"<(?:a|style|%s)(?=[\s>])" % "|".join(LINK_ATTRIBUTES.keys() - {"td"}).encode(), flags=re.IGNORECASE
)
_REST_OF_TAG = re.compile(rb"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+""")


def places_in(page: CrawledPage, wanted: Collection[str] | None = None, lines: bool = True) -> dict[str, Source]:
    """The first place of each of the page's links, or of those `wanted`."""
    urls = page.links if wanted is None else wanted
    if page.is_stylesheet:
        places = stylesheet_places(page.body or b"", page.url, urls)
    else:
        places = html_places(page.body or b"", page.url, urls, page.encoding, lines)
        if page.rendered and (added := [url for url in urls if url not in places]):
            places |= html_places(page.rendered, page.url, added, page.encoding, lines=False)
    return {url: places.get(url) or Source(page.url, None, url, "", "") for url in urls}


def stylesheet_places(body: bytes, url: str, wanted: Collection[str]) -> dict[str, Source]:
    sheet = Stylesheet(body, url)
    starts = [0, *accumulate(len(line) + 1 for line in sheet.text.split("\n"))]
    found = ((target, sheet.links.get(target)) for target in wanted)
    return {
        target: Source(url, bisect_right(starts, link.offset), link.href, "", "css") for target, link in found if link
    }


def html_places(
    body: bytes, url: str, wanted: Collection[str], encoding: str = "utf-8", lines: bool = True
) -> dict[str, Source]:
    # The parser keeps no positions, so each tag is first given its own as an attribute.
    marked = _LINK_TAG.sub(lambda tag: b"%s %s=%d " % (tag[0], _MARK.encode(), tag.end()), body) if lines else body
    page = HtmlPage(marked, url, encoding)
    starts = [0, *accumulate(len(line) for line in body.splitlines(keepends=True))] if lines else []
    places = {}
    for target in wanted:
        if href := page.links.get(target):
            offset = _offset(body, page.hrefs[href], href) if lines else None
            places[target] = _place(page, href, None if offset is None else bisect_right(starts, offset))
    return places


def places_at_hand(page: HtmlPage, urls: Iterable[str]) -> dict[str, Source]:
    """Without lines, and so without a second parse."""
    return {url: _place(page, page.links[url], None) for url in urls}


def _place(page: HtmlPage, href: str, line: int | None) -> Source:
    node = page.hrefs[href]
    return Source(page.url, line, href, link_text(node), node.tag or "")


def _offset(body: bytes, node: LexborNode, href: str) -> int | None:
    """Where the address itself is written, since a tag may span lines."""
    written = href.strip().partition("&")[0].encode()
    mark = node.attrs.get(_MARK)
    if not mark or not mark.isdecimal():
        found = body.find(written)
        return found if found >= 0 else None
    start = int(mark)
    rest = None if node.tag == "style" else _REST_OF_TAG.match(body, start)
    return max(start, body.find(written, start, rest.end() if rest else len(body)))


def link_text(node: LexborNode) -> str:
    """What a reader knows the link by."""
    text = node.text() if node.tag == "a" else ""
    if not text.strip():
        image = node.css_first("img[alt]") if node.tag == "a" else node
        text = (image and image.attrs.get("alt")) or node.attrs.get("aria-label") or node.attrs.get("title") or ""
    return " ".join(text[: 10 * _LONGEST_TEXT].split())[:_LONGEST_TEXT]
