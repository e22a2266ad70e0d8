"""The one rule for what a crawl leaves unread: a family of addresses whose samples bring nothing.

Two kinds of link count against a family: one that looks like another view of its page, and one that continues a
series, since a member of its family led to it. Any other link is requested.
"""

import asyncio
import re
import secrets
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from urllib.parse import unquote

from blink.check.checker import Checker
from blink.check.fetch_result import FetchResult
from blink.control import shared_task
from blink.crawl.frontier import CrawlRequest, Family
from blink.crawl.site_text import SiteText
from blink.extract.html import HtmlPage
from blink.links.families import family_of, parameters_of, record_pattern
from blink.links.scope import looks_like_page
from blink.links.urls import origin_of, path_of, without_query
from blink.links.verdicts import Reason, Verdict

VIEW_SAMPLE = 4  # members that must bring nothing, beside as many as the longest list of them has
SERIES_SAMPLE = 20
FREE_SERIES = 200  # members of a series that are read before any is doubted
MAX_DEPTH = 5000  # past this or the next, a series counts as endless
MAX_MEMBERS = 250_000
MIN_MEMBERS_TO_PROBE = 1000
_PROBES = 3
_YEAR = re.compile(r"(?<!\d)(?:19|20)\d\d(?!\d)")  # a calendar refuses a made-up date, and has no end all the same
_MAX_OPTIONS = 30  # a parameter with more values names records, and no kinds of view
_REFUSALS = (Reason.LOGIN_REQUIRED, Reason.FORBIDDEN, Reason.ACTION_LINK, Reason.TOOL_VIEW, Reason.ROBOTS)


