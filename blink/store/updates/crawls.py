"""Apply a crawl's pages to the site's state, and work out which pages and links still belong to the site.

Pages and links are known by the numbers of their URLs.
"""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import delete, select

from blink.links.verdicts import Verdict
from blink.model.runs import IncompleteReason, RunStats
from blink.model.state import PAGE_IS_GONE, SiteRules
from blink.store.db.job_db import JobDb
from blink.store.db.urls import url_numbers
from blink.store.history.verdicts import Outcome
from blink.store.state.links import Observer, add_unchecked, held_links, link_numbers, remove_links
from blink.store.state.pages import PageState, PageUpdate, ReadQuality, page_states, save_page_states
from blink.store.tables.state import listed_urls
from blink.store.updates.reachability import PageFinder, reachable_pages

Pages = Mapping[int, PageState]


@dataclass(frozen=True)
class CrawlFacts:
    """What a crawl knows beyond the pages that it stored."""

    number: int
    as_of: datetime  # its start, from `next_update`. For one that was resumed, its first start
    listed: Collection[int] = ()  # in sitemaps
    read_all_sitemaps: bool = False
    extra_links: Collection[int] = ()  # from the traffic file
    read_order: Collection[int] = ()  # requested because the state had them, whether or not a page still links to them
    qualities: Mapping[int, ReadQuality] = field(default_factory=dict)


def apply_crawl(
    db: JobDb,
    rules: SiteRules,
    crawl: CrawlFacts,
    crawled: Pages,
    outcomes: Mapping[int, Outcome],
    stats: RunStats,
    observer: Observer,
) -> set[int]:
    """Update the pages, and drop the links that none holds. Returns the links of pages that a rule now leaves out."""
    before, starts = page_states(db), set(url_numbers(db, rules.starts).values())
    pages = _pages_after_crawl(db, before, crawled, crawl, stats, observer)
    save_page_states(db, before, pages)
    held = _links_of(db, pages.values())
    listed = _update_listed(db, crawl, stats, unheld=outcomes.keys() - held - starts, crawled=crawled)
    add_unchecked(db, rules, observer, held - link_numbers(db))
    excluded = set[int]()
    if crawl.read_order or any(page.unread_since and page.read_at for page in pages.values()):
        finder = PageFinder(db, pages, rules.target_of)
        page_of = finder.pages_by_link(also=listed | starts)
        if not stats.incomplete:
            page_of = _without_former_pages(page_of, pages, crawled, outcomes)
        depths = _depths(db, pages, page_of, starts, listed, trusts_crawl=not crawl.read_order)
        kept = _mark_failed_targets(_within_reach(pages, depths, rules, crawl), crawled, page_of, observer)
        held = _links_of(db, kept.values())
        excluded = _links_of(db, _excluded_pages(db, finder, pages, kept, held | listed | starts))
        save_page_states(db, pages, kept)
    remove_links(db, link_numbers(db) - held - listed - starts)
    return excluded


def listed_numbers(db: JobDb) -> set[int]:
    return db.number_set(select(listed_urls.c.url_id).where(db.owns(listed_urls)))


def _links_of(db: JobDb, pages: Iterable[PageState]) -> set[int]:
    return held_links(db, (page.link_set for page in pages))


def _pages_after_crawl(
    db: JobDb, before: Pages, crawled: Pages, crawl: CrawlFacts, stats: RunStats, observer: Observer
) -> dict[int, PageState]:
    """Return the pages with what the crawl read. Those that it did not read keep their links."""
    update, whole = PageUpdate(db, crawl.as_of), ReadQuality()
    # A visitor who is signed out is shown less than a page holds.
    signed_out = ReadQuality(broke_off=True) if stats.message_for(IncompleteReason.SESSION_LOST) else None
    for number in before.keys() | crawled.keys():
        found = crawled.get(number)
        is_gone = found is not None and found.reason in PAGE_IS_GONE and not observer.circumstances.site_is_down
        update.add(number, before.get(number), found, signed_out or crawl.qualities.get(number, whole), is_gone)
    return update.finish()


def _update_listed(db: JobDb, crawl: CrawlFacts, stats: RunStats, unheld: set[int], crawled: Pages) -> set[int]:
    """Store the addresses that belong to the site though no page may link to them, and return them all.

    `unheld` are those that the crawl requested, and that no page of the state holds.
    """
    unheld = unheld.difference(crawl.read_order, crawl.extra_links)
    if unheld:  # a page may have held one when the crawl read it
        unheld -= _links_of(db, crawled.values())
    listed, stored = unheld.union(crawl.listed), listed_numbers(db)
    db.insert(listed_urls, ("url_id",), [(number,) for number in sorted(listed - stored)])
    # When part of a site fails, its sitemap may seem to be gone.
    may_be_hidden = not crawl.listed and stats.message_for(IncompleteReason.UNREADABLE_PAGE, IncompleteReason.BLOCKED)
    if not crawl.read_all_sitemaps or may_be_hidden:
        return listed.union(stored, crawl.extra_links)
    db.execute(delete(listed_urls).where(db.owns(listed_urls), db.among(listed_urls.c.url_id, stored - listed)))
    return listed.union(crawl.extra_links)


def _without_former_pages(
    page_of: Mapping[int, int], pages: Pages, crawled: Pages, outcomes: Mapping[int, Outcome]
) -> dict[int, int]:
    """Leave out what a complete crawl requested with success and did not read: it is no longer a page of the site.

    A PDF stays, since it may only have been too large or damaged.
    """
    works = {link for link, outcome in outcomes.items() if outcome.finding.verdict is Verdict.OK}
    return {
        link: page for link, page in page_of.items() if page in crawled or link not in works or pages[page].stylesheet
    }


def _depths(
    db: JobDb,
    pages: Pages,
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


def _within_reach(pages: Pages, depths: Mapping[int, int], rules: SiteRules, crawl: CrawlFacts) -> dict[int, PageState]:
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
    pages: dict[int, PageState], crawled: Pages, page_of: Mapping[int, int], observer: Observer
) -> dict[int, PageState]:
    """Move each failure at an address that used to redirect to the page that it led to."""
    for number, found in crawled.items():
        target = page_of.get(number, number)
        if not found.loaded and target != number and target in pages and target not in crawled:
            pages[target] = pages[target].after_failure(found, observer.ended_at)
            pages.pop(number, None)
    return pages


def _excluded_pages(db: JobDb, finder: PageFinder, pages: Pages, kept: Pages, links: set[int]) -> list[PageState]:
    """Return the pages that were dropped though `links` still lead to them. Only the job's settings do that."""
    if not (dropped := pages.keys() - kept.keys()):
        return []
    page_of = {link: page for link, page in finder.pages_by_link(links, past_rules=True).items() if page in dropped}
    roots = {page_of[link]: 0 for link in links if link in page_of}
    return [pages[number] for number in reachable_pages(db, page_of, [roots], ())]
