"""Incidents: notify once when a job cannot monitor its site, and once when it can again."""

from datetime import datetime

from blink.alerts.delivery import deliver
from blink.alerts.destinations import destinations_of
from blink.alerts.notifications import JobNotification
from blink.alerts.publishing import publish
from blink.alerts.wording import INCIDENT_TITLES, RECOVERY_TITLES, format_time
from blink.job.model import Job
from blink.links.redact import redact
from blink.model.runs import RunKind
from blink.store.alerts.incidents import JobIncident, open_incidents, remove_incident, save_incident
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.util.clock import now

# An incident's subject is one of these, or a `RunKind.task_type`.
SITE, BLOCKED, JOB_FILE = "site", "blocked", "job_file"
WITHHELD_PAGES, STALE_PAGES = "withheld_pages", "stale_pages"

_MAX_ERROR_LENGTH = 1000


def run_failed(job: Job, store: JobStore, kind: RunKind, error: str) -> None:
    """Open an incident for a run that crashed, hung, was killed or could not start, and send it. Blocks."""
    with store.write() as db:
        open_incident(job, db, kind.task_type, error, now())
    deliver(job, store)


def open_incident(job: Job, db: JobDb, subject: str, error: str, at: datetime, has_grown: bool = False) -> None:
    """Store an incident and queue its notification, unless it was announced already and has not grown."""
    known, error = open_incidents(db).get(subject), redact(error).strip()[:_MAX_ERROR_LENGTH]
    if known and known.announced and not has_grown:
        return
    since = known.since if known else at
    save_incident(db, JobIncident(subject, since, error, announced=bool(destinations_of(job))))
    publish(job, db, JobNotification("job.failing", INCIDENT_TITLES[subject], error, {"subject": subject}))


def close_incident(job: Job, db: JobDb, subject: str) -> None:
    """Remove an incident, and announce the recovery if the incident was announced."""
    if known := open_incidents(db).get(subject):
        remove_incident(db, subject)
        if known.announced:
            detail = f"The problem began on {format_time(known.since)}."
            publish(job, db, JobNotification("job.recovered", RECOVERY_TITLES[subject], detail, {"subject": subject}))
