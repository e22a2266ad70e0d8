"""Turn each response of a crawl into verdicts, a page item and further requests."""

import logging
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import suppress
from dataclasses import replace

from blink.check.checker import Checker
from blink.check.results import FetchResult, TargetResult, target_result
from blink.check.tracker import LinkTracker
from blink.control import Stopped
from blink.crawl.frontier import CrawlRequest
from blink.crawl.login_watch import SESSION_LOST, LoginWatch
from blink.crawl.rendering import Rendered, Rendering
from blink.crawl.views import ToolViews
from blink.download.robots import HOW_TO_IGNORE
from blink.extract.html import HtmlPage
from blink.extract.registry import EXTRACTORS
from blink.items import PageItem
from blink.links.actions import Mark
from blink.links.challenges import is_login_url
from blink.links.fragments import Anchors
from blink.links.products import GENERATED_TOOL_PAGE
from blink.links.results import Truncation
from blink.links.scope import looks_like_page
from blink.links.traps import Trap
from blink.links.urls import without_fragment
from blink.links.verdicts import Finding, Reason, Verdict, WarningCode
from blink.links.views import ViewKind
from blink.model.pages import KnownPage, Outline
from blink.model.runs import IncompleteReason
from blink.reports.wording import counted

logger = logging.getLogger(__name__)

_HIDES_A_PAGE = (
    Reason.TIMEOUT,
    Reason.RATE_LIMITED,
    Reason.BOT_WALL,
    Reason.NETWORK_ERROR,
    Reason.HOST_UNREACHABLE,
    Reason.SITE_UNAVAILABLE,
)
_SERVER_FAILURES = (Reason.SERVER_ERROR, Reason.BAD_RESPONSE, Reason.CONNECTION_FAILED)
_MIN_FAILED_PAGES = 5  # fewer are broken links, and no part of the site
_REDIRECT_WARNINGS = (WarningCode.PERMANENT_REDIRECT, WarningCode.HTTPS_TO_HTTP, WarningCode.MAYBE_DEAD)
_BUTTONS = (Mark.ACTION, Mark.SIGN_OUT)
_DIAGNOSTIC_HEADERS = ("server", "cf-ray", "cf-mitigated", "x-vercel-id", "x-vercel-mitigated", "x-vercel-error")


