"""A scan: a job's crawl and check, with a report in place of the store."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Mapping
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from blink.download.options import SessionOptions
from blink.extract.parser_worker import SourceDetail
from blink.extract.registry import positions_in
from blink.items import LinkItem, PageItem
from blink.job.model import Job
from blink.links.verdicts import Verdict
from blink.model.pages import Source
from blink.model.runs import RunStats
from blink.reports.copies import blame_posts, pages_to_compare
from blink.reports.model import Report, ReportedLink
from blink.reports.traffic import Traffic
from blink.runs.dead_links import search_by_link_text, with_target
from blink.runs.plan import RunPlan
from blink.runs.recorder import Recorder, SiteSummary
from blink.runs.site_cache import CachedPages, site_cache
from blink.runs.spool import Spool
from blink.util.parallel import parallel_map
from blink.util.subprocesses import Child

if TYPE_CHECKING:
    from blink.check.checker import Checker
    from blink.check.tracker import LinkTracker

_WORTH_SHARING_BYTES = 3_000_000


class Scan(Recorder):
    """Keeps the results of a crawl in memory and in a temporary file, and makes its report."""

    def __init__(
        self,
        job: Job,
        *,
        cache_path: Path | None = None,
        traffic: Traffic | None = None,
        list_all: bool = False,
        describe_all: bool = True,
        on_page: Callable[[PageItem], None] | None = None,
        parser: Child | None = None,
    ) -> None:
        """Plan a scan. Without `describe_all`, the sources of working and skipped links name only their page."""
        self._describe_all = describe_all
        self._traffic, self._list_all, self._on_page = traffic or Traffic(), list_all, on_page
        self._visitors_missed = list(dict.fromkeys(row.target for row in self._traffic.not_found))
        self._spool = Spool()
        self._listed: dict[str, LinkItem] = {}
        self._counts: Counter[str] = Counter()
        self._moved: dict[str, str] = {}
        likely_listed = SourceDetail.NOT_WEB if job.link_check.external else SourceDetail.OTHER_ORIGINS
        detail = SourceDetail.NONE if not describe_all else SourceDetail.ALL if list_all else likely_listed
        memory = site_cache(job, cache_path if job.link_check.cache_hours else None)
        options = SessionOptions(source_detail=detail, parser=parser, memory=memory)
        self._cached = cached = CachedPages(memory) if memory and not on_page else None  # an export needs each body
        if cached:
            options.known_page, options.known_urls = cached.known_page, cached.known_urls
            options.first_concurrency = cached.concurrency
        self.plan = RunPlan(
            job,
            self,
            options=options,
            extra_links=self._visitors_missed,
            cache_path=cache_path,
            views_of=self._traffic.views_of,
        )
        self._summary = SiteSummary()
        self._started = time.monotonic()

    async def add_page(self, page: PageItem) -> None:
        if self._on_page:
            self._on_page(page)
        if self._cached:
            self._cached.add(page)
        if page.links:
            self._spool.add(page)

    def add_link(self, link: LinkItem) -> None:
        self._counts[link.finding.verdict] += 1
        if self._list_all or link.finding.verdict is not Verdict.OK or link.finding.warnings:
            self._listed[link.url] = link

    async def look_for_moves(self, checker: "Checker", tracker: "LinkTracker") -> None:
        self._moved = await search_by_link_text(checker, tracker, self._link_texts)

    def _link_texts(self, links: Collection[str]) -> dict[str, str]:
        self._spool.flush()
        wanted, texts = set(links), dict[str, str]()
        for page_url in sorted(self._spool.urls):
            if held := wanted.intersection(self._spool.links_of(page_url)):
                page = self._spool.page_of(page_url)
                found = positions_in(self._cached.with_body(page) if self._cached else page, held, lines=False)
                texts |= {url: source.text for url, source in found.items()}
                wanted -= held
        return texts

    async def finish(self, stats: RunStats, summary: SiteSummary) -> None:
        self._summary = summary
        self._spool.flush()
        if self._cached:
            self._cached.save_crawl(stats.site_window)

    def report(self, max_sources: int) -> Report:
        plan, traffic = self.plan, self._traffic
        holders = self._pages_holding(self._listed)
        links: list[ReportedLink] = []
        wanted: dict[str, list[ReportedLink]] = defaultdict(list)
        for url, link in sorted(self._listed.items()):
            pages, finding = holders.get(url, []), with_target(url, link.finding, self._moved)
            links.append(
                ReportedLink(url, finding, link.internal, len(pages), [], traffic.total_views(pages), pages=pages)
            )
            listed = traffic.pages_to_list(url, pages, max_sources)
            for page_url in pages_to_compare(pages, listed) if link.finding.noteworthy else listed:
                if self._describe_all or link.finding.noteworthy:
                    wanted[page_url].append(links[-1])
                else:
                    links[-1].sources.append(Source(page_url, None, url, "", ""))
            if not pages and (sitemap := self._summary.sitemap_of.get(url)):
                links[-1].source_count, links[-1].sources = 1, [Source(sitemap, None, url, "", "loc")]
        order = sorted(wanted, key=lambda url: (-traffic.views_of(url), url))
        found = self._sources_by_page(wanted)
        for page_url in order:
            for reported, source in zip(wanted[page_url], found[page_url], strict=True):
                reported.sources.append(source)
        blame_posts(links, self._pages_holding, traffic, max_sources)
        self._spool.close()
        subject = plan.job.target.base_url
        return Report(
            subject,
            plan.stats,
            dict(self._counts),
            links,
            time.monotonic() - self._started,
            list(self._summary.orphans),
        )

    def _pages_holding(self, links: Collection[str]) -> dict[str, list[str]]:
        holders, wanted = defaultdict[str, list[str]](list), set(links)
        # In a fixed order, so that the same site gives the same report.
        for page_url in sorted(self._spool.urls) if wanted else ():
            for url in wanted.intersection(self._spool.links_of(page_url)):
                holders[url].append(page_url)
        return holders

    def _sources_by_page(self, wanted: Mapping[str, list[ReportedLink]]) -> dict[str, list[Source]]:
        """Return where each page holds those links. Lines cost a parse, unless the last scan has found them."""
        cached, found = self._cached, dict[str, list[Source]]()
        needs_lines = {url for url, links in wanted.items() if any(link.finding.noteworthy for link in links)}
        for url in needs_lines & cached.sizes.keys() if cached else ():
            if cached and (sources := cached.sources(url, _version_of(self._spool.page_of(url), wanted[url]))):
                found[url] = sources
        rest = [url for url in wanted if url not in found]
        sizes = cached.sizes if cached else {}
        to_parse = sum(sizes.get(url) or self._spool.size_of(url) for url in needs_lines - found.keys())
        results = parallel_map(lambda url: self._sources_in(url, wanted[url]), rest, to_parse > _WORTH_SHARING_BYTES)
        for url, (in_page, version) in zip(rest, results, strict=True):
            found[url] = in_page
            if cached and version:
                cached.save_sources(url, version, in_page)
        if cached:
            cached.close()
        return found

    def _sources_in(self, page_url: str, links: list[ReportedLink]) -> tuple[list[Source], str]:
        """Return the source of each link in a page, and the version under which to cache them, if they took a parse."""
        at_hand, version = self._spool.positions_of(page_url), ""
        needs_line = {link.url for link in links if link.finding.noteworthy}
        positions = {}
        if wanted := [link.url for link in links if link.url in needs_line or link.url not in at_hand]:
            page = self._spool.page_of(page_url)
            positions = positions_in(self._cached.with_body(page) if self._cached else page, wanted, bool(needs_line))
            version = _version_of(page, links) if needs_line else ""
        found = ((link.url, positions.get(link.url) or at_hand[link.url]) for link in links)
        return [
            place if url in needs_line or place.line is None else place._replace(line=None, other_lines=())
            for url, place in found
        ], version


def _version_of(page: PageItem, links: list[ReportedLink]) -> str:
    """Return a hash of all that the sources of these links depend on, or "" if that is more than the page's body."""
    if not page.digest or page.rendered:
        return ""
    asked = (page.digest, page.is_unblamed, [(link.url, link.finding.noteworthy) for link in links])
    return blake2b(ascii(asked).encode(), digest_size=12).hexdigest()
