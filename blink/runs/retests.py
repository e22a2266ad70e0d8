"""Retest links or recheck a page at a person's request, and apply the result to the site's state at once."""

import asyncio
from collections.abc import AsyncIterator, Callable, Collection, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple, TypeVar

from blink.alerts import workflow
from blink.alerts.from_state import sync_alerts
from blink.alerts.lifecycle import LinkState, Observation
from blink.check.checker import Checker
from blink.check.tracker import unless_network_is_down
from blink.errors import BlinkError
from blink.items import LinkItem
from blink.job.model import Job
from blink.links.redact import is_redacted, redact, redact_finding
from blink.links.verdicts import Finding, Reason, Verdict
from blink.model.alerts import Alert
from blink.model.pages import Source
from blink.model.state import PAGE_IS_GONE, outage_of
from blink.runs.checker import open_checker
from blink.runs.rereading import PageReader, Reread
from blink.runs.site_rules import site_rules
from blink.runs.writer.decisions import Decider
from blink.store.alerts import alerts_on
from blink.store.database import retry_if_busy
from blink.store.jobs import JobDb, JobStore
from blink.store.page_links import page_rows, positions_on
from blink.store.results import link_urls, results_on
from blink.store.site_updates import apply_page_reads, apply_retest, next_update
from blink.store.snapshots import SiteState
from blink.store.sources import linking_pages
from blink.store.streaks import read_streaks, replace_streaks
from blink.store.urls import url_number, url_numbers, urls_numbered
from blink.store.verdicts import FAILING
from blink.util.clock import now

T = TypeVar("T")

_FIRST_PAGES = 5  # of those that hold a link
_PAGES_AT_ONCE = 100
_MAX_NEW_LINKS = 200  # the rest wait for the next link check
_NEEDS_CRAWL = "The link carries a secret, which only its page can give."


class PageRecheck(NamedTuple):
    """What came of rechecking a page."""

    problem: str  # why the page could not be read, if so
    fixed: int
    broken: int


async def retest(job: Job, store: JobStore, alerts: Sequence[Alert]) -> dict[str, Observation]:
    """Read again the pages that hold each link, request the links that they still hold, and update the alerts."""
    urls = [alert.url for alert in alerts]
    started = max([now(), *filter(None, (alert.retest_asked_at for alert in alerts))])  # clocks of machines differ
    try:
        async with _opened(job, store, started) as session:
            started = session.started
            await session.read_holders(urls)
            unanswered = await session.check(urls)
    except BlinkError as error:
        unanswered = dict.fromkeys(urls, str(error))
    unsure = {
        url: Observation(LinkState.UNSURE, started, f"blink could not tell: {why}") for url, why in unanswered.items()
    }
    observations = await _write(store, lambda db: _update_alerts(job, db, unsure))
    # Another process may have closed an alert meanwhile.
    closed = await _read(store, lambda db: alerts_on(db, set(urls) - observations.keys()))
    observations |= {url: Observation(LinkState.CLEARED, started, alert.resolution) for url, alert in closed.items()}
    return {url: observations[url] for url in urls}


async def recheck_page(job: Job, store: JobStore, url: str) -> PageRecheck:
    """Read a page of the state again, request its failing and its new links, and update the alerts."""
    if not await _read(store, lambda db: page_rows(SiteState(db), [url_number(db, url)])):
        return PageRecheck("The site has no such page now.", 0, 0)
    async with _opened(job, store, now()) as session:
        if session.outage:
            return PageRecheck(session.outage, 0, 0)
        before = await _read(store, lambda db: _links_with(db, url, [Verdict.BROKEN]))
        reread = (await session.read([url]))[url]
        await session.check(await _read(store, lambda db: _links_with(db, url, FAILING)))
    await _write(store, lambda db: _update_alerts(job, db, {}))
    after = await _read(store, lambda db: _links_with(db, url, [Verdict.BROKEN]))
    was_read = reread.page and reread.finding.verdict is Verdict.OK
    problem = "" if was_read else reread.finding.message or "It redirects, or is no longer a page. A crawl will tell."
    return PageRecheck(problem, len(before - after), len(after))


