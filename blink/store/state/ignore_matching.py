"""One rule that stops a failing link from counting, and which links it covers."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from blink.links.redact import without_tags
from blink.util.clock import now


class IgnoreRule(NamedTuple):
    """A stored rule that ignores failures of the links that match its pattern."""

    id: int
    match_type: str  # "exact" or "contains"
    pattern: str
    reason: str
    source: str
    created_at: datetime
    expires_at: datetime | None
    removed: bool

    @property
    def active(self) -> bool:
        return not self.removed and (self.expires_at is None or self.expires_at > now())

    @property
    def label(self) -> str:
        return f"ignore-rule:{self.id} ({self.match_type}={self.pattern})"

    def matches(self, url: str) -> bool:
        """Return whether the rule covers a URL. A plain `***` in the pattern stands for any secret."""
        pattern, spellings = self.pattern.lower(), {url.lower(), without_tags(url).lower()}
        return pattern in spellings if self.match_type == "exact" else any(pattern in each for each in spellings)


def rule_for(rules: Iterable[IgnoreRule], url: str) -> IgnoreRule | None:
    """Return the rule that covers a URL. An exact rule wins, then the longest pattern."""
    matching = (rule for rule in rules if rule.matches(url))
    return max(matching, key=lambda rule: (rule.match_type == "exact", len(rule.pattern)), default=None)
