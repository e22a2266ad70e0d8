"""The plan and the recorder of a retest: a run of the site spider over a few pages and links, with no history."""

import asyncio
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from datetime import datetime
from typing import TypeVar

from blink.download.credentials import Credentials
from blink.download.options import SessionOptions
from blink.extract.registry import positions_in
from blink.items import CheckedPage, LinkItem, PageItem
from blink.job.model import Job
from blink.links.action_rules import Access
from blink.links.redact import redact, redact_finding
from blink.links.verdicts import Finding, Reason, Verdict
from blink.model.pages import KnownPage, Outline, Source, with_absolute_hrefs
from blink.model.runs import IncompleteReason, RunStats
from blink.model.state import PAGE_IS_GONE, outage_of
from blink.runs.known_site import StoredSite
from blink.runs.plan import PageBatch, RunPlan
from blink.runs.recorder import Recorder, SiteSummary
from blink.runs.site_rules import needs_crawl, site_rules
from blink.runs.writer.decisions import Decider
from blink.runs.writer.fingerprints import PageMemory
from blink.runs.writer.quality import quality_of
from blink.runs.writer.redaction import RunRedactor, redact_positions
from blink.store.db.database import retry_if_busy
from blink.store.db.event_order import next_update
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.db.urls import UrlNumbers, url_numbers, urls_numbered
from blink.store.history.files import robots_copies
from blink.store.queries.link_results import LinkResult, link_urls, results_on
from blink.store.queries.page_links import link_usage, positions_on
from blink.store.queries.snapshots import SiteState
from blink.store.queries.sources import linking_pages
from blink.store.state.fingerprints import save_seen_pages
from blink.store.state.last_reads import nearest_pages
from blink.store.state.link_access import read_access, save_access
from blink.store.state.pages import PageRead
from blink.store.state.streaks import read_streaks, replace_streaks
from blink.store.updates.apply import apply_page_reads, apply_retest, drop_unheld_links
from blink.util.clock import now

T = TypeVar("T")

_FIRST_PAGES = 5  # of those that hold a link. Each round takes four times as many, until one still holds it
_MAX_PAGES_AT_ONCE = 500
_OTHER_PAGES = 50  # to which a link may have moved. More would make a retest slow, and are left to the next crawl
_NO_PAGE = "It redirects, or is no longer a page. A crawl will tell."


