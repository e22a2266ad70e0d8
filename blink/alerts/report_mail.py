"""Queue the mail with a site's report on a period: each month, or when someone asks."""

from datetime import datetime, timedelta
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from blink.alerts.destinations import REPORT_READERS, public_url
from blink.alerts.transports.email.drafts import REPORT
from blink.job.model import Job
from blink.links.urls import host_of
from blink.reports.periodic.content import period_report
from blink.reports.periodic.period import LAST_MONTH, Period, period_named
from blink.reports.periodic.render import file_name, render
from blink.reports.periodic.team import read_team
from blink.store.alerts import outbox
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.periodic_reports import (
    ReportSettings,
    add_report_link,
    new_token,
    report_settings,
    save_report_settings,
)
from blink.util.clock import now

SHARED_PATH = "/shared/report"
_HOUR = 8  # on the first of the month, in the job's time zone


def shared_url(base: str, job: Job, token: str) -> str:
    """Return the link that needs no sign-in. Its token is in the query, which blink does not log."""
    return f"{base}{SHARED_PATH}?{urlencode({'site': job.meta.job_id, 'token': token})}"


def next_mail_after(job: Job, moment: datetime) -> datetime:
    local = moment.astimezone(ZoneInfo(job.schedule.timezone))
    first = local.replace(day=1, hour=_HOUR, minute=0, second=0, microsecond=0)
    return first if first > local else (first + timedelta(days=31)).replace(day=1)


def _is_due(job: Job, settings: ReportSettings) -> bool:
    return bool(settings.recipients and settings.mailed_at and next_mail_after(job, settings.mailed_at) <= now())


def queue_monthly_report(job: Job, store: JobStore) -> None:
    """Queue the report on last month if it is due. Of several months that were missed, only the last is sent."""
    with store.read() as db:
        settings = report_settings(db)
    if not (_is_due(job, settings) or (settings.mailed_at and settings.mailed_at > now())):
        return
    with store.write() as db:
        if _is_due(job, settings := report_settings(db)):
            queue_report(job, db, period_named(job, LAST_MONTH), "the monthly mail")
        # This also mends a time that was set by a clock that was wrong.
        save_report_settings(db, settings._replace(mailed_at=now()))


def queue_report(job: Job, db: JobDb, period: Period, by: str) -> list[str]:
    """Queue a mail to each of the report's recipients, with a link that is made for it. Returns the recipients."""
    if not (recipients := report_settings(db).recipients):
        return []
    report, team, url = period_report(job, db, period), read_team(job.root), ""
    if base := public_url(job):
        url = shared_url(base, job, token := new_token())
        add_report_link(db, token, host_of(job.target.base_url), period.name, "Sent by mail", by)
    body = {
        "subject": f"Link report for {report.site[:80]}, {period.title}",
        "text": render("mail.txt.jinja", report, team, url=url),
        "html": render("mail.html", report, team, url=url),
        "document": render("document.html", report, team),
        "file_name": file_name(job.meta.job_id, report),
        "at": now().isoformat(),
    }
    outbox.enqueue(db, REPORT_READERS.id, [outbox.Draft(REPORT, None, {"to": to, **body}) for to in recipients])
    return recipients


def change_report_settings(db: JobDb, naming: str, recipients: list[str]) -> None:
    """Save the settings. A mail that still waits for someone who was removed is dropped."""
    old = report_settings(db)
    save_report_settings(db, ReportSettings(naming, recipients, old.mailed_at if old.recipients else now()))
    waiting = (each for each in outbox.all_messages(db) if each.destination == REPORT_READERS.id)
    outbox.remove(db, [each.id for each in waiting if each.body["to"] not in recipients])
