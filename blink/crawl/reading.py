"""Turn each response of a crawl into verdicts, a page item and further requests."""

import logging
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import replace

from blink.check.checker import Checker
from blink.check.fetch_result import FetchResult, TargetResult, target_result
from blink.check.tracker import LinkTracker
from blink.control import Stopped
from blink.crawl.admission import Admission
from blink.crawl.caps import Caps
from blink.crawl.copies import Copies
from blink.crawl.frontier import CrawlRequest
from blink.crawl.rendering import Rendering
from blink.download.robots import HOW_TO_IGNORE
from blink.download.validators import validators_in
from blink.extract.html import HtmlPage
from blink.extract.registry import EXTRACTORS
from blink.items import PageItem
from blink.links.challenges import is_login_url
from blink.links.fragments import NO_ANCHORS, Anchors
from blink.links.response import Truncation
from blink.links.urls import page_of
from blink.links.verdicts import Finding, Reason, Verdict, WarningCode
from blink.model.pages import KnownPage
from blink.model.runs import IncompleteReason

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
_DIAGNOSTIC_HEADERS = ("server", "cf-ray", "cf-mitigated", "x-vercel-id", "x-vercel-mitigated", "x-vercel-error")


class PageReader:
    """Reads the pages of a crawl or a retest."""

    def __init__(
        self, checker: Checker, tracker: LinkTracker, caps: Caps, admission: Admission, rendering: Rendering
    ) -> None:
        self._session, self._tracker = checker.session, tracker
        self._scope, self._stats, self._settings = checker.scope, checker.session.stats, checker.job.crawl
        self._caps, self._admission, self._rendering = caps, admission, rendering
        self._copies = Copies(checker)
        self.pages: set[str] = set()
        self.start_pages: list[str] = []  # where the start URLs led
        self.unlinked: set[str] = set()  # listed in a sitemap, and so far in no page
        self._server_failures = 0

    async def read(
        self, request: CrawlRequest, result: FetchResult, known: KnownPage | None
    ) -> AsyncIterator[CrawlRequest | PageItem]:
        """Yield a request for each new internal link, and then the page. `known` is what an earlier crawl read."""
        if request.is_start:
            await self._process_start(request, result, known)
        for waiting in self._admission.answered(request, result):
            yield waiting
        page = None if result.finding.reason else self._page_in(request, result, known)
        self._caps.release(request)
        if page and self._accept(request, page, result):
            async for output in self._read_page(request, result, page, known):
                yield output
            return
        await self._admission.judge(request, result, page)
        if result.finding.reason:
            if failed := self._process_failure(request, result):
                yield failed
        else:
            is_unchanged = page is not None and page.body is None
            kept = _target_of(page, result) if page and is_unchanged else target_result(result, with_anchors=True)
            self._tracker.resolve(request.url, kept)

    async def _read_page(
        self, request: CrawlRequest, result: FetchResult, page: PageItem, known: KnownPage | None
    ) -> AsyncIterator[CrawlRequest | PageItem]:
        if truncation := result.http.truncation:
            self._report_unreadable(f"{page.url} was not read to its end: {truncation.value}.")
            page.too_large = truncation is Truncation.TOO_LARGE
            page.broke_off = not page.too_large
        html, kept = result.page, _target_of(page, result)
        is_ambiguous = html is not None and _is_ambiguous(html)
        work, is_barren = self._rendering.work_for(request, result, page, known), False
        unblamed = None
        with suppress(Stopped), self._session.control.stoppable():
            unblamed = await self._copies.reason_for(page.url, html, request.holder)
        page.is_unblamed = unblamed is not None
        if request.is_sample:
            if work and await self._rendering.add_to(page, work, kept):  # what it brings may come from its scripts
                result.page = html = HtmlPage(page.rendered, page.url) if page.rendered else html
            work, is_barren = None, await self._judge_sample(request, result, page, kept)
        is_judged_by_text = is_ambiguous or request.is_in_doubt or unblamed is Reason.ONLY_IN_HISTORY
        if is_judged_by_text or result.load or (html and _depends_on_scripts(html)):
            page.etag, page.last_modified, page.digest = None, None, ""  # a 304 would hide what the page says
        links = [url for url in page.links if url not in work.unbound] if work and work.unbound else page.links
        self._tracker.blame.add(links, unblamed)
        for new in self._admission.follow(request, page, links, html, is_barren):
            yield new
        if work:
            result.page = html = None  # its tree is ten times the size of its body
            if await self._rendering.add_to(page, work, kept):
                html = HtmlPage(page.rendered, page.url) if page.rendered else None
                self._tracker.blame.add(page.links, unblamed)
                for new in self._admission.follow(request, page, page.links, html, is_barren):
                    yield new
        self._resolve(request, page, kept, is_ambiguous)
        yield page

    async def _judge_sample(
        self, request: CrawlRequest, result: FetchResult, page: PageItem, kept: TargetResult
    ) -> bool:
        """Return whether a sample brings nothing. Such a view leaves the blame for its links to the page it repeats."""
        is_barren, seen = await self._admission.judge(request, result, page), self._tracker.seen
        kept.finding = result.finding if result.finding.reason else kept.finding
        if is_barren and request.family and request.family.is_view:
            links = (
                url
                for url in page.outline.links
                if seen.isdisjoint((url, url.replace(f"{page.url}#", f"{request.holder}#")))
            )
            page.is_copy, page.outline = True, replace(page.outline, links=tuple(links))
            page.script_links = tuple(url for url in page.script_links if url not in seen)
        return is_barren

    async def _process_start(self, request: CrawlRequest, result: FetchResult, known: KnownPage | None) -> None:
        """Learn from a start URL where the site is, or report why it cannot be crawled."""
        finding, start, final_url = result.finding, request.url, result.http.url
        self._scope.add_start(start, start if finding.reason else final_url)
        if finding.reason is Reason.ROBOTS:
            message = f"robots.txt forbids the start URL {final_url}. {HOW_TO_IGNORE}"
            self._stats.mark_incomplete(IncompleteReason.ROBOTS, message)
        elif finding.reason and not (self._session.credentials.signed_in and finding.reason is Reason.LOGIN_REQUIRED):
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

    def _process_failure(self, request: CrawlRequest, result: FetchResult) -> PageItem | None:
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
        is_page = self._caps.would_crawl(request) and not self._caps.is_reached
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
        return PageItem(request.url, request.depth, finding) if is_page else None

    def _page_in(self, request: CrawlRequest, result: FetchResult, known: KnownPage | None) -> PageItem | None:
        """Return the page in a response, if it is in a format that holds links."""
        http, finding = result.http, result.finding
        if finding.redirects:
            warnings = tuple(code for code in finding.warnings if code not in _REDIRECT_WARNINGS)
            finding = Finding(http_status=finding.http_status, warnings=warnings, stage=finding.stage)
        page = PageItem(result.load.url if result.load else http.url, request.depth, finding)
        if known and http.status == 304:
            self._stats.cache_hits += not known.finished
            self._stats.pages_unchanged += not known.finished
            result.finding, page.finding = replace(result.finding, http_status=200), replace(finding, http_status=200)
            page.content_type, page.outline = known.content_type, known.outline
            page.etag, page.last_modified, page.digest = known.etag, known.last_modified, known.digest
            page.script_links = known.script_links if known.finished else ()
            return page
        page.etag, page.last_modified = validators_in(http.headers) if http.truncation is None else (None, None)
        page.content_type, page.digest = http.content_type or "text/html", http.digest
        if html := result.page:
            page.body, page.encoding, page.outline, page.positions = (
                html.body,
                html.encoding,
                html.outline,
                html.positions,
            )
        elif result.content is not None:
            page.body, page.outline = result.content, EXTRACTORS[page.content_type].outline(result.content, page.url)
        else:
            return None
        return page

    def _accept(self, request: CrawlRequest, page: PageItem, result: FetchResult) -> bool:
        """Count a page in, and return True, if the crawl is to read it and not only check it."""
        if request.check_only or page.url in self.pages or not self._scope.is_internal(page.url):
            return False
        if request.is_start and page.url not in self.start_pages:
            return False
        if page.is_asset:
            is_read = page.content_type == "text/css" or not self._caps.is_too_deep(request)
        else:
            is_read = (request.is_start or self._scope.is_crawled(page.url)) and self._caps.count_page(request)
        if is_read:
            self.pages.add(page.url)
            self._admission.was_read(page.url, result.anonymous)
        return is_read

    def _resolve(self, request: CrawlRequest, page: PageItem, kept: TargetResult, is_ambiguous: bool) -> None:
        self._stats.link_instances += len(page.links)
        self._tracker.add_outline(page.outline)
        if self.unlinked:
            self.unlinked -= set(map(page_of, page.links)) - {page.url, request.url}
        self._tracker.resolve(request.url, kept)
        # A redirect has fetched the page's own address too, unless the way there bears on the verdict.
        if page.url != request.url and not is_ambiguous and not kept.finding.reason:
            anchors = kept.anchors if page.is_asset else kept.anchors or Anchors(page.outline.anchors)
            self._tracker.resolve(
                page.url,
                replace(kept, finding=page.finding, anchors=anchors, template=page.outline.template, rendering=None),
            )


def _target_of(page: PageItem, result: FetchResult) -> TargetResult:
    """Return what the links to a page that was read are judged by."""
    anchor_for = EXTRACTORS[page.content_type].anchor if page.is_asset else str
    if anchor_for is None or not result.shows_fragments or result.may_hide_page:
        return target_result(replace(result, shows_fragments=False), with_anchors=False)
    template = "" if result.http.by_browser else page.outline.template
    anchors = Anchors(page.outline.anchors) if page.outline.anchors else NO_ANCHORS
    return TargetResult(result.finding, anchors, template, result.http.truncation, anchor_for=anchor_for)


def _depends_on_scripts(html: HtmlPage) -> bool:
    return html.awaits_content or html.may_redirect or bool(html.unbound_links)


def _is_ambiguous(html: HtmlPage) -> bool:
    """Return whether the page may be an error or login page, so that the verdict on a link depends on its text."""
    return html.looks_dead or (html.asks_for_password and (html.brief_text is not None or is_login_url(html.url)))
