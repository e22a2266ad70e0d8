"""Update a site's state from a run or a retest, and log what that changed. Nothing else writes the state."""

from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import delete, select

from blink.links.redact import successors
from blink.links.urls import netloc_of
from blink.links.verdicts import Verdict
from blink.model.runs import IncompleteReason, RunKind, RunStats
from blink.model.state import MAINTENANCE, PAGE_IS_GONE, ChangeKind, Circumstances, SiteRules, outage_of, stands_in_for
from blink.store.jobs import JobDb
from blink.store.page_links import link_usage
from blink.store.reachability import PageFinder, reachable_pages
from blink.store.site_links import Observer, add_unchecked, held_links, link_numbers, observe_links, remove_links
from blink.store.site_pages import (
    PageRead,
    PageState,
    crawled_states,
    page_numbers,
    page_states,
    positions_of,
    save_page_states,
    script_links_of,
    store_links,
)
from blink.store.sites import Site, find_site, log_changes, save_site
from blink.store.snapshots import SiteState
from blink.store.tables.state import listed_urls, site_links, site_pages
from blink.store.urls import url_numbers, urls_numbered
from blink.store.verdicts import Outcome, is_external_link
from blink.util.clock import now

_TICK = timedelta(milliseconds=1)


@dataclass(frozen=True)
class CrawlFacts:
    """What a crawl knows beyond the pages that it stored. URLs are given by number."""

    number: int
    started_at: datetime
    listed: Collection[int] = ()  # in sitemaps
    read_all_sitemaps: bool = False
    extra_links: Collection[int] = ()  # from the traffic file
    read_order: Collection[int] = ()  # requested because the state had them, whether or not a page still links to them
    broke_off: Collection[int] = ()
    unrendered: Collection[int] = ()
    maintenance_titles: Mapping[int, str] = field(default_factory=dict)  # of the pages that say they are down


@dataclass(frozen=True)
class RunFacts:
    """A crawl, a check or both that have ended, and did not fail."""

    started_at: datetime
    stats: RunStats
    outcomes: Mapping[int, Outcome]  # that no ignore has changed
    crawl: CrawlFacts | None = None
    check: int | None = None


class _Scope(NamedTuple):
    pages: Collection[int]
    links: Collection[int]


_NOTHING = _Scope((), ())


def apply_run(db: JobDb, rules: SiteRules, run: RunFacts, at: datetime) -> Site:
    """Apply all that a run observed, and return the site's new row. `at` is from `next_update`."""
    site, stats = find_site(db) or Site(at), run.stats
    starts = url_numbers(db, rules.starts)
    found = [run.outcomes.get(starts.get(url, 0)) for url in rules.starts]
    outage = (
        None if stats.message_for(IncompleteReason.RESOURCES) else outage_of([each and each.finding for each in found])
    )
    interrupted = bool(stats.message_for(IncompleteReason.INTERRUPTED, IncompleteReason.FAILED))
    forbidden = bool(stats.message_for(IncompleteReason.ROBOTS))
    circumstances = Circumstances(bool(outage), interrupted, forbidden, rules.checks_external)
    kind, number = (RunKind.CHECK, run.check) if run.check else (RunKind.CRAWL, run.crawl.number if run.crawl else None)
    observer = Observer(run.started_at, at, kind, number, circumstances, is_crawl=bool(run.crawl))
    with _logging_changes(db, at, None if run.crawl and site.crawled_at else _NOTHING):
        observe_links(db, observer, run.outcomes, add=bool(run.crawl))
        if run.crawl:
            _apply_crawl(db, rules, run, run.crawl, observer, set(starts.values()))
    site = site._replace(updated_at=at, crawl=run.crawl.number if run.crawl else site.crawl)
    if outage is not None:
        site = site._replace(outage=outage, down_since=(site.down_since or at) if outage else None)
    if not outage and not interrupted:
        site = _after_finished_run(site, crawled=bool(run.crawl), checked=bool(run.check))
    save_site(db, site)
    return site


def next_update(db: JobDb) -> datetime:
    """Return the time for an update of the state. It is later than the last, whatever this machine's clock says."""
    site = find_site(db)
    return max(now(), site.updated_at + _TICK) if site else now()


def _after_finished_run(site: Site, crawled: bool, checked: bool) -> Site:
    """Start the period of new and fixed links at the end of the last run of the same kind."""
    ends = [end for end, same in ((site.crawled_at, crawled), (site.checked_at, checked)) if end and same]
    since = max(ends, default=site.updated_at)
    return site._replace(
        changes_since=max(since, site.changes_since or since),
        crawled_at=site.updated_at if crawled else site.crawled_at,
        checked_at=site.updated_at if checked else site.checked_at,
    )


