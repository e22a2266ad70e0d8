"""Find the pages that a site's sitemaps list."""

import asyncio
from collections.abc import Iterable

from blink.check.checker import Checker
from blink.check.fetch_result import FetchResult
from blink.download.fetch import BodyLimit, Fetch
from blink.extract.sitemap import NOT_A_SITEMAP, Sitemap, read_sitemap
from blink.links.urls import folder_of, origin_of, resolve, without_fragment
from blink.links.verdicts import Reason, Verdict
from blink.model.runs import IncompleteReason

MAX_SITEMAPS = 2000
_AT_ONCE = 8
_MAX_NOTES = 5
_ABSENT = (Reason.NOT_FOUND, Reason.GONE)
_FAILING = (Reason.SERVER_ERROR, Reason.BAD_RESPONSE, Reason.TIMEOUT, Reason.RATE_LIMITED, Reason.NETWORK_ERROR)


class Sitemaps:
    """Reads the sitemaps of one crawl, and reports those that it cannot read."""

    def __init__(self, checker: Checker) -> None:
        self._checker, self._stats = checker, checker.session.stats
        self._guessed: set[str] = set()  # nothing says that these exist
        self._tried: set[str] = set()
        self._absent: set[str] = set()
        self._notes: set[str] = set()
        self.read_all = True  # each was read to its end, or does not exist

    async def listed_pages(self, starts: Iterable[str], also: Iterable[str] = ()) -> dict[str, str]:
        """Return each page that the crawl may read, with the sitemap that lists it."""
        targets, tried = self._checker.targets, self._tried
        due = [url for start in starts for url in await self._sitemaps_of(start)] + sorted(also)
        pages: dict[str, str] = {}
        while due and len(tried) < MAX_SITEMAPS:
            batch = [url for url in dict.fromkeys(map(targets.of_redirect, due[:_AT_ONCE])) if url not in tried]
            del due[:_AT_ONCE]
            tried.update(batch)
            for url, sitemap in zip(batch, await asyncio.gather(*map(self._read, batch)), strict=True):
                due += sitemap.sitemaps
                for page in map(without_fragment, sitemap.pages):
                    if self._checker.scope.is_crawled(targets.of_link(page)):
                        pages.setdefault(page, url)
        if set(due) - tried:
            self.read_all = False
            self._stats.mark_incomplete(
                IncompleteReason.SITEMAP, f"The site has more than {MAX_SITEMAPS:,} sitemaps. The rest were not read."
            )
        return pages

    async def listed_on_second_try(self, starts: Iterable[str]) -> dict[str, str]:
        """Ask again for the sitemaps that were not found, and for the robots.txt that may name others."""
        if not self._absent:
            return {}
        if robots := self._checker.session.robots:
            robots.forget()
        self._tried -= self._absent
        return await self.listed_pages(starts, also=self._absent)

    async def _sitemaps_of(self, start: str) -> list[str]:
        origin, checker = origin_of(start), self._checker
        written = await checker.session.robots.sitemaps(start) if checker.session.robots else []
        named = [checker.targets.remapped(url) for url in (resolve(url, f"{origin}/") for url in written) if url]
        # A copy of a site often has a robots.txt that names only the live site's sitemap.
        guessed = [] if any(map(checker.scope.is_internal, named)) else [f"{origin}/sitemap.xml"]
        if folder_of(start) != "/":
            guessed.append(f"{origin}{folder_of(start)}sitemap.xml")
        self._guessed.update(set(guessed) - set(named))
        return named + guessed

    async def _read(self, url: str) -> Sitemap:
        guessed = url in self._guessed
        if skip := self._checker.skip(url):
            finding = skip.finding
        else:
            fetch = Fetch(url, BodyLimit.ALL)
            result = await self._checker.session.download(fetch)
            finding = FetchResult.of(fetch).finding
            if finding.reason is None:
                sitemap = read_sitemap(result.body, result.url)
                if result.truncation:
                    sitemap = sitemap._replace(problem=result.truncation.value, partial=True)
                self.read_all &= bool(result.body.strip()) and not sitemap.partial and sitemap.problem != NOT_A_SITEMAP
                # Many sites serve a page at any address.
                if sitemap.problem and not (guessed and sitemap.problem == NOT_A_SITEMAP):
                    self._report(f"The sitemap {url} has a fault: {sitemap.problem}.", sitemap.partial)
                return sitemap
        if finding.reason in _ABSENT:
            self._absent.add(url)
        self.read_all &= finding.reason in _ABSENT or finding.verdict is Verdict.SKIPPED
        if not guessed or finding.reason in _FAILING:
            hides_pages = not guessed and finding.verdict is not Verdict.SKIPPED and finding.reason not in _ABSENT
            self._report(f"The sitemap {url} was not read. {finding.message}", hides_pages)
        return Sitemap([], [])

    def _report(self, message: str, hides_pages: bool) -> None:
        if hides_pages:
            self._stats.mark_incomplete(
                IncompleteReason.SITEMAP, f"{message} Pages that only it lists may have been missed."
            )
        elif len(self._notes) < _MAX_NOTES and message not in self._notes:
            self._notes.add(message)
            self._stats.notes.append(message)
