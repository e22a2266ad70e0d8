"""Bring text into the form in which searches compare it."""

import re
import unicodedata
from urllib.parse import unquote

_ACCENTS = re.compile("[\u0300-\u036f\u00ad]+")  # and the soft hyphen. Other scripts' marks tell words apart
# What Unicode does not take apart, with what people type for it.
_TYPED_AS = {"‘’ʼ": "'", "“”„«»": '"', "‐–—": "-", "ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"}
_TYPED = {character: typed for characters, typed in _TYPED_AS.items() for character in characters}
_UNTYPED = re.compile(f"[{''.join(_TYPED)}]")


def fold(text: str) -> str:
    """Return text without its letter case, its accents and its typographic quotes and dashes."""
    if text.isascii():
        return text.lower()
    plain = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
    return _UNTYPED.sub(lambda found: _TYPED[found[0]], unicodedata.normalize("NFC", plain))


def fold_url(text: str) -> str:
    """Fold a URL, or a search that may be part of one."""
    return fold(unquote(text))
