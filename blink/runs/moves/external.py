"""Search once for each page of another site that a job's links have lost, and for each lost anchor."""

import asyncio
from collections.abc import Container, Mapping, Sequence
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from blink.job.model import Job
from blink.links.fingerprints import Fingerprint
from blink.links.fragments import anchor_in
from blink.links.matching import Page
from blink.links.redact import has_secret, redact
from blink.links.urls import origin_of, without_fragment
from blink.links.verdicts import Verdict
from blink.model.moves import Move
from blink.model.state import ChangeKind
from blink.runs.dead_links import SEARCH_SECONDS, to_search_for
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import StoredRun
from blink.store.queries.link_results import link_urls, results_on
from blink.store.queries.snapshots import ALL_VERDICTS, SiteState
from blink.store.queries.sources import sources_of
from blink.store.state.fingerprints import SiteFingerprints, fingerprinted_urls, forget_fingerprints, seen_pages
from blink.store.state.ignore_rules import IgnoreRule, rule_for
from blink.store.state.moves import forget_moves, save_moves, site_page_urls, stored_moves
from blink.store.state.site import changes_between
from blink.util.clock import now

if TYPE_CHECKING:
    from blink.check.checker import Checker
    from blink.check.page_search import LostPage
    from blink.check.tracker import LinkTracker

_SEARCH_AGAIN, _SEARCH_AGAIN_IF_CUT_SHORT = timedelta(days=30), timedelta(days=4)
_MAX_STAYED = 2000


class ExternalMoves:
    """Searches while a run's checker is open, and stores the results when the run has ended."""

    def __init__(self, job: Job, store: JobStore) -> None:
        self._mode, self._store = job.link_check.find_moved, store
        self._own = SiteFingerprints(job.content.extract_main_text)
        self._searched: list[Move] = []

    async def search(self, checker: "Checker", tracker: "LinkTracker", ignored: Sequence[IgnoreRule]) -> None:
        links = to_search_for(checker, tracker) if self._mode != "never" else {}
        links = {lost: url for lost, url in links.items() if not (has_secret(url) or rule_for(ignored, url))}
        if not links:
            return
        from blink.check.page_search import PageSearch

        def read() -> tuple[list["LostPage"], dict[str, str], list[Page]]:
            with self._store.read() as db:
                earlier = stored_moves(db, internal=False)
                due = {lost: url for lost, url in links.items() if lost not in earlier or earlier[lost].due_at <= now()}
                lost = self._lost_pages(db, due, earlier, tracker)
                moved = {url: move.target for url, move in earlier.items() if move.target and "#" not in url}
                return lost, moved, _stayed(db, lost, tracker) if lost else []

        lost, moved, stayed = await asyncio.to_thread(read)
        matches, unfinished = await PageSearch(checker, moved | tracker.redirects(), stayed).run(lost, SEARCH_SECONDS)
        for url, *_ in lost:
            wait = _SEARCH_AGAIN_IF_CUT_SHORT if url in unfinished and url not in matches else _SEARCH_AGAIN
            match = matches.get(url)
            move = Move(url, False, now(), now() + wait, target=moved.get(url) if url in unfinished else None)
            self._searched.append(move.matched(match and match._replace(target=redact(match.target))))

    def _lost_pages(
        self, db: JobDb, links: Mapping[str, str], searched: Container[str], tracker: "LinkTracker"
    ) -> list["LostPage"]:
        from blink.check.page_search import LostPage

        seen, known = seen_pages(db, set(map(without_fragment, links))), dict[str, Fingerprint | None]()
        states, versions = results_on(SiteState(db, with_ignores=False), links.values()), cache(self._own.versions)
        for lost, url in links.items():
            anchor, page = unquote(anchor_in(lost)), seen.get(without_fragment(lost))
            known[lost] = page.fingerprint if page else None
            if anchor and not (page and page.fingerprint.section(anchor)):
                # A page of the site costs a parse of each version, so only an anchor that was there is worth it.
                was_there = lost in searched or (url in states and states[url].outcome.finding.verdict is Verdict.OK)
                kept = versions(db, without_fragment(tracker.dead[url].final_url or url)) if was_there else ()
                known[lost] = next((each for each in kept if each.section(anchor)), None)
        links = {lost: url for lost, url in links.items() if known[lost] or self._mode == "all"}
        sources = sources_of(SiteState(db, with_ignores=False), links.values(), lambda _, pages: pages[:1])
        texts = {url: listed[0].text for url, (_, listed) in sources.items() if listed}
        return [LostPage(lost, known[lost], texts.get(url, "")) for lost, url in links.items()]

    def save(self, db: JobDb, run: StoredRun) -> list[str]:
        """Store the results, and drop what no link needs any more. Return the sources that have a new target."""
        save_moves(db, self._searched)
        state, before = SiteState(db, with_ignores=False), run.as_of - timedelta(milliseconds=1)
        if stored := stored_moves(db, internal=False):
            failing = link_urls(state, [Verdict.BROKEN, Verdict.UNVERIFIED])
            forget_moves(db, stored.keys() - failing - set(map(without_fragment, failing)))
        if changes_between(db, [ChangeKind.EXTERNAL_REMOVED, ChangeKind.PAGE_REMOVED], before):
            needed = {*map(without_fragment, link_urls(state, ALL_VERDICTS)), *site_page_urls(db)}
            needed.update(stored_moves(db, internal=True))
            forget_fingerprints(db, [number for number, url in fingerprinted_urls(db).items() if url not in needed])
        return [move.source for move in self._searched if move.target]


def _stayed(db: JobDb, lost: Sequence["LostPage"], tracker: "LinkTracker") -> list[Page]:
    """Return the pages on the same hosts that worked beside the lost ones, and still do."""
    origins = {origin_of(page.url) for page in lost}
    worked = set(map(without_fragment, link_urls(SiteState(db, with_ignores=False), [Verdict.OK])))
    urls = sorted(url for url in worked - set(map(without_fragment, tracker.dead)) if origin_of(url) in origins)
    unmoved = [url for url in urls if not ((finding := tracker.finding_on(url)) and finding.redirects)]
    return [Page(url, page.fingerprint) for url, page in seen_pages(db, unmoved[:_MAX_STAYED]).items()]
