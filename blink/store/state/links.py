"""Apply observations to the links of a site's state."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import ColumnElement, delete, select, update

from blink.links.categories import category_of
from blink.links.urls import netloc_of
from blink.links.verdicts import FAILING, Reason, Verdict, by_rule
from blink.model.runs import RunKind
from blink.model.state import Circumstances, SiteRules, Strength
from blink.store.db.job_db import JobDb
from blink.store.db.urls import urls_numbered
from blink.store.history.verdicts import OUTCOME_FIELDS, Decision, Outcome, outcome_from, outcome_values
from blink.store.tables.pages import link_set_parts, link_set_urls
from blink.store.tables.state import site_links

_MIN_GROUP = 10  # fewer links are updated one by one sooner than the statements for a group are built


class Observer(NamedTuple):
    """The run or the retest that observed links."""

    as_of: datetime  # its start, from `next_update`
    ended_at: datetime  # by the clock
    kind: RunKind | None = None
    run: int | None = None
    circumstances: Circumstances = Circumstances()
    is_crawl: bool = False


class _Row(NamedTuple):
    outcome: Outcome
    since: datetime
    checked_at: datetime
    as_of: datetime
    kind: str | None
    run: int | None
    leads_to: str | None = None
    doubt: str | None = None
    doubted_at: datetime | None = None


def link_numbers(db: JobDb, *conditions: ColumnElement[bool]) -> set[int]:
    return db.number_set(select(site_links.c.url_id).where(db.owns(site_links), *conditions))


def held_links(db: JobDb, link_sets: Iterable[int | None]) -> set[int]:
    """Return the links in any of these sets."""
    in_sets = db.among(link_set_parts.c.link_set, set(filter(None, link_sets)))
    parts = select(link_set_parts.c.part).where(db.owns(link_set_parts), in_sets)
    # With `+ 0`, SQLite scans the links once, and does not probe each of them for every part.
    query = select(link_set_urls.c.url_id).where(db.owns(link_set_urls), (link_set_urls.c.link_set + 0).in_(parts))
    return db.number_set(query.distinct())


def observe_links(db: JobDb, observer: Observer, outcomes: Mapping[int, Outcome], *, add: bool) -> None:
    """Apply outcomes, by URL number, that no ignore has changed. Without `add`, links new to the state are left out."""
    pending = set(outcomes)
    for outcome, numbers in _common_outcomes(outcomes, observer.circumstances).items():
        pending -= _observe_alike(db, observer, outcome, numbers, add)
    if unasked := {n for n in pending if observer.circumstances.strength(outcomes[n].finding) is Strength.NONE}:
        pending -= link_numbers(db, db.among(site_links.c.url_id, unasked), site_links.c.verdict != Verdict.SKIPPED)
    query = select(site_links.c.url_id, *site_links.c[*_Row._fields[1:], *OUTCOME_FIELDS])
    split = len(_Row._fields)
    earlier = {
        row[0]: _Row(outcome_from(row[split:]), *row[1:split])
        for row in db.execute(query.where(db.owns(site_links), db.among(site_links.c.url_id, pending)))
    }
    changed = {
        number: row
        for number in sorted(pending if add else earlier)
        if (row := _observed(earlier.get(number), outcomes[number], observer)) is not earlier.get(number)
    }
    remove_links(db, changed.keys() & earlier.keys())
    rows = [(number, *outcome_values(row.outcome), *row[1:]) for number, row in changed.items()]
    db.insert(site_links, ("url_id", *OUTCOME_FIELDS, *_Row._fields[1:]), rows)


def _common_outcomes(outcomes: Mapping[int, Outcome], circumstances: Circumstances) -> dict[Outcome, list[int]]:
    """Group the links that plainly work, or that one rule skips. They are most of a site's."""
    by_identity: dict[tuple[int, bool], list[int]] = defaultdict(list)  # far quicker to hash than a finding
    for number, outcome in outcomes.items():
        by_identity[id(outcome.finding), outcome.internal].append(number)
    groups: dict[Outcome, list[int]] = defaultdict(list)
    for numbers in by_identity.values():
        finding = (outcome := outcomes[numbers[0]]).finding
        is_plain = finding.verdict not in FAILING and not finding.final_url and not finding.checked_at
        if is_plain and circumstances.discount(finding, outcome.internal) is finding:
            groups[outcome] += numbers
    return {outcome: numbers for outcome, numbers in groups.items() if len(numbers) >= _MIN_GROUP}


