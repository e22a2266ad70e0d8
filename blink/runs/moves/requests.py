"""The requests with which a job's run follows lost pages, once every link has its verdict."""

import asyncio
from collections.abc import Mapping, Sequence, Set
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from blink.links.matching import LostPage, Page
from blink.links.redact import has_secret, is_redacted, redact
from blink.links.urls import without_fragment
from blink.links.verdicts import Finding
from blink.model.moves import Move
from blink.model.runs import IncompleteReason
from blink.runs.dead_links import SEARCH_SECONDS, to_search_for
from blink.store.state.ignore_matching import IgnoreRule, rule_for
from blink.util.clock import now

if TYPE_CHECKING:
    from blink.check.checker import Checker
    from blink.check.tracker import LinkTracker

_MAX_REPEATED_PROBES = 200
_AT_ONCE = 32
_CUT_SHORT = (IncompleteReason.CAP, IncompleteReason.BLOCKED, IncompleteReason.ROBOTS, IncompleteReason.SESSION_LOST)
_SEARCH_AGAIN, _SEARCH_AGAIN_IF_CUT_SHORT = timedelta(days=30), timedelta(days=4)


class DeadLinks(NamedTuple):
    """What a run has found of the links whose pages or anchors may have moved."""

    links: Mapping[str, str]  # one for each lost page or anchor
    landings: Mapping[str, str]  # the page to which each of those links led
    changed: Set[str]  # all addresses that are dead, or redirect


class Search(NamedTuple):
    """The lost pages that are due for a search, and what helps to find them."""

    lost: Sequence[LostPage]
    moved: dict[str, str]
    stayed: Sequence[Page]


async def probe_own_pages(
    checker: "Checker",
    tracker: "LinkTracker",
    read: Set[str],
    pages: Set[str],
    moves: Mapping[str, Move],
    probes: dict[str, Finding],
) -> None:
    """Request the `pages` that the crawl has not `read`, and the old addresses that are due. Fill `probes`."""
    unread, session, stats = pages - read, checker.session, checker.session.stats
    probes.update((url, found) for url in unread | moves.keys() if (found := tracker.finding_on(url)))
    due = sorted((move.due_at, url) for url, move in moves.items() if _is_due(move) and url not in probes)
    urls = [url for n, (_, url) in enumerate(due) if n < _MAX_REPEATED_PROBES or moves[url].is_unprobed]
    # A crawl that missed part of the site cannot tell which pages have left it. The next asks for those that did.
    if not stats.incomplete or (read - pages and not stats.message_for(*_CUT_SHORT)):
        urls += sorted(unread - probes.keys())
    waiting = (url for url in urls if read and not is_redacted(url))

    async def work() -> None:
        for url in waiting:
            session.use_stored_access(url)
            probes[url] = (await checker.check(url)).finding

    await asyncio.gather(*(work() for _ in range(min(len(urls), _AT_ONCE))))


def _is_due(move: Move) -> bool:
    return move.due_at <= now() and (move.is_confirmed or move.is_unprobed)


def dead_links(checker: "Checker", tracker: "LinkTracker", ignored: Sequence[IgnoreRule]) -> DeadLinks | None:
    links = to_search_for(checker, tracker) if checker.job.link_check.find_moved != "never" else {}
    if not (links := {lost: url for lost, url in links.items() if not (has_secret(url) or rule_for(ignored, url))}):
        return None
    landings = {url: without_fragment(tracker.dead[url].final_url or url) for url in links.values()}
    return DeadLinks(links, landings, {*map(without_fragment, tracker.dead), *tracker.redirected()})


async def search_other_sites(checker: "Checker", tracker: "LinkTracker", search: Search) -> list[Move]:
    """Search once for each lost page and anchor, and return what came of it."""
    from blink.check.page_search import PageSearch

    (lost, moved, stayed), searched = search, []
    matches, unfinished = await PageSearch(checker, moved | tracker.redirects(), stayed).run(lost, SEARCH_SECONDS)
    for url, *_ in lost:
        wait = _SEARCH_AGAIN_IF_CUT_SHORT if url in unfinished and url not in matches else _SEARCH_AGAIN
        match = matches.get(url)
        move = Move(url, False, now(), now() + wait, target=moved.get(url) if url in unfinished else None)
        searched.append(move.matched(match and match._replace(target=redact(match.target))))
    return searched