def _apply_crawl(
    db: JobDb, rules: SiteRules, run: RunFacts, crawl: CrawlFacts, observer: Observer, starts: set[int]
) -> None:
    before, crawled = page_states(db), crawled_states(db, crawl.number)
    pages = _pages_after_crawl(db, before, crawled, crawl, run.stats, observer)
    save_page_states(db, before, pages)
    held = _links_of(db, pages)
    unheld = run.outcomes.keys() - held - starts - {*crawl.read_order, *crawl.extra_links}
    if unheld:  # a page may have held one when the crawl read it
        unheld -= _links_of(db, crawled)
    # When part of a site fails with 404, its sitemap may seem to be gone.
    in_doubt = not crawl.listed and run.stats.message_for(IncompleteReason.UNREADABLE_PAGE)
    replaces = crawl.read_all_sitemaps and not in_doubt
    listed = _save_listed(db, unheld.union(crawl.listed), replaces).union(crawl.extra_links)
    _add_unchecked(db, rules, observer, held - link_numbers(db))
    if crawl.read_order or any(page.unread_since and page.read_at for page in pages.values()):
        page_of = PageFinder(db, pages, rules.target_of).pages_by_link(also=listed | starts)
        if not run.stats.incomplete:
            # What such a crawl requested with success, and did not read, is no longer a page of the site.
            works = {link for link, outcome in run.outcomes.items() if outcome.finding.verdict is Verdict.OK}
            page_of = {link: page for link, page in page_of.items() if page in crawled or link not in works}
        depths = _depths(db, pages, page_of, starts, listed, trusts_crawl=not crawl.read_order)
        kept = _mark_failed_targets(_within_reach(pages, depths, rules, crawl), crawled, page_of, observer)
        save_page_states(db, pages, kept)
        held = _links_of(db, kept)
    remove_links(db, link_numbers(db) - held - listed - starts)


def _depths(
    db: JobDb,
    pages: Mapping[int, PageState],
    page_of: Mapping[int, int],
    starts: Collection[int],
    listed: Collection[int],
    trusts_crawl: bool,
) -> dict[int, int]:
    """Return the depth of each page that is still linked. With `trusts_crawl`, so is any that the crawl just read."""
    roots = [{page_of[link]: depth for link in some if link in page_of} for some, depth in ((starts, 0), (listed, 1))]
    if trusts_crawl:
        roots.append({number: page.depth for number, page in pages.items() if not page.unread_since})
    return reachable_pages(db, page_of, roots, {number for number, page in pages.items() if page.stylesheet})


def _links_of(db: JobDb, pages: Mapping[int, PageState]) -> set[int]:
    return held_links(db, (page.link_set for page in pages.values()))


def _pages_after_crawl(
    db: JobDb,
    before: Mapping[int, PageState],
    crawled: Mapping[int, PageState],
    crawl: CrawlFacts,
    stats: RunStats,
    observer: Observer,
) -> dict[int, PageState]:
    """Return the pages with what the crawl read. Those that it did not read keep their links."""
    at, pages = observer.ended_at, {}
    signed_out = stats.message_for(IncompleteReason.SESSION_LOST)  # a page then shows less than it holds
    with_scripts, titles = {}, crawl.maintenance_titles
    for number in before.keys() | crawled.keys():
        known, found = before.get(number), crawled.get(number)
        known = known if known and known.read_at else None
        if known and known.read_at and known.read_at > crawl.started_at:  # a retest has read it meanwhile
            pages[number] = known
        elif found and not found.loaded:
            if found.reason not in PAGE_IS_GONE or observer.circumstances.site_is_down:
                pages[number] = (known or found).after_failure(found, at)
        elif found and known and number in titles and stands_in_for(titles[number], positions_of(db, known).values()):
            pages[number] = known.after_failure(
                found._replace(reason=MAINTENANCE.reason, message=MAINTENANCE.message), at
            )
        elif found and not (known and (signed_out or number in crawl.broke_off)):
            pages[number] = found._replace(read_at=crawl.started_at)
            if known and number in crawl.unrendered and (script_links := script_links_of(db, known)):
                with_scripts[number] = script_links | positions_of(db, found)
        elif known:
            pages[number] = known._replace(unread_since=known.unread_since or at)
    for number, (link_set, places) in store_links(db, with_scripts).items():
        pages[number] = pages[number]._replace(link_set=link_set, places=places)
    return pages


def _within_reach(
    pages: Mapping[int, PageState], depths: Mapping[int, int], rules: SiteRules, crawl: CrawlFacts
) -> dict[int, PageState]:
    kept = {}
    for number, page in pages.items():
        if number not in depths:
            if not page.read_at and number not in crawl.read_order:
                kept[number] = page
        elif not (crawl.read_order or page.unread_since):
            kept[number] = page
        elif rules.max_depth is None or page.stylesheet or depths[number] <= rules.max_depth:
            kept[number] = page._replace(depth=depths[number])
    return kept


def _mark_failed_targets(
    pages: dict[int, PageState], crawled: Mapping[int, PageState], page_of: Mapping[int, int], observer: Observer
) -> dict[int, PageState]:
    """Move each failure at an address that used to redirect to the page that it led to."""
    for number, found in crawled.items():
        target = page_of.get(number, number)
        if not found.loaded and target != number and target in pages and target not in crawled:
            pages[target] = pages[target].after_failure(found, observer.ended_at)
            pages.pop(number, None)
    return pages


