"""A small summary of a page's text, from which to tell how far two pages agree.

A sketch is a one-permutation MinHash: each pair of neighbouring words falls into one bin, and a bin keeps a few
bits of its smallest hash. The share of bins in which two sketches agree estimates the share of pairs in both texts.
Fingerprints are stored, so a change to how they are made would leave the stored ones without a match.
"""

import re
import struct
from collections.abc import Mapping, Sequence
from math import sqrt
from operator import eq, or_
from typing import NamedTuple, Self
from zlib import crc32

BINS = 128
MAX_BYTES = 3_000_000  # of a page's HTML
_SMALL_BINS = 8
_NO_HASH = 2**32
_MAX_SECTIONS = 100
_MIN_SECTION_AGREEMENT = 0.5
# Outside ASCII: a sign, or a character of a script that puts no space between words, which counts as a word.
_SIGN_OR_WORD = re.compile(r"[^\x00-\x7f](?:(?<=([\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff]))|(?<!\w))")
_SIGNS_TO_SPACES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_HEAD = struct.Struct("<II?HHH")
_SECTION = struct.Struct(f"<H{_SMALL_BINS}s")
_SKETCH = struct.Struct(f"<{BINS}H")


class Fingerprint(NamedTuple):
    """What blink remembers of a page. One that has only a `name` stands for a page known from a link's text."""

    title: str = ""
    name: str = ""  # its main heading, or else its title without the site's name
    sketch: bytes = bytes(_SKETCH.size)
    size: int = 0  # its distinct pairs of words
    digest: int = 0  # of all its words below the main heading
    is_list: bool = False  # most of its text is in links
    frame: bytes = b""  # a small sketch of the site's menus, header and footer
    sections: bytes = b""  # for each heading, a hash of its anchor and a small sketch of its text

    def packed(self) -> bytes:
        title, name = self.title.encode(errors="replace"), self.name.encode(errors="replace")
        head = _HEAD.pack(self.size, self.digest, self.is_list, len(title), len(name), len(self.frame))
        return head + title + name + self.frame + self.sketch + self.sections

    @classmethod
    def unpacked(cls, data: bytes) -> Self:
        size, digest, is_list, *lengths = _HEAD.unpack_from(data)
        layout = struct.Struct("".join(f"{length}s" for length in (*lengths, _SKETCH.size)))
        title, name, frame, sketch = layout.unpack_from(data, _HEAD.size)
        sections = data[_HEAD.size + layout.size :]
        return cls(title.decode(), name.decode(), sketch, size, digest, is_list, frame, sections)

    @property
    def bins(self) -> tuple[int, ...]:
        return _SKETCH.unpack(self.sketch)

    def section(self, anchor: str) -> bytes | None:
        """Return the sketch of the text that an anchor headed."""
        return dict(_SECTION.iter_unpack(self.sections)).get(_anchor_hash(anchor))

    def with_sections_of(self, earlier: "Fingerprint") -> Self:
        """Add the sections that the page has lost, since links may still lead to their anchors."""
        own = dict(_SECTION.iter_unpack(self.sections))
        lost = [section for section in _SECTION.iter_unpack(earlier.sections) if section[0] not in own]
        return self._replace(sections=_packed_sections([*own.items(), *lost]))


def _words(text: str) -> list[bytes]:
    spaced = text.lower() if text.isascii() else _SIGN_OR_WORD.sub(r" \1 ", text.casefold())
    return spaced.encode().translate(_SIGNS_TO_SPACES).split()


def words_in(text: str) -> list[str]:
    return list(map(bytes.decode, _words(text)))


def _hashes(words: Sequence[bytes]) -> set[int]:
    """Return a hash of each pair of neighbouring words."""
    singles = map(crc32, words)
    return set(map(crc32, words[1:], singles) if len(words) > 1 else singles)


def _minima(hashes: set[int], bins: int, highest: int) -> list[int]:
    """Return a value from 1 to `highest` for each bin, or 0 for an empty one."""
    smallest = [_NO_HASH] * bins
    for each in hashes:
        if each < smallest[each % bins]:
            smallest[each % bins] = each
    return [0 if each == _NO_HASH else each // bins % highest + 1 for each in smallest]


def small_sketch(text: str) -> bytes:
    return bytes(_minima(_hashes(_words(text)), _SMALL_BINS, 0xFF))


def _anchor_hash(anchor: str) -> int:
    return crc32(anchor.encode(errors="replace")) & 0xFFFF


def _packed_sections(sections: Sequence[tuple[int, bytes]]) -> bytes:
    return b"".join(_SECTION.pack(*section) for section in sections[:_MAX_SECTIONS])


def text_fingerprint(text: str, sections: Sequence[tuple[str, str]] = ()) -> Fingerprint:
    """Return the fingerprint of a text, and of its sections, each of which is an anchor and the text below it."""
    hashes, sections = _hashes(words := _words(text)), sections[:_MAX_SECTIONS]
    return Fingerprint(
        sketch=_SKETCH.pack(*_minima(hashes, BINS, 0xFFFF)),
        size=len(hashes),
        digest=crc32(b" ".join(words)),
        sections=_packed_sections([(_anchor_hash(anchor), small_sketch(below)) for anchor, below in sections]),
    )


def agreement(one: Sequence[int], other: Sequence[int]) -> float:
    """Return the share of two sketches' used bins that are equal."""
    unused = list(map(or_, one, other)).count(0)
    return (sum(map(eq, one, other)) - unused) / (len(one) - unused or 1)


def overlap(share: float, one: Fingerprint, other: Fingerprint) -> float:
    """Turn an `agreement` into the share of their text that two pages have in common, from 0 to 1.

    It is the geometric mean of the two pages' shares, so a page that has grown still resembles what it was.
    """
    if not share:
        return 0
    common = min(share * (one.size + other.size) / (1 + share), one.size, other.size)
    return common / sqrt(one.size * other.size)


def resemblance(one: Fingerprint, other: Fingerprint) -> float:
    return overlap(agreement(one.bins, other.bins), one, other)


def same_section(old: bytes, sections: Mapping[str, str]) -> str | None:
    """Return the first anchor of the one text that has the sketch `old`, or nearly."""
    first = {text: anchor for anchor, text in reversed(list(sections.items()))}
    ranked = sorted(((agreement(old, small_sketch(text)), anchor) for text, anchor in first.items()), reverse=True)
    (best, anchor), (second, _), *_ = [*ranked, (0, ""), (0, "")]
    return anchor if best >= _MIN_SECTION_AGREEMENT and best > second else None
