"""The period that a job's next weekly digest covers."""

from datetime import datetime

from sqlalchemy import delete, insert, select

from blink.store.db.job_db import JobDb
from blink.store.tables.alerts import digests


def digest_period_start(db: JobDb) -> datetime | None:
    since: datetime | None = db.execute(select(digests.c.since).where(db.owns(digests))).scalar()
    return since


def start_digest_period(db: JobDb, since: datetime) -> None:
    db.execute(delete(digests).where(db.owns(digests)))
    db.execute(insert(digests).values(job_id=db.job_id, since=since))
