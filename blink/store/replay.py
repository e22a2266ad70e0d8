"""Build the state of each site from its stored runs, for a database that was written before there was one."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import ColumnElement, Connection, select

from blink.links.verdicts import Reason, Verdict
from blink.model.runs import RunKind
from blink.model.state import SiteRules
from blink.store.jobs import JobDb
from blink.store.runs import Status, StoredRun, run_history
from blink.store.site_links import link_numbers
from blink.store.site_updates import CrawlFacts, RunFacts, apply_run
from blink.store.snapshots import RunSnapshot
from blink.store.spans import covers
from blink.store.tables.jobs import jobs
from blink.store.tables.state import site_links
from blink.store.tables.verdicts import verdicts
from blink.store.urls import page_url, urls_numbered
from blink.store.verdicts import FAILING, STATE_COLUMNS, Outcome, of_run, outcome_from

_CHECKS = 10  # the verdicts of earlier ones have been replaced since


def replay_all_jobs(connection: Connection) -> None:
    for job_id in connection.execute(select(jobs.c.id)).scalars().all():
        _replay(JobDb(connection, job_id))


def _replay(db: JobDb) -> None:
    crawls, checks = (
        [run for run in run_history(db, kind) if run.status in (Status.FINISHED, Status.INTERRUPTED)]
        for kind in RunKind
    )
    # A crawl and its own check have the same verdicts, and are one run to the state.
    ends = {crawl.number: crawl.finished_at for crawl in crawls}
    own = {check.crawl: check for check in checks if (end := ends.get(check.crawl)) and check.started_at < end}
    alone = [check for check in checks if own.get(check.crawl) is not check][:_CHECKS]
    ordered = sorted((*crawls, *alone), key=lambda run: run.finished_at or run.started_at)
    rules, last, readers = SiteRules([]), None, {kind: _Outcomes(db, kind) for kind in RunKind}
    for index, run in enumerate(ordered):
        reader = readers[run.kind]
        reader.move_to(run.number)
        if run.kind is RunKind.CHECK:
            facts = RunFacts(run.started_at, run.stats, reader.outcomes, check=run.number)
        else:
            rules = SiteRules(_starts(db, run, reader.outcomes) or rules.starts)
            crawl = CrawlFacts(run.number, run.started_at, read_all_sitemaps=run.complete)
            check = own.get(run.number)
            facts = RunFacts(run.started_at, run.stats, reader.outcomes, crawl, check.number if check else None)
            # Most of the time would go on noting that a link is as it was, which the next crawl notes again.
            if index and [each.kind for each in ordered[index - 1 : index + 2]] == [RunKind.CRAWL] * 3:
                facts = replace(facts, steady=reader.steady_until(ordered[index + 1].number))
        at = run.finished_at or run.started_at
        last = max(at, last + timedelta(milliseconds=1)) if last else at
        apply_run(db, rules, facts, last)


class _Outcomes:
    """The outcomes of one run after another. It reads only the rows that differ from those of the run before."""

    def __init__(self, db: JobDb, kind: RunKind) -> None:
        self._db, self._kind, self._run = db, kind, 0
        self._new: set[int] = set()
        self._delicate: set[int] = set()  # what these do to the state depends on how the rest of their run went
        self.outcomes: dict[int, Outcome] = {}

    def move_to(self, run: int) -> None:
        for link in self._ending_before(run):
            del self.outcomes[link]
            self._delicate.discard(link)
        query = select(verdicts.c.url_id, *STATE_COLUMNS).where(self._only_in(run, self._run))
        new = {row[0]: outcome_from(row[1:]) for row in self._db.execute(query)}
        self.outcomes |= new
        self._delicate.update(
            link for link, (_, found, *_) in new.items() if found.verdict in FAILING or found.reason is Reason.ROBOTS
        )
        self._new, self._run = set(new), run

    def steady_until(self, following: int) -> set[int]:
        """Return the links that do not fail, and have one outcome in the run before, this one and the following."""
        settled = link_numbers(self._db, site_links.c.verdict.not_in(FAILING))
        settled -= self._new | self._delicate | self._ending_before(following)
        return settled

    def _ending_before(self, run: int) -> set[int]:
        return self._db.number_set(select(verdicts.c.url_id).where(self._only_in(self._run, run)))

    def _only_in(self, run: int, other: int) -> ColumnElement[bool]:
        return of_run(self._db, self._kind, run) & ~covers(verdicts, other)


def _starts(db: JobDb, crawl: StoredRun, outcomes: Mapping[int, Outcome]) -> list[str]:
    """Return the links that led to a crawl's pages of depth 0. The job's settings are not stored."""
    pages = RunSnapshot(db, crawl).pages
    first = set(db.columns(select(page_url(pages)).where(pages.c.depth == 0, ~pages.c.stylesheet))[0])
    redirected = [
        link
        for link, outcome in outcomes.items()
        if outcome.internal and outcome.finding.final_url in first and outcome.finding.verdict is Verdict.OK
    ]
    return sorted(first.union(urls_numbered(db, redirected).values()))
