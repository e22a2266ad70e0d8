"""Choose the pages to render: a sample of each template, and then only where scripts add links."""

import asyncio
import math
import zlib
from collections import defaultdict
from collections.abc import Container, Set
from contextlib import suppress
from dataclasses import dataclass, field, replace

from blink.check.fetch_result import FetchResult, TargetResult
from blink.check.script_review import ScriptReview
from blink.control import Stopped
from blink.crawl.frontier import CrawlRequest
from blink.download.browser.browser import TABS
from blink.download.browser.memory import together
from blink.download.browser.programs import HOW_TO_INSTALL
from blink.download.browser.render import Dependency, PageLoad
from blink.download.session import Session
from blink.extract.html import HtmlPage
from blink.items import PageItem
from blink.links.actions import Mark
from blink.links.fragments import Anchors
from blink.links.redact import has_secret
from blink.links.urls import fragment_of, is_route, query_of, without_fragment
from blink.model.pages import KnownPage, Outline
from blink.model.runs import IncompleteReason

_HINTS = ("prefetch", "preload", "modulepreload", "prerender")
_MAX_FAILED_SAMPLES = 3
_PAGE_OVERHEAD_BYTES = 20_000  # its outline and its request, while it waits
_MAX_RENDERS_WITHOUT_NEWS = 6
_CRAWLS_PER_TURN = 3  # starting the browser costs as much as a dozen pages, so most crawls of a job go without
_USUAL_TURNS, _MIN_PAGES_PER_TURN, _MAX_PAGES_PER_TURN = 10, 50, 500
_MAX_NOTES = 5  # more pages that did not render tell the reader nothing new


@dataclass(frozen=True, slots=True)
class Rendered:
    added: tuple[str, ...]  # the links that scripts add
    dom: bytes | None = None  # None if they are taken over from the template's samples
    anchors: frozenset[str] = frozenset()
    kept: frozenset[str] = frozenset()  # of the links as served
    marks: tuple[tuple[str, Mark], ...] = ()  # of the added links
    dependencies: set[Dependency] | None = None
    variants: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True, slots=True)
class RenderWork:
    """Why a page is to be rendered."""

    unbound: Set[str]  # links such as `{{ url }}`, which a script has yet to fill in
    needs_scripts: bool  # it shows too little without them, so no sample can stand for it
    known_links: tuple[str, ...]  # those that its scripts added last time
    has_turn: bool = False  # it is rendered whatever the samples show
    load: PageLoad | None = None  # if its verdict took one


@dataclass(slots=True)
class _Template:
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    first: tuple[str, ...] | None = None  # what scripts added to the first sample
    marks: tuple[tuple[str, Mark], ...] = ()
    failures: int = 0
    varies: bool | None = None  # None until the samples tell
    needs_browser: bool | None = None  # None until its scripts have been read
    without_news: int = 0  # pages in a row whose scripts added only links that the crawl had
    samples: tuple[str, ...] = ()
    dropped: set[str] = field(default_factory=set)  # links that the samples' scripts added last time, and no longer
    dependencies: set[Dependency] | None = field(default_factory=set)  # of the samples
    tabs: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(TABS))


