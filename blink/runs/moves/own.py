"""Match the pages that have left a job's site with those that have come, and see what their old addresses do."""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from blink.job.model import Job
from blink.links.fingerprints import Fingerprint
from blink.links.matching import Confidence, Match, Page, match_pages
from blink.links.redact import is_redacted, redact
from blink.links.rewrites import split_address
from blink.links.urls import folder_of, is_home, without_fragment
from blink.links.verdicts import Finding, Verdict
from blink.model.moves import Move, Response
from blink.model.runs import IncompleteReason, RunKind
from blink.model.state import ChangeKind, is_gone
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.db.urls import UrlNumbers, url_numbers, urls_numbered
from blink.store.history.runs import StoredRun, run_history
from blink.store.state.fingerprints import SeenPage, SiteFingerprints, save_seen_pages
from blink.store.state.moves import (
    forget_moves,
    newly_lost_pages,
    rewritten_pages,
    save_moves,
    site_page_urls,
    stored_moves,
)
from blink.store.state.site import changes_between
from blink.util.clock import now

if TYPE_CHECKING:
    from blink.check.checker import Checker
    from blink.check.tracker import LinkTracker

_REMEMBERED = timedelta(days=90)  # for so long a deleted page may come back elsewhere
_MAX_REMEMBERED = 5000
_MAX_WAIT = timedelta(days=14)
_MAX_REPEATED_PROBES = 200
_AT_ONCE = 32
_RECENT_CRAWLS = 5
_REWRITTEN = 0.6  # a text that is less like its last version may have come from another page
_NEIGHBOURS, _NAMESAKES, _LAST_ADDED, _MAX_STAYED = 20, 12, 50, 2000
_CUT_SHORT = (IncompleteReason.CAP, IncompleteReason.BLOCKED, IncompleteReason.ROBOTS, IncompleteReason.SESSION_LOST)


class OwnMoves:
    """Its steps are `probe` at the end of a crawl, and `match` and `save` once that has been applied to the state."""

    def __init__(self, job: Job, store: JobStore) -> None:
        self._store, self._fingerprints = store, SiteFingerprints(job.content.extract_main_text)
        self.read: set[str] = set()  # the pages that the crawl has read
        self._probes: dict[str, Finding] = {}
        self._lost: list[Move] = []
        self._matches: dict[str, Match] = {}
        self._to_keep: dict[str, SeenPage] = {}
        self.has_news = False

    async def probe(self, checker: "Checker", tracker: "LinkTracker") -> None:
        """Request the pages that the crawl no longer came to, and the old addresses that are due."""

        def read() -> tuple[dict[str, int], dict[str, Move]]:
            with self._store.read() as db:
                return site_page_urls(db), stored_moves(db, internal=True)

        pages, moves = await asyncio.to_thread(read)
        unread, stats = pages.keys() - self.read, checker.session.stats
        self._probes = {url: found for url in unread | moves.keys() if (found := tracker.finding_on(url))}
        due = sorted((move.due_at, url) for url, move in moves.items() if _is_due(move) and url not in self._probes)
        urls = [url for n, (_, url) in enumerate(due) if n < _MAX_REPEATED_PROBES or _is_unknown(moves[url])]
        # A crawl that missed part of the site cannot tell which pages have left it. The next asks for those that did.
        if not stats.incomplete or (self.read - pages.keys() and not stats.message_for(*_CUT_SHORT)):
            urls += sorted(unread - self._probes.keys())
        waiting, session = (url for url in urls if self.read and not is_redacted(url)), checker.session

        async def work() -> None:
            for url in waiting:
                session.use_stored_access(url)
                self._probes[url] = (await checker.check(url)).finding

        await asyncio.gather(*(work() for _ in range(min(len(urls), _AT_ONCE))))

    def match(self, crawl: StoredRun) -> None:
        """Find what the pages that have left the state have become. That may be slow, so it holds no lock."""
        with self._store.read() as db:
            lost_at = newly_lost_pages(db, now() - _REMEMBERED)
            moves = stored_moves(db, internal=True)
            unmatched = sorted(
                (move.found_at, url) for url, move in moves.items() if not (move.is_confirmed or move.decided_by)
            )
            if not (lost_at or unmatched):
                return
            pages, urls = site_page_urls(db), urls_numbered(db, lost_at)
            since = _last_whole_look(db, min(lost_at.values())) if lost_at else crawl.as_of
            added = [number for number, _ in changes_between(db, [ChangeKind.PAGE_ADDED], now() - _REMEMBERED)]
            new = {number for number, _ in changes_between(db, [ChangeKind.PAGE_ADDED], since)}
            new |= rewritten_pages(db, crawl.number, _REWRITTEN) if lost_at else set()
            found = {url: number for url, number in pages.items() if number in new}
            earlier = url_numbers(db, [url for _, url in unmatched[-_MAX_REMEMBERED:] if found and url not in pages])
            lost = {url: number for number, url in urls.items()} | earlier
            others = {url: number for url, number in pages.items() if number not in new}
            stayed = _beside(lost, others, set(added[-_LAST_ADDED:]), with_neighbours=bool(found)) if lost else {}
            known = self._fingerprints.of(db, [*lost.values(), *found.values(), *stayed.values()] if lost else ())
        moved = [(url, move.target) for url, move in moves.items() if move.is_confirmed and move.target]
        matches = match_pages(_pages(lost, known), _pages(found, known), _pages(stayed, known), moved)
        # Any page may resemble one that was deleted long before it.
        self._matches = {
            url: match for url, match in matches.items() if url not in earlier or match.confidence is Confidence.CERTAIN
        }
        self._lost = [Move(url, True, now(), now(), response=Response.UNKNOWN.value) for url in urls.values()]
        self._to_keep = {url: SeenPage(0, known[number]) for number, url in urls.items() if number in known}

    def save(self, db: JobDb) -> list[str]:
        """Store the new and changed moves, and return the sources that have a new target."""
        before = stored_moves(db, internal=True)
        if not (before or self._lost):
            return []
        self._fingerprints.save(db)
        unmatched = {url: page for url, page in self._to_keep.items() if not _is_sure(self._matches.get(url))}
        save_seen_pages(db, UrlNumbers(), unmatched)
        after, pages = {move.source: move for move in self._lost} | before, site_page_urls(db)
        for url, move in after.items():
            move = move if move.decided_by else move.matched(self._matches.get(url))
            after[url] = _after_probe(move, self._probes[url]) if url in self._probes else move
        after |= _without_dead_targets(after, pages)
        over = {url for url, move in after.items() if not move.decided_by and (url in pages or _has_expired(move))}
        forget_moves(db, over)
        changed = [move for url, move in after.items() if move != before.get(url) and url not in over]
        save_moves(db, changed)
        self.has_news = any(move.is_confirmed and not move.announced for move in changed)
        return [move.source for move in changed if move.target]


