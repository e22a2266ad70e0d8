"""Rules that people add by hand, to stop a failing link from counting."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import insert, select, update

from blink.links.redact import redact, without_tags
from blink.store.db.job_db import JobDb
from blink.store.tables.jobs import ignore_rules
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


def all_rules(db: JobDb) -> list[IgnoreRule]:
    """Return the job's rules, newest first."""
    query = select(*ignore_rules.c[IgnoreRule._fields]).where(db.owns(ignore_rules))
    return list(map(IgnoreRule._make, db.execute(query.order_by(ignore_rules.c.id.desc()))))


def add_rule(
    db: JobDb,
    match_type: str,
    pattern: str,
    *,
    reason: str = "",
    expires_at: datetime | None = None,
    source: str = "cli",
) -> IgnoreRule:
    pattern, reason = redact(pattern), redact(reason)  # rules are matched against redacted URLs
    rule = IgnoreRule(db.take_numbers("ignore_rule")[0], match_type, pattern, reason, source, now(), expires_at, False)
    db.execute(insert(ignore_rules).values(job_id=db.job_id, **rule._asdict()))
    return rule


def remove_rule(db: JobDb, number: int) -> bool:
    """Deactivate a rule, and return whether it exists. The row stays, since old results refer to it."""
    this = (db.owns(ignore_rules), ignore_rules.c.id == number)
    return bool(db.execute(update(ignore_rules).where(*this).values(removed=True)).rowcount)
