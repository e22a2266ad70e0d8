"""Find the links that many pages share, such as a footer's, so that they are stored once."""

from collections.abc import Sequence

from blink.store.db.packing import digest_of

_MIN_LINKS = 24  # fewer cost less to repeat than to refer to
_MAX_REMEMBERED = 16


class SharedLinks:
    """A group of links that several pages hold, in the order of one of them."""

    def __init__(self, links: Sequence[str]) -> None:
        self.links = tuple(links)
        self.index = {url: index for index, url in enumerate(self.links)}
        self.members = frozenset(self.links)
        self.digest = digest_of("\0".join(("shared", *sorted(self.links))))


class SharedLinkFinder:
    """Compares each page of a run with the groups that it has found, and with the page before."""

    def __init__(self) -> None:
        self._groups: list[SharedLinks] = []  # the most recently used last
        self._previous: frozenset[str] = frozenset()

    def groups_in(self, links: Sequence[str]) -> list[SharedLinks]:
        """Return groups that a page holds whole. No two overlap."""
        if len(links) < _MIN_LINKS:
            return []
        found, rest = [], set(links)
        for group in sorted(self._groups, key=lambda group: -len(group.links)):
            if group.members <= rest:
                found.append(group)
                rest -= group.members
        if len(common := rest & self._previous) >= _MIN_LINKS:
            found.append(SharedLinks([url for url in dict.fromkeys(links) if url in common]))
        self._groups = [*(group for group in self._groups if group not in found), *found][-_MAX_REMEMBERED:]
        self._previous = frozenset(links)
        return found
