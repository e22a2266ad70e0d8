"""Keep a job's events in order, whatever the clock does."""

from datetime import datetime, timedelta

from sqlalchemy import func, select

from blink.store.db.job_db import JobDb
from blink.store.tables.alerts import alerts
from blink.store.tables.jobs import runs
from blink.store.tables.state import sites
from blink.util.clock import now

_TICK = timedelta(milliseconds=1)


def next_update(db: JobDb) -> datetime:
    """Return the time by which to order the job's next event: a run's start, an update of the state, or an alert's end.

    It is the clock's time, unless that would not come after every earlier event. So runs keep their order whatever
    the clock does.
    """
    columns = (sites.c.updated_at, runs.c.as_of, alerts.c.as_of)
    latest = (select(func.max(column)).where(db.owns(column.table)).scalar_subquery() for column in columns)
    return max([now(), *(time + _TICK for time in db.execute(select(*latest)).one() if time)])