class RetestRun(Recorder):
    """Reads `page`, or else the pages that hold `links`, and then checks those links and any that are new."""

    def __init__(
        self, job: Job, store: JobStore, db: JobDb, earliest: datetime, links: Collection[str], page: str
    ) -> None:
        self._job, self._store, self._rules, self._links = job, store, site_rules(job), set(links)
        self.started_at, state, access = (
            max(earliest, next_update(db)),
            SiteState(db, with_ignores=False),
            read_access(db),
        )
        self._needs_crawl = needs_crawl(job, access, Credentials(job).has_credentials)
        self._holders = {"": [page]} if page else dict(linking_pages(state, links))
        self._first_holders, self._was_broken = dict(self._holders), link_urls(state, [Verdict.BROKEN])
        self._has_searched = False
        self._known, self._count = links_on(db, self._rules.starts), _FIRST_PAGES
        self._batch: dict[str, list[str]] = {}  # the pages that are being read, by the link that they held
        self._asked: set[str] = set()
        self._pages: list[PageItem] = []
        self._reads: dict[str, PageRead] = {}
        self._items: list[LinkItem] = []
        self._checked: list[CheckedPage] = []
        self._outage = ""
        self.unanswered: dict[str, str] = {}  # why a link has no new verdict
        crawl = replace(job.crawl, use_sitemaps=False, max_pages_per_run=0, max_depth=None, max_runtime_seconds=0)
        options = SessionOptions(
            access=access,
            failed_before=self._links,
            known_page=self._known_page,
            known_site=StoredSite(store),
            robots_copies=robots_copies(db),
        )
        self.plan = RunPlan(replace(job, crawl=crawl), self, options=options, retest=self)

    def _known_page(self, url: str) -> KnownPage | None:
        """Return a page's links, without its validators: a person has asked for a fresh look."""
        if not (links := self._known.get(url)):
            return None
        from_scripts = tuple(link for link, source in links.items() if source.line is None)
        return KnownPage(Outline(tuple(links)), "text/html", None, None, from_scripts)

    def started(self, starts: list[Finding | None]) -> None:
        blocked = self.plan.stats.message_for(IncompleteReason.BLOCKED)
        self._outage = blocked or outage_of([finding and redact_finding(finding) for finding in starts]) or ""

    async def next_pages(self) -> PageBatch:
        await in_thread(self._store.write, self._apply_pages)
        while not self._outage and (self._holders or await in_thread(self._store.read, self._look_elsewhere)):
            due = {link: [page for page in pages if page not in self._asked] for link, pages in self._holders.items()}
            self._batch = {link: pages[: self._count] for link, pages in due.items() if pages}
            self._holders = {link: due[link] for link in self._batch}
            self._count = min(4 * self._count, _MAX_PAGES_AT_ONCE)
            self._asked.update(pages := sorted({page for pages in self._batch.values() for page in pages}))
            if pages := [page for page in pages if not self._needs_crawl(page, True)]:
                self._known = await in_thread(self._store.read, lambda db: links_on(db, pages))  # noqa: B023
                return PageBatch(pages, {link for links in self._known.values() for link in links} - self._links)
        return PageBatch()

    def _look_elsewhere(self, db: JobDb) -> bool:
        """Once, plan to read other pages for the links that have left their own. Returns whether there are any."""
        if self._has_searched:
            return False
        self._has_searched, numbers = True, url_numbers(db, self._links & self._was_broken)
        held = link_usage(SiteState(db, with_ignores=False), numbers.values())
        if left := [url for url, number in numbers.items() if number not in held]:
            self._holders, self._count = dict.fromkeys(left, nearest_pages(db, _OTHER_PAGES, self._asked)), _OTHER_PAGES
        return bool(left)

    def _apply_pages(self, db: JobDb) -> None:
        """Store the pages that were read, and stop looking for each link that one of them still holds."""
        reads = {redact(page.url): read for page in self._pages if (read := self._read_of(page))}
        self._reads |= reads
        if reads and not self._outage:
            by_number = {number: reads[url] for url, number in url_numbers(db, reads).items()}
            apply_page_reads(db, self._rules, by_number, self.started_at, set(url_numbers(db, self._links).values()))
        held = links_on(db, {page for pages in self._batch.values() for page in pages})
        for link, pages in self._batch.items():
            if any(link in held[page] and not held[page][link].is_copy for page in pages):
                self._holders.pop(link, None)
        self._pages = []

    def _read_of(self, page: PageItem) -> PageRead | None:
        finding = redact_finding(page.finding)
        if finding.verdict is not Verdict.OK:
            return PageRead(finding)
        if page.broke_off or self.plan.stats.message_for(IncompleteReason.SESSION_LOST):
            return None
        positions = positions_in(page)
        if not self._job.crawl.url_normalization.external.store_raw_href:
            positions = with_absolute_hrefs(positions)
        return PageRead(finding, redact_positions(positions), quality_of(page))

    async def links_left(self) -> Sequence[str]:
        def still_held(db: JobDb) -> dict[str, LinkResult]:
            if self._reads and not self._outage:
                drop_unheld_links(db, self._rules, set(url_numbers(db, self._links).values()))
            return results_on(SiteState(db, with_ignores=False), self._links)

        results = await in_thread(self._store.write, still_held)
        self.unanswered = dict.fromkeys(self._links - results.keys(), "No run has met it.")
        for url, result in results.items():
            internal = result.outcome.internal
            if why := (internal and self._outage) or self._needs_crawl(url, internal):
                self.unanswered[url] = why
        return sorted(self._links - self.unanswered.keys())

    async def add_page(self, page: PageItem) -> None:
        if page.url in self._asked:
            self._pages.append(page)

    async def add_checked_page(self, page: CheckedPage) -> None:
        self._checked.append(page)

    def add_link(self, link: LinkItem) -> None:
        self._items.append(link)

    async def finish(self, stats: RunStats, summary: SiteSummary) -> None:
        links = list(RunRedactor().links(self._items))
        for url, finding, _ in links:
            # Whether a rule covers a failing link is for a crawl to say, which knows the whole site.
            if (
                url in self._links
                and finding.verdict is Verdict.SKIPPED
                and finding.reason is not Reason.ONLY_IN_HISTORY
            ):
                self.unanswered[url] = finding.message
            elif not self._outage:
                self.unanswered.pop(url, None)  # a page that was read has given it
        due = [
            link for link in links if link.url not in self.unanswered and link.finding.reason is not Reason.NOT_CHECKED
        ]
        await in_thread(self._store.write, lambda db: self._apply_links(db, due, summary))

    def _apply_links(self, db: JobDb, links: Sequence[LinkItem], summary: SiteSummary) -> None:
        earlier = results_on(SiteState(db, with_ignores=False), [link.url for link in links])
        links = [_with_suggestion(link, earlier[link.url].outcome.finding) for link in links if link.url in earlier]
        memory = PageMemory(db)
        save_seen_pages(db, UrlNumbers(), memory.compare(db, self._checked))
        links = list(map(memory.annotated, links))
        decider = Decider(self._job.link_check.tolerance.by_category, read_streaks(db), now())
        numbers = url_numbers(db, (link.url for link in links))
        outcomes = {numbers[link.url]: decider.decide(numbers[link.url], link) for link in links}
        apply_retest(db, self._rules, outcomes, self.started_at, bool(self._outage))
        replace_streaks(db, {link: streaks for link, streaks in decider.changed.items() if not streaks})
        stored = self.plan.options.access  # one page cannot take back what another has shown
        new = {url: access for url, access in summary.access.items() if url not in stored or access is Access.NONE}
        save_access(db, new, is_whole_site=False)

    def notes(self, db: JobDb) -> dict[str, str]:
        """Return what else a person should know of each link: a page that was not read, or a new broken link there."""
        new, notes = link_urls(SiteState(db), [Verdict.BROKEN]) - self._was_broken - self._asked, {}
        for link, holders in self._first_holders.items():
            pages = [page for page in holders if page in self._asked] or holders[:1]
            read = (self._reads[page].positions for page in pages if page in self._reads) if new else ()
            if found := sorted(new.intersection(url for positions in read for url in positions)):
                notes[link] = f"But its page has a new broken link: {found[0]}"
            elif unread := next((page for page in pages if self._was_not_read(page)), None):
                notes[link] = f"Its page {unread} could not be read, so no edit shows. {self.problem_with(unread)}"
        return notes

    def _was_not_read(self, page: str) -> bool:
        is_gone = page in self._reads and self._reads[page].finding.reason in PAGE_IS_GONE
        return not is_gone and bool(self.problem_with(page))

    def problem_with(self, page: str) -> str:
        """Return why a page was not read, or "" if it was."""
        if read := self._reads.get(page):
            return self._outage or read.finding.message
        return (
            self._outage or self._needs_crawl(page, True) or self.plan.stats.message_for(*IncompleteReason) or _NO_PAGE
        )


async def in_thread(transaction: Callable[[], AbstractContextManager[JobDb]], work: Callable[[JobDb], T]) -> T:
    """Run `work` in a transaction, off the reactor."""

    def run() -> T:
        with transaction() as db:
            return work(db)

    return await asyncio.to_thread(retry_if_busy, run)


def links_on(db: JobDb, pages: Collection[str]) -> dict[str, dict[str, Source]]:
    """Return the links that the state has for each page, with their positions."""
    numbers = url_numbers(db, pages)
    held = positions_on(SiteState(db, with_ignores=False), numbers.values())
    urls = urls_numbered(db, {link for positions in held.values() for link in positions})
    return {
        page: {urls[link]: at for link, at in held.get(numbers.get(page, 0), {}).items() if link in urls}
        for page in pages
    }


def _with_suggestion(link: LinkItem, earlier: Finding) -> LinkItem:
    """Keep the suggestion for a page that is still gone. To make one takes a crawl, which knows the whole site."""
    if link.finding.reason is earlier.reason and earlier.reason in PAGE_IS_GONE and earlier.suggestion:
        return link._replace(finding=replace(link.finding, suggestion=earlier.suggestion))
    return link
