"""The comments that turn the check off for a line or a block."""

import re
from collections.abc import Iterable

_SWITCH = re.compile(r"[\s%]*(?:blink|markdown-link-check)-(disable-next-line|disable-line|disable|enable)(?![\w-])")


def lines_turned_off(comments: Iterable[tuple[int, str]], text: str) -> set[int]:
    switches = sorted((line, found[1]) for line, words in comments if (found := _SWITCH.match(words)))
    lines = text.split("\n") if switches else []
    off: set[int] = set()
    block_start = 0
    for line, switch in switches:
        if switch == "disable-line":
            off.add(line)
        elif switch == "disable-next-line":
            off.add(next((index + 1 for index in range(line, len(lines)) if lines[index].strip()), 0))
        elif switch == "disable":
            block_start = block_start or line
        elif block_start:
            off.update(range(block_start, line + 1))
            block_start = 0
    if block_start:
        off.update(range(block_start, len(lines) + 1))
    return off - {0}
