"""Delete runs, and whatever only they needed."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from sqlalchemy import ColumnElement, Select, Table, delete, exists, func, select

from blink.errors import BlinkError
from blink.model.runs import RunKind
from blink.model.state import FAULT_CHANGES
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import Status, StoredRun, live_runs, mark_stale_runs, run_history
from blink.store.state.site import find_site
from blink.store.tables import metadata
from blink.store.tables.jobs import blobs, runs, urls
from blink.store.tables.pages import (
    blob_parts,
    known_pages,
    link_set_parts,
    link_set_urls,
    link_sets,
    page_texts,
    pages,
    waiting_bodies,
)
from blink.store.tables.state import site_changes, site_links, site_pages
from blink.store.tables.verdicts import streaks, verdicts
from blink.util.clock import now

_FAULTS_KEPT_FOR = timedelta(days=400)  # enough for a report on last year


class Purged(NamedTuple):
    rows: dict[str, int]  # by table
    screenshots: set[str]  # that no stored verdict names any more


def with_their_checks(db: JobDb, chosen: Sequence[StoredRun]) -> list[StoredRun]:
    crawls = {run.number for run in chosen if run.kind is RunKind.CRAWL}
    return [
        *chosen,
        *(check for check in run_history(db, RunKind.CHECK) if check.crawl in crawls and check not in chosen),
    ]


def surplus_runs(db: JobDb, keep: int) -> list[StoredRun]:
    """Return all but the newest `keep` runs of each kind. The last finished and the last complete one always stay."""
    surplus = []
    for kind in RunKind:
        history = run_history(db, kind)
        finished = [run for run in history if run.status is Status.FINISHED]
        spared = finished[:1] + [run for run in finished if run.complete][:1]
        surplus += [run for run in history[keep:] if run not in spared]
    return with_their_checks(db, surplus)


def preview_purge(store: JobStore, selected: Sequence[StoredRun]) -> Purged:
    """Return exactly what a purge would delete, by running it and rolling it back."""
    with store.write() as db:
        purged = purge_runs(db, selected)
        db.connection.rollback()
    return purged


def purge_runs(db: JobDb, selected: Sequence[StoredRun]) -> Purged:
    """Delete runs and the rows that only they need. `selected` must include the checks of its crawls."""
    mark_stale_runs(db)
    named = {(run.kind, run.number) for run in selected}
    crawls = [number for kind, number in named if kind is RunKind.CRAWL]
    for run in live_runs(db):
        # A live crawl counts on the stored pages that stand in for unchanged ones.
        if (run.kind, run.number) in named or run.crawl in crawls or (crawls and run.kind is RunKind.CRAWL):
            raise BlinkError(f"{run.kind} {run.number} is still running. Wait for it, or stop it.")
    screenshots, rows = _screenshots(db), {runs.name: 0, verdicts.name: 0}
    for kind in {kind for kind, _ in named}:
        numbers = [number for its_kind, number in named if its_kind is kind]
        rows[runs.name] += _delete(db, runs, runs.c.kind == kind, db.among(runs.c.number, numbers))
        rows[verdicts.name] += _delete(db, verdicts, verdicts.c.kind == kind, _in_no_run(db, verdicts, kind))
    if crawls:
        rows |= _purge_pages(db)
    rows[site_changes.name] = _purge_changes(db)
    return Purged({name: count for name, count in rows.items() if count}, screenshots - _screenshots(db))


def _delete(db: JobDb, table: Table, *conditions: ColumnElement[bool]) -> int:
    return db.execute(delete(table).where(db.owns(table), *conditions)).rowcount


def _in_no_run(db: JobDb, table: Table, kind: RunKind) -> ColumnElement[bool]:
    within = runs.c.number.between(table.c.first_run, table.c.last_run)
    return ~exists().where(db.owns(runs), runs.c.kind == kind, within)


def _unreferenced(db: JobDb, column: ColumnElement[int], *users: ColumnElement[int]) -> ColumnElement[bool]:
    """Return the condition that `column`'s value is in none of the `users` columns."""

    def values(of: ColumnElement[int]) -> Select[int]:
        return select(of).where(db.owns(of.table))

    # Not NOT IN, which PostgreSQL can only evaluate by comparing every pair once the tables are large.
    return db.among(column, db.execute(values(column).except_(*map(values, users))).scalars().all())


