"""The result of requesting one URL, after all its redirects."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

from blink.download.browser.render import PageLoad
from blink.download.fetch import Fetch
from blink.extract.html import HtmlPage
from blink.extract.registry import EXTRACTORS
from blink.links.action_rules import without_credentials
from blink.links.fragments import Anchors
from blink.links.judge import judge
from blink.links.response import HttpResult, Truncation
from blink.links.suggestions import moved_to
from blink.links.urls import is_home, without_fragment
from blink.links.verdicts import Finding, Redirect, Verdict, WarningCode


@dataclass(slots=True)
class FetchResult:
    """The verdict on a URL, with the last response of its chain."""

    finding: Finding
    http: HttpResult
    page: HtmlPage | None = None
    shows_fragments: bool = True  # False if a redirect named a fragment of its own, which replaces the link's
    anonymous: bool = False  # it was requested without the credentials, as it may be an action
    content: bytes | None = None  # of a style sheet or a PDF
    is_rendered: bool = False  # the page's anchors include those that its scripts make
    load: PageLoad | None = None  # of a page of the site that shows nothing without the browser, or of a route

    @property
    def may_hide_page(self) -> bool:
        """Whether the credentials were held back, and the response may be a notice or another page in its place."""
        if (
            not self.anonymous
            or not self.page
            or self.finding.reason
            or WarningCode.LEAVES_SITE in self.finding.warnings
        ):
            return False
        return (
            any(hop.status not in (301, 308) or is_home(hop.url) for hop in self.finding.redirects)
            or not self.page.has_prose
        )

    @classmethod
    def without_request(cls, url: str, finding: Finding) -> Self:
        return cls(finding, HttpResult(url))

    @classmethod
    def of(cls, fetch: Fetch) -> Self:
        """Judge a fetch that has ended by its last response and its redirects."""
        assert fetch.hop.result
        if fetch.hop.refusal:
            url = (
                without_fragment(fetch.chain.redirects[-1].url)
                if fetch.chain.redirects and fetch.hop.result.status
                else fetch.hop.result.url
            )
            result = cls(fetch.hop.refusal, HttpResult(url), anonymous=fetch.chain.anonymous)
        else:
            finding = judge(fetch.hop.result, fetch.hop.page)
            result = cls(
                finding,
                fetch.hop.result,
                fetch.hop.page,
                fetch.chain.shows_fragments,
                fetch.chain.anonymous,
                fetch.hop.content,
            )
        if fetch.chain.redirects:
            result.finding = _with_redirects(result.finding, fetch.url, tuple(fetch.chain.redirects))
        return result


@dataclass(slots=True)
class TargetResult:
    """What is kept of a `FetchResult`, to judge each link that leads to its URL."""

    finding: Finding
    anchors: Anchors | None = None  # None where fragments mean nothing, or were not looked for
    template: str = ""  # of the scripts, which may make more anchors
    unread: Truncation | None = None  # why there may be more anchors than these
    rendering: asyncio.Future[bool] | None = None  # True once `anchors` holds what the scripts made
    anchor_for: Callable[[str], str] = str  # the anchor that a fragment needs, in this format

    def mark_rendered(self) -> None:
        self.rendering = asyncio.get_running_loop().create_future()
        self.rendering.set_result(True)


def target_result(result: FetchResult, with_anchors: bool) -> TargetResult:
    """Return what the links to a URL are judged by. Without `with_anchors`, only the start of its body was read."""
    extractor = EXTRACTORS.get(result.http.content_type)
    if result.may_hide_page:
        return TargetResult(without_credentials(result.finding))
    if not result.shows_fragments or result.finding.reason:
        return TargetResult(result.finding)
    if result.page is None:
        if extractor is None or extractor.anchor is None or result.http.is_html:
            return TargetResult(result.finding)
        if result.content is None:
            return TargetResult(result.finding, unread=None if with_anchors else Truncation.ENOUGH)
        anchors = Anchors(extractor.outline(result.content, result.http.url).anchors)
        return TargetResult(result.finding, anchors, anchor_for=extractor.anchor)
    if not with_anchors:
        return TargetResult(result.finding, unread=Truncation.ENOUGH)
    template = "" if result.http.by_browser else result.page.template
    kept = TargetResult(result.finding, Anchors(result.page.anchors), template, result.http.truncation)
    if result.is_rendered:
        kept.mark_rendered()
    return kept


def _with_redirects(finding: Finding, url: str, redirects: tuple[Redirect, ...]) -> Finding:
    finding = replace(finding, redirects=redirects, final_url=redirects[-1].url)
    if finding.verdict is not Verdict.OK:
        return finding
    hops = [url, *(redirect.url for redirect in redirects)]
    if hops[-1].startswith("http:") and any(hop.startswith("https:") for hop in hops):
        finding = finding.warn(WarningCode.HTTPS_TO_HTTP)
    if (moved := moved_to(redirects)) and without_fragment(moved) != url:
        finding = replace(finding.warn(WarningCode.PERMANENT_REDIRECT), suggestion=moved)
    return finding
