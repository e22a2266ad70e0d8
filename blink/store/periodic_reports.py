"""The settings of a site's report on a period, and the links that share it."""

import secrets
from datetime import datetime
from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from blink.store.db.job_db import JobDb
from blink.store.tables.periodic_reports import logins_used, report_links, report_options
from blink.util.clock import now


class Naming(StrEnum):
    """When a report names links and pages."""

    PUBLIC = "public"  # unless the site is or was read with a login
    NEVER = "never"
    ALWAYS = "always"


class ReportSettings(NamedTuple):
    naming: str
    recipients: list[str]
    mailed_at: datetime | None


class ReportLink(NamedTuple):
    id: int
    period: str
    label: str
    created_by: str
    created_at: datetime


def report_settings(db: JobDb) -> ReportSettings:
    row = db.execute(select(*report_options.c[ReportSettings._fields]).where(db.owns(report_options))).first()
    return ReportSettings._make(row) if row else ReportSettings(Naming.PUBLIC.value, [], None)


def save_report_settings(db: JobDb, settings: ReportSettings) -> None:
    db.execute(delete(report_options).where(db.owns(report_options)))
    db.execute(insert(report_options).values(job_id=db.job_id, **settings._asdict()))


def _digest(token: str) -> str:
    return sha256(token.encode(errors="replace")).hexdigest()


def new_token() -> str:
    return secrets.token_hex(20)


def add_report_link(db: JobDb, token: str, host: str, period: str, label: str, created_by: str) -> None:
    link = ReportLink(db.take_numbers("report link")[0], period, label, created_by, now())
    db.execute(insert(report_links).values(job_id=db.job_id, digest=_digest(token), host=host, **link._asdict()))


def list_report_links(db: JobDb, host: str, token: str | None = None) -> list[ReportLink]:
    """Return the links that work, newest first, or only the one with this token."""
    query = select(*report_links.c[ReportLink._fields]).where(db.owns(report_links), report_links.c.host == host)
    if token is not None:
        query = query.where(report_links.c.digest == _digest(token))
    return list(map(ReportLink._make, db.execute(query.order_by(report_links.c.id.desc()))))


def revoke_report_link(db: JobDb, number: int) -> bool:
    return bool(db.execute(delete(report_links).where(db.owns(report_links), report_links.c.id == number)).rowcount)


def was_read_with_login(db: JobDb) -> bool:
    return db.execute(select(logins_used).where(db.owns(logins_used))).first() is not None


def note_read_with_login(db: JobDb) -> None:
    if not was_read_with_login(db):
        db.execute(insert(logins_used).values(job_id=db.job_id, since=now()))
