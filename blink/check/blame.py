"""Track the links that only old revisions and marked copies hold."""

from collections.abc import Collection

from blink.links.verdicts import Reason


class Blame:
    """Must hear of a page's links before they are `seen`."""

    def __init__(self, seen: set[str]) -> None:
        self._seen = seen
        self._blamed: set[str] = set()  # on a page that can be edited, and not yet seen when that was read
        self.unblamed: dict[str, Reason] = {}

    def add(self, links: Collection[str], reason: Reason | None) -> None:
        """Take in the links of a page. With a `reason`, that page is not to blame for them."""
        new = set(links) - self._seen
        if reason:
            self.unblamed |= dict.fromkeys(new - self._blamed, reason)
            return
        self._blamed |= new
        for url in self.unblamed.keys() & links if self.unblamed else ():
            del self.unblamed[url]

    def forget(self, url: str) -> None:
        """Note that a link has been seen."""
        self._blamed.discard(url)
