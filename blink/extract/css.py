"""The links in a style sheet."""

import re
from collections.abc import Iterator
from typing import NamedTuple

# A tokenizer for just what can hold or hide a URL. Building the whole tree of a framework's sheet takes 0.5 s.
_STRING = r""""(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'"""
_TOKEN = re.compile(
    rf"""(?=[/"'@\\uUiI])(?:
      /\*.*?(?:\*/|\Z)
    | @namespace[^;]*+
    | (?<![\w-])url\(\s*+(?P<url>{_STRING}|(?:[^\s"'()\\]|\\[0-9a-f]{{1,6}}\s?|\\.)*+)\s*+\)
    | @import\s*+(?P<imported>{_STRING})
    | image-set\((?=\s*+["'])(?P<images>(?:{_STRING}|[^()"']|\([^()]*+\))*+)
    | {_STRING} | \\.)""",
    re.IGNORECASE | re.DOTALL | re.VERBOSE,
)
_IMAGE = re.compile(rf"(?:^|,)\s*+(?:url\(\s*+)?({_STRING})")
_ESCAPE = re.compile(r"\\(?:([0-9a-fA-F]{1,6})\s?|\n|(.))")
# Only Internet Explorer ever asks for these, and sites that dropped it seldom ship the files.
_LEGACY = re.compile(r"\.(?:eot|htc)(?:[?#]|$)")


class CssLink(NamedTuple):
    href: str
    offset: int


def css_links(css: str) -> Iterator[CssLink]:
    for token in _TOKEN.finditer(css):
        if token.lastgroup is None:
            continue
        value = token[token.lastgroup]
        for written in _IMAGE.findall(value) if token.lastgroup == "images" else [value]:
            href = _ESCAPE.sub(_unescaped, written[1:-1] if written[:1] in ("'", '"') else written).strip()
            # `url(#id)` names an element of whatever page uses the sheet.
            if href and not href.lower().startswith(("#", "%23", "data:")) and not _LEGACY.search(href):
                yield CssLink(href, token.start())


def _unescaped(escape: re.Match[str]) -> str:
    if escape[1]:
        code = int(escape[1], 16)
        return chr(code) if 0 < code < 0xD800 or 0xDFFF < code <= 0x10FFFF else "\ufffd"
    return escape[2] or ""
