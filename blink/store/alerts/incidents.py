"""Open incidents: the failures that keep a job from monitoring its site."""

from datetime import datetime
from typing import NamedTuple

from sqlalchemy import delete, insert, select

from blink.store.db.job_db import JobDb
from blink.store.tables.alerts import job_troubles


class JobIncident(NamedTuple):
    subject: str  # "site", "crawl", "link_check", "job_file" or "stale_pages"
    since: datetime
    message: str
    announced: bool


def open_incidents(db: JobDb) -> dict[str, JobIncident]:
    query = select(*job_troubles.c[JobIncident._fields]).where(db.owns(job_troubles)).order_by(job_troubles.c.since)
    return {row.subject: JobIncident._make(row) for row in db.execute(query)}


def save_incident(db: JobDb, incident: JobIncident) -> None:
    remove_incident(db, incident.subject)
    db.execute(insert(job_troubles).values(job_id=db.job_id, **incident._asdict()))


def remove_incident(db: JobDb, subject: str) -> None:
    db.execute(delete(job_troubles).where(db.owns(job_troubles), job_troubles.c.subject == subject))