def _screenshots(db: JobDb) -> set[str]:
    columns = (verdicts.c.screenshot, site_links.c.screenshot)
    queries = (select(column).where(db.owns(column.table), column.is_not(None)) for column in columns)
    return {name for query in queries for name in db.execute(query).scalars()}


def _purge_pages(db: JobDb) -> dict[str, int]:
    """Delete the pages of crawls that are gone, and the content that neither a crawl nor the site's state needs."""
    rows = {pages.name: _delete(db, pages, _in_no_run(db, pages, RunKind.CRAWL))}
    for table in (known_pages, page_texts):
        rows[table.name] = _delete(db, table, _unreferenced(db, table.c.url_id, pages.c.url_id, site_pages.c.url_id))
    # A text is needed until a newer one replaces it, if a crawl lies between the two.
    newer = page_texts.alias()
    between = (runs.c.number >= page_texts.c.run, runs.c.number < newer.c.run)
    seen = exists().where(db.owns(runs), runs.c.kind == RunKind.CRAWL, *between).correlate(page_texts, newer)
    later = (db.owns(newer), newer.c.url_id == page_texts.c.url_id, newer.c.run > page_texts.c.run)
    rows[page_texts.name] += _delete(db, page_texts, exists().where(*later, ~seen))
    its_text = (page_texts.c.url_id == waiting_bodies.c.url_id, page_texts.c.run == waiting_bodies.c.run)
    rows[waiting_bodies.name] = _delete(db, waiting_bodies, ~exists().where(db.owns(page_texts), *its_text))
    unused = _unreferenced(db, link_set_parts.c.link_set, pages.c.link_set, site_pages.c.link_set)
    rows[link_set_parts.name] = _delete(db, link_set_parts, unused)
    for table, part in ((link_set_urls, link_set_urls.c.link_set), (link_sets, link_sets.c.id)):
        rows[table.name] = _delete(db, table, _unreferenced(db, part, link_set_parts.c.part))
    places = (pages.c.places, known_pages.c.places, site_pages.c.places)
    rows[blob_parts.name] = _delete(db, blob_parts, _unreferenced(db, blob_parts.c.digest, *places))
    outlines = db.execute(select(known_pages.c.shared_links).where(db.owns(known_pages))).scalars()
    in_outlines = db.among(blobs.c.digest, {digest for shared in outlines for digest in shared or ()})
    unused = _unreferenced(db, blobs.c.digest, *places, blob_parts.c.part, runs.c.orphans)
    rows[blobs.name] = _delete(db, blobs, unused, ~in_outlines)
    return rows


def _purge_changes(db: JobDb) -> int:
    """Delete the changes from before every run, unless they still count as new or fixed, or a report needs them."""
    oldest = db.execute(select(func.min(runs.c.started_at)).where(db.owns(runs))).scalar()
    site = find_site(db)
    before = [site_changes.c.at < time for time in (oldest, site and site.changes_since) if time]
    is_unneeded = site_changes.c.kind.not_in(FAULT_CHANGES) | (site_changes.c.at < now() - _FAULTS_KEPT_FOR)
    return _delete(db, site_changes, *before, is_unneeded)


def forget_unused_urls(db: JobDb) -> None:
    """Delete the URLs that no row refers to. It does nothing during a run, as writers cache URL numbers."""
    if not live_runs(db):
        _delete(db, streaks, _unreferenced(db, streaks.c.url_id, verdicts.c.url_id, site_links.c.url_id))
        users = [table.c.url_id for table in metadata.tables.values() if "url_id" in table.c]
        _delete(db, urls, _unreferenced(db, urls.c.id, *users))
