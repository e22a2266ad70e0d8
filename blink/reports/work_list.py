"""The broken links of a site, grouped by the page on which an editor fixes them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from blink.job.model import Job
from blink.links.verdicts import Finding, Verdict, WarningCode
from blink.model.pages import Source, template_region
from blink.reports.copies import mark_copies
from blink.reports.from_store import shown_url
from blink.reports.model import VISITOR
from blink.reports.traffic import Traffic
from blink.reports.writers.csv import for_excel
from blink.store.alerts.records import owned_alerts
from blink.store.db.urls import url_numbers
from blink.store.queries.link_results import link_results, link_urls, results_on
from blink.store.queries.page_links import page_titles, positions_on
from blink.store.queries.snapshots import SiteState
from blink.store.queries.sources import linking_pages, sources_of
from blink.util.folding import fold, fold_url

_SAMPLE = 10  # pages that tell whether a link is in the site's template
_COLUMNS = ("Page title", "Page", "Link text", "Broken link", "Problem", "Suggestion", "Where", "Owner", "Show", "Edit")
_NO_ADDRESS = {WarningCode.NO_ADDRESS, WarningCode.EMPTY_HREF}  # these need an editor as much as a broken link does
_MAX_FRAGMENT_WORDS = 12  # enough to find the link


class LinkToFix(NamedTuple):
    """A broken link in one page."""

    url: str
    shown_url: str
    finding: Finding
    source: Source
    owner: str
    template_pages: int  # how many pages have it from the site's template; 0 for any other link

    @property
    def where(self) -> str:
        if self.template_pages:
            return f"In the {self.source.region} of {self.template_pages:,} pages"
        return f"On page {self.source.pdf_page}" if self.source.pdf_page else ""

    @property
    def show_url(self) -> str:
        """The page's address, with a fragment that makes a browser scroll to the link."""
        source = self.source
        if source.pdf_page:
            return f"{source.page}#page={source.pdf_page}"
        if source.element != "a" or not source.text:
            return source.page
        # A browser matches whole words, and a long text was cut short. A dash is part of the fragment's syntax.
        words = " ".join(source.text.split()[:_MAX_FRAGMENT_WORDS])
        mark = "" if "#" in source.page else "#"
        return f"{source.page}{mark}:~:text={quote(words, safe='').replace('-', '%2D')}"


@dataclass
class PageToFix:
    url: str
    title: str
    edit_url: str
    views: int
    links: list[LinkToFix]


class WorkList:
    """The pages with broken links, most viewed first, and then by how many they have.

    A link in the site's template is listed once, and a page that only repeats a post is left out.
    """

    def __init__(self, job: Job, state: SiteState, traffic: Traffic, owner: str = "") -> None:
        self._job, self._traffic = job, traffic
        self.owners = {alert.url: alert.owner.name for alert in owned_alerts(state.db) if alert.owner}  # by link
        self._state, broken = state, link_urls(state, [Verdict.BROKEN])
        warned = link_results(state, among=[Verdict.OK], without_plain_ok=True)
        broken |= {result.url for result in warned if not _NO_ADDRESS.isdisjoint(result.outcome.finding.warnings)}
        links = [url for url in broken if not owner or self.owners.get(url) == owner]
        # Where a link stands matters to the order only if several pages hold it.
        sources = sources_of(state, links, lambda _, pages: pages[:_SAMPLE] if len(pages) > 1 else ())
        self._in_template = {url: len(pages) for url, (pages, at) in sources.items() if template_region(at, len(pages))}
        sampled = [url for url in links if url not in self._in_template and len(sources[url].pages) > _SAMPLE]
        self._links: dict[str, list[str]] = defaultdict(list)  # by page
        sources |= sources_of(state, sampled)
        mark_copies((listed for _, listed in sources.values()), lambda posts: linking_pages(state, posts))
        for url, (holders, listed) in sources.items():
            originals = [source.page for source in listed if not source.is_copy] or holders
            for page in holders[:1] if url in self._in_template else originals:
                self._links[page].append(url)
        self.urls = sorted(self._links, key=lambda page: (-traffic.views_of(page), -len(self._links[page]), page))

    def matching(self, search: str) -> list[str]:
        """Return the addresses of the list's pages that have `search` in their title or their address."""
        if not (wanted := fold_url(search)):
            return self.urls
        titles = page_titles(self._state, self.urls)
        return [url for url in self.urls if wanted in fold(titles.get(url, "")) or wanted in fold_url(url)]

    def pages(self, urls: Sequence[str]) -> list[PageToFix]:
        """Return some of the list's pages with their links. Each page is one more query."""
        state, links = self._state, {url for page in urls for url in self._links[page]}
        results, numbers = results_on(state, links), url_numbers(state.db, links.union(urls))
        positions = positions_on(state, [numbers[page] for page in urls], {numbers[url] for url in links})
        found = []
        for page in urls:
            at, held = positions[numbers[page]], []
            for url in self._links[page]:
                source = at.get(numbers[url]) or Source(page, None, url, "", "")
                about = self.owners.get(url, ""), self._in_template.get(url, 0)
                finding = results[url].outcome.finding
                finding = finding if finding.reason else replace(finding, message=finding.warnings[0].sentence)
                held.append(LinkToFix(url, shown_url(self._job, url), finding, source, *about))
            held.sort(key=lambda link: (link.source.line or link.source.pdf_page or 0, link.url))
            first = held[0].source
            found.append(PageToFix(page, first.title, editor_of(self._job, first), self._traffic.views_of(page), held))
        return found


def work_list(job: Job, state: SiteState, traffic: Traffic, owner: str = "") -> list[PageToFix]:
    """Return every page of the work list."""
    listed = WorkList(job, state, traffic, owner)
    return listed.pages(listed.urls)


def editor_of(job: Job, source: Source) -> str:
    """Return the address of a page's editor, from the job's pattern or else from the page itself."""
    if not job.editing.edit_url or source.element in ("pdf", "css", VISITOR):
        return source.edit_url
    path = quote(unquote(urlsplit(source.page).path)).lstrip("/")
    stem = re.sub(r"/$|\.html?$", "", path) or "index"
    values = {"url": quote(source.page, safe=""), "path": path, "stem": stem}
    return re.sub(r"\{(url|path|stem)\}", lambda found: values[found[1]], job.editing.edit_url)


def work_list_csv(pages: Sequence[PageToFix]) -> str:
    rows = (
        (
            *(page.title, page.url, link.source.text, link.shown_url, link.finding.message),
            *(link.finding.suggestion, link.where, link.owner, link.show_url, page.edit_url),
        )
        for page in pages
        for link in page.links
    )
    return for_excel(_COLUMNS, rows)