def _without_dead_targets(moves: Mapping[str, Move], pages: Collection[str]) -> dict[str, Move]:
    """Return the moves whose target has been deleted since, with no target. A person's choice stays."""
    dead = {url for url, move in moves.items() if move.response == Response.DEAD and not move.is_confirmed}
    stranded = (move for move in moves.values() if move.target in dead and move.target not in pages)
    cleared = (move._replace(target=None, confidence=None, evidence="") for move in stranded if not move.decided_by)
    return {move.source: move for move in cleared}


def _is_sure(match: Match | None) -> bool:
    return match is not None and match.confidence is Confidence.CERTAIN


def _is_unknown(move: Move) -> bool:
    return move.response == Response.UNKNOWN


def _is_due(move: Move) -> bool:
    return move.due_at <= now() and (move.is_confirmed or _is_unknown(move))


def _has_expired(move: Move) -> bool:
    return not move.is_confirmed and now() - move.found_at > _REMEMBERED


def _after_probe(move: Move, finding: Finding) -> Move:
    """Return a move with what its old address does. The older the move, the longer until that is asked again."""
    if move.due_at <= now():
        move = move._replace(due_at=now() + min((now() - move.found_at) / 2, _MAX_WAIT))
    end = redact(without_fragment(finding.final_url)) if finding.final_url else None
    if is_gone(finding) or (finding.verdict is Verdict.OK and end and is_home(end) and end != move.target):
        return move._replace(response=Response.DEAD.value, leads_to=None)
    if finding.verdict is not Verdict.OK:
        return move
    if end is None or end == move.source:
        return move._replace(response=Response.WORKS.value, leads_to=None)
    if move.confidence == Confidence.LIKELY and end != move.target and _is_unknown(move):
        move = move._replace(confidence=Confidence.GUESS.value)  # the site's own redirect may know better
    return move._replace(response=Response.REDIRECTS.value, leads_to=end)


def _last_whole_look(db: JobDb, before: datetime) -> datetime:
    """Return the end of the last complete crawl before a time: pages that came since may be the lost ones."""
    ends = [
        (run.applied_at, run.complete)
        for run in run_history(db, RunKind.CRAWL, 10 * _RECENT_CRAWLS)
        if run.applied_at and run.applied_at < before
    ][:_RECENT_CRAWLS]
    return next((at for at, is_complete in ends if is_complete), ends[-1][0] if ends else before - _MAX_WAIT)


def _beside(
    lost: Iterable[str], others: Mapping[str, int], last_added: Collection[int], with_neighbours: bool
) -> dict[str, int]:
    """Choose the other pages to compare with: each costs a parse, so only those that a lost page may resemble."""
    chosen = {url for url, number in others.items() if number in last_added}

    def add(key: Callable[[str], Hashable], limit: int) -> None:
        wanted, groups = set(map(key, lost)), defaultdict(list)
        for url in sorted(others):
            if (its := key(url)) in wanted:
                groups[its].append(url)
        spread = [url for group in groups.values() for url in group[:: len(group) // limit + 1]]
        chosen.update(spread[:_MAX_STAYED])

    add(lambda url: split_address(url)[0][-1], _NAMESAKES)
    if with_neighbours:
        add(lambda url: folder_of(url.rstrip("/")), _NEIGHBOURS)
        add(lambda _: True, _NEIGHBOURS)
    return {url: others[url] for url in chosen}


def _pages(numbers: Mapping[str, int], fingerprints: Mapping[int, Fingerprint]) -> list[Page]:
    return [Page(url, fingerprints[number]) for url, number in sorted(numbers.items()) if number in fingerprints]
