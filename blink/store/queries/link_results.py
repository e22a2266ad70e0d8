"""The result of each link in a snapshot, and of one link over time."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Select, Text, case, func, or_, select
from sqlalchemy.sql import Subquery

from blink.links.verdicts import Verdict
from blink.model.runs import RunKind
from blink.store.db.job_db import JobDb
from blink.store.db.listing import EVERYTHING, Listing
from blink.store.db.urls import url_number, url_numbers, url_of, url_order
from blink.store.history.runs import StoredRun, run_history
from blink.store.history.verdicts import OUTCOME_FIELDS, STATE_COLUMNS, Outcome, is_external_link, outcome_from
from blink.store.queries.snapshots import ALL_VERDICTS, OBSERVATION_FIELDS, Snapshot
from blink.store.queries.sources import source_count
from blink.store.tables.jobs import urls
from blink.store.tables.verdicts import verdicts

_SEVERITY = (Verdict.BROKEN, Verdict.UNVERIFIED, Verdict.OK, Verdict.SKIPPED)


class LinkResult(NamedTuple):
    """A link's outcome, and when and how it was found."""

    url: str
    outcome: Outcome
    checked_at: datetime | None  # None for a link that has been removed
    kind: RunKind | None  # this and the next: the run, or None for a retest
    run: int | None
    # The rest is known only in the site's state.
    since: datetime | None  # it has had this verdict
    as_of: datetime | None  # the start of the run or the retest
    doubt: str | None  # what a later request found, which was no evidence
    doubted_at: datetime | None


class PastOutcome(NamedTuple):
    outcome: Outcome
    run: StoredRun


class ExternalLink(NamedTuple):
    url: str
    first_seen_at: datetime
    source_count: int


def _select_results(links: Subquery) -> Select[*tuple[Any, ...]]:
    query = select(links.c.url_id, urls.c.url, *links.c[*OBSERVATION_FIELDS, *OUTCOME_FIELDS])
    return query.join_from(links, urls, url_of(links))


def _results(snapshot: Snapshot, query: Select[*tuple[Any, ...]]) -> dict[int, LinkResult]:
    found, split = {}, 2 + len(OBSERVATION_FIELDS)
    for row in snapshot.db.execute(query).all():
        number, url, checked_at, kind, *rest = row[:split]
        outcome, ignore = outcome_from(row[split:]), snapshot.ignores.get(number)
        found[number] = LinkResult(
            url, ignore.apply(outcome) if ignore else outcome, checked_at, kind and RunKind(kind), *rest
        )
    return found


def link_results(
    snapshot: Snapshot,
    listing: Listing = EVERYTHING,
    *,
    among: Collection[Verdict] = ALL_VERDICTS,
    without_plain_ok: bool = False,
) -> list[LinkResult]:
    """List a snapshot's results. Sort keys: `url`, `verdict` (broken first)."""
    links = snapshot.links(among)
    query = _select_results(links)
    if without_plain_ok:
        query = query.where(or_(links.c.shown != Verdict.OK, links.c.warned))
    severity = case({verdict.value: rank for rank, verdict in enumerate(_SEVERITY)}, value=links.c.shown)
    orders = {"url": url_order(snapshot.db), "verdict": severity}
    return list(_results(snapshot, listing.applied(query, orders)).values())


def results_by_number(snapshot: Snapshot, numbers: Sequence[int]) -> dict[int, LinkResult]:
    """Return the result of each link that the snapshot has, in the order of `numbers`."""
    if not numbers:
        return {}
    links = snapshot.links()
    found = _results(snapshot, _select_results(links).where(snapshot.db.among(links.c.url_id, numbers)))
    return {number: found[number] for number in numbers if number in found}


def results_on(snapshot: Snapshot, links: Collection[str]) -> dict[str, LinkResult]:
    """Return the result of each of `links` that the snapshot has."""
    numbers = url_numbers(snapshot.db, links)
    found = results_by_number(snapshot, list(numbers.values()))
    return {url: found[number] for url, number in numbers.items() if number in found}


def link_urls(snapshot: Snapshot, among: Collection[Verdict]) -> set[str]:
    links = snapshot.links(among)
    return set(snapshot.db.columns(select(urls.c.url).join_from(links, urls, url_of(links)))[0])


def working_addresses(snapshot: Snapshot) -> set[str]:
    """Return the site's own addresses that worked when they were last requested, without fragments."""
    links = snapshot.links([Verdict.OK])
    address = urls.c.url.op("||", return_type=Text)("#")
    end = func.instr(address, "#") if snapshot.db.is_sqlite else func.strpos(address, "#")
    query = select(func.substr(urls.c.url, 1, end - 1)).join_from(links, urls, url_of(links)).where(links.c.internal)
    return set(snapshot.db.columns(query.distinct())[0])


def verdict_counts(snapshot: Snapshot) -> dict[str, int]:
    db, links = snapshot.db, snapshot.links()
    # An index has the stored verdicts, so those are counted, and the few that are ignored are then moved.
    query = select(links.c.verdict, func.count()).group_by(links.c.verdict)
    counts = {verdict.value: 0 for verdict in Verdict} | dict(db.execute(query).all())
    for verdict, ignored in db.execute(query.where(db.among(links.c.url_id, snapshot.ignores))):
        counts[verdict] -= ignored
        counts[Verdict.SKIPPED] += ignored
    return counts


def link_history(db: JobDb, url: str, kind: RunKind = RunKind.CHECK) -> list[PastOutcome]:
    """Return the link's outcome in each run whose verdicts count, newest first."""
    query = select(verdicts.c.first_run, verdicts.c.last_run, *STATE_COLUMNS)
    query = query.where(db.owns(verdicts), verdicts.c.kind == kind, verdicts.c.url_id == url_number(db, url))
    found = {number: outcome_from(row[2:]) for row in db.execute(query) for number in range(row[0], row[1] + 1)}
    counted = (run for run in run_history(db, kind) if run.has_results and run.number in found)
    return [PastOutcome(found[run.number], run) for run in counted]


def external_links(snapshot: Snapshot, listing: Listing = EVERYTHING) -> list[ExternalLink]:
    """List a snapshot's external links. Sort keys: `url`, `found`, `sources`."""
    links = snapshot.links()
    sources = source_count(snapshot, links.c.url_id).label("sources")
    query = select(urls.c.url, urls.c.first_seen_at, sources).join_from(links, urls, url_of(links))
    orders = {"url": url_order(snapshot.db), "found": links.c.url_id, "sources": sources}
    rows = snapshot.db.execute(listing.applied(query.where(is_external_link(links)), orders))
    return list(map(ExternalLink._make, rows))


def links_containing(snapshot: Snapshot, text: str) -> list[str]:
    """Return the links that contain `text`, in any letter case."""
    links = snapshot.links()
    query = Listing(text).applied(
        select(urls.c.url).join_from(links, urls, url_of(links)), {"url": url_order(snapshot.db)}
    )
    return list(snapshot.db.execute(query).scalars())
