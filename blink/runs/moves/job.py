"""Store what a job's run has found of lost pages, once the run has ended."""

from collections.abc import Mapping, Sequence
from functools import partial

from blink.alerts.moved_pages import announce_moves
from blink.job.model import Job
from blink.links.urls import without_fragment
from blink.links.verdicts import Finding, Verdict
from blink.model.moves import Move
from blink.reports.wording import counted, printable
from blink.runs.dead_links import with_target
from blink.runs.moves.external import ExternalMoves
from blink.runs.moves.own import OwnMoves
from blink.store.db.database import retry_if_busy
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import Claim, StoredRun
from blink.store.queries.link_results import link_urls
from blink.store.queries.snapshots import SiteState
from blink.store.state.moves import amend_findings, suggested_targets
from blink.store.updates.replacements import replaced_links


class JobMoves:
    """Follows the lost pages of one crawl, check, or both."""

    def __init__(self, job: Job, store: JobStore, crawl: Claim | None, check: Claim | None) -> None:
        self._job, self._store = job, store
        self._claims = [claim for claim in (crawl, check) if claim]
        self._is_crawl = crawl is not None
        self.own, self.external = OwnMoves(job, store), ExternalMoves(job, store)

    def record(self, run: StoredRun, probes: Mapping[str, Finding], searched: Sequence[Move]) -> list[str]:
        """Store what has moved, and return the lines that say so. `run` has been applied to the state. Blocks."""
        if not run.has_results:
            return []
        if self._is_crawl:
            self.own.match(run)

        def write() -> list[str]:
            with self._store.write() as db:
                changed = self.external.save(db, run, searched) + (self.own.save(db, probes) if self._is_crawl else [])
                suggest_targets(db, changed, self._claims)
                return [*self._announce(db), *_replaced_lines(db)]

        return retry_if_busy(write)

    def _announce(self, db: JobDb) -> list[str]:
        if not self.own.has_news:
            return []
        return announce_moves(self._job, db)


def _replaced_lines(db: JobDb) -> list[str]:
    if not (links := replaced_links(SiteState(db, with_ignores=False))):
        return []
    count, (url, outcome, *_) = counted(len(links), "link leads", "links lead"), links[0]
    return [printable(f"Replaced: {count} to something else now, such as {url} {outcome.finding.message}")]


def suggest_targets(db: JobDb, sources: Sequence[str], claims: Sequence[Claim] = ()) -> None:
    """Make the targets of some moves the suggestions of the broken links that lead to their sources."""
    if lost := set(sources):
        broken = link_urls(SiteState(db, with_ignores=False), [Verdict.BROKEN])
        links = [url for url in broken if url in lost or without_fragment(url) in lost]
        amend_findings(db, links, partial(with_target, targets=suggested_targets(db)), claims)
