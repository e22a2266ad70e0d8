"""Remember the words and phrases of a site, to tell whether a page has text that the site lacks elsewhere."""

import re
from collections.abc import Hashable
from urllib.parse import unquote

_WORD = re.compile(r"\b[^\W\d]+\b")  # numbers and tokens differ on pages that say the same
_MIN_NEW = 3  # words, or phrases in a line. Fewer are the name of a month or of a filter
_SLOTS = 2**23
_MAX_ENTRIES = _SLOTS // 8  # in a fuller table, too much that is new would seem known


class SiteText:
    """A table of hashes, whose size is fixed. When it is full it starts again, so text may seem new twice."""

    def __init__(self) -> None:
        self._table, self._entries = bytearray(), 0

    def add(self, text: str, address: str = "") -> bool:
        """Take in a text, and return whether it is new. Words that only echo its address do not count."""
        if not self._table or self._entries > _MAX_ENTRIES:
            self._table, self._entries = bytearray(_SLOTS), 0
        echo, new_words, has_new_line = set(_WORD.findall(unquote(address).lower())), 0, False
        for line in text.lower().splitlines():
            words = [word for word in _WORD.findall(line) if word not in echo]
            new_words += sum(map(self._add, words))
            new_phrases = sum(map(self._add, zip(words, words[1:], words[2:], strict=False)))
            has_new_line |= new_phrases >= max(_MIN_NEW, len(words) / 2)
        return has_new_line or new_words >= _MIN_NEW

    def _add(self, entry: Hashable) -> bool:
        if self._table[slot := hash(entry) % _SLOTS]:
            return False
        self._table[slot] = 1
        self._entries += 1
        return True
