"""Check that the addresses from before a relaunch lead to the right pages, on the site or on its staging copy."""

import asyncio
import time
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from blink.check.checker import Checker
from blink.check.page_search import PageSearch
from blink.download.fetch import BodyLimit, Fetch
from blink.errors import BlinkError
from blink.extract.fingerprint import fingerprint_of
from blink.extract.sitemap import read_sitemap
from blink.job.load import job_from
from blink.job.model import Job
from blink.links.fingerprints import Fingerprint, resemblance
from blink.links.judge import judge
from blink.links.landings import may_be_same_page, right_landing, wrong_landing
from blink.links.matching import Confidence, LostPage, Match, Page, match_pages
from blink.links.replacement import is_telling
from blink.links.rewrites import split_address
from blink.links.urls import is_home, netloc_of, origin_of, query_of, same_site, without_fragment, without_query
from blink.links.verdicts import Finding, Reason, Verdict
from blink.model.relaunch import Landing, RelaunchResult
from blink.model.runs import IncompleteReason
from blink.model.state import PAGE_IS_GONE
from blink.reports.address_list import AddressList, OldPage
from blink.reports.traffic import page_key

_AT_ONCE = 100  # each host's own limits decide how many of these are sent
_MAX_SITEMAPS = 2000
_REQUESTS_PER_LOST_PAGE = 10
_SEARCH_SECONDS = 1800
_SAME_PAGE = 0.8  # a share of text
_LIKE_A_MISSING_PAGE = (Reason.REDIRECTED_HOME, Reason.SOFT_404)
_ON_THE_HOME_PAGE = "It lands on the home page."


class _Arrival(NamedTuple):
    """Where the request for an address ended."""

    finding: Finding
    url: str  # as it was requested, and so on the staging copy if there is one
    fingerprint: Fingerprint | None


def staging_job(job: Job, staging: str) -> Job:
    """Return the job for a site's staging copy. It has none of the site's credentials, and ignores robots.txt."""
    crawl = {"user_agent": job.crawl.user_agent, "requests_per_minute": job.crawl.requests_per_minute}
    quiet = {"respect_robots": False, "observability": {"save_failure_screenshot": False}}
    return job_from({"target": {"base_url": staging}, "crawl": crawl | quiet})


async def check_relaunch(checker: Checker, listed: AddressList, staging: str, is_trusted: bool) -> RelaunchResult:
    """Check a list. With `staging`, which is the checker's site, that is requested in place of the list's hosts.

    A list `is_trusted` if whoever gave it also holds the credentials, which then go to all its addresses on the site.
    """
    started, stats = time.monotonic(), checker.session.stats
    await checker.login.open()
    listed = listed._replace(pages=await _with_sitemaps(checker, listed))
    stats.notes += listed.notes
    stats.links = stats.link_instances = stats.pages = len(listed.pages)
    landings = await _Relaunch(checker, listed, staging, is_trusted).run()
    if await checker.session.network.is_down():
        stats.mark_incomplete(IncompleteReason.NETWORK_DOWN, "blink's own network is down.")
    checker.session.control.finish()
    return RelaunchResult(listed.name, staging, landings, stats, time.monotonic() - started)


async def _with_sitemaps(checker: Checker, listed: AddressList) -> list[OldPage]:
    pages, due, seen = {page.url: page for page in listed.pages}, list(listed.sitemaps), set[str]()
    while due:
        if (url := due.pop(0)) in seen:
            continue
        seen.add(url)
        if len(seen) > _MAX_SITEMAPS:
            raise BlinkError(f"{listed.name} names more than {_MAX_SITEMAPS:,} sitemaps.")
        result = await checker.session.download(Fetch(url, BodyLimit.ALL, obeys_robots=False))
        if not result.succeeded:
            raise BlinkError(f"the sitemap {url} could not be read. {judge(result).message}")
        if (sitemap := await asyncio.to_thread(read_sitemap, result.body, url)).partial:
            raise BlinkError(f"cannot read {url} as a sitemap: {sitemap.problem}.")
        pages |= {page: OldPage(page) for page in map(without_fragment, sitemap.pages) if page not in pages}
        due += sitemap.sitemaps
    if not pages:
        raise BlinkError(f"{listed.name} lists no address.")
    return list(pages.values())


