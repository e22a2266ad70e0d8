"""Where lost pages went, and the changes to the site's state from which that is worked out."""

from collections.abc import Callable, Collection, Iterable
from datetime import datetime

from sqlalchemy import ColumnElement, delete, exists, func, select, update

from blink.links.matching import Confidence
from blink.links.urls import without_fragment
from blink.links.verdicts import Finding, Verdict
from blink.model.moves import Move, Response
from blink.model.state import ChangeKind
from blink.store.db.event_order import next_update
from blink.store.db.job_db import JobDb
from blink.store.db.urls import UrlNumbers, page_url, url_numbers
from blink.store.history.runs import Claim
from blink.store.history.verdicts import (
    OUTCOME_FIELDS,
    STATE_COLUMNS,
    of_run,
    outcome_from,
    outcome_values,
    save_outcomes,
)
from blink.store.state.site import find_site, save_site
from blink.store.tables.moves import moves
from blink.store.tables.pages import page_texts
from blink.store.tables.state import site_changes, site_links, site_pages
from blink.store.tables.verdicts import verdicts

_COLUMNS = Move._fields[1:]


def stored_moves(db: JobDb, *, internal: bool | None = None, among: Collection[str] | None = None) -> dict[str, Move]:
    """Return the moves by their source: all, those of the site's pages or the others, or those of some sources."""
    query = select(page_url(moves), *moves.c[_COLUMNS]).where(db.owns(moves))
    if internal is not None:
        query = query.where(moves.c.internal == internal)
    if among is not None:
        query = query.where(db.among(moves.c.url_id, url_numbers(db, among).values()))
    return {row[0]: Move._make(row) for row in db.execute(query)}


def count_without_redirect(db: JobDb) -> int:
    """Count the site's pages that have moved, and whose old addresses are dead."""
    is_confirmed = moves.c.target.is_not(None) & moves.c.confidence.is_distinct_from(Confidence.GUESS.value)
    query = select(func.count()).where(db.owns(moves), moves.c.internal, is_confirmed)
    return db.execute(query.where(moves.c.response == Response.DEAD.value)).scalar() or 0


def save_moves(db: JobDb, changed: Collection[Move]) -> None:
    if changed:
        (numbers := UrlNumbers()).learn(db, (move.source for move in changed))
        db.execute(delete(moves).where(db.owns(moves), db.among(moves.c.url_id, numbers.values())))
        db.insert(moves, ("url_id", *_COLUMNS), [(numbers[move.source], *move[1:]) for move in changed])


def forget_moves(db: JobDb, sources: Collection[str]) -> None:
    if sources:
        db.execute(delete(moves).where(db.owns(moves), db.among(moves.c.url_id, url_numbers(db, sources).values())))


def site_page_urls(db: JobDb) -> dict[str, int]:
    """Return the number of each HTML page of the state that has been read, by its URL. An app's routes are none."""
    query = select(page_url(site_pages).label("url"), site_pages.c.url_id).where(db.owns(site_pages), _is_page())
    return {url: number for url, number in zip(*db.columns(query), strict=True) if "#" not in url}


def direct_addresses(db: JobDb) -> set[str]:
    """Return the site's addresses that worked without a redirect when they were last requested."""
    link = site_links.c
    works = (db.owns(site_links), link.internal, link.verdict == Verdict.OK, link.leads_to.is_(None))
    links = db.columns(select(page_url(site_links).label("url")).where(*works))[0]
    return {*map(without_fragment, links), *site_page_urls(db)}


def _is_page() -> ColumnElement[bool]:
    return site_pages.c.read_at.is_not(None) & ~site_pages.c.stylesheet


def newly_lost_pages(db: JobDb, since: datetime) -> dict[int, datetime]:
    """Return when each page left the state, if it has done so since then and has no move yet."""
    change = site_changes.c
    is_back = exists().where(db.owns(site_pages), site_pages.c.url_id == change.url_id, _is_page())
    is_known = exists().where(db.owns(moves), moves.c.url_id == change.url_id)
    query = select(change.url_id, func.max(change.at)).where(db.owns(site_changes), change.at > since)
    is_route = page_url(site_changes).contains("#")
    query = query.where(change.kind == ChangeKind.PAGE_REMOVED, ~is_back, ~is_known, ~is_route)
    return dict(db.execute(query.group_by(change.url_id)).all())


def rewritten_pages(db: JobDb, crawl: int, max_similarity: float) -> set[int]:
    """Return the pages in which a crawl found a text that has little in common with the one before."""
    query = select(page_texts.c.url_id).where(db.owns(page_texts), page_texts.c.run == crawl)
    return db.number_set(query.where(page_texts.c.similarity <= max_similarity))


def amend_findings(
    db: JobDb, links: Collection[str], amend: Callable[[str, Finding], Finding], claims: Iterable[Claim] = ()
) -> None:
    """Change the suggestions or warnings of some links, in the state and in the runs of `claims`."""
    if not links:
        return
    by_number = {number: url for url, number in url_numbers(db, links).items()}
    query = select(site_links.c.url_id, *site_links.c[OUTCOME_FIELDS]).where(db.owns(site_links))
    has_changed = False
    for number, *state in db.execute(query.where(db.among(site_links.c.url_id, by_number))).all():
        outcome = outcome_from(tuple(state))
        if (finding := amend(by_number[number], outcome.finding)) != outcome.finding:
            values = dict(zip(OUTCOME_FIELDS, outcome_values(outcome._replace(finding=finding)), strict=True))
            db.execute(update(site_links).where(db.owns(site_links), site_links.c.url_id == number).values(values))
            has_changed = True
    if has_changed and (site := find_site(db)):
        save_site(db, site._replace(updated_at=next_update(db)))
    for claim in claims:
        query = select(verdicts.c.url_id, *STATE_COLUMNS).where(of_run(db, claim.kind, claim.step.number))
        rows = db.execute(query.where(db.among(verdicts.c.url_id, by_number)))
        outcomes = {row[0]: outcome_from(row[1:]) for row in rows}
        save_outcomes(db, [claim], {n: o._replace(finding=amend(by_number[n], o.finding)) for n, o in outcomes.items()})


def suggested_targets(db: JobDb) -> dict[str, str | None]:
    """Return the confirmed target of each lost page and anchor, or None where a person has dropped the pair."""
    return {url: move.target for url, move in stored_moves(db).items() if move.is_confirmed or move.decided_by}
