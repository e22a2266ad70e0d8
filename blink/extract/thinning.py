"""Keep a page of millions of elements from filling the memory: its tree would be thirty times its size."""

import re
from collections import Counter
from html import unescape

MAX_TAGS = 500_000
_MAX_OF_ONE_NAME = 20_000
_SAMPLE_BYTES, _SAMPLE_EVERY = 1024, 16_384
_TABLE_PARTS = frozenset(b"caption col colgroup table tbody td tfoot th thead tr".split())
# These only lay out text, unless they have a background.
_LAYOUT = _TABLE_PARTS | frozenset(
    b"abbr b big br code dd dfn div dl dt em font h3 h4 h5 h6 hr i kbd label li mark ol option p pre s samp section"
    b" small span strong sub sup time tt u ul var wbr".split()
)
_NAME = re.compile(rb"<([a-z][a-z0-9]*)")
_VALUE = rb"""(?:"[^"]*+"|'[^']*+'|[^\s>]*+)"""
_ATTRIBUTES = rb"(?:[^>=]++|=\s*+%s)*+" % _VALUE
_TAG = re.compile(rb"<%s>" % _ATTRIBUTES)
_ID = re.compile(
    rb"""<[a-z](?:[^>=\s]++|=\s*+%s|\s(?!id\s*=))*+(?:\sid\s*=\s*+(%s))?%s>""" % (_VALUE, _VALUE, _ATTRIBUTES), re.I
)
_BACKGROUND = re.compile(rb"url\(|image-set\(|background\s*=")
_VERBATIM = rb"<!--.*?(?:-->|\Z)|<(script|style|textarea|title|template|iframe|xmp)[\s>].*?(?:</\1|\Z)"


def thinned(body: bytes) -> tuple[bytes, str]:
    """Return a huge page without its commonest layout tags, and the ids that those had, joined by NUL.

    Its links and its words stay the same.
    """
    if len(body) < MAX_TAGS or body.count(b"<") <= MAX_TAGS or not (names := _commonest(body)):
        return body, ""
    layout = rb"</?(?:%s)(?=[\s/>])%s>" % (b"|".join(names), _ATTRIBUTES)
    pieces = re.compile(
        rb"%s|(?P<run>(?:%s[^<]*+){1,2000}+)|<[a-z]%s>?" % (_VERBATIM, layout, _ATTRIBUTES), re.I | re.DOTALL
    )
    kept, ids, end = bytearray(), [], 0
    for piece in pieces.finditer(body):
        if run := piece["run"]:
            lower = run.lower()
            if b"id" in lower:
                ids += ["\0".join(map(_text_of, filter(None, _ID.findall(run))))]
            kept += body[end : piece.start()]
            kept += _TAG.sub(_only_background if _BACKGROUND.search(lower) else b" ", run)
            end = piece.end()
    kept += body[end:]
    return bytes(kept), "\0".join(filter(None, ids))


def _commonest(body: bytes) -> set[bytes]:
    sample = b" ".join(body[start : start + _SAMPLE_BYTES] for start in range(0, len(body), _SAMPLE_EVERY))
    counts = Counter(_NAME.findall(sample.lower()))
    names = {name for name in _LAYOUT if counts[name] * _SAMPLE_EVERY > _MAX_OF_ONE_NAME * _SAMPLE_BYTES}
    # The parser moves text out of a table that lacks its cells.
    return names | _TABLE_PARTS if names & _TABLE_PARTS else names


def _text_of(value: bytes) -> str:
    return unescape((value[1:-1] if value[0] in b"\"'" else value).decode(errors="replace"))


def _only_background(tag: re.Match[bytes]) -> bytes:
    # The parser drops a cell that has no table.
    return b"<table>%s</table>" % tag[0] if _BACKGROUND.search(tag[0].lower()) else b" "
