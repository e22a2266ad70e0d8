"""A scan: a job's crawl and check, with a report in place of the store."""

import pickle
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from blink.crawl.run import Run
from blink.extract.html import HtmlPage
from blink.extract.places import places_in
from blink.job.model import Job
from blink.links.pages import CheckedLink, CrawledPage, Outline, Source, Tally
from blink.links.urls import origin_of
from blink.links.verdicts import Verdict
from blink.reports.model import Report, ReportedLink
from blink.reports.traffic import Traffic

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd


class Scan:
    """Pages wait in a nameless temporary file: only at the end is it known whose lines the report needs."""

    def __init__(
        self,
        job: Job,
        *,
        cache_path: Path | None = None,
        traffic: Traffic | None = None,
        list_all: bool = False,
        describe_all: bool = True,
        on_page: Callable[[CrawledPage], None] | None = None,
    ) -> None:
        """Without `describe_all`, the sources of links that are fine or skipped name only their page."""
        self._describe_all = describe_all
        self._traffic, self._list_all, self._on_page = traffic or Traffic(), list_all, on_page
        self._visitors_missed = list(dict.fromkeys(row.target for row in self._traffic.not_found))
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115
        self._offsets: dict[str, int] = {}
        self._listed: dict[str, CheckedLink] = {}
        self._counts: Counter[str] = Counter()
        self._packer = zstd.ZstdCompressor(level=-1)
        self.run = Run(
            job, self, cache_path=cache_path, views=self._traffic.views_of, extra_links=self._visitors_missed
        )
        if describe_all:
            self.run.places_wanted = self._likely_listed

    def _likely_listed(self, page: HtmlPage) -> Iterable[str]:
        if self._list_all:
            return page.links
        own = origin_of(page.url) if not self.run.job.link_check.external else "http"
        return [url for url in page.links if not url.startswith(own)]

    async def known_page(self, url: str) -> None: ...

    async def add_page(self, page: CrawledPage) -> None:
        if self._on_page:
            self._on_page(page)
        if links := page.links:
            self._offsets[page.url] = self._spool.tell()
            bare = pickle.dumps(replace(page, outline=Outline(), script_links=(), places={}))
            pickle.dump(links, self._spool)
            pickle.dump({url: tuple(place) for url, place in page.places.items()}, self._spool)
            pickle.dump(self._packer.compress(bare, self._packer.FLUSH_FRAME), self._spool)

    def add_link(self, link: CheckedLink) -> None:
        self._counts[link.finding.verdict] += 1
        if self._list_all or link.finding.verdict is not Verdict.OK or link.finding.warnings:
            self._listed[link.url] = link

    async def finish(self, tally: Tally, orphans: Sequence[str]) -> None: ...

    def report(self, max_sources: int) -> Report:
        run, traffic = self.run, self._traffic
        holders: dict[str, list[str]] = defaultdict(list)
        for page_url, held in self._listed_links_by_page():
            for url in held:
                holders[url].append(page_url)
        links: list[ReportedLink] = []
        wanted: dict[str, list[ReportedLink]] = defaultdict(list)
        for url, link in sorted(self._listed.items()):
            pages = holders.get(url, [])
            links.append(ReportedLink(url, link.finding, link.internal, len(pages), [], traffic.total_views(pages)))
            for page_url in traffic.pages_to_list(url, pages, max_sources):
                if self._describe_all or link.finding.noteworthy:
                    wanted[page_url].append(links[-1])
                else:
                    links[-1].sources.append(Source(page_url, None, url, "", ""))
            if not pages and (sitemap := run.sitemap_of.get(url)):
                links[-1].source_count, links[-1].sources = 1, [Source(sitemap, None, url, "", "loc")]
        for page_url in sorted(wanted, key=lambda url: (-traffic.views_of(url), url)):
            self._describe(page_url, wanted[page_url])
        self._spool.close()
        subject = run.job.target.base_url
        return Report(subject, run.tally, dict(self._counts), links, time.monotonic() - run.started, run.orphans)

    def _listed_links_by_page(self) -> Iterator[tuple[str, set[str]]]:
        # In a fixed order, so that the same site gives the same report.
        for page_url in sorted(self._offsets) if self._listed else ():
            self._spool.seek(self._offsets[page_url])
            yield page_url, self._listed.keys() & pickle.load(self._spool)

    def _describe(self, page_url: str, links: list[ReportedLink]) -> None:
        self._spool.seek(self._offsets[page_url])
        pickle.load(self._spool)
        at_hand = pickle.load(self._spool)
        needs_line = {link.url for link in links if link.finding.noteworthy}
        places = {}
        if wanted := [link.url for link in links if link.url in needs_line or link.url not in at_hand]:
            places = places_in(pickle.loads(zstd.decompress(pickle.load(self._spool))), wanted, bool(needs_line))
        for link in links:
            place = places.get(link.url) or Source(*at_hand[link.url])
            link.sources.append(place if link.url in needs_line or place.line is None else place._replace(line=None))
