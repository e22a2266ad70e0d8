"""Say why a job's last crawl could not get into its site, so that the page can offer the way on."""

from enum import StrEnum, auto
from typing import NamedTuple

from blink.job.model import Job
from blink.links.urls import same_site
from blink.links.verdicts import Reason, Verdict
from blink.model.runs import IncompleteReason, RunKind
from blink.runs.site_rules import site_rules
from blink.store.db.job_db import JobDb
from blink.store.history.runs import last_finished
from blink.store.queries.link_results import results_on
from blink.store.queries.snapshots import RunSnapshot

_WRONG_ADDRESS = (
    *(Reason.NOT_FOUND, Reason.GONE, Reason.DNS_FAILURE, Reason.CONNECTION_FAILED, Reason.TLS_ERROR),
    *(Reason.BAD_RESPONSE, Reason.CLIENT_ERROR, Reason.SOFT_404, Reason.PARKED_DOMAIN),
)


class Cause(StrEnum):
    ADDRESS = auto()
    DOWN = auto()
    LOGIN = auto()
    REFUSED = auto()
    ROBOTS = auto()
    MOVED = auto()
    LEFT_OUT = auto()


class DeadEnd(NamedTuple):
    cause: Cause
    message: str
    leads_to: str = ""


def dead_end_of(job: Job, db: JobDb, was_read: bool) -> DeadEnd | None:
    """Return what stopped the last crawl at its start. `was_read` says whether any page of the site is known."""
    if not (crawl := last_finished(db, RunKind.CRAWL)):
        return None
    if was_read and crawl.stats.message_for(IncompleteReason.NETWORK_DOWN):  # the site is not to blame
        return None
    if lost := crawl.stats.message_for(IncompleteReason.SESSION_LOST):
        return DeadEnd(Cause.LOGIN, lost)
    start = next(iter(results_on(RunSnapshot(db, crawl, raw=True), list(site_rules(job).starts)[:1]).values()), None)
    if start is None or (crawl.stats.pages_read and start.outcome.finding.verdict is Verdict.OK):
        return None
    finding = start.outcome.finding
    message = finding.message.removeprefix("The site is down. ")
    if finding.reason is Reason.LOGIN_REQUIRED:
        return DeadEnd(Cause.LOGIN, message)
    if finding.final_url and not same_site(finding.final_url, start.url):
        return DeadEnd(Cause.MOVED, "", finding.final_url)
    if finding.reason in (Reason.FORBIDDEN, Reason.BOT_WALL):
        return DeadEnd(Cause.REFUSED, message)
    if finding.reason is Reason.ROBOTS or crawl.stats.message_for(IncompleteReason.ROBOTS):
        return DeadEnd(Cause.ROBOTS, message)
    if finding.reason is Reason.EXCLUDED:
        return DeadEnd(Cause.LEFT_OUT, message)
    if finding.verdict is Verdict.OK:
        return DeadEnd(Cause.ADDRESS, "It does not lead to a web page.")
    return DeadEnd(Cause.ADDRESS if finding.reason in _WRONG_ADDRESS and not was_read else Cause.DOWN, message)
