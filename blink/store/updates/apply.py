"""Update a site's state from a run or a retest, and log what that changed. Nothing else writes the state."""

from collections.abc import Collection, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime

from blink.links.verdicts import Verdict
from blink.model.runs import IncompleteReason, RunKind, RunStats
from blink.model.state import PAGE_IS_GONE, Circumstances, SiteRules, outage_of, shared_failure
from blink.store.db.event_order import next_update
from blink.store.db.job_db import JobDb
from blink.store.db.urls import url_numbers
from blink.store.history.verdicts import Outcome
from blink.store.queries.page_links import link_usage
from blink.store.queries.snapshots import SiteState
from blink.store.state.links import Observer, add_unchecked, held_links, link_numbers, observe_links, remove_links
from blink.store.state.pages import (
    PageRead,
    PageState,
    PageUpdate,
    crawled_states,
    page_numbers,
    page_states,
    save_page_states,
    store_links,
)
from blink.store.state.site import Site, find_site, save_site
from blink.store.tables.state import site_links, site_pages
from blink.store.updates.change_log import NO_ADDITIONS, Additions, logging_changes
from blink.store.updates.crawls import CrawlFacts, apply_crawl, listed_numbers
from blink.util.clock import now


@dataclass(frozen=True)
class RunFacts:
    """A crawl, a check or both that have ended, and did not fail."""

    as_of: datetime  # its start, from `next_update`
    stats: RunStats
    outcomes: Mapping[int, Outcome]  # that no ignore has changed
    crawl: CrawlFacts | None = None
    check: int | None = None


def apply_run(db: JobDb, rules: SiteRules, run: RunFacts, at: datetime) -> str:
    """Apply all that a run observed. `at` is from `next_update`. Returns why it found the site down, or ""."""
    site, stats = find_site(db) or Site(at), run.stats
    starts, crawled = url_numbers(db, rules.starts), crawled_states(db, run.crawl.number) if run.crawl else {}
    outage = _outage_in(db, rules, run, starts, crawled)
    circumstances = Circumstances(
        site_is_down=bool(outage),
        interrupted=bool(stats.message_for(IncompleteReason.INTERRUPTED, IncompleteReason.FAILED)),
        start_is_forbidden=bool(stats.message_for(IncompleteReason.ROBOTS)),
        checks_external=rules.checks_external,
        is_blocked=bool(stats.message_for(IncompleteReason.BLOCKED)),
    )
    kind, number = (RunKind.CHECK, run.check) if run.check else (RunKind.CRAWL, run.crawl.number if run.crawl else None)
    observer = Observer(run.as_of, now(), kind, number, circumstances, is_crawl=bool(run.crawl))
    with logging_changes(db, at, None if run.crawl and site.crawled_at else NO_ADDITIONS) as excluded:
        observe_links(db, observer, run.outcomes, add=bool(run.crawl))
        if run.crawl:
            excluded |= apply_crawl(db, rules, run.crawl, crawled, run.outcomes, stats, observer)
    site = _with_outage(site._replace(updated_at=at, crawl=run.crawl.number if run.crawl else site.crawl), outage)
    if not (outage or circumstances.interrupted or circumstances.is_blocked):
        site = _after_finished_run(site, crawled=bool(run.crawl), checked=bool(run.check))
    save_site(db, site)
    return outage or ""


def _outage_in(
    db: JobDb, rules: SiteRules, run: RunFacts, starts: Mapping[str, int], crawled: Mapping[int, PageState]
) -> str | None:
    """Return why the site is down, "" if it is up, or None if the run cannot tell."""
    if run.stats.message_for(IncompleteReason.RESOURCES, IncompleteReason.BLOCKED):
        return None
    found = [run.outcomes.get(starts.get(url, 0)) for url in rules.starts]
    if outage := outage_of([each and each.finding for each in found]):
        return outage
    read = page_numbers(db, site_pages.c.read_at.is_not(None), ~site_pages.c.stylesheet)
    pages = read.union(number for number, page in crawled.items() if not page.stylesheet) & run.outcomes.keys()
    pages -= link_numbers(db, site_links.c.verdict == Verdict.BROKEN)  # those are no news
    return shared_failure([(run.outcomes[number].finding, number in read) for number in sorted(pages)]) or outage


