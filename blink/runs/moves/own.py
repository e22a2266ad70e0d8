"""Match the pages that have left a job's site with those that have come, and see what their old addresses do."""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping
from datetime import datetime, timedelta

from blink.job.model import Job
from blink.links.fingerprints import Fingerprint
from blink.links.matching import Confidence, Match, Page, match_pages
from blink.links.redact import redact
from blink.links.rewrites import split_address
from blink.links.urls import folder_of, is_home, without_fragment
from blink.links.verdicts import Finding, Verdict
from blink.model.moves import Move, Response
from blink.model.runs import RunKind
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

_REMEMBERED = timedelta(days=90)  # for so long a deleted page may come back elsewhere
_MAX_REMEMBERED = 5000
_MAX_WAIT = timedelta(days=14)
_RECENT_CRAWLS = 5
_REWRITTEN = 0.6  # a text that is less like its last version may have come from another page
_NEIGHBOURS, _NAMESAKES, _LAST_ADDED, _MAX_STAYED = 20, 12, 50, 2000


class OwnMoves:
    """Its steps are `match` and `save`, once a crawl has been applied to the state."""

    def __init__(self, job: Job, store: JobStore) -> None:
        self._store, self._fingerprints = store, SiteFingerprints(job.content.extract_main_text)
        self._lost: list[Move] = []
        self._matches: dict[str, Match] = {}
        self._to_keep: dict[str, SeenPage] = {}
        self.has_news = False

    def known(self) -> tuple[set[str], dict[str, Move]]:
        with self._store.read() as db:
            return set(site_page_urls(db)), stored_moves(db, internal=True)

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

    def save(self, db: JobDb, probes: Mapping[str, Finding]) -> list[str]:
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
            after[url] = _after_probe(move, probes[url]) if url in probes else move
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
    if move.confidence == Confidence.LIKELY and end != move.target and move.is_unprobed:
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
