"""What people decide about a site's redirects. No later run changes such a pair."""

from collections.abc import Collection

from blink.errors import BlinkError
from blink.job.model import Job
from blink.links.redact import has_secret, redact
from blink.links.urls import is_web, netloc_of, resolve, without_fragment
from blink.model.moves import Move, Response
from blink.reports.redirects import final_target, site_redirects
from blink.runs.moves.job import suggest_targets
from blink.store.db.job_db import JobDb
from blink.store.queries.snapshots import SiteState
from blink.store.state.moves import direct_addresses, save_moves, stored_moves
from blink.util.clock import now

_MAX_LENGTH = 2000


def _address(job: Job, typed: str) -> str:
    """Return the URL that someone means by a path or an address."""
    written = typed.strip()
    url = resolve(written, job.target.base_url) if written.startswith(("/", "http://", "https://")) else None
    if not (url and is_web(url)) or len(url) > _MAX_LENGTH:
        raise BlinkError(f"{redact(written)[:100]!r} is no address. Write a path such as /old/page, or a whole URL.")
    if has_secret(url):
        raise BlinkError(f"{redact(url)} holds a password or a token, which blink does not store.")
    return url


def set_pair(job: Job, db: JobDb, source: str, target: str, who: str) -> Move:
    """Add a pair, or give an old address another target."""
    source, target, state = without_fragment(_address(job, source)), _address(job, target), SiteState(db)
    listed = site_redirects(state)
    known = listed.find(source) or stored_moves(db, internal=True, among=[source]).get(source)
    hosts = {netloc_of(job.target.base_url), *job.target.allowed_domains}
    if not known and netloc_of(source) not in hosts | set(map(netloc_of, direct_addresses(db))):
        raise BlinkError(f"{source} is not on this site, so none of its servers can redirect it.")
    move = known or Move(source, True, now(), now(), response=Response.UNKNOWN.value)
    move = _decided(move._replace(target=target), who, f"Set by {who}.")
    if not final_target(source, {each.source: each for each in (*listed.pairs, move)}):
        raise BlinkError(f"a redirect from {source} to {target} would lead back to itself.")
    return _save(db, [move])[0]


def accept_guesses(job: Job, db: JobDb, sources: Collection[str], who: str) -> list[Move]:
    chosen = _chosen(job, site_redirects(SiteState(db)).guesses, sources, "guess")
    return _save(db, [_decided(move, who, f"Accepted by {who}. {move.evidence}") for move in chosen])


def drop_pairs(job: Job, db: JobDb, sources: Collection[str], who: str) -> list[Move]:
    listed = site_redirects(SiteState(db))
    chosen = _chosen(job, listed.pairs + listed.guesses, sources, "redirect")
    return _save(db, [_decided(move._replace(target=None), who, f"Dropped by {who}.") for move in chosen])


def _chosen(job: Job, moves: list[Move], sources: Collection[str], noun: str) -> list[Move]:
    by_source = {move.source: move for move in moves}
    urls = [source if source in by_source else without_fragment(_address(job, source)) for source in sources]
    if unknown := [url for url in urls if url not in by_source]:
        raise BlinkError(f"there is no {noun} for {unknown[0]}.")
    return [by_source[url] for url in dict.fromkeys(urls)]


def _decided(move: Move, who: str, evidence: str) -> Move:
    return move._replace(confidence=None, evidence=evidence, decided_by=who, announced=True, due_at=now())


def _save(db: JobDb, moves: list[Move]) -> list[Move]:
    save_moves(db, moves)
    suggest_targets(db, [move.source for move in moves])
    return moves
