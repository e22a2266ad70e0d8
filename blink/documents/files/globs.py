"""Match paths against glob patterns, and against patterns as in .gitignore."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_BRACES = re.compile(r"\{([^{}]*)\}")
_MAX_ALTERNATIVES = 1000


def gitignore_spec(lines: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    patterns: list[Any] = []
    for line in lines:
        try:
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
        except ValueError:
            continue  # git, too, passes over a malformed pattern
    return GitIgnoreSpec(patterns, backend="simple")


class Globs:
    """Patterns with `*`, `**` and `{a,b}`, each of which names a path or a folder above it."""

    def __init__(self, patterns: Iterable[str]) -> None:
        pending = list(patterns)
        self._patterns: list[list[str]] = []
        for pattern in pending:
            if (braces := _BRACES.search(pattern)) and len(pending) < _MAX_ALTERNATIVES:
                pending += (pattern.replace(braces[0], choice, 1) for choice in braces[1].split(","))
            elif segments := [segment for segment in pattern.split("/") if segment not in ("", ".")]:
                self._patterns.append(segments)

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def match(self, path: str) -> bool:
        names = path.strip("/").split("/")
        return any(_matches(segments, names) for segments in self._patterns)


def _matches(segments: list[str], names: list[str]) -> bool:
    reached = {0}  # how many names the segments so far may have taken
    for segment in segments:
        if segment == "**":
            reached = set(range(min(reached), len(names) + 1))
        elif segment.startswith("**"):  # `**.md`, at any depth
            reached = {at + 1 for at in range(min(reached), len(names)) if fnmatchcase(names[at], segment)}
        else:
            reached = {at + 1 for at in reached if at < len(names) and fnmatchcase(names[at], segment)}
        if not reached:
            return False
    return True