class _Relaunch:
    def __init__(self, checker: Checker, listed: AddressList, staging: str, is_trusted: bool) -> None:
        self._checker, self._pages, self._staging = checker, listed.pages, staging.rstrip("/")
        self._requested, self._is_trusted = checker.targets.of_redirect, is_trusted
        self._arrivals: dict[str, _Arrival] = {}
        expected = Counter(origin_of(page.expected) for page in listed.pages if page.expected)
        self._live = expected.most_common(1)[0][0] if expected else listed.origin
        hosts = {netloc_of(url).removeprefix("www.") for url in (self._live, *(page.url for page in listed.pages))}
        for host in hosts - {netloc_of(staging).removeprefix("www.")} if staging else ():
            for start in ("http://", "https://", "http://www.", "https://www."):
                checker.targets.add_remap(f"{start}{host}/", f"{self._staging}/")

    async def run(self) -> list[Landing]:
        await self._request({page.url: page.fingerprint is not None for page in self._pages})
        has_content = any(page.fingerprint for page in self._pages)
        await self._request({self._root_of(each.url): has_content for each in self._arrivals.values()}, counted=False)
        matches = await asyncio.to_thread(self._match)
        taken = {match.target for match in matches.values()}
        findings = {page.url: self._judge(page, matches.get(page.url), taken) for page in self._pages}
        matches |= await self._search(findings, matches)
        return [self._landing(page, findings[page.url], matches.get(page.url)) for page in self._pages]

    async def _request(self, addresses: Mapping[str, bool], counted: bool = True) -> None:
        """Request addresses, each with whether its content is wanted."""
        checker, stats = self._checker, self._checker.session.stats
        waiting = iter([each for each in addresses.items() if each[0] not in self._arrivals])

        async def work() -> None:
            for url, with_content in waiting:
                if self._is_trusted and not checker.skip(url):
                    checker.session.rules.actions.add_start(self._requested(url))
                checker.session.use_stored_access(self._requested(url))
                result = await checker.check(url, BodyLimit.PAGE if with_content else BodyLimit.PREFIX)
                page = result.page if (with_content or is_home(result.http.url)) and result.http.succeeded else None
                fingerprint = await asyncio.to_thread(fingerprint_of, page.body, ()) if page else None
                self._arrivals[url] = _Arrival(
                    result.finding, self._requested(result.finding.final_url or url), fingerprint
                )
                stats.checked += counted

        await asyncio.gather(*(work() for _ in range(_AT_ONCE)))

    def _root_of(self, url: str) -> str:
        return f"{self._staging if self._staging and url.startswith(self._staging) else origin_of(url)}/"

    def _match(self) -> dict[str, Match]:
        """Find which of the pages that were reached each old page has become."""
        lost = [Page(self._requested(page.url), page.fingerprint) for page in self._pages if page.fingerprint]
        reached = {each.url: each.fingerprint for each in self._arrivals.values() if not each.finding.reason}
        matches = match_pages(lost, [Page(url, each) for url, each in reached.items() if each])
        found = ((page.url, matches.get(self._requested(page.url))) for page in self._pages)
        return {url: match for url, match in found if match and match.is_confirmed}

    def _judge(self, page: OldPage, match: Match | None, taken: set[str]) -> Finding:
        finding, landed, _ = arrival = self._arrivals[page.url]
        is_expected = page.expected is not None and _is_at(landed, self._requested(page.expected), page.url)
        is_on_home = self._is_on_home(page, arrival)
        if finding.reason and not (finding.reason in _LIKE_A_MISSING_PAGE and is_on_home):
            return replace(finding, suggestion=None)
        if is_expected or (match and not page.expected and match.target == landed and not finding.reason):
            return right_landing(finding)
        if is_on_home:
            return wrong_landing(finding, Reason.REDIRECTED_HOME, _ON_THE_HOME_PAGE)
        if page.expected:
            message = "It lands on another page than expected." if finding.redirects else "It does not redirect."
            return wrong_landing(finding, Reason.WRONG_PAGE, message)
        if self._shows_another_page(page, arrival, match, taken) and page.fingerprint and arrival.fingerprint:
            message = f'It was "{page.fingerprint.name}", and now shows "{arrival.fingerprint.name}".'
            return wrong_landing(finding, Reason.WRONG_PAGE, message)
        return right_landing(finding)

    def _shows_another_page(self, page: OldPage, arrival: _Arrival, match: Match | None, taken: set[str]) -> bool:
        old, new = page.fingerprint, arrival.fingerprint
        if not (old and new) or old.digest == new.digest or _is_front_page(page.url):
            return False
        if match and match.confidence is Confidence.CERTAIN:
            return True
        return not may_be_same_page(old, new, not arrival.finding.redirects, arrival.url in taken)

    def _is_on_home(self, page: OldPage, arrival: _Arrival) -> bool:
        """Return whether an address that was not the home page's now leads to it, or shows it."""
        root = self._root_of(arrival.url)
        home, landed = self._arrivals[root], page_key(without_query(arrival.url))
        if _is_front_page(page.url) or self._requested(page.url) == root:
            return False
        old, new, front = page.fingerprint, arrival.fingerprint, home.fingerprint
        shows_it = new and front and new.name == front.name and resemblance(new, front) >= _SAME_PAGE
        if not arrival.finding.redirects:
            return bool(shows_it and new and is_telling(new) and not (old and resemblance(old, new) >= _SAME_PAGE))
        if landed in (page_key(root), page_key(without_query(home.url))):
            return bool(shows_it) or query_of(arrival.url) in ("", query_of(home.url))
        # The home page of the old address's own language
        return is_home(arrival.url) and split_address(arrival.url)[0][1:] == split_address(page.url)[0][1:2]

    async def _search(self, findings: Mapping[str, Finding], matches: Mapping[str, Match]) -> dict[str, Match]:
        """Look on the new site for the pages that have no redirect, where the list does not say what is expected."""
        lost = {
            self._requested(page.url): page
            for page in self._pages
            if findings[page.url].reason in (*PAGE_IS_GONE, Reason.WRONG_PAGE)
            and not (page.expected or page.url in matches)
            and self._checker.scope.is_internal(self._requested(page.url))
        }
        right = {self._requested(url): self._arrivals[url] for url, each in findings.items() if not each.reason}
        moved = {url: each.url for url, each in right.items() if each.url != url}
        others = list(_pages_in(right.values()))
        search = PageSearch(self._checker, moved, others)
        wanted = (LostPage(url, page.fingerprint) for url, page in lost.items())
        found, unfinished = await search.run(wanted, _SEARCH_SECONDS, _REQUESTS_PER_LOST_PAGE)
        if unfinished:
            self._checker.session.stats.notes.append("The search for the pages that have no redirect was cut short.")
        guess = Confidence.GUESS
        return {
            lost[url].url: match if lost[url].fingerprint else match._replace(confidence=guess)
            for url, match in found.items()
        }

    def _landing(self, page: OldPage, finding: Finding, match: Match | None) -> Landing:
        """Return the result for an address, with the redirect that it needs, if that is known."""
        plain, is_broken = Landing(page.url, finding, page.line), finding.verdict is Verdict.BROKEN
        if not ((is_broken and finding.http_status) or (finding.warnings and finding.redirects)):
            return plain
        if page.expected:
            target, confidence, evidence = page.expected, "confirmed", "The list expects it."
        elif not is_broken:
            target, confidence, evidence = self._on_live_site(finding.final_url or ""), "confirmed", "It lands there."
        elif match:
            target, confidence, evidence = self._on_live_site(match.target), match.confidence.value, match.evidence
        else:
            return plain
        if is_broken and _is_at(self._arrivals[page.url].url, self._requested(target), page.url):
            return plain  # the redirect is there, and its target is at fault
        if target == page.url:
            return plain
        suggested = replace(finding, suggestion=target) if is_broken else finding
        return Landing(page.url, suggested, page.line, target, confidence, evidence)

    def _on_live_site(self, url: str) -> str:
        is_staged = self._staging and url.startswith(f"{self._staging}/")
        return self._live + url.removeprefix(self._staging) if is_staged else url


def _is_front_page(url: str) -> bool:
    return is_home(url) and not query_of(url)


def _is_at(landed: str, expected: str, source: str) -> bool:
    """Return whether an address is the expected one, but for its spelling, or a query that the redirect passed on."""
    is_passed_on = not query_of(expected) and query_of(landed) == query_of(source) and landed != source
    is_same = page_key(without_query(landed) if is_passed_on else landed) == page_key(expected)
    return is_same and same_site(landed, expected)


def _pages_in(arrivals: Iterable[_Arrival]) -> Sequence[Page]:
    return list({each.url: Page(each.url, each.fingerprint) for each in arrivals if each.fingerprint}.values())
