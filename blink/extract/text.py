"""Bytes to UTF-8, by the rules that browsers follow."""

import re

from frostwork.encoding import codec_name, decode, detect_encoding

_WHOLE_WORDS = re.compile(r".{1,100000}\S*", re.DOTALL)


def to_utf8(body: bytes, charset: str | None = None) -> tuple[bytes, str]:
    """Return the body as UTF-8, and the name of the codec that it came in."""
    encoding = detect_encoding(body, charset)
    if encoding == "UTF-8":
        return body, "utf-8"
    return decode(body, encoding).encode(), "utf-8" if encoding.startswith("UTF") else codec_name(encoding) or "utf-8"


def single_spaced(text: str) -> str:
    """Return the words with one space between them. A list of all at once would be ten times the text's size."""
    return " ".join(filter(None, (" ".join(part[0].split()) for part in _WHOLE_WORDS.finditer(text))))
