"""Keeps absurdly deep markup from stalling the HTML parser, whose time grows with the square of the depth."""

import re
from collections import Counter

DEEPEST = 512  # where Chromium, too, stops nesting
_SMALL = 48_000  # too few bytes to be slow, however deep

_TAG = re.compile(rb"<(/?)([a-zA-Z][^\s/>]*)")
# These hold no elements, or close by themselves.
_FLAT = frozenset(
    b"a area base body br col dd dt embed head hr html iframe img input li link meta option p param script source"
    b" style tbody td textarea th thead title tr track wbr".split()
)


class _Flattener:
    def __init__(self) -> None:
        self.open: Counter[bytes] = Counter()
        self.depth = self.deepest = 0

    def __call__(self, tag: re.Match[bytes]) -> bytes:
        closing, name = tag[1], tag[2].lower()
        if name in _FLAT:
            return tag[0]
        if closing:
            if self.open[name]:
                self.open[name] -= 1
                self.depth -= 1
        elif self.depth < DEEPEST:
            self.open[name] += 1
            self.depth += 1
            self.deepest = max(self.deepest, self.depth)
        else:
            return b"<wbr"  # an empty element, which keeps the attributes
        return tag[0]


def flattened(body: bytes) -> bytes:
    """The same links and anchors, on the same lines, nested no deeper than `DEEPEST`."""
    if len(body) < _SMALL:
        return body
    # A depth that is slow to parse shows in a sample, at a small part of the cost.
    sample = _Flattener()
    _TAG.sub(sample, b" ".join(body[start : start + 512] for start in range(0, len(body), 32_768)))
    return _TAG.sub(_Flattener(), body) if sample.deepest > 80 else body
