"""Look for lost pages on their host, with few requests, and confirm each by its content."""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from math import inf
from typing import NamedTuple
from urllib.parse import unquote

from blink.check.checker import Checker
from blink.check.fetch_result import FetchResult
from blink.download.fetch import BodyLimit, Fetch
from blink.download.robots import Robots
from blink.extract.fingerprint import PageContent, fingerprint_of
from blink.extract.html import HtmlPage
from blink.extract.sitemap import read_sitemap
from blink.links.candidates import Candidates
from blink.links.fingerprints import Fingerprint, same_section, words_in
from blink.links.fragments import anchor_in, with_anchor
from blink.links.matching import Confidence, LostPage, Match, Page, likeness, match_pages, stems
from blink.links.response import HttpResult
from blink.links.rewrites import folders_above, path_words, slug_words
from blink.links.scope import looks_like_page
from blink.links.urls import is_home, is_web, origin_of, resolve, same_site, without_fragment
from blink.links.verdicts import Finding, Reason, by_rule
from blink.model.runs import RunStats

_MAX_TRIES = 10  # for one page, if others have left requests over
_AT_ONCE = 16  # a host's own limits may allow fewer
_MAX_SITEMAPS = 20
_FIRST_ROUND = 3
_PROMISING = 0.6  # a candidate's score, from which it goes before the parent pages
_MOST_OF_THE_TEXT = 0.7
_SPENT = by_rule(Reason.NOT_CHECKED)
_WALLS = (Reason.RATE_LIMITED, Reason.BOT_WALL, Reason.TIMEOUT, Reason.HOST_UNREACHABLE, Reason.NETWORK_ERROR)


class SearchResult(NamedTuple):
    matches: dict[str, Match]  # the confirmed ones, by lost URL
    unfinished: set[str]  # the URLs whose search was cut short


class PageSearch:
    """One run's search for lost pages and anchors, on any number of hosts."""

    def __init__(self, checker: Checker, moved: Mapping[str, str] = {}, stayed: Sequence[Page] = ()) -> None:
        """Take where other addresses have `moved`, and the pages that `stayed` beside the lost ones."""
        self._checker, self._moved, self._stayed = checker, moved, stayed

    async def run(self, lost: Iterable[LostPage], seconds: float | None, requests_per_page: int = 5) -> SearchResult:
        by_origin: dict[str, list[LostPage]] = defaultdict(list)
        as_linked = {}
        for page in lost:
            as_linked[url := self._checker.targets.remapped(page.url)] = page.url
            by_origin[origin_of(url)].append(page._replace(url=url))
        moved, stayed = defaultdict(list), defaultdict(list)
        for source, target in self._moved.items():
            moved[origin_of(source)].append((source, target))
        for each in self._stayed:
            stayed[origin_of(each.url)].append(each)
        searches = [
            _HostSearch(_Requester(self._checker), pages, moved[origin], stayed[origin])
            for origin, pages in by_origin.items()
        ]
        try:
            with suppress(TimeoutError):
                async with asyncio.timeout(seconds):
                    await asyncio.gather(*(each.run(requests_per_page * len(each.lost)) for each in searches))
                    await _share_what_is_left(searches)
        finally:
            for search in searches:
                search.client.close()
        return SearchResult(
            {as_linked[url]: match for search in searches for url, match in search.settled_matches().items()},
            {as_linked[page.url] for search in searches if search.was_cut_short for page in search.lost},
        )