class Rendering:
    """Finds the links that scripts add to a crawl's pages."""

    def __init__(self, session: Session, review: ScriptReview, known_links: Container[str]) -> None:
        self._review, self._known_links = review, known_links
        self._session, self._stats = session, session.stats
        self._mode = {"playwright": "always"}.get(session.job.crawl.render_mode, session.job.crawl.render_mode)
        self._templates: dict[str, _Template] = defaultdict(_Template)
        self._unseen = self._not_rendered = 0
        self._failed: set[str] = set()
        self._empty_shell: str | None = None
        self.waiting_pages = self.waiting_bytes = 0

    def work_for(
        self, request: CrawlRequest, result: FetchResult, page: PageItem, known: KnownPage | None
    ) -> RenderWork | None:
        """Return what a page needs of the browser, if anything. A retest renders only where scripts added links."""
        html, added = result.page, known.script_links if known else ()
        if not self._may_render(page, result):
            if request.is_start and html and html.is_app_shell and not html.text:
                self._saw_nothing_in(page.url)
            return None
        unbound = html.unbound_links if html else set()
        # A shell is never asked for conditionally.
        needs_scripts = bool(unbound) or is_route(page.url) or (html is not None and html.is_app_shell)
        if (known and known.finished) or (request.is_reread and not (added or needs_scripts)):
            return None
        return RenderWork(unbound, needs_scripts or request.is_reread, added, self._has_turn(page.url), result.load)

    def _has_turn(self, url: str) -> bool:
        """Return whether this crawl of a job renders the page. Each takes another part of the site."""
        options = self._session.options
        turn, rest = divmod(options.crawl_number, _CRAWLS_PER_TURN)
        if rest or not turn:
            return False
        pages = max(1, len(options.worked_before))
        turns = max(pages / _MAX_PAGES_PER_TURN, min(_USUAL_TURNS, pages / _MIN_PAGES_PER_TURN))
        return (zlib.crc32(url.encode()) - turn) % math.ceil(turns) == 0

    def _may_render(self, page: PageItem, result: FetchResult) -> bool:
        applies = self._mode == "always" or (self._mode == "auto" and bool(page.outline.template))
        return applies and not (page.is_asset or result.http.by_browser or result.anonymous)

    async def add_to(self, page: PageItem, work: RenderWork, kept: TargetResult) -> bool:
        """Add to a page, and to the result for its address, what its scripts make. Return whether that is known."""
        size, rendered = len(page.body or b"") + _PAGE_OVERHEAD_BYTES, None
        self.waiting_pages += 1
        self.waiting_bytes += size
        with suppress(Stopped), self._session.control.stoppable():
            if work.load or work.has_turn:
                rendered = await self._open(page.url, page.outline, work.needs_scripts, work.load)
            else:
                rendered = await self._render(page.url, page.outline, page.body, work.needs_scripts)
                if not work.needs_scripts and self._may_miss_links(work.known_links, page, rendered):
                    rendered = await self._render(page.url, page.outline, page.body, needs_scripts=True)
        self.waiting_pages -= 1
        self.waiting_bytes -= size
        if gone := work.unbound - (rendered.kept if rendered else frozenset()):
            page.outline = replace(page.outline, links=tuple(url for url in page.outline.links if url not in gone))
        if rendered is None:
            page.unrendered = self._session.control.stopped or self._failed_on(page.url, page.outline)
            return False
        page.rendered, page.script_links = rendered.dom, rendered.added
        page.needs_scripts = work.needs_scripts or self._mode == "always"
        variants = tuple(dict.fromkeys(page.outline.variants + rendered.variants))
        page.outline = replace(page.outline, marks=page.outline.marks + rendered.marks, variants=variants)
        if rendered.dom and kept.anchors is not None:
            kept.anchors = Anchors(page.outline.anchors | rendered.anchors)
            kept.mark_rendered()
        return True

    def _may_miss_links(self, known_links: tuple[str, ...], page: PageItem, rendered: Rendered | None) -> bool:
        """Return whether links that scripts added last time are missing. Only a DOM shows them gone."""
        missing = set(known_links).difference(page.outline.links, rendered.added if rendered else ())
        dropped = self._templates[page.outline.template].dropped
        if rendered and rendered.dom:
            dropped |= missing
            return False
        return bool(missing - dropped if page.body else missing)

    async def _render(self, url: str, outline: Outline, body: bytes | None, needs_scripts: bool) -> Rendered | None:
        """Return what scripts add to a page. It is None if that is nothing, or cannot be known."""
        template = self._templates[outline.template]
        if self._mode == "auto" and not needs_scripts:
            async with template.lock:
                if template.needs_browser is None and not await self._recall(outline.template):
                    template.needs_browser = await self._review.needs_browser(url, body)
                if not template.needs_browser:
                    return None
                if template.varies is None:
                    return await self._sample(url, outline, template)
            if url in template.samples and (template.first or await self._session.browser.remembers(url)):
                return await self._open(url, outline, needs_scripts)
            if not template.varies:
                self._not_rendered += 1
                served = set(outline.links) if template.first else ()
                added = tuple(url for url in template.first or () if url not in served)
                return Rendered(added, marks=template.marks) if template.first else None
            async with template.tabs:
                if template.without_news < _MAX_RENDERS_WITHOUT_NEWS:
                    rendered = await self._open(url, outline, needs_scripts)
                    is_news = rendered is None or any(link not in self._known_links for link in rendered.added)
                    template.without_news = 0 if is_news else template.without_news + 1
                    return rendered
            self._not_rendered += 1
            return None
        return await self._open(url, outline, needs_scripts)

    async def _recall(self, name: str) -> bool:
        """Take over what an earlier run's samples showed of a template, if they and their scripts are the same."""
        if recalled := await self._session.browser.memory.recall(f"template {name}"):
            template = self._templates[name]
            template.samples, template.first, marks, template.varies = recalled[0]
            template.marks, template.needs_browser = tuple((url, Mark(mark)) for url, mark in marks), True
        return bool(recalled)

    def _failed_on(self, url: str, outline: Outline) -> bool:
        """Return whether `_render` gave None because the page, or every sample of its template, did not render."""
        return url in self._failed or self._templates[outline.template].failures >= _MAX_FAILED_SAMPLES

    async def _sample(self, url: str, outline: Outline, template: _Template) -> Rendered | None:
        rendered = await self._open(url, outline, needs_scripts=False)
        template.samples += (url,)
        template.dependencies = together(template.dependencies, rendered.dependencies if rendered else None)
        if rendered is None:
            template.failures += not self._session.browser.missing
            if template.failures >= _MAX_FAILED_SAMPLES:
                template.varies, template.first = False, None
        elif template.first is None and rendered.added:
            template.first, template.marks = rendered.added, rendered.marks
        else:
            # The same menu on every page need not be rendered on every page.
            template.varies = set(rendered.added) != set(template.first or ()) - set(outline.links)
            marks = [(link, mark.value) for link, mark in template.marks]
            shown = (template.samples, template.first, marks, template.varies)
            memory, key = self._session.browser.memory, f"template {outline.template}"
            if not (template.first or template.varies):
                await memory.remember_across_edits(key, shown, template.dependencies, template.samples)
            elif not any(map(has_secret, template.first or ())):
                memory.remember(key, shown, template.dependencies)
        return rendered

    async def _open(
        self, url: str, outline: Outline, needs_scripts: bool, load: PageLoad | None = None
    ) -> Rendered | None:
        browser = self._session.browser
        load = load or await browser.render(url)
        if load is None:
            self._note_no_browser(url, needs_scripts)
            return None
        if not load.html or not 200 <= (load.status or 0) < 400:
            self._note_failure(url, load.error or f"HTTP {load.status}", needs_scripts)
            return None
        self._stats.pages_rendered += 1
        if load.navigations and load.landed != without_fragment(url):
            return Rendered(() if load.navigations[0] in outline.links else (load.navigations[0],))
        page, served = HtmlPage(load.html, url, signed_in=browser.signed_in), set(outline.links)
        added = tuple(link for link in page.links if link not in served and self._is_content(page, link))
        if needs_scripts and not added and not page.text:
            self._saw_nothing_in(url)
        marks = tuple((link, mark) for link, mark in page.outline.marks if link not in served)
        kept = frozenset(served & page.links.keys())
        return Rendered(added, load.html, page.anchors, kept, marks, load.dependencies, page.outline.variants)

    def _note_no_browser(self, url: str, needs_scripts: bool) -> None:
        self._unseen += 1
        self._failed.add(url)
        if needs_scripts or self._mode == "always":
            message = f"{url} needs a browser, and {self._session.browser.missing}. {HOW_TO_INSTALL}"
            self._stats.mark_incomplete(IncompleteReason.NO_BROWSER, message)

    def _note_failure(self, url: str, why: str, needs_scripts: bool) -> None:
        self._failed.add(url)
        if needs_scripts:
            self._stats.mark_incomplete(IncompleteReason.UNREADABLE_PAGE, f"{url} could not be rendered: {why}.")
        elif len(self._stats.notes) < _MAX_NOTES:
            self._stats.notes.append(f"{url} could not be rendered ({why}), so links from its scripts are unseen.")

    def _is_content(self, page: HtmlPage, link: str) -> bool:
        """Return whether a link that a script added counts. Trackers, code, hints and links to its headings do not."""
        if without_fragment(link) == without_fragment(page.url) and (
            not fragment_of(link) or fragment_of(link) in page.anchors
        ):
            return False
        tag = page.hrefs[page.links[link]].tag
        if tag in ("a", "area"):
            return True
        if tag == "script" or (tag == "link" and page.hrefs[page.links[link]].attrs.get("rel") in _HINTS):
            return False
        is_media, is_internal = tag in ("img", "source", "video", "audio"), self._session.scope.is_internal(link)
        return is_media and is_internal if query_of(link) else is_media or is_internal

    def _saw_nothing_in(self, url: str) -> None:
        self._empty_shell = self._empty_shell or url

    def close(self) -> None:
        browser, stats = self._session.browser, self._stats
        if self._unseen and not stats.message_for(IncompleteReason.NO_BROWSER):
            pages = "1 page runs" if self._unseen == 1 else f"{self._unseen:,} pages run"
            stats.notes.append(
                f"{pages} scripts, whose links only a browser can see, and {browser.missing}. {HOW_TO_INSTALL}"
            )
        if self._not_rendered:
            stats.notes.append(
                f"Rendering was sampled: {self._not_rendered:,} of the pages that run scripts were judged by "
                "others like them. --render always renders every page."
            )
        if self._empty_shell and self._mode == "never":
            stats.mark_incomplete(
                IncompleteReason.NO_BROWSER, f"{self._empty_shell} shows nothing without scripts, and rendering is off."
            )
        elif self._empty_shell and browser.blocked_external:
            message = f"{self._empty_shell} stayed empty: it loads from other hosts, and external links are off."
            stats.mark_incomplete(IncompleteReason.UNREADABLE_PAGE, message)