class Families:
    """Holds links back by family, and releases samples of each until they stop bringing text or links."""

    def __init__(self, checker: Checker, is_wanted: Callable[[str], bool]) -> None:
        """`is_wanted` names the addresses that are read whatever their family brings."""
        self._checker, self._is_wanted, self._text = checker, is_wanted, SiteText()
        self._families: dict[tuple[str, bool], Family] = {}
        self._options: dict[str, set[str]] = defaultdict(set)
        self._files: set[str] = set()  # without their queries, which may change on every page
        self._known_text: set[str] = set()
        self._loading: dict[str, asyncio.Task[FetchResult]] = {}  # holders whose text is wanted
        self._probes: dict[Family, asyncio.Task[None]] = {}
        self._freed: list[CrawlRequest] = []
        self.held: dict[str, CrawlRequest] = {}

    def admit(
        self, holder: CrawlRequest, page: str, links: Iterable[CrawlRequest], html: HtmlPage | None, is_barren: bool
    ) -> list[CrawlRequest]:
        """Return those of a page's new links to request now, and hold the rest."""
        admitted, counts = [], Counter[Family]()
        for link in links:
            family = self._join_family(link, holder, page)
            if earlier := self.held.get(link.url):
                if family and holder.family is not earlier.family:
                    earlier.holder_family = holder.family
                admitted += [] if family or is_barren else [self.held.pop(link.url)]
            elif family is None:
                admitted.append(link)
            elif family.free and link.depth <= MAX_DEPTH:
                admitted.append(self._take(link))
                if family.may_be_finite and family.free <= FREE_SERIES // 2:  # early, so that the crawl need not wait
                    family.may_be_finite = False
                    self._probes[family] = shared_task(self._free_if_finite(family, link.url))
                    self._checker.session.control.cancel_on_stop(self._probes[family])
            else:
                self.held[link.url] = link
                counts[family] += not is_barren
        for family, count in counts.items():
            family.samples += max(0, count - family.longest_list)
            family.longest_list = max(count, family.longest_list)
        if html and any(family.is_view for family in counts):
            self._learn(page, html)
        return admitted

    async def _free_if_finite(self, family: Family, example: str) -> None:
        """Free a series if the site refuses a made-up member: it tells which exist, so each is a page of its own."""
        if (await self._made_up_like(example)).finding.verdict is Verdict.BROKEN:
            family.free = MAX_MEMBERS
            held = [link for link in self.held.values() if link.family is family and link.depth <= MAX_DEPTH]
            self._freed += map(self._take, held[:MAX_MEMBERS])

    def take_freed(self) -> list[CrawlRequest]:
        """Return the members that were held, and have been freed since the last call."""
        freed, self._freed = self._freed, []
        return freed

    def _join_family(self, link: CrawlRequest, holder: CrawlRequest, page: str) -> Family | None:
        """Give a link its lineage, and its family if it counts against one."""
        if not looks_like_page(link.url):
            return None
        pattern, is_view = self._pattern_of(link, holder, page, holder.is_in_doubt)
        is_series = pattern in holder.lineage and self._checker.job.crawl.max_depth is None
        link.lineage = _extended(holder.lineage, pattern)
        if is_view or is_series:
            if (pattern, is_view) not in self._families:
                allowance = (0, VIEW_SAMPLE) if is_view else (FREE_SERIES, SERIES_SAMPLE)
                is_dated = _YEAR.search(link.url, len(origin_of(page)))
                self._families[pattern, is_view] = Family(
                    pattern, is_view, *allowance, may_be_finite=not (is_view or is_dated)
                )
            link.family, link.holder_family = self._families[pattern, is_view], holder.family
        return link.family

    def _pattern_of(self, link: CrawlRequest, holder: CrawlRequest, page: str, is_in_doubt: bool) -> tuple[str, bool]:
        """Return a link's pattern, and whether it is a view. So is any variant of a view that may bring nothing."""
        if link.is_control:
            return record_pattern(link.url), True
        pattern, is_view = family_of(link.url, page, link.is_tool, self._is_option)
        if not (is_in_doubt and holder.family and holder.family.is_view):
            return pattern, is_view
        if not (
            is_view or path_of(link.url) == path_of(page) or set(parameters_of(page)) & set(parameters_of(link.url))
        ):
            return pattern, False
        # Such variants combine without end, so each is counted under one parameter: an untried one, if it has any.
        path, _, query = pattern.partition("?")
        return min(
            (f"{path}?{pair}".rstrip("?") for pair in query.split("&")), key=lambda each: (each, True) in self._families
        ), True

    def _is_option(self, name: str, value: str) -> bool:
        if len(values := self._options[name]) < _MAX_OPTIONS:
            values.add(value)
        return value in values

    def _learn(self, url: str, html: HtmlPage) -> None:
        self._known_text.add(url)
        self._text.add(html.text)

    def _take(self, link: CrawlRequest, is_sample: bool = False) -> CrawlRequest:
        family = link.family
        assert family
        self.held.pop(link.url, None)
        family.requested += 1
        family.samples -= not family.free
        family.free -= bool(family.free)
        link.is_sample = is_sample or family.is_view
        return link

    async def brings_nothing(self, member: CrawlRequest, result: FetchResult, links: Iterable[CrawlRequest]) -> bool:
        """Judge a sample by its response and its new `links`, and credit its family with what it brings."""
        family, http = member.family, result.http
        if family is None or not member.is_sample or (family.is_fruitful and not family.is_view):
            return False
        family.judged += 1
        if result.finding.reason:
            brings = not self.is_idle_tool(member, result)  # a fault is a find, and a timeout proves nothing
        else:
            leads_out = [link for link in links if self._leads_out(link, member, http.url)]
            brings = await self._has_new_text(member, result) or bool(leads_out)
        # The first sample shows what every member has, such as the words and icons of a form.
        if brings and (family.judged > 1 or result.finding.reason):
            for credited in filter(None, (family, member.holder_family)):
                credited.is_fruitful = credited.was_fruitful = True
        member.is_in_doubt = family.judged == 1 or not brings
        return not brings

    @staticmethod
    def is_idle_tool(member: CrawlRequest, result: FetchResult) -> bool:
        """Return whether a sample is closed to blink, or is an empty result that only idle views link to."""
        source = member.holder_family
        is_generated = source is not None and source.is_view and source.judged > 1 and not source.was_fruitful
        return result.finding.reason in _REFUSALS or (is_generated and result.finding.reason is Reason.SOFT_404)

    def _leads_out(self, link: CrawlRequest, member: CrawlRequest, page: str) -> bool:
        if not looks_like_page(link.url):
            known = len(self._files)
            self._files.add(without_query(link.url))
            return len(self._files) > known
        if not self._checker.scope.is_internal(link.url):
            return page.removeprefix(origin_of(page)) not in unquote(link.url)  # else it only shares the page
        pattern, is_view = self._pattern_of(link, member, page, is_in_doubt=True)
        return not is_view and pattern not in member.lineage

    async def _has_new_text(self, member: CrawlRequest, result: FetchResult) -> bool:
        http = result.http
        if not result.page and (http.truncation or not http.is_text):
            return True  # a file, or a page that brought something last time and has not changed
        if member.holder not in self._known_text:
            if member.holder not in self._loading:
                self._loading[member.holder] = shared_task(self._checker.load(member.holder))
            holder = (await asyncio.shield(self._loading[member.holder])).page
            if self._loading.pop(member.holder, None) and holder:
                self._learn(member.holder, holder)
        self._known_text.add(http.url)
        text = result.page.unlinked_text if result.page else re.sub("<[^>]*>", "\n", http.body.decode(errors="replace"))
        return self._text.add(text, http.url) or not self._checker.scope.is_internal(http.url)

    async def release(self) -> list[CrawlRequest]:
        """Return the next members to request, once the crawl is idle. What is held when there are none is cut off."""
        while self._probes:
            await self._probes.popitem()[1]
        if self._freed:
            return self.take_freed()
        members: dict[Family, list[CrawlRequest]] = defaultdict(list)
        for link in self.held.values():
            assert link.family
            members[link.family].append(link)
        released = [link for family, held in members.items() for link in await self._release(family, held)]
        # A series is cut off only where it feeds itself. A link on any other page may be an author's own.
        others = (link for link in self.held.values() if link.family and not link.family.is_view)
        return released or [self._take(link) for link in list(others) if not self._is_spent(link.holder_family)]

    @staticmethod
    def _is_spent(family: Family | None) -> bool:
        return family is not None and (
            family.is_endless or not (family.is_fruitful or family.free or family.samples > 0)
        )

    async def _release(self, family: Family, held: list[CrawlRequest]) -> list[CrawlRequest]:
        wanted = [self._take(link, True) for link in held if self._is_wanted(link.url)]
        # Sorted by their numbers, the members at even steps are spread over the family.
        held = sorted((link for link in held if link.url in self.held), key=lambda link: _natural_order(link.url))
        is_past_limit = family.requested > MAX_MEMBERS or any(link.depth > MAX_DEPTH for link in held)
        if held and (family.is_fruitful or is_past_limit) and not family.is_endless:
            family.is_endless = is_past_limit or await self._makes_up_pages(family, held[-1])
            family.free = 0 if family.is_endless else max(family.free, family.requested)
            family.samples = (VIEW_SAMPLE if family.is_view else SERIES_SAMPLE) + family.requested // 4
            family.is_fruitful = False
        count = 0 if family.is_endless else min(len(held), family.free + max(0, family.samples))
        return wanted + [self._take(held[step * (len(held) - 1) // max(1, count - 1)], True) for step in range(count)]

    async def _makes_up_pages(self, family: Family, example: CrawlRequest) -> bool:
        """Return whether a long series answers made-up addresses with new text too."""
        if family.requested < MIN_MEMBERS_TO_PROBE or example.holder_family is not family:
            return False
        for _ in range(_PROBES):
            result = await self._made_up_like(example.url)
            if (
                result.finding.reason
                or not result.page
                or not self._text.add(result.page.unlinked_text, result.http.url)
            ):
                return False
        return True

    async def _made_up_like(self, url: str) -> FetchResult:
        """Request an address with a random number in the place of the last number in `url`, or of its last name."""
        start = len(origin_of(url))
        found = re.compile(r"(.*\D)\d+").match(url, start) or re.compile(r"(.*[/=])[\w-]+").match(url, start)
        number = 10**8 + secrets.randbelow(10**8)
        return await self._checker.load(f"{url[: found.end(1)]}{number}{url[found.end() :]}" if found else url)


@lru_cache(maxsize=1024)  # so that the links which wait share a few sets
def _extended(lineage: frozenset[str], pattern: str) -> frozenset[str]:
    return lineage | {pattern}


def _natural_order(url: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", url.partition("?")[2] + url)]
