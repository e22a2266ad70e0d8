"""Start a job's run in the store, and read what earlier runs left for it."""

from dataclasses import replace

from blink.errors import BlinkError, NothingToCheckError
from blink.items import LinkItem
from blink.job.model import Job
from blink.job.site_login import has_login
from blink.links.urls import page_of
from blink.links.verdicts import FAILING, Reason, Verdict
from blink.model.runs import IncompleteReason, RunKind
from blink.runs.site_rules import needs_crawl
from blink.runs.writer.config import WriterConfig, writer_config
from blink.runs.writer.messages import SiteMemory, StartedCheck, StartedCrawl
from blink.store.alerts.records import awaiting_retest
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history import runs
from blink.store.history.files import robots_copies
from blink.store.history.page_writes import reusable_pages
from blink.store.history.runs import Status, existing_run, find_run, run_history
from blink.store.periodic_reports import note_read_with_login
from blink.store.queries.link_results import link_results, link_urls, working_addresses
from blink.store.queries.read_order import read_order
from blink.store.queries.snapshots import RunSnapshot, SiteState, Snapshot
from blink.store.state.ignore_rules import all_rules
from blink.store.state.last_reads import page_sizes
from blink.store.state.link_access import read_access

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


def start_crawl(job: Job, store: JobStore, pid: int, check: bool, resume: bool) -> tuple[WriterConfig, StartedCrawl]:
    with store.write() as db:
        latest = find_run(db, RunKind.CRAWL)
        crawl = runs.start_crawl(db, resume, pid)
        if has_login(job):
            note_read_with_login(db)
        config = writer_config(job, crawl, runs.start_check(db, crawl.step.number, pid) if check else None)
    number, concurrency = crawl.step.number, latest.stats.site_window if latest else None
    is_resumed = latest is not None and latest.number == number
    with store.read() as db:
        state = SiteState(db, with_ignores=False)
        order = read_order(state, job.crawl.max_depth) if not is_resumed and _was_cut_short(job, db) else []
        known, failing = reusable_pages(db, config.fingerprint, number), link_urls(state, FAILING)
        started = StartedCrawl(number, is_resumed, _memory_of(state), known, failing, order, concurrency)
    return config._replace(read_order=order), started


def start_check(
    job: Job, store: JobStore, pid: int, has_credentials: bool, run_id: int | None
) -> tuple[WriterConfig, StartedCheck]:
    if not job.link_check.enabled:
        raise NothingToCheckError("Link checks are turned off for this job (link_check.enabled).")
    with store.write() as db:
        crawl, snapshot = _links_to_check(db, run_id)
        results, memory = link_results(snapshot), _memory_of(snapshot)
        check = runs.start_check(db, crawl, pid)
        retests = {alert.url for alert in awaiting_retest(db)}
    ranked, carried, is_for_crawl = [], [], needs_crawl(job, memory.access, has_credentials)
    for url, outcome, checked_at, *_ in results:
        finding = outcome.finding
        if finding.reason in _CRAWL_RULES or is_for_crawl(url, outcome.internal and finding.stage != "rule"):
            carried.append(LinkItem(url, replace(finding, checked_at=checked_at), outcome.internal))
        else:
            needs_no_request = finding.stage == "rule" and finding.reason not in _MAY_NEED_REQUEST
            ranked.append((url not in retests, needs_no_request, outcome.internal, url))
    links = [url for *_, url in sorted(ranked)]
    warned = {url: outcome.finding.warnings for url, outcome, *_ in results if outcome.finding.warnings}
    return writer_config(job, None, check), StartedCheck(check.step.number, crawl, memory, links, carried, warned)


def _memory_of(snapshot: Snapshot) -> SiteMemory:
    db = snapshot.db
    broken = set(map(page_of, link_urls(SiteState(db, with_ignores=False), [Verdict.BROKEN])))
    rules = [rule for rule in all_rules(db) if rule.active]
    return SiteMemory(working_addresses(snapshot), broken, page_sizes(db), read_access(db), robots_copies(db), rules)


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
