"""A page's main text, and how far two texts agree."""

import re
from contextlib import suppress
from html import unescape

from rapidfuzz.distance import Indel

_TRAFILATURA_BYTES = 1_000_000  # its time grows faster than the page

_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style|noscript|template|title)\b.*?(?:</\1\s*>|\Z)", re.I | re.S)
_BLOCK_TAG = re.compile(r"</?(?:p|div|br|li|tr|h[1-6]|pre|section|article|nav|header|footer|d[td])\b[^<>]*+>", re.I)
_CELL_TAG = re.compile(r"</t[dh]\s*>", re.I)
_TAG = re.compile(r"<[a-zA-Z/!?][^<>]*+>")


def main_text(html: bytes, extractor: str) -> str:
    """Return the main text of UTF-8 `html`, or all its text if trafilatura finds none or the page is huge."""
    page = html.decode(errors="replace")
    if extractor == "trafilatura" and len(html) <= _TRAFILATURA_BYTES:
        import trafilatura

        # One page that trips the library up must not stay at the head of the queue for ever.
        with suppress(Exception):
            if text := trafilatura.extract(page, include_comments=False):
                return text
    return _all_text(page)


def _all_text(page: str) -> str:
    flowing = " ".join(_UNSEEN.sub("", page).split())
    text = unescape(_TAG.sub("", _CELL_TAG.sub(" ", _BLOCK_TAG.sub("\n", flowing))))
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split("\n"))))


def similarity(old: str, new: str, max_chars: int) -> float:
    """Compare two texts, from 0 to 1: twice the characters shared in order, over all. White space is ignored."""
    return round(Indel.normalized_similarity(*(" ".join(text.split())[:max_chars] for text in (old, new))), 6)
