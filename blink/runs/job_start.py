"""Start a job's run in the store, and make its plan from what earlier runs left."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from blink.check.cache import EveryLink
from blink.download.options import SessionOptions
from blink.errors import BlinkError, NothingToCheckError
from blink.extract.parser_worker import SourceDetail
from blink.items import LinkItem
from blink.job import paths
from blink.job.model import Job
from blink.job.site_login import has_login
from blink.links.urls import page_of
from blink.links.verdicts import Reason
from blink.model.runs import IncompleteReason, RunKind
from blink.reports.traffic import Traffic
from blink.runs.job_recorder import JobRecorder
from blink.runs.job_store import open_store
from blink.runs.known_site import StoredSite
from blink.runs.logs import attach_log
from blink.runs.plan import RunPlan
from blink.runs.recorder import Listener
from blink.runs.site_cache import site_cache
from blink.runs.site_rules import needs_crawl
from blink.runs.writer.client import WriterClient
from blink.store.alerts.records import awaiting_retest
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import Status, existing_run, find_run, run_history, start_check, start_crawl
from blink.store.history.verdicts import FAILING
from blink.store.periodic_reports import note_read_with_login
from blink.store.queries.link_results import link_results, link_urls, working_addresses
from blink.store.queries.read_order import read_order
from blink.store.queries.snapshots import RunSnapshot, SiteState, Snapshot
from blink.store.state.link_access import read_access

log = logging.getLogger(__name__)

# Only a crawl can tell these, and a request for them is what the rule forbids.
_CRAWL_RULES = (
    Reason.CRAWL_TRAP,
    Reason.SIGN_OUT,
    Reason.ACTION_LINK,
    Reason.TOOL_VIEW,
    Reason.SAME_MISTAKE,
    Reason.ONLY_IN_COPIES,
    Reason.ONLY_IN_HISTORY,
)
_RECENT_CRAWLS = 20
_MAY_NEED_REQUEST = (Reason.EXTERNAL, Reason.ROBOTS, Reason.NOT_CHECKED)


def start_job_crawl(
    job: Job,
    writer: WriterClient,
    db: str | Path | None,
    traffic: Traffic,
    *,
    check: bool,
    resume: bool,
    use_cache: bool,
    listener: Listener | None = None,
) -> RunPlan:
    with _store_for_run(job, db) as store:
        with store.write() as transaction:
            latest = find_run(transaction, RunKind.CRAWL)
            crawl = start_crawl(transaction, resume)
            if has_login(job):
                note_read_with_login(transaction)
            its_check = start_check(transaction, crawl.step.number) if check else None
        resumed = latest and latest.number == crawl.step.number
        with store.read() as transaction:
            state = SiteState(transaction, with_ignores=False)
            worked, failing = working_addresses(state), link_urls(state, FAILING)
            access = read_access(transaction)
            goes_on = latest and not resumed and _was_cut_short(job, transaction)
            order = read_order(state, job.crawl.max_depth) if goes_on else []
        extra_links = list(dict.fromkeys(row.target for row in traffic.not_found))
        if resume and not resumed:
            log.warning("No crawl was left unfinished, so a new one starts.")
        log.info("%s crawl %d of %s.", "Resuming" if resumed else "Starting", crawl.step.number, job.meta.job_id)
        recorder = JobRecorder(job, store, writer, crawl, its_check, listener, extra_links, order)
    options = SessionOptions(
        artifacts=paths.artifacts_dir(job),
        source_detail=SourceDetail.ALL_WITH_LINES,
        robots_copies=recorder.robots_copies,
        known_page=recorder.known_page,
        known_urls=() if resumed else recorder.known_urls(worked),
        memory=site_cache(job, paths.cache_path(job)),
        access=access,
        worked_before=worked,
        failed_before=set(map(page_of, failing)),
        crawl_number=crawl.step.number,
        known_site=StoredSite(store, is_crawl=True),
        first_concurrency=latest.stats.site_window if latest else None,
    )
    return RunPlan(
        job,
        recorder,
        recorder.stats,
        options,
        extra_links=extra_links,
        read_order=order,
        check_external=check,
        cache_path=paths.cache_path(job) if check else None,
        uncached=failing if use_cache else EveryLink(),  # the cache may remember a link from before it broke
        views_of=traffic.views_of,
    )


def start_job_check(
    job: Job,
    writer: WriterClient,
    db: str | Path | None,
    *,
    has_credentials: bool,
    run_id: int | None,
    limit: int | None,
    listener: Listener | None = None,
) -> RunPlan:
    with _store_for_run(job, db) as store:
        if not job.link_check.enabled:
            raise NothingToCheckError("Link checks are turned off for this job (link_check.enabled).")
        with store.write() as transaction:
            crawl, snapshot = _links_to_check(transaction, run_id)
            results, worked = link_results(snapshot), working_addresses(snapshot)
            check = start_check(transaction, crawl)
            retests = {alert.url for alert in awaiting_retest(transaction)}
            access = read_access(transaction)
        recorder = JobRecorder(job, store, writer, None, check, listener)
    ranked, carried, is_for_crawl = [], [], needs_crawl(job, access, has_credentials)
    for url, outcome, checked_at, *_ in results:
        finding = outcome.finding
        if finding.reason in _CRAWL_RULES or is_for_crawl(url, outcome.internal and finding.stage != "rule"):
            carried.append(LinkItem(url, replace(finding, checked_at=checked_at), outcome.internal))
        else:
            needs_no_request = finding.stage == "rule" and finding.reason not in _MAY_NEED_REQUEST
            ranked.append((url not in retests, needs_no_request, outcome.internal, url))
    links = [url for *_, url in sorted(ranked)][: limit or None]
    log.info("Starting check %d of %s: %d links of crawl %d.", check.step.number, store.name, len(links), crawl)
    if left_out := len(ranked) - len(links):
        recorder.stats.mark_incomplete(IncompleteReason.CAP, f"The limit of {limit} left {left_out} links unchecked.")
    options = SessionOptions(
        artifacts=paths.artifacts_dir(job),
        access=access,
        robots_copies=recorder.robots_copies,
        worked_before=worked,
        known_site=StoredSite(store),
    )
    warned = {url: outcome.finding.warnings for url, outcome, *_ in results if outcome.finding.warnings}
    return RunPlan(job, recorder, recorder.stats, options, links=links, carried=carried, warned=warned)


@contextmanager
def _store_for_run(job: Job, db: str | Path | None) -> Iterator[JobStore]:
    """Open the store, and leave it open unless the block fails."""
    with ExitStack() as on_error:
        attach_log(paths.logs_dir(job))
        paths.artifacts_dir(job).mkdir(exist_ok=True)
        yield on_error.enter_context(open_store(job, db))
        on_error.pop_all()


def _was_cut_short(job: Job, db: JobDb) -> bool:
    """Return whether the last crawl that read anything was stopped, or reached its limit of time or of pages."""
    crawls = (run for run in run_history(db, RunKind.CRAWL, _RECENT_CRAWLS) if run.finished_at and run.stats.pages_read)
    if not (last := next(crawls, None)):
        return False
    if last.status is Status.INTERRUPTED:
        return True
    # The depth limit is a cap too, but no later crawl gets past it.
    limits = ((job.crawl.max_pages_per_run, last.stats.pages), (job.crawl.max_runtime_seconds, last.seconds))
    at_limit = job.crawl.max_depth is None or any(limit and used >= limit for limit, used in limits)
    return at_limit and last.stats.message_for(IncompleteReason.CAP) is not None


def _links_to_check(db: JobDb, run_id: int | None) -> tuple[int, Snapshot]:
    """Return a crawl's number, and the links of the site's state or of the earlier crawl that is named."""
    state = SiteState(db, with_ignores=False)
    if state.site and state.site.crawl and run_id in (None, state.site.crawl):
        return state.site.crawl, state
    if run_id is None:
        raise NothingToCheckError("No crawl of this job has finished yet. Start one with `blink crawl run`.")
    crawl = existing_run(db, RunKind.CRAWL, run_id)
    if crawl.status is Status.RUNNING:
        raise BlinkError(f"crawl {run_id} is still running. Wait for it, or name an earlier one.")
    return crawl.number, RunSnapshot(db, crawl)
