"""When each link broke, and when that ended."""

from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import select

from blink.links.verdicts import Verdict
from blink.model.state import FAULT_CHANGES, ChangeKind
from blink.store.db.job_db import JobDb
from blink.store.state.links import link_numbers
from blink.store.tables.state import site_changes, site_links
from blink.util.clock import now


class Fault(NamedTuple):
    """One time for which a link was broken."""

    link: int
    found_at: datetime | None  # None if that is no longer on record
    ended_at: datetime | None = None
    is_fixed: bool = False  # one that ended otherwise was excluded

    @property
    def duration(self) -> timedelta | None:
        return self.ended_at - self.found_at if self.ended_at and self.found_at else None


def faults_of(db: JobDb) -> list[Fault]:
    """Return the faults that have ended, in that order, and then those that last, ignored or not."""
    query = select(*site_changes.c["url_id", "kind", "at"]).order_by(*site_changes.c["at", "url_id"])
    faults, found_at, moment = [], dict[int, datetime](), now()
    for link, kind, stored in db.execute(query.where(db.owns(site_changes), site_changes.c.kind.in_(FAULT_CHANGES))):
        at = min(stored, moment)  # a time that orders events may be ahead of the clock
        if kind == ChangeKind.BROKE:
            found_at[link] = at
        else:
            faults.append(Fault(link, found_at.pop(link, None), at, kind == ChangeKind.FIXED))
    broken = link_numbers(db, site_links.c.verdict == Verdict.BROKEN)
    return faults + [Fault(link, found_at.get(link)) for link in sorted(broken)]
