"""What a report on a period says. Only what is picked here reaches a reader, so no note, owner or message does."""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from statistics import median
from typing import NamedTuple

from blink.job.model import Job
from blink.job.site_login import has_login
from blink.links.redact import has_secret, redact, without_tags
from blink.links.urls import is_web
from blink.links.verdicts import Verdict
from blink.model.pages import Source
from blink.model.runs import RunKind
from blink.reports.from_store import shown_url
from blink.reports.model import VISITOR
from blink.reports.periodic.period import Period
from blink.store.alerts.records import alerts_on
from blink.store.db.job_db import JobDb
from blink.store.db.urls import urls_numbered
from blink.store.history.runs import StoredRun, run_history
from blink.store.periodic_reports import Naming, report_settings, was_read_with_login
from blink.store.queries.faults import Fault, faults_of
from blink.store.queries.link_results import results_by_number, verdict_counts
from blink.store.queries.link_search import count_unchecked
from blink.store.queries.page_links import link_usage, page_counts
from blink.store.queries.snapshots import SiteState
from blink.store.queries.sources import sources_of
from blink.util.clock import now

MAX_LISTED, _PAGES_TRIED = 50, 10
_NO_CAUSE = "The cause is no longer on record."


class ListedLink(NamedTuple):
    url: str
    text: str
    page: str
    pages: int
    cause: str
    found_on: date | None
    fixed_after: timedelta | None


class Coverage(NamedTuple):
    """What was known of the site at the end of the period."""

    pages: int
    links: int  # without the skipped ones
    skipped: int
    unverified: int
    is_whole: bool


@dataclass
class PeriodReport:
    site: str
    site_url: str
    period: Period
    written_on: date
    is_known: bool = False  # a page was read by the end of the period
    days_checked: int = 0
    days_down: int = 0
    lacks_runs: bool = False  # some were purged, so there may have been more such days
    coverage: Coverage | None = None
    at_start: int | None = None  # None if the records begin within the period
    found: int = 0
    fixed: int = 0
    excluded: int = 0
    left: int = 0
    ignored: int = 0  # broken at the end, and in none of the other counts
    usual_fix: timedelta | None = None  # the median
    causes: list[tuple[str, int]] = field(default_factory=list)
    trend: list[tuple[date, int | None]] = field(default_factory=list)  # the broken links at the end of each day
    names_links: bool = False
    fixed_links: list[ListedLink] = field(default_factory=list)
    left_links: list[ListedLink] = field(default_factory=list)


def may_have_private_pages(job: Job, db: JobDb) -> bool:
    """Return whether blink has, or has had, a login for the site. It cannot tell then which pages a visitor sees."""
    return has_login(job) or was_read_with_login(db)


def period_report(job: Job, db: JobDb, period: Period) -> PeriodReport:
    report = PeriodReport(_plain(job.meta.name), _plain(job.target.base_url), period, period.day_of(now()))
    state, end = SiteState(db), period.end
    runs = [run for kind in RunKind for run in run_history(db, kind) if run.finished_at and run.started_at < end]
    faults = [fault for fault in faults_of(db) if not fault.found_at or fault.found_at < end]
    reads = [run.started_at for run in runs if run.kind is RunKind.CRAWL and run.has_results and run.stats.pages_read]
    if state.site and state.site.crawled_at and state.site.crawled_at < end:  # that crawl may have been purged
        reads.append(state.site.crawled_at)
    changes = [at for fault in faults for at in (fault.found_at, fault.ended_at) if at and at < end]
    if not (page_counts(state).read and (known_since := min((*reads, *changes), default=None))):
        return report
    report.is_known, report.coverage = True, _coverage(job, state, runs, end)
    within = [run for run in runs if period.holds(run.started_at)]
    report.days_checked = len({period.day_of(run.started_at) for run in within if run.has_results and not run.failure})
    report.days_down = len({period.day_of(run.started_at) for run in within if run.met_outage})
    oldest = min((run for run in runs if run.kind is RunKind.CRAWL), key=lambda run: run.number, default=None)
    report.lacks_runs = not oldest or (oldest.number > 1 and oldest.started_at > period.start)

    counted = [fault for fault in faults if fault.ended_at or fault.link not in state.ignores]
    report.ignored = len(faults) - len(counted)
    _count(job, state, report, counted, known_since)
    return report


