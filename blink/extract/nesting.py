"""Keep absurdly deep markup from stalling the HTML parser, whose time grows with the square of the depth."""

import re
from collections import Counter

MAX_DEPTH = 512  # where Chromium, too, stops nesting
_SMALL = 48_000  # too few bytes to be slow, however deep
_LARGE = 200_000
_MAX_STRAY_TAGS = 1000

_TEXT_RUN = re.compile(rb"(.{2000}.*?)(?=</|<t[rdh]|\Z)", re.DOTALL)
_TAG = re.compile(rb"<(/?)([a-zA-Z][^\s/>]*+)(?=[^<>]*?(/?)>|)")
# These hold no elements, or close by themselves.
_FLAT = frozenset(
    b"a area base body br col dd dt embed head hr html iframe img input li link meta option p param script source"
    b" style tbody td textarea th thead title tr track wbr".split()
)
# In HTML, `<div/>` opens an element. In SVG and MathML, `<path/>` also closes it.
_FOREIGN = re.compile(
    rb"path|circle|ellipse|line|poly(?:gon|line)|rect|use|image|stop|g|text|tspan|set|animate\w*|fe\w+|glyph|[hv]kern"
    rb"|defs|symbol|marker|mask|pattern|clippath|\w+gradient|svg|mspace|mrow|m[ino]|none|mprescripts"
)
_HOLD_LINKS = frozenset(b"audio blockquote del form image ins object q table use video".split())
_SAMPLE_BYTES, _SAMPLE_EVERY = 512, 32_768
_MAX_SAMPLE_DEPTH = 80  # the sample is a 64th of the page, so this stands for a depth of thousands


class _Flattener:
    def __init__(self) -> None:
        self.open: Counter[bytes] = Counter()
        self.depth = self.deepest = 0

    @property
    def in_foreign(self) -> bool:
        return bool(self.open[b"svg"] or self.open[b"math"])

    def __call__(self, tag: re.Match[bytes]) -> bytes:
        closing, name = tag[1], tag[2].lower()
        if name in _FLAT or (tag[3] and self.in_foreign and _FOREIGN.fullmatch(name)):
            return tag[0]
        if closing:
            if self.open[name]:
                self.open[name] -= 1
                self.depth -= 1
        elif self.depth < MAX_DEPTH:
            self.open[name] += 1
            self.depth += 1
            self.deepest = max(self.deepest, self.depth)
        elif name in _HOLD_LINKS:
            return b"</%s>%s" % (name, tag[0])  # beside the last of its kind, not inside it
        else:
            return b"<wbr"  # an empty element, which keeps the attributes
        return tag[0]


def flattened(body: bytes) -> bytes:
    """Return the same links and anchors, on the same lines, nested no deeper than `MAX_DEPTH`."""
    if len(body) < _SMALL:
        return body
    if len(body) > _LARGE and _has_many_stray_tags(body):
        body = _TEXT_RUN.sub(rb"\1<wbr>", body)
    # A depth that is slow to parse shows in a sample, at a small part of the cost.
    sample = _Flattener()
    _TAG.sub(sample, b" ".join(body[start : start + _SAMPLE_BYTES] for start in range(0, len(body), _SAMPLE_EVERY)))
    return _TAG.sub(_Flattener(), body) if sample.deepest > _MAX_SAMPLE_DEPTH else body


def _has_many_stray_tags(body: bytes) -> bool:
    """Return whether the parser will drop many tags: rows outside a table, or end tags that close nothing.

    It then joins the text between them piece by piece, in memory that grows with the square of their number.
    """
    first, last = body.find(b"<table"), body.rfind(b"</table")
    outside = (body,) if first < 0 else (body[:first], body[last:] if last > first else b"")
    rows = sum(part.count(b"<tr") + part.count(b"<td") for part in outside)
    return rows > _MAX_STRAY_TAGS or 2 * body.count(b"</") - body.count(b"<") > _MAX_STRAY_TAGS