def _with_outage(site: Site, outage: str | None) -> Site:
    return (
        site
        if outage is None
        else site._replace(outage=outage, down_since=(site.down_since or now()) if outage else None)
    )


def _after_finished_run(site: Site, crawled: bool, checked: bool) -> Site:
    """Start the period of new and fixed links at the end of the last run of the same kind."""
    ends = [end for end, same in ((site.crawled_at, crawled), (site.checked_at, checked)) if end and same]
    since = max(ends, default=site.updated_at)
    return site._replace(
        changes_since=max(since, site.changes_since or since),
        crawled_at=site.updated_at if crawled else site.crawled_at,
        checked_at=site.updated_at if checked else site.checked_at,
    )


def apply_page_reads(
    db: JobDb, rules: SiteRules, reads: Mapping[int, PageRead], as_of: datetime, kept: Set[int]
) -> None:
    """Apply the reads of a retest, by page number. The links in `kept` stay, even if no page holds them.

    Whether other pages are still linked is left to the next crawl.
    """
    before, update = page_states(db, reads), PageUpdate(db, as_of)
    stored = store_links(db, {n: reads[n].positions for n in before if reads[n].finding.verdict is Verdict.OK})
    for number, known in before.items():
        finding, _, quality = reads[number]
        status = (number in stored, finding.http_status, finding.reason, finding.message)
        found = PageState(known.depth, known.stylesheet, *status, *stored.get(number, (None, None)))
        update.add(number, known, found, quality, is_gone=finding.reason in PAGE_IS_GONE)
    pages = update.finish()
    had, held = (held_links(db, (page.link_set for page in each.values())) for each in (before, pages))
    with _updating(db, Additions(before.keys(), had | held)):
        save_page_states(db, before, pages)
        in_state = link_numbers(db, db.among(site_links.c.url_id, held))
        add_unchecked(db, rules, Observer(as_of, now()), held - in_state)
        _remove_unheld(db, rules, had - held - kept)
    _end_outage_if_read(db, before, stored)


def apply_retest(db: JobDb, rules: SiteRules, outcomes: Mapping[int, Outcome], as_of: datetime, outage: bool) -> None:
    """Apply the verdicts of a retest, by URL number."""
    site = find_site(db)
    circumstances = Circumstances(outage or bool(site and site.outage), checks_external=rules.checks_external)
    with _updating(db, NO_ADDITIONS):
        observe_links(db, Observer(as_of, now(), circumstances=circumstances), outcomes, add=False)


def drop_unheld_links(db: JobDb, rules: SiteRules, numbers: set[int]) -> None:
    """Remove those of these links that no page holds any more."""
    with _updating(db, Additions((), numbers)):
        _remove_unheld(db, rules, numbers)


def _remove_unheld(db: JobDb, rules: SiteRules, numbers: set[int]) -> None:
    if numbers:
        roots = listed_numbers(db).union(url_numbers(db, rules.starts).values())
        remove_links(db, numbers - roots - link_usage(SiteState(db, with_ignores=False), numbers).keys())


def _end_outage_if_read(db: JobDb, before: Mapping[int, PageState], read: Collection[int]) -> None:
    """Note that the site is back, if a page was read that the outage had hidden."""
    if (site := find_site(db)) and site.outage:
        failed_check = link_numbers(db, db.among(site_links.c.url_id, read), site_links.c.doubt.is_not(None))
        if failed_check or any(before[number].unread_since for number in read):
            save_site(db, _with_outage(site, ""))


@contextmanager
def _updating(db: JobDb, additions: Additions) -> Iterator[None]:
    with logging_changes(db, at := next_update(db), additions):
        yield
    if site := find_site(db):
        save_site(db, site._replace(updated_at=at))
