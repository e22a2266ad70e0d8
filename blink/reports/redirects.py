"""The redirects that a site needs: from its moved pages, from what people have decided, and from guesses."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from blink.links.matching import Confidence
from blink.links.urls import is_route, is_web, netloc_of, query_of, without_fragment
from blink.links.verdicts import Verdict
from blink.model.moves import Move, Response
from blink.model.state import PAGE_IS_GONE
from blink.reports.redirect_rules import Redirect, server_path
from blink.store.queries.link_results import link_results
from blink.store.queries.snapshots import SiteState
from blink.store.state.moves import direct_addresses, stored_moves
from blink.util.clock import now

_BY_SPELLING = "Only the address is alike."


class SiteRedirects(NamedTuple):
    """The site's old addresses, each in one of three lists that are sorted by address."""

    pairs: list[Move]  # all that are exported, whether or not the site has the redirect already
    guesses: list[Move]
    unpaired: list[Move]

    @property
    def missing(self) -> list[Move]:
        """The pairs whose old address is known not to lead to the new one."""
        return [move for move in self.pairs if move.lacks_redirect]

    def find(self, source: str) -> Move | None:
        return next((move for some in self for move in some if move.source == source), None)


def site_redirects(state: SiteState) -> SiteRedirects:
    moves = _dead_links(state)
    for url, move in stored_moves(state.db, internal=True).items():
        linked = moves.get(url)
        if linked and not (move.target or move.decided_by):
            continue
        if linked or move.decided_by or move.response in (Response.DEAD, Response.REDIRECTS):
            moves[url] = move._replace(response=linked.response, leads_to=None) if linked else move
    found = SiteRedirects([], [], [])
    live = direct_addresses(state.db) if moves else set()
    # A rule matches its path with any query, so it must not hide an address that works.
    live_paths = {(netloc_of(url), server_path(url)) for url in live}
    for url, move in sorted(moves.items()):
        hides_page = url in live or (not query_of(url) and (netloc_of(url), server_path(url)) in live_paths)
        end = final_target(url, moves)
        if end and (move.decided_by or (not hides_page and (move.is_confirmed or without_fragment(end) in live))):
            if move.is_confirmed or move.response == Response.DEAD:
                (found.pairs if move.is_confirmed else found.guesses).append(move._replace(target=end))
        elif move.response == Response.DEAD and url not in live:
            found.unpaired.append(move._replace(target=None))
    return found


def _dead_links(state: SiteState) -> dict[str, Move]:
    """Return the site's dead addresses that are still linked, each with the page that is spelt most like it."""
    moves, moment = {}, now()
    for url, outcome, *_ in link_results(state, among=[Verdict.BROKEN]):
        if outcome.internal and is_web(url) and not is_route(url) and outcome.finding.reason in PAGE_IS_GONE:
            source, guess = without_fragment(url), without_fragment(outcome.finding.suggestion or "")
            move = Move(source, True, moment, moment)
            if guess:
                move = move._replace(target=guess, confidence=Confidence.GUESS.value, evidence=_BY_SPELLING)
            moves[source] = move
    return moves


def final_target(source: str, moves: Mapping[str, Move]) -> str | None:
    """Follow a page that has moved several times. Returns None if it has no target, or the moves form a loop."""
    seen, target = {source}, moves[source].target
    while target and (address := without_fragment(target)) not in seen:
        if not (address in moves and moves[address].is_confirmed):
            return target
        seen.add(address)
        target = moves[address].target
    return None


def rules_for(pairs: Iterable[Move]) -> list[Redirect]:
    return [Redirect(move.source, move.target or "", move.sureness, move.evidence) for move in pairs]