async def _share_what_is_left(searches: Sequence["_HostSearch"]) -> None:
    """Give the requests that some hosts did not need to those that ran out."""
    if needy := [search for search in searches if search.client.left <= 0]:
        share = min(sum(max(search.client.left, 0) for search in searches) // len(needy), _MAX_TRIES)
        await asyncio.gather(*(search.run(share) for search in needy if share))


class _Requester:
    """Sends one search's requests, each hop of them within its budget and by its host's robots.txt."""

    def __init__(self, checker: Checker) -> None:
        self._checker, self._session = checker, checker.session
        self._robots = Robots(self._download_robots, self._session.hosts, RunStats(), {})
        self.remapped = checker.targets.of_redirect
        self._slots = asyncio.Semaphore(_AT_ONCE)
        self.left, self.is_refused = 0, False

    @property
    def can_go_on(self) -> bool:
        return self.left > 0 and not self.is_refused

    def close(self) -> None:
        self._robots.close()

    async def _download_robots(self, fetch: Fetch) -> HttpResult:
        fetch.screen = self._count
        return await self._session.download(fetch)

    async def _count(self, _url: str) -> None:
        self.left -= 1

    def _robots_for(self, url: str) -> Robots | None:
        """Return the job's own rules for its site. Whatever those are, another host's robots.txt holds."""
        return self._session.robots if self._session.scope.is_internal(url) else self._robots

    async def _screen(self, url: str) -> Finding | None:
        if (robots := self._robots_for(url)) and (refusal := await robots.refusal(url)):
            self.is_refused |= refusal.reason is not Reason.ROBOTS
            return refusal
        if not self.can_go_on:
            return _SPENT
        self.left -= 1
        return None

    async def sitemaps_of(self, origin: str) -> list[str]:
        written = await robots.sitemaps(origin) if (robots := self._robots_for(f"{origin}/")) else []
        named = (resolve(url, f"{origin}/") for url in written)
        return [self.remapped(url) for url in named if url and is_web(url)]

    async def get(self, url: str, body_limit: BodyLimit = BodyLimit.PAGE) -> FetchResult | None:
        """Return the result of a request, or None if the budget allows none."""
        if skip := self._checker.skip(url):
            return FetchResult.without_request(url, skip.finding)
        self._session.use_stored_access(url)
        async with self._slots:
            await self._session.download(fetch := Fetch(url, body_limit, obeys_robots=False, screen=self._screen))
            await self._session.bodies.parse(fetch)
        result = FetchResult.of(fetch)
        self.is_refused |= result.finding.reason in _WALLS
        return None if fetch.hop.refusal is _SPENT else result


class _HostSearch:
    """Looks in turn where other pages went, in the sitemap and in the parent pages, for as long as it may."""

    def __init__(
        self, client: _Requester, lost: Sequence[LostPage], moved: Sequence[tuple[str, str]], stayed: Sequence[Page]
    ) -> None:
        self.client, self.lost, self._moved, self._stayed = client, lost, moved, stayed
        self._pages = [page for page in lost if "#" not in page.url]
        self._origin, self._candidates = origin_of(lost[0].url), Candidates()
        self._tried = {page.url for page in self._pages} | {page.url for page in stayed}
        self._tries = dict.fromkeys(self._tried, 0)
        self._found: dict[str, Fingerprint] = {}
        self._has_sitemap: bool | None = None
        self._anchors_done, self._requested = False, 0
        self.matches: dict[str, Match] = {}
        self.was_cut_short = True
        self._learn()

    async def run(self, requests: int) -> None:
        self.client.left += requests
        if not self._anchors_done:
            self._anchors_done = True
            await self._find_anchors([page for page in self.lost if "#" in page.url])
        while await self._try_candidates(only_new=True):
            pass
        if self._open and self._has_sitemap is None and self.client.can_go_on:
            self._has_sitemap = await self._read_sitemaps()
        while await self._try_candidates(_PROMISING, only_new=True) or await self._read_parents():
            pass
        while await self._try_candidates() or await self._try_others():
            pass
        self.was_cut_short = self.client.is_refused

    @property
    def _open(self) -> list[LostPage]:
        return [page for page in self._pages if page.url not in self.matches]

    async def _try_candidates(self, min_score: float = 0, only_new: bool = False) -> bool:
        """Request the likeliest address of each page that may yet find a better one. Return whether there was any."""
        pages = [page for page in self._pages if self._tries[page.url] < (1 if only_new else _MAX_TRIES)]
        chosen = await asyncio.to_thread(self._choose, pages, min_score) if self.client.can_go_on else []
        return await self._read(chosen)

    def _choose(self, pages: Sequence[LostPage], min_score: float) -> list[str]:
        """Choose few at first, and more with each round: what those turn out to be shows where to look next."""
        chosen: dict[str, float] = {}
        for page in sorted(pages, key=lambda page: (page.url in self.matches, self._tries[page.url])):
            if len(chosen) > max(_FIRST_ROUND, self._requested // 2):
                break
            if candidate := self._next_for(page, min_score):
                self._tries[page.url] += 1
                chosen[candidate[1]] = candidate[0]
        return sorted(chosen, key=lambda url: -chosen[url])

    def _next_for(self, page: LostPage, min_score: float = 0) -> tuple[float, str] | None:
        """Return the address to try next. A translation or an overview may pass for a page until that has been seen."""
        match = self.matches.get(page.url)
        names = (page.link_text, page.fingerprint.name if page.fingerprint else "")
        scores = self._candidates.scores(page.url, names, bool(self._has_sitemap))
        untried = ((score, url) for url, score in scores.items() if url not in self._tried)
        if not match:
            return next((each for each in untried if each[0] >= min_score), None)
        own, name = scores.get(match.target, 1), slug_words(match.target)
        floor = inf if match.confidence is Confidence.CERTAIN else 0.9 * own
        return next(
            ((n, url) for n, url in untried if n >= floor or (n >= 0.7 * own and slug_words(url) == name)), None
        )

    def settled_matches(self) -> dict[str, Match]:
        """Return the matches, less those with little of the text for which as likely an address is still untried."""
        weak = (page for page in self._matched if self.matches[page.url].share < _MOST_OF_THE_TEXT)
        in_doubt = {page.url for page in weak if self._next_for(page)}
        return {url: match for url, match in self.matches.items() if url not in in_doubt}

    async def _try_others(self) -> bool:
        """Request pages that no word points to: those of a small site, or those that may list further pages."""
        others = sorted(self._candidates.listed.keys() - self._tried, key=lambda url: (url.count("/"), len(url), url))
        if self._has_sitemap and len(others) > 2 * self.client.left:
            return False
        return await self._read(others[: len(self._open)])

    async def _read_parents(self) -> bool:
        """Read the nearest folder's page above each lost page that has none yet. Return whether there was any."""
        parents = []
        for page in self._open:
            # The last listing that can be afforded is the home page, which is sure to exist.
            for folder in folders_above(page.url)[0 if self.client.left > 2 else -1 :]:
                if folder in self._found:
                    break
                may_exist = not self._has_sitemap or is_home(folder) or folder in self._candidates.listed
                if may_exist and folder not in self._tried:
                    parents.append(folder)
                    break
        return await self._read(list(dict.fromkeys(parents))[: self.client.left // 2])

    async def _read(self, urls: Sequence[str]) -> bool:
        if not (urls and self.client.can_go_on):
            return False
        await asyncio.gather(*map(self._read_page, list(dict.fromkeys(urls))[: self.client.left]))
        found = await asyncio.to_thread(self._match)
        self.matches = {url: match for url, match in self.matches.items() if "#" in url} | found
        self._learn()
        return True

    def _learn(self) -> None:
        found = ((page.url, self.matches[page.url]) for page in self._matched)
        weighted = ((url, match.target, 0.01 + match.share) for url, match in found)
        self._candidates.learn([*((*move, 1) for move in self._moved), *weighted])

    @property
    def _matched(self) -> list[LostPage]:
        return [page for page in self._pages if page.url in self.matches]

    async def _read_page(self, url: str) -> None:
        if result := await self.client.get(url):
            self._requested += 1
            self._tried.update((url, result.http.url))
            if result.page and not result.finding.reason:
                self._found[result.http.url], links = await asyncio.to_thread(_fingerprint_and_links, result.page)
                self._candidates.add(links)

    def _match(self) -> dict[str, Match]:
        """Match afresh with all that has been read, since a later page may fit better, or as well."""
        found = [Page(url, each) for url, each in self._found.items() if not is_home(url) or url.count("/") > 3]
        known = [Page(page.url, page.fingerprint) for page in self._pages if page.fingerprint]
        unknown = [page for page in self._pages if not page.fingerprint]
        by_address = [Page(page.url, Fingerprint(name=" ".join(slug_words(page.url)))) for page in unknown]
        by_text = [Page(page.url, Fingerprint(name=page.link_text)) for page in unknown if page.link_text]
        return {
            url: match
            for lost in (by_address, by_text, known)
            for url, match in match_pages(lost, found, self._stayed, self._moved).items()
            if match.is_confirmed
        }

    async def _read_sitemaps(self) -> bool:
        """Take the addresses that the host lists, and return whether those are all of its pages."""
        named = await self.client.sitemaps_of(self._origin)
        due, spare = named or [f"{self._origin}/sitemap.xml"], _spare_sitemap(self._open) if not named else None
        words, has_pages = stems(word for page in self._open for word in path_words(page.url)), False
        for _ in range(min(_MAX_SITEMAPS, max(2, self.client.left // 3))):
            if not due:
                break
            due.sort(key=lambda url: -likeness(words, stems(path_words(url))))
            result = await self.client.get(url := due.pop(0), BodyLimit.ALL)
            body = result.http.body if result and result.http.succeeded else b""
            sitemap = await asyncio.to_thread(read_sitemap, body, url)
            pages = (page for page in map(self.client.remapped, sitemap.pages) if same_site(page, self._origin))
            await asyncio.to_thread(self._candidates.add, dict.fromkeys(pages, ""))
            due += map(self.client.remapped, sitemap.sitemaps)
            has_pages |= bool(sitemap.pages)
            if spare and not (due or has_pages) and self.client.left > 3:
                due, spare = [spare], None
        return has_pages and not due

    async def _find_anchors(self, links: Collection[LostPage]) -> None:
        by_page: dict[str, list[LostPage]] = defaultdict(list)
        for link in links:
            by_page[without_fragment(link.url)].append(link)

        async def read(url: str) -> None:
            if (result := await self.client.get(url)) and result.page and not result.finding.reason:
                content = await asyncio.to_thread(PageContent, result.page.body)
                found = ((link.url, _renamed_anchor(link, content, result.http.url)) for link in by_page[url])
                self.matches.update((link, match) for link, match in found if match)

        await asyncio.gather(*map(read, by_page))


def _spare_sitemap(lost: Sequence[LostPage]) -> str | None:
    """Return where a site that lives in one folder of its host may have its sitemap."""
    folders = {tuple(folders_above(page.url)[-2:-1]) for page in lost}
    return f"{folder[0]}sitemap.xml" if len(folders) == 1 and (folder := folders.pop()) else None


def _fingerprint_and_links(page: HtmlPage) -> tuple[Fingerprint, dict[str, str]]:
    """Return a page's fingerprint, and the text of each of its links to another page of its site."""
    links = {
        without_fragment(url): page.hrefs[href].text()[:200]
        for url, href in page.links.items()
        if is_web(url) and same_site(url, page.url) and page.hrefs[href].tag == "a" and looks_like_page(url)
    }
    return fingerprint_of(page.body, anchors=()), links


def _renamed_anchor(link: LostPage, content: PageContent, page_url: str) -> Match | None:
    """Return the anchor that now heads the text of a missing one, or else the one heading that reads as the link."""
    sections = [section for section in content.sections if section.anchors]
    old = link.fingerprint and link.fingerprint.section(unquote(anchor_in(link.url)))
    if old and (anchor := same_section(old, content.by_anchor)):
        return Match(with_anchor(page_url, anchor), Confidence.LIKELY, "It heads the same text.")
    names = [words_in(name) for name in (link.link_text, unquote(anchor_in(link.url)))]
    named = [section.anchors[0] for section in sections if (words := words_in(section.heading)) and words in names]
    if len(named) == 1:
        return Match(with_anchor(page_url, named[0]), Confidence.LIKELY, "Its heading reads as the link does.")
    return None
