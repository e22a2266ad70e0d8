"""A page's visible text and its main text, and how far two texts agree."""

from contextlib import suppress

from selectolax.lexbor import LexborHTMLParser, LexborNode

from blink.extract.nesting import flattened
from blink.extract.regions import Regions

_TRAFILATURA_BYTES = 1_000_000  # its time grows faster than the page
_UNSEEN = ["script", "style", "noscript", "template"]
_BLOCKS = "p,div,br,li,tr,h1,h2,h3,h4,h5,h6,pre,section,article,nav,header,footer,dt,dd,figcaption,blockquote,summary"
_CELLS = "td,th,option,button,label"
_LINE_END = "\ue000"  # a private character, since a line break in the source is only a space
_SMALLEST_CHANGE = 1e-6


def main_text(html: bytes, extractor: str) -> str:
    """Return the main text of UTF-8 `html`, or all its text if trafilatura finds none or the page is huge."""
    if extractor == "trafilatura" and len(html) <= _TRAFILATURA_BYTES:
        import trafilatura

        # One page that trips the library up must not stay at the head of the queue for ever.
        with suppress(Exception):
            if text := trafilatura.extract(html.decode(errors="replace"), include_comments=False):
                return text
    body = LexborHTMLParser(flattened(html)).body
    return _lines(body) if body else ""


def visible_text(html: bytes) -> str:
    """Return all the text of UTF-8 `html` outside the site's menus, header and footer."""
    body = LexborHTMLParser(flattened(html)).body
    if body is None:
        return ""
    for node in reversed(Regions("", "").shared_parts(body)):  # inner ones first
        node.decompose()
    return _lines(body)


def _lines(body: LexborNode) -> str:
    body.strip_tags(_UNSEEN, recursive=True)
    for selector, separator in ((_BLOCKS, _LINE_END), (_CELLS, " ")):
        for node in body.css(selector):
            node.insert_before(separator)
            node.insert_after(separator)
    return "\n".join(filter(None, map(str.strip, " ".join(body.text().split()).split(_LINE_END))))


def similarity(old: str, new: str, max_chars: int) -> float:
    """Compare two texts, from 0 to 1: twice the characters shared in order, over all. Only equal words give 1."""
    from rapidfuzz.distance import Indel

    old, new = " ".join(old.split()), " ".join(new.split())
    share = Indel.normalized_similarity(old[:max_chars], new[:max_chars])
    return round(min(share, 1 - _SMALLEST_CHANGE * (old != new)), 6)
