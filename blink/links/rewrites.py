"""How a site's addresses have changed, as rules that may fit other addresses."""

import re
from functools import lru_cache
from typing import NamedTuple, Self
from urllib.parse import unquote

from blink.links.fingerprints import words_in

_ENDING = re.compile(r"(?:/(?:index|default))?\.(?:s?html?|php|aspx?|jsp|md)$|/$", re.IGNORECASE)


@lru_cache(maxsize=4096)
def split_address(url: str) -> tuple[tuple[str, ...], str]:
    """Return the origin and the segments of a URL, and its ending, such as `.html`. A query is the last segment."""
    address, _, query = url.partition("?")
    ending = found[0] if (found := _ENDING.search(address, address.find("/", len("https://")))) and not query else ""
    scheme, _, host, *segments = address.removesuffix(ending).split("/")
    return (f"{scheme}//{host}", *segments, *([f"?{query}"] if query else [])), ending


def slug_words(url: str) -> list[str]:
    """Return the words of an address's last segment."""
    segments = split_address(url)[0]
    return words_in(unquote(segments[-1])) if len(segments) > 1 else []


def path_words(url: str) -> list[str]:
    return words_in(unquote(" ".join(split_address(url)[0][1:])))


def folders_above(url: str) -> list[str]:
    """Return the addresses of the folders that hold a page, the nearest first."""
    segments = split_address(url)[0]
    return ["/".join(segments[:end]) + "/" for end in range(len(segments) - 1, 0, -1)]


class Rewrite(NamedTuple):
    """A change of the start of addresses, and of their ending."""

    old: tuple[str, ...]
    new: tuple[str, ...]
    old_ending: str
    new_ending: str

    @classmethod
    def between(cls, source: str, target: str) -> Self:
        """Return what differs between two addresses. If the page's own name does, that is the change of folder."""
        (old, old_ending), (new, new_ending) = split_address(source), split_address(target)
        kept = 0
        while kept < min(len(old), len(new)) - 1 and (not kept or old[-1 - kept] == new[-1 - kept]):
            kept += 1
        return cls(old[: len(old) - kept], new[: len(new) - kept], old_ending, new_ending)

    @property
    def changes_nothing(self) -> bool:
        return self.old == self.new and self.old_ending == self.new_ending

    def apply(self, url: str) -> str | None:
        """Return the address that the rule makes of `url`, or None if it does not fit."""
        segments, ending = split_address(url)
        if segments[: len(self.old)] != self.old or self.changes_nothing:
            return None
        moved = "/".join((*self.new, *segments[len(self.old) :])).replace("/?", "?")
        return moved + (self.new_ending if ending == self.old_ending else ending)
