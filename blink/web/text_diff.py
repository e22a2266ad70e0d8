"""What changed in a text, word by word, or character by character where words have no spaces."""

import re
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix, Prefix

_MAX_WORDS = 20_000  # from the first that differs to the last
_CONTEXT_WORDS = 25
_UNSPACED = "\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uf900-\ufaff\uff00-\uffef\U00020000-\U0003ffff"
_WORD = re.compile(rf"(?:[{_UNSPACED}][\u0e31\u0e34-\u0e3a\u0e47-\u0e4e]*|[^\s{_UNSPACED}]+)\s*")


class TextDiff(NamedTuple):
    pieces: list[tuple[str, str]]  # each is `same`, `del`, `ins`, or a `gap` that replaces many unchanged words
    is_cut: bool


def text_diff(old: str, new: str) -> TextDiff:
    before, after = _WORD.findall(old), _WORD.findall(new)
    keys = [word.rstrip() for word in before], [word.rstrip() for word in after]
    start = Prefix.similarity(*keys)
    end = Postfix.similarity(keys[0][start:], keys[1][start:])
    is_cut = max(map(len, keys)) - start - end > _MAX_WORDS
    steps = Indel.opcodes(*(words[: start + _MAX_WORDS] if is_cut else words for words in keys))
    pieces: list[tuple[str, str]] = []
    for step in steps:
        words = (
            before[step.src_start : step.src_end] if step.tag == "delete" else after[step.dest_start : step.dest_end]
        )
        if step.tag != "equal":
            pieces.append(("del" if step.tag == "delete" else "ins", "".join(words)))
        elif len(words) > 3 * _CONTEXT_WORDS:
            head, tail = words[:_CONTEXT_WORDS], words[-_CONTEXT_WORDS:]
            left_out = f"{len(words) - 2 * _CONTEXT_WORDS:,} words"
            pieces += [("same", "".join(head)), ("gap", left_out), ("same", "".join(tail))]
        else:
            pieces.append(("same", "".join(words)))
    for index in range(len(pieces) - 1):
        if (pieces[index][0], pieces[index + 1][0]) == ("ins", "del"):  # the old words read better first
            pieces[index : index + 2] = pieces[index + 1], pieces[index]
    return TextDiff(pieces, is_cut)
