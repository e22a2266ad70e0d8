"""Update a job's alerts and incidents from a run that has ended."""

from collections.abc import Sequence
from datetime import datetime

from blink.alerts import workflow
from blink.alerts.delivery import deliver
from blink.alerts.from_state import sync_alerts
from blink.alerts.job_health import BLOCKED, SITE, STALE_PAGES, WITHHELD_PAGES, close_incident, open_incident
from blink.alerts.notifications import JobNotification
from blink.alerts.publishing import publish
from blink.job.model import Job
from blink.model.runs import IncompleteReason, RunKind
from blink.model.state import STALE_AFTER
from blink.reports.wording import counted
from blink.store.alerts.incidents import open_incidents
from blink.store.db.database import retry_if_busy
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import Status, StoredRun, last_finished
from blink.store.queries.page_links import page_rows
from blink.store.queries.snapshots import SiteState
from blink.store.state.last_reads import withheld_pages
from blink.store.state.site import find_site
from blink.util.clock import now

_DELIVERY_SECONDS = 60  # that the end of a run may wait out a Retry-After; the rest stays queued


def alert_on(job: Job, store: JobStore, ended: Sequence[StoredRun]) -> None:
    """Update alerts and incidents, and send the notifications. `ended` is a crawl, a check, or both."""
    run = ended[-1]

    def record() -> None:
        with store.write() as db:
            moment = now()
            _update_incidents(job, db, ended, moment)
            if run.status is not Status.FAILED:
                sync_alerts(job, db, moment)
                workflow.apply_deadlines(job, db, moment)
                workflow.announce(job, db, moment)
            if (
                ended[0].kind is RunKind.CRAWL
                and run.has_results
                and run.status is Status.FINISHED
                and job.notifications.crawl_summary_on_run
            ):
                publish(job, db, _summary(ended[0], last_finished(db, RunKind.CRAWL, before=ended[0].number)))

    retry_if_busy(record)
    deliver(job, store, max_wait=0 if run.status is Status.INTERRUPTED else _DELIVERY_SECONDS)


def close_incidents_that_are_over(job: Job, db: JobDb) -> None:
    """Close the incidents that a retest has shown to be over. Only a run opens one."""
    if (site := find_site(db)) and not site.outage and (incidents := open_incidents(db)):
        close_incident(job, db, SITE)
        if WITHHELD_PAGES in incidents and not withheld_pages(db):
            close_incident(job, db, WITHHELD_PAGES)


def _update_incidents(job: Job, db: JobDb, ended: Sequence[StoredRun], at: datetime) -> None:
    """Open one incident for each cause: a crawl that an outage or a block explains is no second one."""
    first, state = ended[0], SiteState(db, with_ignores=False)
    outage, is_finished = state.site.outage if state.site else "", first.status is Status.FINISHED
    blocked = first.stats.message_for(IncompleteReason.BLOCKED) or ""
    _open_or_close(job, db, SITE, outage, at)
    if blocked or (is_finished and not outage):
        _open_or_close(job, db, BLOCKED, blocked, at)
    if first.failure and not ((outage or blocked) and is_finished):
        open_incident(job, db, first.kind.task_type, first.failure, at)
    elif is_finished and not (outage or blocked):
        for run in ended:
            close_incident(job, db, run.kind.task_type)
        _report_withheld_pages(job, db, first, at)
    if not outage:
        _open_or_close(job, db, STALE_PAGES, _stale_pages(state), at)


def _report_withheld_pages(job: Job, db: JobDb, run: StoredRun, at: datetime) -> None:
    """Tell of pages that now give a refusal or a stand-in. Their links are not broken, so no alert does."""
    if not (pages := withheld_pages(db)):
        close_incident(job, db, WITHHELD_PAGES)
        return
    new = [page for page in pages if run.started_at <= page.since <= at]
    url, why, _ = (new or pages)[0]
    message = f"{counted(len(pages), 'page')}, such as {url} {why} The links there are as they were last seen."
    open_incident(job, db, WITHHELD_PAGES, message, at, has_grown=bool(new))


def _open_or_close(job: Job, db: JobDb, subject: str, problem: str, at: datetime) -> None:
    if problem:
        open_incident(job, db, subject, problem, at)
    else:
        close_incident(job, db, subject)


def _stale_pages(state: SiteState) -> str:
    stale = sorted(page for page in page_rows(state, only_unread=True) if page.is_stale and not page.loaded)
    if not stale:
        return ""
    count, first = counted(len(stale), "page"), stale[0]
    return f"{count} could not be read for over {STALE_AFTER.days} days, such as {first.url} {first.message}"


def _summary(crawl: StoredRun, previous: StoredRun | None) -> JobNotification:
    def figures(run: StoredRun) -> dict[str, int]:
        return {
            "pages_visited": run.stats.pages,
            "pages_failed": run.stats.pages_failed,
            "links_discovered": run.stats.links,
        }

    changing = figures(crawl)
    changes = {name: changing[name] - figure for name, figure in figures(previous).items()} if previous else {}
    labels = {"pages_visited": "Pages visited", "pages_failed": "Pages failed", "links_discovered": "Links found"}
    lines = [
        f"{label}: {changing[name]:,}" + (f" ({changes[name]:+,})" if changes else "") for name, label in labels.items()
    ]
    left_out, external = sum(crawl.stats.ignored.values()), crawl.counts.external
    lines += [f"External links: {external:,}", f"Left out by rules: {left_out:,}"]
    lines += [f"Incomplete: {entry.message}" for entry in crawl.stats.incomplete]
    facts: dict[str, str | int | None] = {
        "run_id": crawl.number,
        "previous_run_id": previous.number if previous else None,
        **changing,
        **{f"{name}_change": changes.get(name) for name in changing},
        "external_unique": external,
        "ignored_internal_links": left_out,
    }
    against = f", compared with crawl {previous.number}" if previous else ""
    return JobNotification("crawl.finished", f"Crawl {crawl.number} has ended{against}", "\n".join(lines), facts)
