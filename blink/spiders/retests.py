"""Retest links or recheck a page at a person's request, and apply the result to the site's state at once."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from blink.alerts import workflow
from blink.alerts.from_run import close_incidents_that_are_over
from blink.alerts.from_state import sync_alerts
from blink.alerts.lifecycle import LinkState, Observation
from blink.errors import BlinkError
from blink.job.model import Job
from blink.links.urls import without_fragment
from blink.links.verdicts import FAILING, Verdict
from blink.model.alerts import Alert
from blink.runs.retest_run import RetestRun, in_thread, links_on
from blink.spiders.runner import run_plan
from blink.store.alerts.records import alerts_on
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.db.urls import url_number
from blink.store.queries.link_results import link_urls
from blink.store.queries.page_links import page_rows
from blink.store.queries.snapshots import SiteState
from blink.store.state.last_reads import confirm_change
from blink.util.clock import now


class PageRecheck(NamedTuple):
    """What came of rechecking a page."""

    problem: str  # why the page could not be read, if so
    fixed: int
    broken: int
    newly_broken: int = 0  # among those


async def retest(job: Job, store: JobStore, alerts: Sequence[Alert]) -> dict[str, Observation]:
    """Read again the pages that hold each link, request the links that they still hold, and update the alerts."""
    urls = [alert.url for alert in alerts]
    started = max([now(), *filter(None, (alert.retest_asked_at for alert in alerts))])  # clocks of machines differ
    try:
        run = await _run(job, store, started, urls)
        started, unanswered, notes = run.started_at, run.unanswered, await in_thread(store.read, run.notes)
    except BlinkError as error:
        unanswered, notes = dict.fromkeys(urls, str(error)), {}
    unsure = {
        url: Observation(LinkState.UNSURE, started, f"blink could not tell: {why}") for url, why in unanswered.items()
    }
    observations = await in_thread(store.write, lambda db: _update_alerts(job, db, unsure, notes))
    # Another process may have closed an alert meanwhile.
    closed = await in_thread(store.read, lambda db: alerts_on(db, set(urls) - observations.keys()))
    observations |= {url: Observation(LinkState.CLEARED, started, alert.resolution) for url, alert in closed.items()}
    return {url: observations[url] for url in urls}


async def recheck_page(job: Job, store: JobStore, url: str, confirm: bool = False) -> PageRecheck:
    """Read a page again, check its failing and new links and the failing links to it, and update the alerts.

    With `confirm`, the page is believed even if it has shrunk to almost nothing.
    """
    if not await in_thread(store.read, lambda db: page_rows(SiteState(db), [url_number(db, url)])):
        return PageRecheck("The site has no such page now.", 0, 0)
    if confirm:
        await in_thread(store.write, lambda db: confirm_change(db, url))
    before = await in_thread(store.read, lambda db: _links_of(db, url, [Verdict.BROKEN]))
    run = await _run(job, store, now(), await in_thread(store.read, lambda db: _links_of(db, url, FAILING)), url)
    await in_thread(store.write, lambda db: _update_alerts(job, db, {}, {}))
    after = await in_thread(store.read, lambda db: _links_of(db, url, [Verdict.BROKEN]))
    held = await in_thread(store.read, lambda db: links_on(db, [url])[url])
    return PageRecheck(run.problem_with(url), len(before - after), len(after & held.keys()), len(after - before))


async def _run(job: Job, store: JobStore, earliest: datetime, links: Collection[str], page: str = "") -> RetestRun:
    run = await in_thread(store.read, lambda db: RetestRun(job, store, db, earliest, links, page))
    await run_plan(run.plan)
    return run


def _update_alerts(
    job: Job, db: JobDb, unanswered: dict[str, Observation], notes: dict[str, str]
) -> dict[str, Observation]:
    observations = sync_alerts(job, db, now(), unanswered, notes)
    close_incidents_that_are_over(job, db)
    workflow.announce(job, db, now())
    return observations


def _links_of(db: JobDb, page: str, among: Collection[Verdict]) -> set[str]:
    """Return the links with these verdicts that a page holds, or that lead to it."""
    held = links_on(db, [page])[page]
    return {url for url in link_urls(SiteState(db), among) if url in held or without_fragment(url) == page}