class PageProcessor:
    """Reads the pages of one crawl, up to its caps."""

    def __init__(self, checker: Checker, tracker: LinkTracker) -> None:
        self._session, self._tracker = checker.session, tracker
        self._scope, self._stats, self._settings = checker.scope, checker.session.stats, checker.job.crawl
        self.rendering = Rendering(checker.session, checker.fallback.scripts, tracker.seen)
        self.login = LoginWatch(checker)
        self.views = ToolViews(checker, tracker)
        self.pages: set[str] = set()
        self.start_pages: list[str] = []  # where the start URLs led
        self.unlinked: set[str] = set()  # listed in a sitemap, and so far in no page
        # Links that look like buttons wait, with their depth: another page may show that they are plain links.
        self.marked: dict[str, tuple[Mark, int]] = {}
        self.awaiting_browser = self.bytes_awaiting_browser = 0
        self._reserved = self._server_failures = 0

    @property
    def cap_is_reached(self) -> bool:
        return 0 < self._settings.max_pages_per_run <= self._stats.pages

    @property
    def cap_is_reserved(self) -> bool:
        """Whether the requests in flight could reach the cap, so that the next must wait."""
        return bool(self._reserved) and 0 < self._settings.max_pages_per_run <= self._stats.pages + self._reserved

    def reserve_page(self, request: CrawlRequest) -> None:
        request.counts_as_page = True
        self._reserved += 1

    def release_page(self, request: CrawlRequest) -> None:
        self._reserved -= request.counts_as_page
        request.counts_as_page = False

    def report_cap(self) -> None:
        message = f"The crawl stopped at its cap of {counted(self._settings.max_pages_per_run, 'page')}."
        self._stats.mark_incomplete(IncompleteReason.CAP, message)

    def report_depth_limit(self) -> None:
        message = f"The crawl stopped at its depth limit of {self._settings.max_depth}."
        self._stats.mark_incomplete(IncompleteReason.CAP, message)

    def would_crawl(self, request: CrawlRequest) -> bool:
        """Return whether the request is probably for a page that the crawl will read."""
        in_scope = request.is_start or (self._scope.is_crawled(request.url) and not self._is_too_deep(request))
        return in_scope and not request.check_only and looks_like_page(request.url)

    def _is_too_deep(self, request: CrawlRequest) -> bool:
        return self._settings.max_depth is not None and request.depth > self._settings.max_depth

    async def process(
        self, request: CrawlRequest, result: FetchResult, known: KnownPage | None
    ) -> AsyncIterator[CrawlRequest | PageItem]:
        """Yield a request for each new internal link, and then the page. `known` is what an earlier crawl read."""
        if request.is_start:
            await self._process_start(request, result, known)
        self.release_page(request)
        if result.finding.reason:
            if failed := await self._process_failure(request, result):
                yield failed
            return
        page = self._page_in(request, result, known)
        if page is None or not self._accept(request, page):
            unchanged = page and page.body is None and self._read_outline(page, result)
            self._tracker.resolve(request.url, unchanged or target_result(result, with_anchors=True))
            return
        if truncation := result.http.truncation:
            self._report_unreadable(f"{page.url} was not read to its end: {truncation.value}.")
            page.broke_off = truncation is not Truncation.TOO_LARGE
        html, kept = result.page, self._read_outline(page, result)
        is_ambiguous = html is not None and _is_ambiguous(html)
        is_hidden = html is not None and self.views.record_if_hidden(html, request.is_start)
        if is_ambiguous or is_hidden:
            page.etag = page.last_modified = None  # a 304 would hide what the page says of itself
        if html and "noindex" in html.robots and not request.is_start and GENERATED_TOOL_PAGE.search(html.body):
            page.outline = Outline(anchors=page.outline.anchors)
        renders = not (page.is_asset or result.http.by_browser or result.anonymous)
        renders = renders and self.rendering.applies_to(page.outline)
        page.positions = html.positions if html else b""
        unbound = html.unbound_links if html and renders else set()
        requests = self._follow(request, page, (url for url in page.links if url not in unbound), html)
        if request.is_start and html and not renders and html.is_app_shell and not html.text:
            self.rendering.saw_nothing_in(page.url)
        if renders and not (known and known.finished):
            needs_scripts = bool(unbound) or (html.is_app_shell if html else _was_shell(known))
            result.page = html = None  # its tree is ten times the size of its body
            for new in requests:
                yield new
            requests = await self._render(request, page, known, kept, unbound, needs_scripts)
        self._resolve(request, page, kept, is_ambiguous)
        for new in requests:
            yield new
        yield page

    async def _process_start(self, request: CrawlRequest, result: FetchResult, known: KnownPage | None) -> None:
        """Learn from a start URL where the site is, or report why it cannot be crawled."""
        finding, start, final_url = result.finding, request.url, result.http.url
        self._scope.add_start(start, start if finding.reason else final_url)
        if finding.reason is Reason.ROBOTS:
            message = f"robots.txt forbids the start URL {final_url}. {HOW_TO_IGNORE}"
            self._stats.mark_incomplete(IncompleteReason.ROBOTS, message)
        elif finding.reason and not self.login.may_be_lost(finding):
            self._report_unreadable(f"The start URL {start} could not be read. {finding.message}")
        elif not self._scope.is_internal(final_url):
            self._report_unreadable(f"The start URL leads to {final_url}, whose host is not in target.allowed_domains.")
        elif not finding.reason:
            warnings = tuple(code for code in finding.warnings if code is not WarningCode.LEAVES_SITE)
            result.finding = replace(finding, warnings=warnings)
            if final_url.startswith("https:"):
                self._tracker.expect_mixed_content()
            if not result.page and not known:
                self._report_unreadable(f"The start URL {start} is not an HTML page.")
            if not (self._session.robots and await self._session.robots.report_unreadable(final_url)):
                self.start_pages.append(final_url)

    def _report_unreadable(self, message: str) -> None:
        self._stats.mark_incomplete(IncompleteReason.UNREADABLE_PAGE, message)

    async def _process_failure(self, request: CrawlRequest, result: FetchResult) -> PageItem | None:
        finding, http, stats = result.finding, result.http, self._stats
        self._tracker.resolve(request.url, TargetResult(finding))
        left_the_site = not self._scope.is_internal(http.url) and finding.reason is not Reason.LOGIN_REQUIRED
        if finding.verdict is Verdict.SKIPPED or left_the_site:
            return None
        stats.challenged += finding.reason is Reason.BOT_WALL
        stats.non_2xx += http.status is not None and not http.succeeded
        stats.request_failures += http.status is None
        logs = self._settings.observability
        if logs.log_request_failures if http.status is None else logs.log_non_2xx_responses:
            headers = "".join(f" {name}={http.headers[name]!r}" for name in _DIAGNOSTIC_HEADERS if name in http.headers)
            logger.info("%s: %s%s", request.url, finding.message, headers)
        is_page = self.would_crawl(request) and not self.cap_is_reached
        if is_page:
            stats.pages += 1
            stats.pages_failed += 1
            if finding.reason in _HIDES_A_PAGE:
                self._report_unreadable(f"{request.url} could not be read. {finding.message}")
            self._server_failures += finding.reason in _SERVER_FAILURES
            if self._server_failures == _MIN_FAILED_PAGES:
                self._report_unreadable(
                    f"The server failed on several pages, such as {request.url}, so their links are unchecked."
                )
        with suppress(Stopped), self._session.control.stoppable():
            if not result.anonymous and self.login.may_be_lost(finding) and await self.login.is_lost():
                self._session.control.stop(IncompleteReason.SESSION_LOST, SESSION_LOST)
        return PageItem(request.url, request.depth, finding) if is_page else None

    def _page_in(self, request: CrawlRequest, result: FetchResult, known: KnownPage | None) -> PageItem | None:
        """Return the page in a response, if it is in a format that holds links."""
        http, finding = result.http, result.finding
        if finding.redirects:
            warnings = tuple(code for code in finding.warnings if code not in _REDIRECT_WARNINGS)
            finding = Finding(http_status=finding.http_status, warnings=warnings, stage=finding.stage)
        page = PageItem(http.url, request.depth, finding)
        if known and http.status == 304:
            self._stats.cache_hits += not known.finished
            result.finding, page.finding = replace(result.finding, http_status=200), replace(finding, http_status=200)
            page.content_type, page.outline = known.content_type, known.outline
            page.etag, page.last_modified = known.etag, known.last_modified
            page.script_links = known.script_links if known.finished else ()
            return page
        page.etag, page.last_modified = _validators(http.headers) if http.truncation is None else (None, None)
        page.content_type = http.content_type or "text/html"
        if result.page:
            page.body, page.encoding = result.page.body, result.page.encoding
        elif result.content is not None:
            page.body = result.content
        else:
            return None
        return page

    def _accept(self, request: CrawlRequest, page: PageItem) -> bool:
        """Count a page in, and return True, if the crawl is to read it and not only check it."""
        if request.check_only or page.url in self.pages or not self._scope.is_internal(page.url):
            return False
        if request.is_start and page.url not in self.start_pages:
            return False
        if page.is_asset and page.content_type != "text/css" and self._is_too_deep(request):
            return False
        if not page.is_asset:
            if not request.is_start and not self._scope.is_crawled(page.url):
                return False
            if self._is_too_deep(request):
                self.report_depth_limit()
                return False
            if self.cap_is_reached:
                self.report_cap()
                return False
            self._stats.pages += 1
            self.login.opened(page.url)
        self.pages.add(page.url)
        return True

    def _read_outline(self, page: PageItem, result: FetchResult) -> TargetResult:
        """Give the page its outline, and return what the links to it are judged by."""
        if result.page:
            page.outline = result.page.outline
        elif page.body is not None:
            page.outline = EXTRACTORS[page.content_type].outline(page.body, page.url)
        anchor_for = EXTRACTORS[page.content_type].anchor if page.is_asset else str
        if anchor_for is None or not result.shows_fragments:
            return TargetResult(result.finding)
        template = "" if result.http.by_browser else page.outline.template
        anchors = Anchors(page.outline.anchors)
        return TargetResult(result.finding, anchors, template, result.http.truncation, anchor_for=anchor_for)

    def _follow(
        self, request: CrawlRequest, page: PageItem, links: Iterable[str], html: HtmlPage | None
    ) -> list[CrawlRequest]:
        """Return requests for the page's new internal links. A pipeline hands the others to the links spider."""
        session, tracker, traps = self._session, self._tracker, self._session.traps
        seen, marks = tracker.seen, dict(page.outline.marks)
        depth = request.depth if page.content_type == "text/css" else request.depth + 1
        found: list[tuple[str, Mark | None, ViewKind | None]] = []
        for url in [url for url in links if url not in seen]:
            if not self._scope.is_internal(session.targets.remapped(url)):
                continue
            mark = marks.get(url) if marks and not session.rules.actions.is_allowed(url) else None
            if mark not in _BUTTONS and (mark or "?" in url) and (kind := self.views.kind_of(url, page.url, mark)):
                found.append((url, mark, kind))
            elif mark in _BUTTONS or mark is Mark.DOUBTFUL:
                self.marked.setdefault(url, (mark, depth))
            elif target := tracker.add(url):
                found.append((target, None, None))
        urls = [url for url, *_ in found]
        steps = traps.steps(page.url, request.step, page.links, urls, (lambda: html.text) if html else None)
        if any(step and step.idle_steps and step.kind is not Trap.PAGING for step in steps):
            page.etag = page.last_modified = None  # the next crawl must see again that it brings nothing new
        requests = []
        for (url, mark, kind), step in zip(found, steps, strict=True):
            if kind and not (step and step.is_spent):
                self.views.hold(CrawlRequest(url, depth, step), kind, page.url, mark is Mark.DOUBTFUL)
            elif target := tracker.add(url) if kind else url:
                requests.append(CrawlRequest(target, depth, step))
        return requests

    async def _render(
        self,
        request: CrawlRequest,
        page: PageItem,
        known: KnownPage | None,
        kept: TargetResult,
        unbound: set[str],
        needs_scripts: bool,
    ) -> list[CrawlRequest]:
        """Add to the page what its scripts make, and return requests for the links among that."""
        size = len(page.body or b"") + 20_000
        self.awaiting_browser += 1
        self.bytes_awaiting_browser += size
        rendered = None
        with suppress(Stopped), self._session.control.stoppable():
            rendered = await self.rendering.render(page.url, page.outline, page.body, needs_scripts)
            if not needs_scripts and _may_miss_script_links(known, page, rendered):
                rendered = await self.rendering.render(page.url, page.outline, page.body, needs_scripts=True)
        self.awaiting_browser -= 1
        self.bytes_awaiting_browser -= size
        if gone := unbound - (rendered.kept if rendered else frozenset()):
            page.outline = replace(page.outline, links=tuple(url for url in page.outline.links if url not in gone))
        if rendered is None:
            page.unrendered = self._session.control.stopped or self.rendering.failed_on(page.url, page.outline)
            return []
        page.rendered, page.script_links = rendered.dom, rendered.added
        if rendered.shows_not_found and not request.is_start:
            kept.finding = kept.finding.warn(WarningCode.MAYBE_DEAD)
        if rendered.dom and kept.anchors is not None:
            kept.anchors = Anchors(page.outline.anchors | rendered.anchors)
            kept.mark_rendered()
        page.outline = replace(page.outline, marks=page.outline.marks + rendered.marks)
        html = HtmlPage(rendered.dom, page.url) if rendered.dom else None
        return self._follow(request, page, page.links, html)

    def _resolve(self, request: CrawlRequest, page: PageItem, kept: TargetResult, is_ambiguous: bool) -> None:
        self._stats.link_instances += len(page.links)
        self._tracker.add_outline(page.outline)
        if self.unlinked:
            self.unlinked -= set(map(without_fragment, page.links)) - {page.url, request.url}
        self._tracker.resolve(request.url, kept)
        # A redirect has fetched the page's own address too, unless the way there bears on the verdict.
        if page.url != request.url and not is_ambiguous:
            anchors = kept.anchors if page.is_asset else kept.anchors or Anchors(page.outline.anchors)
            self._tracker.resolve(
                page.url,
                replace(kept, finding=page.finding, anchors=anchors, template=page.outline.template, rendering=None),
            )


def _is_ambiguous(html: HtmlPage) -> bool:
    """Return whether the page may be an error or login page, so that the verdict on a link depends on its text."""
    return html.looks_dead or (html.asks_for_password and (html.brief_text is not None or is_login_url(html.url)))


def _was_shell(known: KnownPage | None) -> bool:
    return known is not None and len(known.script_links) > len(known.outline.links)


def _may_miss_script_links(known: KnownPage | None, page: PageItem, rendered: Rendered | None) -> bool:
    """Return whether links that scripts added last time are missing. Only the page's own DOM shows them gone."""
    if not known or (rendered and (rendered.dom or page.body is not None)):
        return False
    return bool(set(known.script_links).difference(page.outline.links, rendered.added if rendered else ()))


def _validators(headers: Mapping[str, str]) -> tuple[str | None, str | None]:
    """Return the ETag and the date. A date in the second of the response proves nothing, and is left out."""
    modified = headers.get("last-modified")
    return headers.get("etag"), modified if modified != headers.get("date") else None
