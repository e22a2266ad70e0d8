"""An address that has lost its page, and where that page went."""

from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from blink.links.matching import Confidence, Match
from blink.links.urls import without_fragment


class Response(StrEnum):
    """What an old address did when it was last requested."""

    UNKNOWN = "unknown"
    WORKS = "works"  # it still has a page, though none of the site's links to it
    DEAD = "dead"
    REDIRECTS = "redirects"


class Move(NamedTuple):
    """What is known of one lost page, or of one lost anchor."""

    source: str
    internal: bool  # it was a page of the site. For other sites' pages, and for anchors, this is false
    found_at: datetime
    due_at: datetime  # for the next request to one of the site's addresses, or else for the next search
    target: str | None = None  # None if no page matches, or a person has dropped the pair
    confidence: str | None = None  # a `Confidence`; None if a person has decided
    evidence: str = ""
    decided_by: str = ""
    response: str = Response.DEAD.value
    leads_to: str | None = None
    announced: bool = False

    @property
    def is_unprobed(self) -> bool:
        """Whether it is not known yet what the old address does."""
        return self.response == Response.UNKNOWN

    @property
    def is_confirmed(self) -> bool:
        """Whether the target rests on the pages' content, or on a person's word."""
        return self.target is not None and self.confidence != Confidence.GUESS

    @property
    def sureness(self) -> str:
        """The confidence, `confirmed` for a person's word, or "" if there is no target."""
        return self.confidence or "confirmed" if self.target else ""

    @property
    def lacks_redirect(self) -> bool:
        """Whether the old address is known to be dead, or to lead to another page than the target."""
        is_astray = self.response == Response.REDIRECTS and self.leads_to != without_fragment(self.target or "")
        return is_astray or self.response == Response.DEAD

    @property
    def status(self) -> str:
        """What the old address does, in words."""
        if self.response == Response.REDIRECTS:
            return "leads elsewhere" if self.lacks_redirect else "redirects"
        return {Response.DEAD: "dead", Response.WORKS: "has a page"}.get(Response(self.response), "not checked")

    def matched(self, match: Match | None) -> "Move":
        return (
            self._replace(target=match.target, confidence=match.confidence.value, evidence=match.evidence)
            if match
            else self
        )
