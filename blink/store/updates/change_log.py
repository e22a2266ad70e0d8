"""Log what an update of a site's state changes, by comparing the state before and after it."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

from blink.links.redact import successors
from blink.links.verdicts import Reason, Verdict
from blink.model.state import ChangeKind
from blink.store.db.job_db import JobDb
from blink.store.db.urls import urls_numbered
from blink.store.history.verdicts import is_external_link
from blink.store.state.links import link_numbers
from blink.store.state.pages import page_numbers
from blink.store.state.site import log_changes
from blink.store.tables.state import site_links, site_pages


class Additions(NamedTuple):
    """The only pages and links that an update can add or remove. Naming them saves a look at all the others."""

    pages: Collection[int]
    links: Collection[int]


NO_ADDITIONS = Additions((), ())


@contextmanager
def logging_changes(db: JobDb, at: datetime, additions: Additions | None) -> Iterator[set[int]]:
    """Log the links that the block breaks, fixes and excludes, and the pages and links that come and go.

    To the set that it gets, the block adds the links of pages that a rule now leaves out.
    """
    is_broken, is_link = site_links.c.verdict == Verdict.BROKEN, is_external_link(site_links)
    is_page = site_pages.c.read_at.is_not(None) & ~site_pages.c.stylesheet
    if additions:
        is_page &= db.among(site_pages.c.url_id, additions.pages)
        is_link &= db.among(site_links.c.url_id, additions.links)

    def members() -> tuple[set[int], set[int], set[int]]:
        return link_numbers(db, is_broken), page_numbers(db, is_page), link_numbers(db, is_link)

    was_broken, old_pages, old_links = members()
    yield (on_excluded_pages := set[int]())
    broken, pages, links = members()
    among = db.among(site_links.c.url_id, was_broken - broken)
    works, skipped = (link_numbers(db, among, site_links.c.verdict == each) for each in (Verdict.OK, Verdict.SKIPPED))
    in_history = link_numbers(db, among, site_links.c.reason == Reason.ONLY_IN_HISTORY) if skipped else set()
    removed = was_broken - broken - link_numbers(db, among)
    broke, removed = _without_renewed(db, broken - was_broken, removed)
    changes = {
        ChangeKind.BROKE: broke,
        ChangeKind.FIXED: works | in_history | (removed - on_excluded_pages),
        ChangeKind.EXCLUDED: (skipped - in_history) | (removed & on_excluded_pages),
        ChangeKind.PAGE_ADDED: pages - old_pages,
        ChangeKind.PAGE_REMOVED: old_pages - pages,
        ChangeKind.EXTERNAL_ADDED: links - old_links,
        ChangeKind.EXTERNAL_REMOVED: old_links - links,
    }
    for kind, numbers in changes.items():
        log_changes(db, kind, numbers, at)


def _without_renewed(db: JobDb, broke: set[int], removed: set[int]) -> tuple[set[int], set[int]]:
    """Leave out the broken links that have only come back with another token."""
    if not (broke and removed):
        return broke, removed
    old, new = ({url: number for number, url in urls_numbered(db, some).items()} for some in (removed, broke))
    renewed = successors(old, new)
    return broke - {new[url] for url in renewed.values()}, removed - {old[url] for url in renewed}
