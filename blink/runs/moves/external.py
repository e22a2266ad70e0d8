"""Choose the lost pages of other sites and the lost anchors that a job searches for, and store what it finds."""

from collections.abc import Container, Mapping, Sequence, Set
from datetime import timedelta
from functools import cache
from urllib.parse import unquote

from blink.job.model import Job
from blink.links.fingerprints import Fingerprint
from blink.links.fragments import anchor_in
from blink.links.matching import LostPage, Page
from blink.links.urls import origin_of, without_fragment
from blink.links.verdicts import Verdict
from blink.model.moves import Move
from blink.model.state import ChangeKind
from blink.runs.moves.requests import DeadLinks, Search
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import StoredRun
from blink.store.queries.link_results import link_urls, results_on
from blink.store.queries.snapshots import ALL_VERDICTS, SiteState
from blink.store.queries.sources import sources_of
from blink.store.state.fingerprints import SiteFingerprints, fingerprinted_urls, forget_fingerprints, seen_pages
from blink.store.state.moves import forget_moves, save_moves, site_page_urls, stored_moves
from blink.store.state.site import changes_between
from blink.util.clock import now

_MAX_STAYED = 2000


class ExternalMoves:
    """Its steps are `to_search_for` while a run's checker is open, and `save` when the run has ended."""

    def __init__(self, job: Job, store: JobStore) -> None:
        self._mode, self._store = job.link_check.find_moved, store
        self._own = SiteFingerprints(job.content.extract_main_text)

    def to_search_for(self, dead: DeadLinks) -> Search:
        with self._store.read() as db:
            earlier = stored_moves(db, internal=False)
            due = {
                lost: url for lost, url in dead.links.items() if lost not in earlier or earlier[lost].due_at <= now()
            }
            lost = self._lost_pages(db, due, earlier, dead.landings)
            moved = {url: move.target for url, move in earlier.items() if move.target and "#" not in url}
            return Search(lost, moved, _stayed(db, lost, dead.changed) if lost else [])

    def _lost_pages(
        self, db: JobDb, links: Mapping[str, str], searched: Container[str], landings: Mapping[str, str]
    ) -> list[LostPage]:
        seen, known = seen_pages(db, set(map(without_fragment, links))), dict[str, Fingerprint | None]()
        states, versions = results_on(SiteState(db, with_ignores=False), links.values()), cache(self._own.versions)
        for lost, url in links.items():
            anchor, page = unquote(anchor_in(lost)), seen.get(without_fragment(lost))
            known[lost] = page.fingerprint if page else None
            if anchor and not (page and page.fingerprint.section(anchor)):
                # A page of the site costs a parse of each version, so only an anchor that was there is worth it.
                was_there = lost in searched or (url in states and states[url].outcome.finding.verdict is Verdict.OK)
                kept = versions(db, landings[url]) if was_there else ()
                known[lost] = next((each for each in kept if each.section(anchor)), None)
        links = {lost: url for lost, url in links.items() if known[lost] or self._mode == "all"}
        sources = sources_of(SiteState(db, with_ignores=False), links.values(), lambda _, pages: pages[:1])
        texts = {url: listed[0].text for url, (_, listed) in sources.items() if listed}
        return [LostPage(lost, known[lost], texts.get(url, "")) for lost, url in links.items()]

    def save(self, db: JobDb, run: StoredRun, searched: Sequence[Move]) -> list[str]:
        """Store the results, and drop what no link needs any more. Return the sources that have a new target."""
        save_moves(db, searched)
        state, before = SiteState(db, with_ignores=False), run.as_of - timedelta(milliseconds=1)
        if stored := stored_moves(db, internal=False):
            failing = link_urls(state, [Verdict.BROKEN, Verdict.UNVERIFIED])
            forget_moves(db, stored.keys() - failing - set(map(without_fragment, failing)))
        if changes_between(db, [ChangeKind.EXTERNAL_REMOVED, ChangeKind.PAGE_REMOVED], before):
            needed = {*map(without_fragment, link_urls(state, ALL_VERDICTS)), *site_page_urls(db)}
            needed.update(stored_moves(db, internal=True))
            forget_fingerprints(db, [number for number, url in fingerprinted_urls(db).items() if url not in needed])
        return [move.source for move in searched if move.target]


def _stayed(db: JobDb, lost: Sequence[LostPage], changed: Set[str]) -> list[Page]:
    """Return the pages on the same hosts that worked beside the lost ones, and still do."""
    origins = {origin_of(page.url) for page in lost}
    worked = set(map(without_fragment, link_urls(SiteState(db, with_ignores=False), [Verdict.OK])))
    urls = sorted(url for url in worked - changed if origin_of(url) in origins)
    return [Page(url, page.fingerprint) for url, page in seen_pages(db, urls[:_MAX_STAYED]).items()]
