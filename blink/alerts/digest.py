"""The weekly digest: what broke, what was fixed, and what is still broken."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from blink.alerts.destinations import destinations_of
from blink.alerts.notifications import Digest
from blink.alerts.publishing import publish
from blink.alerts.wording import INCIDENT_TITLES
from blink.job.model import EmailDestination, Job
from blink.model.state import ChangeKind
from blink.store.alerts.digests import digest_period_start, start_digest_period
from blink.store.alerts.incidents import open_incidents
from blink.store.alerts.records import active_alerts
from blink.store.db.job_db import JobDb
from blink.store.state.site import changes_between, find_site

_HOUR = 8  # on Monday, in the job's time zone


def is_digest_due(job: Job, db: JobDb, now: datetime) -> bool:
    """Return whether the digest's period has ended, or has yet to start."""
    wanted = any(isinstance(each, EmailDestination) and each.weekly_digest for each in destinations_of(job))
    if not wanted or not find_site(db):
        return False
    since = digest_period_start(db)
    # A period that starts in the future was set by a clock that was wrong.
    return since is None or since > now or since < _last_monday(now.astimezone(ZoneInfo(job.schedule.timezone)))


def queue_digest(job: Job, db: JobDb, now: datetime) -> None:
    """Queue the digest if it is due. Several missed weeks are sent as one."""
    if not is_digest_due(job, db, now):
        return
    since, site = digest_period_start(db), find_site(db)
    start_digest_period(db, now)
    if since and site and since < now:
        changes = set(changes_between(db, (ChangeKind.BROKE, ChangeKind.FIXED), since, now))
        broke = sum(kind is ChangeKind.BROKE for _, kind in changes)
        active = [alert for alert in active_alerts(db) if not alert.ignore_until]
        incidents = [(INCIDENT_TITLES[each.subject], each.message) for each in open_incidents(db).values()]
        publish(job, db, Digest(since, min(site.updated_at, now), broke, len(changes) - broke, active, incidents))


def _last_monday(local: datetime) -> datetime:
    monday = (local - timedelta(days=local.weekday())).replace(hour=_HOUR, minute=0, second=0, microsecond=0)
    return monday if monday <= local else monday - timedelta(weeks=1)
