"""The one checker. Spiders, documents, probes, the service and retests all get their verdicts here."""

import asyncio
from dataclasses import replace

from blink.check.archive import Archive
from blink.check.browser_fallback import BrowserFallback
from blink.check.fetch_result import FetchResult, TargetResult, target_result
from blink.check.files import check_file
from blink.check.github import PrivateRepositories
from blink.check.host_probes import HostProbes
from blink.check.ignore import apply_ignore
from blink.check.login import Login
from blink.check.made_up import MadeUpComparison
from blink.check.screenshots import Screenshots
from blink.check.soft404 import Soft404Detector
from blink.check.stand_ins import StandInDetector
from blink.download.fetch import BodyLimit, Chain, Fetch, ProxyOverride
from blink.download.session import Session
from blink.links.action_rules import without_credentials
from blink.links.challenges import is_login_page
from blink.links.fragments import Anchors, anchor_in, has_anchor, missing_anchor
from blink.links.products import EMPTY_TOOL_RESULT
from blink.links.rules import Skip
from blink.links.suggestions import with_fragment
from blink.links.urls import without_fragment
from blink.links.verdicts import Finding, Reason, Verdict, WarningCode

_REFUSALS = (Reason.FORBIDDEN, Reason.BOT_WALL)
_MAY_BE_LOGIN = (None, Reason.FORBIDDEN, Reason.EXTERNAL, Reason.ACTION_LINK, Reason.ROBOTS)


