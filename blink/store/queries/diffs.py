"""The pages and external links that a crawl added to the site's state, or removed from it."""

from typing import NamedTuple

from blink.model.runs import RunKind
from blink.model.state import ChangeKind
from blink.store.db.job_db import JobDb
from blink.store.db.urls import urls_numbered
from blink.store.history.runs import StoredRun, last_finished
from blink.store.state.site import changes_between


class Diff(NamedTuple):
    """The URLs that appeared and disappeared since the last finished crawl before."""

    baseline: StoredRun | None  # None for a first crawl
    appeared: list[str]
    disappeared: list[str]


def page_changes(db: JobDb, crawl: StoredRun) -> Diff:
    return _changes(db, crawl, ChangeKind.PAGE_ADDED, ChangeKind.PAGE_REMOVED)


def external_link_changes(db: JobDb, crawl: StoredRun) -> Diff:
    return _changes(db, crawl, ChangeKind.EXTERNAL_ADDED, ChangeKind.EXTERNAL_REMOVED)


def _changes(db: JobDb, crawl: StoredRun, added: ChangeKind, removed: ChangeKind) -> Diff:
    baseline = last_finished(db, RunKind.CRAWL, before=crawl.number)
    if not baseline or not baseline.applied_at:
        return Diff(None, [], [])
    net: dict[int, ChangeKind] = {}
    for number, kind in changes_between(db, (added, removed), baseline.applied_at, crawl.applied_at):
        if not net.pop(number, None):  # otherwise this change undoes the one before
            net[number] = kind
    urls = urls_numbered(db, net)
    return Diff(baseline, *(sorted(urls[number] for number in net if net[number] is kind) for kind in (added, removed)))