def _save_listed(db: JobDb, listed: set[int], replaces: bool) -> set[int]:
    stored = db.number_set(select(listed_urls.c.url_id).where(db.owns(listed_urls)))
    db.insert(listed_urls, ("url_id",), [(number,) for number in sorted(listed - stored)])
    if not replaces:
        return listed | stored
    db.execute(delete(listed_urls).where(db.owns(listed_urls), db.among(listed_urls.c.url_id, stored - listed)))
    return listed


def _add_unchecked(db: JobDb, rules: SiteRules, observer: Observer, links: set[int]) -> None:
    """Add links that a page holds and that have no row, as a run that was stopped may leave."""
    if missing := urls_numbered(db, links):
        hosts = set(map(netloc_of, rules.starts))
        add_unchecked(db, observer, {number: netloc_of(url) in hosts for number, url in missing.items()})


def apply_page_reads(db: JobDb, rules: SiteRules, reads: Mapping[int, PageRead], started_at: datetime) -> None:
    """Apply the reads of a retest, by page number. Whether other pages are still linked is left to the next crawl."""
    at, before = next_update(db), page_states(db, reads)
    pages, links = dict(before), {}
    for number, known in before.items():
        finding, positions, unrendered = reads[number]
        if known.read_at and known.read_at > started_at:
            continue
        works = finding.verdict is Verdict.OK
        found = PageState(known.depth, known.stylesheet, works, finding.http_status, finding.reason, finding.message)
        if works:
            pages[number] = found._replace(read_at=started_at)
            links[number] = {**(script_links_of(db, known) if unrendered else {}), **positions}
        elif finding.reason in PAGE_IS_GONE:
            del pages[number]
        else:
            pages[number] = known.after_failure(found, at)
    for number, (link_set, places) in store_links(db, links).items():
        pages[number] = pages[number]._replace(link_set=link_set, places=places)
    had, held = _links_of(db, before), _links_of(db, pages)
    with _updating(db, at, _Scope(before.keys(), had | held)):
        save_page_states(db, before, pages)
        in_state = link_numbers(db, db.among(site_links.c.url_id, held))
        _add_unchecked(db, rules, Observer(started_at, at), held - in_state)
        if dropped := had - held:
            roots = _save_listed(db, set(), replaces=False).union(url_numbers(db, rules.starts).values())
            remove_links(db, dropped - roots - link_usage(SiteState(db, with_ignores=False), dropped).keys())


def apply_retest(
    db: JobDb, rules: SiteRules, outcomes: Mapping[int, Outcome], started_at: datetime, outage: bool
) -> None:
    """Apply the verdicts of a retest, by URL number."""
    at, circumstances = next_update(db), Circumstances(outage, checks_external=rules.checks_external)
    with _updating(db, at, _NOTHING):
        observe_links(db, Observer(started_at, at, circumstances=circumstances), outcomes, add=False)


@contextmanager
def _updating(db: JobDb, at: datetime, additions: _Scope) -> Iterator[None]:
    with _logging_changes(db, at, additions):
        yield
    if site := find_site(db):
        save_site(db, site._replace(updated_at=at))


@contextmanager
def _logging_changes(db: JobDb, at: datetime, additions: _Scope | None) -> Iterator[None]:
    """Log the links that the block breaks and fixes, and the pages and links that come and go.

    `additions` limits the latter to those that can, which saves a look at all the others.
    """
    is_broken, is_link = site_links.c.verdict == Verdict.BROKEN, is_external_link(site_links)
    is_page = site_pages.c.read_at.is_not(None) & ~site_pages.c.stylesheet
    if additions:
        is_page &= db.among(site_pages.c.url_id, additions.pages)
        is_link &= db.among(site_links.c.url_id, additions.links)

    def members() -> tuple[set[int], set[int]]:
        return page_numbers(db, is_page), link_numbers(db, is_link)

    was_broken, (old_pages, old_links) = link_numbers(db, is_broken), members()
    yield
    broken, (pages, links) = link_numbers(db, is_broken), members()
    not_fixed = link_numbers(db, db.among(site_links.c.url_id, was_broken), site_links.c.verdict != Verdict.OK)
    broke, fixed = broken - was_broken, was_broken - not_fixed
    if broke and fixed:
        numbers = {url: number for number, url in urls_numbered(db, broke | fixed).items()}
        renewed = successors(*([url for url, n in numbers.items() if n in some] for some in (fixed, broke)))
        broke, fixed = broke - {numbers[url] for url in renewed.values()}, fixed - {numbers[url] for url in renewed}
    changes = {
        ChangeKind.BROKE: broke,
        ChangeKind.FIXED: fixed,
        ChangeKind.PAGE_ADDED: pages - old_pages,
        ChangeKind.PAGE_REMOVED: old_pages - pages,
        ChangeKind.EXTERNAL_ADDED: links - old_links,
        ChangeKind.EXTERNAL_REMOVED: old_links - links,
    }
    for kind, changed in changes.items():
        log_changes(db, kind, changed, at)