def _update_alerts(job: Job, db: JobDb, unanswered: dict[str, Observation]) -> dict[str, Observation]:
    observations = sync_alerts(job, db, now(), unanswered)
    workflow.announce(job, db, now())
    return observations


def _positions(db: JobDb, pages: Collection[str]) -> dict[str, dict[str, Source]]:
    """Return the links that the state has for each page, with their positions."""
    numbers = url_numbers(db, pages)
    held = positions_on(SiteState(db, with_ignores=False), numbers.values())
    urls = urls_numbered(db, {link for positions in held.values() for link in positions})
    return {
        page: {urls[link]: at for link, at in held.get(numbers.get(page, 0), {}).items() if link in urls}
        for page in pages
    }


def _links_with(db: JobDb, page: str, among: Collection[Verdict]) -> set[str]:
    return link_urls(SiteState(db), among) & _positions(db, [page])[page].keys()


async def _read(store: JobStore, query: Callable[[JobDb], T]) -> T:
    def read() -> T:
        with store.read() as db:
            return query(db)

    return await asyncio.to_thread(retry_if_busy, read)


async def _write(store: JobStore, change: Callable[[JobDb], T]) -> T:
    def write() -> T:
        with store.write() as db:
            return change(db)

    return await asyncio.to_thread(retry_if_busy, write)


@asynccontextmanager
async def _opened(job: Job, store: JobStore, earliest: datetime) -> AsyncIterator["_Session"]:
    """Open a new checker, which remembers no dead host, name or verdict."""
    started = max(earliest, await _read(store, next_update))
    async with open_checker(job) as checker:
        session = _Session(checker, store, started)
        await session.test_site()
        yield session