def _count(job: Job, state: SiteState, report: PeriodReport, faults: list[Fault], known_since: datetime) -> None:
    period, db = report.period, state.db
    found = [fault for fault in faults if period.holds(fault.found_at)]
    ended = [fault for fault in faults if period.holds(fault.ended_at)]
    fixed = [fault for fault in reversed(ended) if fault.is_fixed]
    left = [fault for fault in faults if not fault.ended_at or fault.ended_at >= period.end]
    report.found, report.fixed, report.excluded, report.left = (
        len(found),
        len(fixed),
        len(ended) - len(fixed),
        len(left),
    )
    durations = [fault.duration.total_seconds() for fault in fixed if fault.duration is not None]
    report.usual_fix = timedelta(seconds=median(durations)) if durations else None
    report.at_start, *counts = _broken_before(faults, [period.start, *map(period.end_of, period.days)], known_since)
    report.trend = list(zip(period.days, counts, strict=True))

    naming = report_settings(db).naming
    report.names_links = naming == Naming.ALWAYS or (naming == Naming.PUBLIC and not may_have_private_pages(job, db))
    details = _Details(job, state, period, [*found, *fixed, *left])
    report.causes = Counter(map(details.cause, found)).most_common()
    if report.names_links:
        left.sort(key=lambda fault: (-details.pages(fault), fault.found_at or known_since, fault.link))
        report.fixed_links, report.left_links = details.listed(fixed), details.listed(left)


def _broken_before(faults: list[Fault], moments: list[datetime], known_since: datetime) -> list[int | None]:
    starts = sorted(fault.found_at or known_since for fault in faults)
    ends = sorted(fault.ended_at for fault in faults if fault.ended_at)
    return [bisect_left(starts, at) - bisect_left(ends, at) if at > known_since else None for at in moments]


def _coverage(job: Job, state: SiteState, runs: list[StoredRun], end: datetime) -> Coverage | None:
    crawls = sorted((run for run in runs if run.kind is RunKind.CRAWL), key=lambda run: -run.number)
    is_whole = not crawls or (crawls[0].complete and not crawls[0].failure)
    if state.site and min(state.site.updated_at, now()) < end:
        counts, pages = verdict_counts(state), page_counts(state)
        is_whole &= not (state.site.outage or pages.unreadable or (job.link_check.external and count_unchecked(state)))
        pages_read = pages.read
    elif crawl := next((run for run in crawls if run.has_results), None):
        last = max((run for run in runs if run.crawl == crawl.number and run.has_results), key=lambda run: run.as_of)
        counts, pages_read = last.counts.verdicts, crawl.stats.pages_read
    else:
        return None
    skipped = counts.get(Verdict.SKIPPED, 0)
    return Coverage(pages_read, sum(counts.values()) - skipped, skipped, counts.get(Verdict.UNVERIFIED, 0), is_whole)


class _Details:
    """Why links were broken, and where. The site's state knows of those that still are, and alerts of the others."""

    def __init__(self, job: Job, state: SiteState, period: Period, faults: list[Fault]) -> None:
        self._job, self._state, self._period = job, state, period
        self._urls = urls_numbered(state.db, {fault.link for fault in faults})
        still = list({fault.link for fault in faults if not fault.ended_at})
        self._results, self._usage = results_by_number(state, still), link_usage(state, still)
        alerts = alerts_on(state.db, {self._urls[fault.link] for fault in faults if fault.ended_at})
        self._evidence = {link: alerts[url].evidence for link, url in self._urls.items() if url in alerts}

    def cause(self, fault: Fault) -> str:
        if fault.ended_at:
            return self._evidence[fault.link].reason.sentence if fault.link in self._evidence else _NO_CAUSE
        reason = self._results[fault.link].outcome.finding.reason
        return reason.sentence if reason else _NO_CAUSE

    def pages(self, fault: Fault) -> int:
        if fault.ended_at:
            return self._evidence[fault.link].source_count if fault.link in self._evidence else 0
        return self._usage[fault.link].pages if fault.link in self._usage else 0

    def listed(self, faults: list[Fault]) -> list[ListedLink]:
        """Describe the first of these. A link is named only with a page that holds it, and that needs no secret."""
        faults, links = faults[:MAX_LISTED], []
        still = [self._urls[fault.link] for fault in faults if not fault.ended_at]
        current = sources_of(self._state, still, lambda _, pages: pages[:_PAGES_TRIED])
        for fault in faults:
            url, evidence = self._urls[fault.link], self._evidence.get(fault.link)
            sources = current[url].listed if not fault.ended_at else evidence.sources if evidence else ()
            if source := min(filter(_is_public, sources), key=lambda each: each.is_copy, default=None):
                place = _plain(shown_url(self._job, url)), _plain(source.text), source.page, self.pages(fault)
                found_on = self._period.day_of(fault.found_at) if fault.found_at else None
                took = fault.duration if self._period.holds(fault.ended_at) else None
                links.append(ListedLink(*place, self.cause(fault), found_on, took))
        return links


def _is_public(source: Source) -> bool:
    return source.element != VISITOR and is_web(source.page) and not has_secret(source.page)


def _plain(text: str) -> str:
    return without_tags(redact(text))