def _observe_alike(db: JobDb, observer: Observer, outcome: Outcome, numbers: list[int], add: bool) -> set[int]:
    """Apply one outcome to the links that have it already or are new, in a few statements. Return those links."""
    link, row, values = site_links.c, _observed(None, outcome, observer), outcome_values(outcome)
    same = (link[name].is_not_distinct_from(value) for name, value in zip(OUTCOME_FIELDS, values, strict=True))
    among = db.among(link.url_id, numbers)
    confirmed = link_numbers(db, among, *same, link.leads_to.is_(None), link.as_of <= observer.as_of)
    if observer.circumstances.strength(outcome.finding) is not Strength.NONE:
        seen = {name: getattr(row, name) for name in _Row._fields[2:]}
        db.execute(update(site_links).where(db.owns(site_links), db.among(link.url_id, sorted(confirmed))).values(seen))
    new = set(numbers) - link_numbers(db, among) if add and len(confirmed) < len(numbers) else set()
    db.insert_alike(
        site_links,
        link.url_id,
        sorted(new),
        dict(zip((*OUTCOME_FIELDS, *_Row._fields[1:]), (*values, *row[1:]), strict=True)),
    )
    return confirmed | new


def _observed(earlier: _Row | None, outcome: Outcome, observer: Observer) -> _Row:
    """Return a link's row after an observation. It is `earlier` itself if nothing changes."""
    circumstances, dated = observer.circumstances, outcome.finding.checked_at
    finding = circumstances.discount(
        replace(outcome.finding, checked_at=None) if dated else outcome.finding, outcome.internal
    )
    if finding.reason is outcome.finding.reason:
        outcome = outcome._replace(finding=finding) if dated else outcome
    elif finding.verdict is Verdict.SKIPPED:
        outcome = Outcome(outcome.internal, finding, Decision.IGNORED, finding.message)
    else:
        outcome = Outcome(
            outcome.internal, finding, Decision.PENDING, f"unverified:{finding.reason}", category_of(finding)
        )
    checked_at, as_of = dated or observer.ended_at, min(dated or observer.as_of, observer.as_of)
    leads_to = finding.final_url if outcome.internal and finding.verdict is Verdict.OK else None
    row = _Row(outcome, checked_at, checked_at, as_of, observer.kind and observer.kind.value, observer.run, leads_to)
    if earlier is None:
        return row
    return _merged(earlier, row, observer, is_cached=bool(dated))


def _merged(earlier: _Row, row: _Row, observer: Observer, is_cached: bool) -> _Row:
    """Return a link's row, given what was known and what was just observed."""
    circumstances, outcome, as_of = observer.circumstances, row.outcome, row.as_of
    finding, known = outcome.finding, earlier.outcome.finding
    strength, was_broken = circumstances.strength(finding), known.verdict is Verdict.BROKEN
    was_requested = circumstances.strength(known) is not Strength.NONE
    if (was_requested and as_of < (earlier.checked_at if is_cached else earlier.as_of)) or (
        strength is Strength.NONE and outcome == earlier.outcome
    ):
        return earlier
    if circumstances.site_is_down and outcome.internal and finding.verdict is Verdict.OK and was_broken:
        return earlier._replace(doubt="The site is down, so its answer proves nothing.", doubted_at=as_of)
    if not circumstances.replaces(finding, known):
        return earlier._replace(doubt=finding.message, doubted_at=as_of) if strength else earlier
    # Only a crawl reads the page behind a new redirect, and a failure hides where the link leads.
    if was_requested and not (observer.is_crawl and finding.verdict is Verdict.OK):
        row = row._replace(leads_to=earlier.leads_to)
    return row._replace(since=earlier.since) if finding.verdict is known.verdict else row


def add_unchecked(db: JobDb, rules: SiteRules, observer: Observer, numbers: Collection[int]) -> None:
    """Add links that a page holds, and that nothing has requested yet."""
    if not numbers:
        return
    hosts = set(map(netloc_of, rules.starts))
    internal_by_number = {number: netloc_of(url) in hosts for number, url in urls_numbered(db, numbers).items()}
    finding = by_rule(Reason.NOT_CHECKED, "It waits for the next link check.")
    unchecked = {
        n: Outcome(internal, finding, Decision.IGNORED, finding.message) for n, internal in internal_by_number.items()
    }
    observe_links(db, observer, unchecked, add=True)


def remove_links(db: JobDb, numbers: Collection[int]) -> None:
    if numbers:
        db.execute(delete(site_links).where(db.owns(site_links), db.among(site_links.c.url_id, numbers)))
