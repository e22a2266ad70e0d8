"""The summary of each job, for the overview, the API and the metrics."""

import logging
from dataclasses import dataclass, field
from typing import NamedTuple

from blink.errors import BlinkError
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.model.state import SiteStatus
from blink.store.db.job_db import JobDb
from blink.store.history.runs import Status, StoredRun, run_history
from blink.store.queries.page_links import PageCounts
from blink.store.queries.snapshots import SiteState
from blink.web.server import Server
from blink.web.snapshot import Results

logger = logging.getLogger(__name__)


class JobState(NamedTuple):
    """How a job stands, as its badge shows it."""

    label: str
    tone: str  # a CSS class


@dataclass
class Summary:
    """A job's recent runs and current state."""

    job: Job
    crawls: list[StoredRun] = field(default_factory=list)  # newest first
    checks: list[StoredRun] = field(default_factory=list)
    results: Results | None = None  # usable only within the transaction, so the next fields copy what lists need
    status: SiteStatus | None = None
    counts: dict[str, int] = field(default_factory=dict)
    unchecked: int = 0
    ignored: int = 0
    pages: PageCounts | None = None
    stale_pages: int = 0
    unreadable: bool = False

    @property
    def live(self) -> list[StoredRun]:
        return [run for run in (*self.crawls, *self.checks) if run.status is Status.RUNNING]

    @property
    def last_ended(self) -> StoredRun | None:
        ended = [run for run in (*self.checks[:3], *self.crawls[:3]) if run.finished_at]
        return max(ended, key=lambda run: run.as_of, default=None)

    @property
    def broken(self) -> int:
        return self.counts.get("broken", 0)

    @property
    def trend(self) -> list[StoredRun]:
        """The runs to chart, oldest first."""
        return [run for run in reversed(self.checks or self.crawls) if run.status is not Status.RUNNING]

    @property
    def state(self) -> JobState:
        if self.unreadable:
            return JobState("unreadable", "bad")
        if self.status is SiteStatus.DOWN:
            return JobState("site is down", "bad")
        if self.last_ended and self.last_ended.status is Status.FAILED:
            return JobState("last run failed", "bad")
        if self.last_ended and self.last_ended.was_blocked:
            return JobState("blink is blocked", "bad")
        if self.broken:
            return JobState("broken links", "bad")
        if not self.status:
            return JobState("interrupted", "warn") if self.last_ended else JobState("no run yet", "")
        runs = (*self.crawls[:1], self.last_ended)
        gaps = (entry for run in runs if run and run.finished_at for entry in run.stats.incomplete)
        if self.status is SiteStatus.PARTLY_UNREADABLE or not all(entry.is_cap for entry in gaps):
            return JobState("incomplete", "warn")
        return JobState("links not checked", "warn") if self.unchecked else JobState("healthy", "good")

    @property
    def urgency(self) -> tuple[bool, int, bool, int]:
        """A sort key that puts the jobs that need attention first."""
        tone = ("bad", "warn", "good", "").index(self.state.tone)
        return not self.job.meta.enabled, tone, self.status is not SiteStatus.DOWN, -self.broken


def summary_of(job: Job, db: JobDb, runs: int) -> Summary:
    summary = Summary(job, run_history(db, RunKind.CRAWL, runs), run_history(db, RunKind.CHECK, runs))
    if (state := SiteState(db)).site:
        summary.results = results = Results(job, state)
        summary.status, summary.counts, summary.unchecked = results.status, results.counts, results.unchecked
        summary.ignored, summary.pages, summary.stale_pages = (
            len(results.ignored),
            results.page_counts,
            results.stale_pages,
        )
    return summary


def summaries_of(server: Server, jobs: list[Job], runs: int) -> list[Summary]:
    """Summarize each job. One with a damaged database is marked unreadable, and does not hide the others."""
    summaries = []
    for job in jobs:
        try:
            with server.stores.of(job).read() as db:
                summaries.append(summary_of(job, db, runs))
        except BlinkError as error:
            logger.error("%s", error)
            summaries.append(Summary(job, unreadable=True))
    return summaries
