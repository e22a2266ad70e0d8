"""The pages and links that a query reads: the site's current state, or what one run observed."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Select, case, cast, literal, select, union_all
from sqlalchemy.sql import Subquery

from blink.links.verdicts import FAILING, Reason, Verdict, by_rule
from blink.model.runs import RunKind
from blink.store.db.job_db import JobDb
from blink.store.db.spans import covers
from blink.store.history.runs import Status, StoredRun, checks_of
from blink.store.history.verdicts import OUTCOME_FIELDS, STATE_COLUMNS, Decision, Outcome, of_run, outcome_values
from blink.store.state.ignored_links import Ignore, Ignores
from blink.store.state.site import Site, find_site
from blink.store.tables.jobs import urls
from blink.store.tables.pages import pages
from blink.store.tables.state import site_links, site_pages
from blink.store.tables.verdicts import verdicts

ALL_VERDICTS = tuple(Verdict)
OBSERVATION_FIELDS = ("checked_at", "kind", "run", "since", "as_of", "doubt", "doubted_at")
REMOVED = Outcome(False, by_rule(Reason.REMOVED), Decision.IGNORED)

_PAGE_FIELDS = ("job_id", "url_id", "depth", "stylesheet", "loaded", "http_status", "reason", "link_set", "places")


class Snapshot(ABC):
    """A site's pages and links at one time, within a transaction."""

    db: JobDb
    pages: Subquery  # the columns of `site_pages`
    ignores: Mapping[int, Ignore] = {}  # that the rows of `links` do not show yet
    key: Hashable | None = None  # the same for snapshots with the same content; None if the content may be growing
    period: tuple[datetime, datetime | None] | None = None  # whose changes count as new and fixed

    @abstractmethod
    def links(self, among: Collection[Verdict] = ALL_VERDICTS) -> Subquery:
        """Select `job_id`, `url_id`, the outcome and observation fields, and as `shown` the verdict after ignores."""


class SiteState(Snapshot):
    """What is known of the site now. The dashboard, the API, reports, checks and alerts all read this."""

    def __init__(self, db: JobDb, *, with_ignores: bool = True) -> None:
        self.db = db
        self.site: Site | None = find_site(db)
        self.pages = select(site_pages).where(db.owns(site_pages)).subquery()
        self.ignores = Ignores(db).in_state(db) if with_ignores else {}
        if self.site:
            self.key = self.site.revision, self.site.updated_at, frozenset(self.ignores)
            self.period = (self.site.changes_since, None) if self.site.changes_since else None

    def links(self, among: Collection[Verdict] = ALL_VERDICTS) -> Subquery:
        db, stored = self.db, site_links.c.verdict
        ignored = db.among(site_links.c.url_id, self.ignores)
        shown = case((ignored, Verdict.SKIPPED.value), else_=stored) if self.ignores else stored
        query = select(*site_links.c["job_id", "url_id", *OUTCOME_FIELDS, *OBSERVATION_FIELDS], shown.label("shown"))
        query = query.where(db.owns(site_links))
        if len(among) < len(Verdict):
            # The stored verdict is named too, since only it has an index.
            candidates = {*among, *(FAILING if self.ignores and Verdict.SKIPPED in among else ())}
            query = query.where(stored.in_(sorted(candidates)), *([shown.in_(among)] if self.ignores else []))
        return query.subquery()


class RunSnapshot(Snapshot):
    """What one run observed. One that failed, or met an outage, has no verdicts unless `raw` is set."""

    def __init__(self, db: JobDb, run: StoredRun, *, raw: bool = False) -> None:
        self.db, self.run, self._has_verdicts = db, run, raw or run.has_results
        site = find_site(db) if run.kind is RunKind.CHECK else None
        if site and site.crawl != run.crawl:
            site = None
        if site:  # the check took its links from the state, which may have pages that its crawl did not read
            self.pages = select(site_pages).where(db.owns(site_pages)).subquery()
        else:
            read_at = case((pages.c.loaded, _constant(site_pages.c.read_at, run.started_at))).label("read_at")
            query = select(*pages.c[*_PAGE_FIELDS, "message"], read_at, _constant(site_pages.c.unread_since, None))
            self.pages = query.where(db.owns(pages), covers(pages, run.crawl)).subquery()
        if run.finished_at:
            self.key = run.kind, run.number, run.started_at, run.finished_at, site and site.revision
            self.period = (run.as_of - timedelta(milliseconds=1), run.applied_at) if run.has_results else None

    def links(self, among: Collection[Verdict] = ALL_VERDICTS) -> Subquery:
        run = self.run
        known = {"checked_at": run.finished_at or run.started_at, "kind": run.kind.value, "run": run.number}
        observation = (_constant(site_links.c[name], known.get(name)) for name in OBSERVATION_FIELDS)
        query = select(*verdicts.c["job_id", "url_id"], *STATE_COLUMNS, *observation, verdicts.c.verdict.label("shown"))
        counted = among if self._has_verdicts else ()
        return query.where(of_run(self.db, run.kind, run.number, among=counted)).subquery()


class SomeLinks(Snapshot):
    """Chosen links of another snapshot. Those that it lacks have the reason `removed`."""

    def __init__(self, whole: Snapshot, numbers: Collection[int]) -> None:
        self.db, self.pages, self.ignores = whole.db, whole.pages, whole.ignores
        self._whole, self._numbers = whole, numbers
        links = whole.links()
        present = self.db.execute(select(links.c.url_id).where(self.db.among(links.c.url_id, numbers))).scalars()
        self._removed = set(numbers).difference(present)

    def links(self, among: Collection[Verdict] = ALL_VERDICTS) -> Subquery:
        db, links = self.db, self._whole.links(among)
        values = dict(zip(OUTCOME_FIELDS, outcome_values(REMOVED), strict=True))
        constants = (_constant(site_links.c[name], values.get(name)) for name in (*OUTCOME_FIELDS, *OBSERVATION_FIELDS))
        removed: Select[Any] = select(urls.c.job_id, urls.c.id, *constants, literal(Verdict.SKIPPED.value))
        removed = removed.where(db.owns(urls), db.among(urls.c.id, self._removed if Verdict.SKIPPED in among else ()))
        return union_all(select(links).where(db.among(links.c.url_id, self._numbers)), removed).subquery()


def _constant(column: ColumnElement[Any], value: object) -> ColumnElement[Any]:
    return cast(literal(value, column.type), column.type).label(column.name)


def latest_results(db: JobDb, crawl: StoredRun) -> Snapshot:
    """Return the last word on a crawl's links: the state until the next crawl has ended, and then its last check."""
    site = find_site(db)
    if site and site.crawl == crawl.number and crawl.status is not Status.RUNNING:
        return SiteState(db)
    return RunSnapshot(db, next((check for check in checks_of(db, crawl.number) if check.complete), crawl))
