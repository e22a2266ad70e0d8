"""Find the line, text and element of a link. That is costly, so it is done only when someone will read it."""

import pickle
import re
import zlib
from bisect import bisect_right
from collections.abc import Collection, Iterable, Mapping
from itertools import accumulate

from selectolax.lexbor import LexborNode

from blink.extract.edit_links import edit_url
from blink.extract.html import LINK_ATTRIBUTES, HtmlPage
from blink.extract.stylesheet import Stylesheet
from blink.model.pages import Context, Region, Source
from blink.util.disk_cache import load_plain

_MAX_TEXT_LENGTH = 200
_MAX_OTHER_LINES = 20
_MAX_LINKS_OF_A_LIST = 500  # a page with more is an index, and neither a post nor a list of posts
_CONTEXT_CHARACTERS = 30  # few, as an excerpt may start or end near the link
MARK = "data-blink-at"
_MARK_START = f" {MARK}=".encode()
# The commonest other tags are ruled out first, which makes the search three times as fast.
_LINK_TAG = re.compile(
    rb"<(?!/|span|code|div|p>|li>)(?i:a|style|%s)(?=[\s>])" % "|".join(LINK_ATTRIBUTES.keys() - {"td"}).encode()
)
_REST_OF_TAG = re.compile(rb"""(?:[^>"']++|"[^"]*+"|'[^']*+')*+""")
_REGIONS = {region: region.value for region in Region}  # far quicker than `value`

_Texts = tuple[tuple[int, str], ...]
# A `Source`, less its page.
_Position = tuple[int | None, str, str, str, tuple[int, ...], str, str, bool, None, str, int, _Texts]


def stylesheet_positions(body: bytes, url: str, wanted: Collection[str]) -> dict[str, Source]:
    sheet = Stylesheet(body, url)
    starts = [0, *accumulate(len(line) + 1 for line in sheet.text.split("\n"))]
    found = ((target, sheet.links.get(target)) for target in wanted)
    return {
        target: Source(url, bisect_right(starts, link.offset), link.href, "", "css") for target, link in found if link
    }


def html_positions(
    body: bytes, url: str, wanted: Collection[str], encoding: str = "utf-8", lines: bool = True
) -> dict[str, Source]:
    page = HtmlPage(with_marks(body) if lines else body, url, encoding)
    return _sources(url, _positions(page, wanted, body if lines else None))


def with_marks(body: bytes) -> bytes:
    """Give each tag its offset as an attribute, because the parser keeps no positions."""
    return _LINK_TAG.sub(lambda tag: b"%s%s%d " % (tag[0], _MARK_START, tag.end()), body)


def packed_positions(page: HtmlPage, wanted: Iterable[str], unmarked: bytes | None = None) -> bytes:
    """Pack positions for `PageItem.positions`. If `page` was parsed `with_marks`, `unmarked` gives the lines."""
    return pickle.dumps(_positions(page, wanted, unmarked))


def unpacked_positions(url: str, packed: bytes) -> dict[str, Source]:
    return _sources(url, load_plain(packed)) if packed else {}


def _sources(url: str, positions: dict[str, _Position]) -> dict[str, Source]:
    make, page = Source._make, (url,)
    return {target: make(page + place) for target, place in positions.items()}


def _positions(page: HtmlPage, wanted: Iterable[str], unmarked: bytes | None) -> dict[str, _Position]:
    nodes = {}
    for target in wanted:
        href = page.links.get(target, "")
        if node := page.hrefs[href] if href else page.without_address.get(target):
            nodes[target] = node, href
    if not nodes:
        return {}
    lines, texts = _occurrences(page, nodes, unmarked) if unmarked else ({}, {})
    title, editor, region_of = page.title, edit_url(page), page.regions.of
    may_be_copied = len(page.links) <= _MAX_LINKS_OF_A_LIST
    positions: dict[str, _Position] = {}
    for target, (node, href) in nodes.items():
        (region, is_copy), found = region_of(node), lines.get(target, ())
        line, text, element = found[0] if found else None, link_text(node), node.tag or ""
        context = _context(page, node) if may_be_copied and region is Region.CONTENT and href[:1] != "#" else 0
        positions[target] = (
            line,
            href,
            text,
            element,
            found[1:],
            title,
            _REGIONS[region],
            is_copy,
            None,
            editor,
            context,
            tuple((at, other) for other, at in texts[target].items() if other != text) if target in texts else (),
        )
    return positions


def _context(page: HtmlPage, node: LexborNode) -> int:
    before = (previous := node.prev) and previous.text_content
    words = "".join(before[-3 * _CONTEXT_CHARACTERS :].split())[-_CONTEXT_CHARACTERS:] if before else ""
    if not words and (after := (following := node.next) and following.text_content):
        words = "".join(after.split(None, 2)[:2])
    level, post = page.regions.heading_of(node)
    return Context(zlib.crc32(words.encode(errors="replace")), level, post is not None).pack()


def _occurrences(
    page: HtmlPage, nodes: Mapping[str, tuple[LexborNode, str]], body: bytes
) -> tuple[dict[str, tuple[int, ...]], dict[str, dict[str, int]]]:
    """Return the lines on which each link stands, its first element's first, and the line of each later text."""
    texts: dict[str, dict[str, int]] = {}
    starts = [0, *accumulate(map(len, body.splitlines(keepends=True)))]
    lines: dict[str, tuple[int, ...]] = {
        target: (line,) for target, (node, href) in nodes.items() if (line := _line(body, starts, node, href))
    }
    for target, node, href in page.repeats():
        found = lines.get(target, ())
        if 0 < len(found) <= _MAX_OTHER_LINES and (line := _line(body, starts, node, href)):
            if line not in found:
                lines[target] = (*found, line)
            if len(texts.get(target, ())) < _MAX_OTHER_LINES and (text := link_text(node)):
                texts.setdefault(target, {}).setdefault(text, line)
    return lines, texts


def _line(body: bytes, starts: list[int], node: LexborNode, href: str) -> int:
    """Return the line on which the address itself is written, since a tag may span lines, or 0 if none is found."""
    written = href.strip().partition("&")[0].encode()
    mark = node.attrs.get(MARK)
    if not mark or not mark.isdecimal():
        return bisect_right(starts, body.find(written))
    line = bisect_right(starts, start := int(mark))
    if line < len(starts) and body.find(written, start, starts[line]) >= 0:
        return line
    rest = None if node.tag == "style" else _REST_OF_TAG.match(body, start)
    return max(line, bisect_right(starts, body.find(written, start, rest.end() if rest else len(body))))


def link_text(node: LexborNode) -> str:
    """Return the text that a reader knows the link by."""
    text = node.text() if node.tag == "a" else ""
    if not text.strip():
        image = node.css_first("img[alt]") if node.tag == "a" else node
        text = (image and image.attrs.get("alt")) or node.attrs.get("aria-label") or node.attrs.get("title") or ""
    return " ".join(text[: 10 * _MAX_TEXT_LENGTH].split())[:_MAX_TEXT_LENGTH]
