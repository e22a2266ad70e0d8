"""The state of a site as a whole, and the log of its changes."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from blink.model.state import ChangeKind
from blink.store.db.job_db import JobDb
from blink.store.tables.state import site_changes, sites


class Site(NamedTuple):
    """A row of `sites`, whose columns are described there."""

    updated_at: datetime
    revision: int = 0
    crawl: int = 0
    crawled_at: datetime | None = None
    checked_at: datetime | None = None
    changes_since: datetime | None = None
    outage: str = ""
    down_since: datetime | None = None


def find_site(db: JobDb) -> Site | None:
    """Return the site's row, or None if no run has been applied yet."""
    row = db.execute(select(*sites.c[Site._fields]).where(db.owns(sites))).first()
    return Site._make(row) if row else None


def save_site(db: JobDb, site: Site) -> None:
    db.execute(delete(sites).where(db.owns(sites)))
    db.execute(insert(sites).values(job_id=db.job_id, **site._replace(revision=site.revision + 1)._asdict()))


def log_changes(db: JobDb, kind: ChangeKind, numbers: Collection[int], at: datetime) -> None:
    db.insert(site_changes, ("kind", "at", "url_id"), [(kind.value, at, number) for number in sorted(numbers)])


def changes_between(
    db: JobDb, kinds: Collection[ChangeKind], after: datetime, until: datetime | None = None
) -> list[tuple[int, ChangeKind]]:
    """Return the URL number and the kind of each change in that time, oldest first."""
    query = select(*site_changes.c["url_id", "kind"]).where(db.owns(site_changes), site_changes.c.kind.in_(kinds))
    query = query.where(site_changes.c.at > after, *([site_changes.c.at <= until] if until else []))
    return [(number, ChangeKind(kind)) for number, kind in db.execute(query.order_by(site_changes.c.at)).all()]


def last_changes(db: JobDb, kinds: Collection[ChangeKind], numbers: Collection[int]) -> dict[int, ChangeKind]:
    """Return the latest change of these kinds to each of these URLs."""
    query = select(*site_changes.c["url_id", "kind"]).where(db.owns(site_changes), site_changes.c.kind.in_(kinds))
    query = query.where(db.among(site_changes.c.url_id, numbers)).order_by(site_changes.c.at)
    return {number: ChangeKind(kind) for number, kind in db.execute(query)}
