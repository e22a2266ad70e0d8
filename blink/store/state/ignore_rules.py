"""Rules that people add by hand, to stop a failing link from counting."""

from datetime import datetime

from sqlalchemy import insert, select, update

from blink.links.redact import redact
from blink.store.db.job_db import JobDb
from blink.store.state.ignore_matching import IgnoreRule
from blink.store.tables.jobs import ignore_rules
from blink.util.clock import now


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
