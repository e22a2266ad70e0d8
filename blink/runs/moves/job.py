"""The part of a job's run that follows lost pages: its requests, and what it stores once the run has ended."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from blink.items import PageItem
from blink.job.model import Job
from blink.links.urls import is_route, without_fragment
from blink.links.verdicts import Verdict
from blink.reports.wording import counted, printable
from blink.runs.dead_links import with_target
from blink.runs.moves.external import ExternalMoves
from blink.runs.moves.own import OwnMoves
from blink.runs.writer.fingerprints import suggested_targets
from blink.store.db.database import retry_if_busy
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import Claim, StoredRun
from blink.store.queries.link_results import link_urls
from blink.store.queries.snapshots import SiteState
from blink.store.state.ignore_rules import IgnoreRule
from blink.store.state.moves import amend_findings
from blink.store.updates.replacements import replaced_links

if TYPE_CHECKING:
    from blink.check.checker import Checker
    from blink.check.tracker import LinkTracker


class JobMoves:
    """Follows the lost pages of one crawl, check, or both."""

    def __init__(self, job: Job, store: JobStore, crawl: Claim | None, check: Claim | None) -> None:
        self._job, self._store = job, store
        self._claims = [claim for claim in (crawl, check) if claim]
        self._own = OwnMoves(job, store) if crawl else None
        self._external = ExternalMoves(job, store)

    def add_page(self, page: PageItem) -> None:
        if self._own and not page.finding.reason and not (page.is_asset or is_route(page.url)):
            self._own.read.add(page.url)

    async def look(self, checker: "Checker", tracker: "LinkTracker", ignored: Sequence[IgnoreRule]) -> None:
        if self._own:
            await self._own.probe(checker, tracker)
        await self._external.search(checker, tracker, ignored)

    def record(self, run: StoredRun) -> list[str]:
        """Store what has moved, and return the lines that say so. `run` has been applied to the state. Blocks."""
        if not run.has_results:
            return []
        if self._own:
            self._own.match(run)

        def write() -> list[str]:
            with self._store.write() as db:
                changed = self._external.save(db, run) + (self._own.save(db) if self._own else [])
                suggest_targets(db, changed, self._claims)
                return [*self._announce(db), *_replaced_lines(db)]

        return retry_if_busy(write)

    def _announce(self, db: JobDb) -> list[str]:
        if not (self._own and self._own.has_news):
            return []
        from blink.alerts.moved_pages import announce_moves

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
