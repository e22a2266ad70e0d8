"""Decide when to load a link in the browser, and merge what that shows with the HTTP result."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Hashable
from contextlib import asynccontextmanager
from dataclasses import replace

from blink.check.fetch_result import FetchResult
from blink.check.made_up import MadeUpComparison
from blink.check.script_review import ScriptReview
from blink.control import shared_task
from blink.download.browser.memory import together
from blink.download.browser.render import Dependency, PageLoad
from blink.download.session import Session
from blink.extract.html import page_in
from blink.links.fragments import has_anchor
from blink.links.judge import judge
from blink.links.response import HttpResult, NetworkError
from blink.links.soft404 import shows_not_found
from blink.links.urls import is_home, origin_of, path_of, query_of
from blink.links.verdicts import Reason, Redirect, Verdict, WarningCode

_MAX_AGREEMENTS = 3
_MAX_REVIEWS = 20  # of the pages of one template; each takes a request
_MAX_REMEMBERED = 10_000
_LIKE_403 = (400, 405, 406, 418, 451, 999)  # what other firewalls say to the same end
_MAY_BE_FOR_ROBOTS = (426, 500, 505)
_MIN_DRAWN_CHARACTERS = 200
_MAX_SHELLS_PER_HOST = 50
_NO_CONNECTION = (NetworkError.REFUSED, NetworkError.DROPPED, NetworkError.TIMEOUT, NetworkError.NO_SUCH_HOST)
_ENGINE_ERRORS = {"ERR_CERT": NetworkError.CERTIFICATE, "ERR_SSL": NetworkError.HANDSHAKE}
_MAX_MENU_ANCHORS = 10  # scripts that add more than this, and more than the page had, build its body


class _FallbackBudget:
    """Stops using the browser for a kind of case once it has agreed with HTTP several times, and never differed."""

    def __init__(self) -> None:
        self._agreed: Counter[Hashable] = Counter()
        self._differed: set[Hashable] = set()
        self._locks: dict[Hashable, asyncio.Lock] = defaultdict(asyncio.Lock)

    @asynccontextmanager
    async def allows(self, kind: Hashable, agreements: int = _MAX_AGREEMENTS) -> AsyncIterator[bool]:
        if len(self._locks) > _MAX_REMEMBERED:
            self._agreed, self._differed, self._locks = Counter(), set(), defaultdict(asyncio.Lock)
        async with self._locks[kind]:
            if kind not in self._differed:
                yield self._agreed[kind] < agreements
                return
        yield True

    def is_settled(self, kind: Hashable) -> bool:
        return kind not in self._differed and self._agreed[kind] >= _MAX_AGREEMENTS

    def record(self, kind: Hashable, differed: bool) -> None:
        self._agreed[kind] += not differed
        if differed:
            self._differed.add(kind)


class BrowserFallback:
    """Rechecks in the browser what HTTP cannot decide, such as a 403 that only robots get."""

    def __init__(self, session: Session, made_up: MadeUpComparison) -> None:
        self._session, self._browser, self._made_up = session, session.browser, made_up
        self._settings, self._is_internal = session.job.link_check, session.scope.is_internal
        self._shells_loaded: Counter[str] = Counter()
        self._budget = _FallbackBudget()
        self._sampled: dict[str, tuple[list[str], set[Dependency] | None]] = {}
        self.scripts = ScriptReview(session)
        self._reviews: dict[tuple[str, str], dict[str, asyncio.Task[frozenset[str] | None]]] = defaultdict(dict)
        listed = set(self._settings.hybrid.retry_playwright_http_status)
        self._refusals = listed.union(_LIKE_403) if 403 in listed else listed

    def _always(self, url: str) -> bool:
        return self._settings.implementation == "playwright" and not self._is_internal(url)

    def goes_first(self, url: str) -> bool:
        """Return whether the job wants the browser to load a URL with no plain request before it."""
        return self._always(url) and not self._settings.preflight.enabled and self._browser.may_open(url)

    async def load_first(self, url: str) -> FetchResult | None:
        """Return the browser's verdict if it goes first. After a failure it is None: only HTTP tells the cause."""
        return self._result_of(await self._browser.open(url)) if self.goes_first(url) else None

    async def recheck(self, result: FetchResult, is_compared: bool) -> FetchResult:
        """Return the browser's verdict in place of HTTP's, where HTTP cannot decide or the job asks for both."""
        http = result.http
        if http.by_browser or (result.finding.reason is Reason.BOT_WALL and http.status != 999):
            return result
        if self._is_wanted_anyway(http) and self._browser.may_decide(http.url):
            load = await self._browser.open(http.url)
            return self._merged(result, self._result_of(load, with_errors=True))
        if not self._browser.may_decide(http.url):
            return result
        if http.status in (200, 404) and not is_compared and _is_drawn_by_scripts(result):
            return await self._recheck_shell(result)
        if self._is_doubtful(http):
            agreements = _MAX_AGREEMENTS
        elif await self._may_be_for_robots(http):
            agreements = 1
        else:
            return result
        kind = origin_of(http.url), http.status, http.error
        async with self._budget.allows(kind, agreements) as allowed:
            load = await self._browser.open(http.url) if allowed else None
            loaded = self._result_of(load)
            if load:
                self._budget.record(kind, differed=loaded is not None and loaded.http.status != http.status)
        if loaded and not loaded.finding.reason and http.error is NetworkError.UNKNOWN_ISSUER:
            loaded.finding = loaded.finding.warn(WarningCode.INCOMPLETE_CHAIN)
        return self._merged(result, loaded)

    async def _may_be_for_robots(self, http: HttpResult) -> bool:
        """Return whether a failure is of a kind that some servers keep for robots."""
        if http.error is NetworkError.TIMEOUT:
            probe = self._session.hosts.get(http.url, self._session.credentials.proxy_for(http.url)).browser_probe
            return probe is not None and await asyncio.shield(probe)
        return http.error is NetworkError.DROPPED or http.status in _MAY_BE_FOR_ROBOTS

    async def _recheck_shell(self, result: FetchResult) -> FetchResult:
        """Return the verdict on what an empty page's scripts draw, of which its status says nothing."""
        http = result.http
        self._shells_loaded[origin := origin_of(http.url)] += not self._is_internal(http.url)
        if self._shells_loaded[origin] > _MAX_SHELLS_PER_HOST:
            return result
        loaded = self._result_of(load := await self._browser.open(http.url))
        if load is None or loaded is None or loaded.page is None:
            return result
        is_dead = shows_not_found(loaded.page)
        if http.succeeded:
            result.finding = result.finding.warn(WarningCode.MAYBE_DEAD) if is_dead else result.finding
            if result.page and loaded.finding.reason is None:
                # Links to its anchors need no second load.
                result.page.anchors |= loaded.page.anchors
                result.is_rendered = True
            return result
        sent_home = is_home(loaded.http.url) and loaded.http.url != http.url and not query_of(loaded.http.url)
        if self._is_internal(http.url):
            has_content = not await self._made_up.draws_the_same(load)
        else:
            has_content = len(loaded.page.text) > _MIN_DRAWN_CHARACTERS or loaded.http.succeeded
        if is_dead or sent_home or not has_content or loaded.finding.reason not in (None, Reason.NOT_FOUND):
            return result
        loaded.http.status, loaded.finding = 200, replace(loaded.finding, verdict=Verdict.OK, reason=None, message="")
        return self._merged(result, loaded)

    def _is_wanted_anyway(self, http: HttpResult) -> bool:
        preflight, hybrid = self._settings.preflight, self._settings.hybrid
        always = self._always(http.url)
        if not (always or hybrid.run_playwright_when_preflight_html or hybrid.run_playwright_when_http_ok_unknown_type):
            return False
        if not http.succeeded or self._is_internal(http.url):
            return False
        if preflight.enabled and (
            http.content_type in preflight.skip_playwright_content_types
            or path_of(http.url).lower().endswith(preflight.skip_playwright_path_extensions)
        ):
            return False
        if not http.content_type:
            return always or hybrid.run_playwright_when_http_ok_unknown_type
        return always or (http.is_html and hybrid.run_playwright_when_preflight_html)

    def _is_doubtful(self, http: HttpResult) -> bool:
        if http.status is not None:
            # Retry-After applies to the browser too.
            return http.status in self._refusals and not http.retry_after
        if http.error in _NO_CONNECTION:
            return self._settings.hybrid.retry_playwright_on_connection_error
        return http.error in (NetworkError.UNKNOWN_ISSUER, NetworkError.HANDSHAKE, NetworkError.MALFORMED)

    def _result_of(self, load: PageLoad | None, with_errors: bool = False) -> FetchResult | None:
        """Return the verdict on what the browser loaded, or None if it shows nothing."""
        if load is None:
            return None
        accepts_partial = self._settings.playwright.accept_partial_success_on_navigation_timeout
        if load.status is not None and not load.broke_off and (accepts_partial or not load.timed_out):
            http = HttpResult(load.landed, load.status, load.headers, load.html, by_browser=True)
        elif with_errors:
            error = next(
                (error for sign, error in _ENGINE_ERRORS.items() if sign in load.error), NetworkError.OWN_NETWORK
            )
            http = HttpResult(
                load.url, error=NetworkError.TIMEOUT if load.timed_out else error, detail=load.error, by_browser=True
            )
        else:
            return None
        page = page_in(http, self._browser.signed_in)
        finding = judge(http, page)
        if http.url != load.url:
            finding = replace(finding, final_url=http.url, redirects=(Redirect(302, http.url),))
        return FetchResult(finding, http, page)

    @staticmethod
    def _merged(result: FetchResult, loaded: FetchResult | None) -> FetchResult:
        if loaded is None or (
            result.finding.reason and loaded.http.status == result.http.status and loaded.finding.reason
        ):
            return result
        before, after = result.finding, loaded.finding
        loaded.shows_fragments = result.shows_fragments
        loaded.finding = replace(
            after, redirects=before.redirects + after.redirects, final_url=after.final_url or before.final_url
        )
        if not after.reason:
            loaded.finding = replace(
                loaded.finding, warnings=before.warnings + after.warnings, suggestion=before.suggestion
            )
        return loaded

    async def may_make_anchor(self, url: str, template: str, wanted: str) -> bool:
        """Return False if the scripts of this page, or of the first few like it, have no means to make the anchor."""
        if not self._is_internal(url):
            return True
        reviews = self._reviews[origin_of(url), template]
        if url not in reviews and len(reviews) < _MAX_REVIEWS:
            reviews[url] = shared_task(self.scripts.possible_anchors(url))
        found = await asyncio.shield(asyncio.gather(*([reviews[url]] if url in reviews else reviews.values())))
        return any(anchors is None or has_anchor(url, wanted, anchors, True) for anchors in found)

    async def anchors(self, url: str, template: str, served: frozenset[str], wanted: str) -> frozenset[str] | None:
        """Return the anchors that the page's scripts add; None if the browser cannot tell."""
        kind = origin_of(url), template
        key, memory = f"anchors {kind}", self._browser.memory
        if await memory.recall(key):  # its samples showed that the scripts make no anchor that was looked for
            return frozenset()
        async with self._budget.allows(kind) as allowed:
            if not allowed:
                return frozenset()
            load = await self._browser.render(url)
            loaded = self._result_of(load)
            if not load or not loaded or loaded.finding.reason or loaded.page is None:
                return None
            made = loaded.page.anchors - served
            # Scripts that build a page's body may make any anchor; those that add a menu make the same few.
            self._budget.record(
                kind, has_anchor(url, wanted, made, True) or len(made) > max(_MAX_MENU_ANCHORS, len(served))
            )
            if memory.is_on and self._is_internal(url):
                samples, dependencies = self._sampled.get(key, ([], set()))
                self._sampled[key] = samples, dependencies = [*samples, url], together(dependencies, load.dependencies)
                if self._budget.is_settled(kind):
                    await memory.remember_across_edits(key, True, dependencies, samples)
            return made


def _is_drawn_by_scripts(result: FetchResult) -> bool:
    """Return whether a page below the front page is an app's shell, or an error page whose script may redirect."""
    page = result.page
    if page is None or page.brief_text is None or (is_home(result.http.url) and not query_of(result.http.url)):
        return False
    if result.http.succeeded:
        return result.finding.reason is None and page.is_app_shell
    return page.may_redirect or (page.is_app_shell and not page.looks_dead)