class Checker:
    """Gives the verdict on a response, and on each link that leads to it.

    Where a response cannot be taken at its word, it sends a probe or loads the page in the browser.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.job, self.scope, self.targets = session.job, session.scope, session.targets
        self._made_up = MadeUpComparison(session)
        self.fallback = BrowserFallback(session, self._made_up)
        self.login = Login(session, self.load)
        self._hosts = HostProbes(session)
        self._github = PrivateRepositories(session)
        self._soft404 = Soft404Detector(session)
        self._stand_ins = StandInDetector(session)
        self._archive = Archive(session)
        self._screenshots = Screenshots(self.job, session.browser, session.options.artifacts)

    def close(self) -> None:
        self._soft404.close()
        self._made_up.close()
        self.session.close()

    def forget(self) -> None:
        """Forget dead hosts and probed folders, as a process that lives long must."""
        self._soft404.forget()
        self._hosts.forget()
        self._github.forget()
        self.session.forget()

    def skip(self, url: str) -> Skip | None:
        """Return why a link must not be requested, or None. An exclusion may name the live site or its staging copy."""
        rules, remapped = self.session.rules, self.targets.remapped(url)
        return (rules.excluded(url) if remapped != url else None) or rules.skip(remapped)

    def wants_anchors(self, url: str, target: str) -> bool:
        return "#" in url and bool(anchor_in(url)) and self.targets.checks_fragment(target)

    async def check(
        self, url: str, body_limit: BodyLimit = BodyLimit.PREFIX, proxy: ProxyOverride | None = None
    ) -> FetchResult:
        """Check one link from start to end. `url` is as `resolve` returns it, or as written if it is invalid."""
        if skip := self.skip(url):
            return FetchResult.without_request(url, skip.finding)
        target = self.targets.of_link(url)
        with_anchors = self.wants_anchors(url, target)
        if with_anchors and body_limit is BodyLimit.PREFIX:
            body_limit = BodyLimit.PAGE
        result = await self.fetch(Fetch(target, body_limit, proxy))
        kept = target_result(result, with_anchors)
        result.finding = self.judge_link(url, target, kept) or await self.judge_in_browser(url, target, kept)
        return result

    async def fetch(self, fetch: Fetch) -> FetchResult:
        """Request an address that has no fragment, and judge where it ends."""
        if result := await self.fallback.load_first(fetch.url):
            return await self._confirm(fetch, result)
        await self.session.download(fetch)
        return await self.judge(fetch)

    async def load(self, url: str, anonymous: bool = False) -> FetchResult:
        """Request a page that is wanted as evidence, and judge it by its response alone."""
        await self.session.download(fetch := Fetch(url, BodyLimit.PAGE, chain=Chain(anonymous=anonymous)))
        await self.session.bodies.parse(fetch)
        result = FetchResult.of(fetch)
        if is_login_page(url, result.finding.final_url or url, result.page):
            result.finding = result.finding.because(Reason.LOGIN_REQUIRED)
        return result

    async def judge(self, fetch: Fetch) -> FetchResult:
        """Give the verdict on a fetch that has ended."""
        if await self.session.bodies.parse(fetch) is None:
            await self.session.bodies.extract(fetch)
        result = FetchResult.of(fetch)
        fetch.hop.page = None  # Scrapy may hold on to the request
        return await self._confirm(fetch, result)

    async def _confirm(self, fetch: Fetch, result: FetchResult) -> FetchResult:
        """Correct a verdict for what the status cannot tell: bot blocks, logins, soft 404s and the job's rules."""
        target = fetch.url
        if not result.anonymous and not fetch.hop.refusal:
            # The site's own links that seem to work are compared with a made-up address.
            is_compared = fetch.is_link and result.http.succeeded and self.scope.is_internal(result.http.url)
            result = await self.fallback.recheck(result, is_compared)
        final_url = result.finding.final_url or target
        finding = await self._by_content(fetch, result, final_url)
        if result.anonymous and finding.reason:
            finding = without_credentials(finding)
        if finding.reason and finding.verdict is not Verdict.SKIPPED:
            finding = await self._apply_job_settings(target, result, finding)
        if finding.reason in _REFUSALS and fetch.is_link and self.scope.is_internal(final_url) and not result.anonymous:
            self.session.outage_monitor(final_url).record_refusal(target, finding)
        if finding.redirects and self.scope.is_internal(target) and not self.scope.is_internal(result.http.url):
            finding = finding.warn(WarningCode.LEAVES_SITE)
        result.finding = finding
        return result

    async def _by_content(self, fetch: Fetch, result: FetchResult, final_url: str) -> Finding:
        """Return the finding, corrected by what the page says or by a probe of its host."""
        finding = result.finding
        if finding.reason in _MAY_BE_LOGIN and is_login_page(fetch.url, final_url, result.page):
            return replace(finding.because(Reason.LOGIN_REQUIRED), warnings=(), suggestion=None)
        if finding.reason is None:
            finding = await self._hosts.check_video(fetch, await self._soft404.check(fetch, result))
            finding = await self._stand_ins.check(fetch, result, finding)
            return await self._made_up.check(fetch, result, await check_file(self.session, fetch, result, finding))
        if finding.reason is Reason.NOT_FOUND and EMPTY_TOOL_RESULT.search(result.http.body):
            return finding.because(Reason.TOOL_VIEW)
        if finding.reason is Reason.NOT_FOUND:
            finding = await self._github.check(fetch, finding)
            result.shows_fragments &= finding.reason is not None  # the error page has none of the anchors
        if finding.reason in (Reason.CLIENT_ERROR, Reason.SERVER_ERROR) and not self.scope.is_internal(final_url):
            return await self._hosts.check_refusal(fetch, finding, final_url)
        return finding

    async def _apply_job_settings(self, target: str, result: FetchResult, failure: Finding) -> Finding:
        """Accept or ignore a failure if the job says so. Otherwise add a screenshot or an archived copy."""
        for url in (result.http.url, target):
            rule = self.session.credentials.host_rule(url)
            if rule and failure.http_status in rule.accept_status:
                result.page = None  # an error page has nothing to crawl and no anchors
                return replace(failure, verdict=Verdict.OK, reason=None, message="")
        failure = apply_ignore(self.job.link_check.ignore, target, failure)
        if failure.verdict is Verdict.SKIPPED:
            return failure
        internal = self.scope.is_internal(target)
        failure = await self._screenshots.save(result.http, failure, internal)
        if self.job.link_check.archive and failure.verdict is Verdict.BROKEN and not internal:
            failure = replace(failure, suggestion=await self._archive.copy_of(target))
        return failure

    def judge_link(self, url: str, target: str, result: TargetResult) -> Finding | None:
        """Return the verdict on one link to an address that was requested, or None if only the browser can give it."""
        finding = result.finding
        if "#" not in url or finding.reason:
            return finding
        if finding.suggestion:
            finding = replace(finding, suggestion=with_fragment(finding.suggestion, url))
        if result.anchors is None or not self.targets.checks_fragment(target):
            return finding
        anchor = (named := anchor_in(url)) and result.anchor_for(named)
        if not anchor or has_anchor(finding.final_url or target, anchor, result.anchors, bool(result.template)):
            return finding
        if result.unread:
            message = f"The page was not read to its end: {result.unread.value}."
            return finding.because(Reason.FRAGMENT_UNCHECKED, message)
        if result.template and self.session.browser.may_decide(target):
            if result.rendering is None or not result.rendering.done():
                return None
            if not result.rendering.result():
                message = "The anchor is not in the page as served, and no browser could tell if a script makes it."
                return finding.because(Reason.FRAGMENT_UNCHECKED, message)
        return self._missing_anchor(url, target, result)

    def _missing_anchor(self, url: str, target: str, result: TargetResult) -> Finding:
        finding, anchor = result.finding, result.anchor_for(anchor_in(url))
        finding = missing_anchor(finding, f"{without_fragment(url)}#{anchor}", result.anchors or ())
        return apply_ignore(self.job.link_check.ignore, target, finding)

    async def judge_in_browser(self, url: str, target: str, result: TargetResult) -> Finding:
        """Return the verdict on a link that `judge_link` left open. A page is rendered once for all its links."""
        page = without_fragment(self.targets.remapped(result.finding.final_url or target))
        if not await self.fallback.may_make_anchor(page, result.template, anchor_in(url)):
            return self._missing_anchor(url, target, result)

        async def render() -> bool:
            served = frozenset(result.anchors or ())
            made = await self.fallback.anchors(page, result.template, served, anchor_in(url))
            result.anchors = Anchors(served | (made or frozenset()))
            return made is not None

        if result.rendering is None:
            result.rendering = asyncio.create_task(render())
        await result.rendering
        finding = self.judge_link(url, target, result)
        assert finding is not None
        return finding