class _Session:
    """Makes the requests of one retest, and stores what they show."""

    def __init__(self, checker: Checker, store: JobStore, started: datetime) -> None:
        self._checker, self._store, self.started = checker, store, started
        self._rules, self._reader = site_rules(checker.job), PageReader(checker)
        self._clear_urls: dict[str, str] = {}  # of the plain links in the pages that were read, by their stored form
        self._findings: dict[str, Finding] = {}  # on the addresses of those pages
        self.outage = ""

    async def test_site(self) -> None:
        """Request the start pages, to learn whether the site is up and on which host it lives."""
        starts = [url for url in self._rules.starts if not is_redacted(url)]
        known = await _read(self._store, lambda db: _positions(db, starts))
        findings: list[Finding | None] = []
        for url in starts:
            result = await self._reader.request(url, known[url])
            self._checker.scope.add_start(url, url if result.finding.reason else result.http.url)
            findings.append(redact_finding(result.finding))
        self.outage = outage_of(findings) or ""

    async def read_holders(self, links: Collection[str]) -> None:
        """Read the pages that hold each link, a few first, until one is found that still holds it."""
        if self.outage:
            return
        holders = await _read(self._store, lambda db: linking_pages(SiteState(db, with_ignores=False), links))
        count, was_read = _FIRST_PAGES, set[str]()
        # The links of a footer share one list, which may have every page of the site.
        members = {key: frozenset(pages) for key, pages in {id(pages): pages for pages in holders.values()}.items()}
        while holders:
            due = {link: [page for page in pages if page not in was_read][:count] for link, pages in holders.items()}
            pages, held = list(dict.fromkeys(page for some in due.values() for page in some)), set[str]()
            for start in range(0, len(pages), _PAGES_AT_ONCE):
                for page, reread in (await self.read(pages[start : start + _PAGES_AT_ONCE])).items():
                    held.update(link for link in due if page in members[id(holders[link])] and _may_hold(reread, link))
            was_read.update(pages)
            holders = {link: holders[link] for link, some in due.items() if some and link not in held}
            count *= 4

    async def read(self, pages: Sequence[str]) -> dict[str, Reread]:
        known = await _read(self._store, lambda db: _positions(db, pages))
        found = dict(
            zip(pages, await asyncio.gather(*(self._reader.read(url, known[url]) for url in pages)), strict=True)
        )
        for url, reread in found.items():
            self._clear_urls.update((redact(link), link) for link in reread.plain_links)
            if reread.page:
                self._findings[url] = reread.finding

        def apply(db: JobDb) -> None:
            reads = {number: page for url, number in url_numbers(db, found).items() if (page := found[url].page)}
            apply_page_reads(db, self._rules, reads, self.started)

        await _write(self._store, apply)
        return found

    async def check(self, links: Collection[str]) -> dict[str, str]:
        """Request links, and those that are new in the pages that were read. Return why any was not requested."""
        named = {*links, *self._clear_urls, *self._findings}
        results = await _read(self._store, lambda db: results_on(SiteState(db, with_ignores=False), named))
        new = [
            url
            for url in self._clear_urls
            if url in results and results[url].outcome.finding.reason is Reason.NOT_CHECKED
        ]
        due = [url for url in dict.fromkeys((*links, *new[:_MAX_NEW_LINKS])) if url in results]
        unanswered = {url: _NEEDS_CRAWL for url in due if is_redacted(self._clear_urls.get(url, url))}
        unanswered |= {url: self.outage for url in due if self.outage and results[url].outcome.internal}
        findings = await self._request(url for url in due if url not in unanswered)
        # Whether a rule covers a failing link is for a run to say, which knows the whole site.
        unanswered |= {
            url: findings.pop(url).message
            for url in links
            if url in findings and findings[url].verdict is Verdict.SKIPPED
        }
        findings = {url: finding for url, finding in self._findings.items() if url in results} | findings
        findings = {url: _with_suggestion(finding, results[url].outcome.finding) for url, finding in findings.items()}
        items = [LinkItem(url, finding, self._is_internal(url)) for url, finding in findings.items()]
        await _write(self._store, lambda db: self._apply(db, items))
        return unanswered | {url: "No run has met it." for url in links if url not in results}

    def _is_internal(self, url: str) -> bool:
        return self._checker.scope.is_internal(self._checker.targets.of_link(url))

    async def _request(self, urls: Iterable[str]) -> dict[str, Finding]:
        clear = {url: self._clear_urls.get(url, url) for url in urls}
        results = await asyncio.gather(*map(self._checker.check, clear.values()))
        offline = await self._checker.session.network.is_down()
        findings = (unless_network_is_down(redact_finding(result.finding), offline) for result in results)
        return dict(zip(clear, findings, strict=True))

    def _apply(self, db: JobDb, links: Sequence[LinkItem]) -> None:
        decider = Decider(self._checker.job.link_check.tolerance.by_category, read_streaks(db), now())
        numbers = url_numbers(db, (link.url for link in links))
        outcomes = {numbers[link.url]: decider.decide(numbers[link.url], link) for link in links}
        apply_retest(db, self._rules, outcomes, self.started, bool(self.outage))
        replace_streaks(db, {link: streaks for link, streaks in decider.changed.items() if not streaks})


def _with_suggestion(finding: Finding, earlier: Finding) -> Finding:
    """Keep the suggestion for a page that is still gone. To make one takes a run, which knows the whole site."""
    is_still_gone = finding.reason is earlier.reason and finding.reason in PAGE_IS_GONE
    return replace(finding, suggestion=earlier.suggestion or finding.suggestion) if is_still_gone else finding


def _may_hold(reread: Reread, link: str) -> bool:
    if not reread.page or reread.page.unrendered:
        return True
    return (
        link in reread.page.positions
        if reread.finding.verdict is Verdict.OK
        else reread.finding.reason not in PAGE_IS_GONE
    )
