"""Call a page of the site dead if it shows the same as a made-up address, as served or as its scripts draw it."""

import asyncio
from collections import Counter
from dataclasses import replace
from typing import NamedTuple

from blink.check.fetch_result import FetchResult
from blink.control import shared_task
from blink.download.browser.render import PageLoad
from blink.download.fetch import BodyLimit, Fetch
from blink.download.session import Session
from blink.extract.html import BRIEF_CHARACTERS, HtmlPage, page_in
from blink.links.action_rules import without_credentials
from blink.links.challenges import is_login_url
from blink.links.likeness import MadeUp, difference, made_up_for
from blink.links.maintenance import says_maintenance
from blink.links.scope import looks_like_page
from blink.links.soft404 import names_error_page, shows_not_found
from blink.links.urls import as_path, fragment_of, is_home, is_route, origin_of, page_of, path_of, without_fragment
from blink.links.verdicts import Finding, Reason, WarningCode

_MAX_FOLDERS = 50  # for which addresses are made up
_MAX_IDLE_LOADS = 3  # of a template's pages or routes, in which its scripts drew nothing
_MAX_OTHER_PAGES = 8
_MAX_VARYING_TOKENS = 10  # an error page may have a time or an id
_SIZE_FACTOR, _SIZE_BYTES = 1.3, 1000  # two pages that differ by more are not compared
_NO_BROWSER = "Only a browser can read this route of the page's app."


class _Shown(NamedTuple):
    """What an address shows."""

    page: HtmlPage
    location: str  # after redirects, also those that an app makes without a request
    is_drawn: bool = False
    lacks_data: bool = False  # a request of its scripts failed, so a visitor may see more
    is_error: bool = False  # by its status


class MadeUpComparison:
    """Requests a made-up address at the top of the site, and one beside each kind of page that says little."""

    def __init__(self, session: Session) -> None:
        self._session, self._browser = session, session.browser
        self._shown: dict[tuple[str, bool], asyncio.Task[_Shown | None]] = {}
        self._folders: set[MadeUp] = set()
        self._idle_loads = Counter[tuple[str, bool]]()
        self._drawing: set[tuple[str, bool]] = set()

    def close(self) -> None:
        while self._shown:
            self._shown.popitem()[1].cancel()

    async def check(self, fetch: Fetch, result: FetchResult, finding: Finding) -> Finding:
        """Return the verdict on a page that seems to work. What the browser loads is left in `result`."""
        page, url = result.page, result.http.url
        if page is None or finding.reason or result.anonymous or not self._session.scope.is_internal(url):
            return finding
        route = fragment_of(fetch.url) if result.shows_fragments and page.template else ""
        if route and route not in page.anchors:
            return await self._check_route(f"{url}#{route}", result, finding)
        if not fetch.is_link or _is_exempt(fetch.url) or self._session.rules.actions.is_start(fetch.url):
            return finding
        if page.awaits_content and self._may_draw(url, page):
            result.load = await self._browser.render(url)
            if (shown := self._drawn(result.load)) is None:
                return self._unless_it_was_dead(fetch.url, finding)
            self._note_load(url, page, not _look_alike(shown.page, page))
            return await self._judge(fetch.url, shown, finding)
        # A query may choose the very view that is the default, and credentials go to no address without a cause.
        if "?" in url or self._browser.signed_in or says_maintenance(result.http):
            return finding
        return await self._judge(fetch.url, _Shown(page, url), finding)

    async def draws_the_same(self, load: PageLoad) -> bool:
        """Return whether a page that was loaded may show no more than a made-up address does."""
        shown = self._drawn(load)
        return shown is None or shown.lacks_data or await self._matching(load.url, shown) is not None

    async def _check_route(self, url: str, result: FetchResult, finding: Finding) -> Finding:
        assert result.page
        if not self._browser.may_open(url):
            return without_credentials(finding)
        if self._has_proved_idle(url, result.page):
            return finding
        load = await self._browser.render(url) if self._browser.may_decide(url) else None
        if (shown := self._drawn(load)) is None:
            return finding.because(Reason.FRAGMENT_UNCHECKED, _NO_BROWSER)
        front = await self._at(without_fragment(url), is_drawn=True)
        is_page = front is None or not _look_alike(front.page, shown.page)
        self._note_load(url, result.page, is_page)
        if is_page:
            result.load = load
        elif not result.page.awaits_content:
            return finding  # the page is no app, and its script may search for the word or open a part
        return finding if _is_exempt(url) else await self._judge(url, shown, finding)

    def _may_draw(self, url: str, page: HtmlPage) -> bool:
        is_suspect = page.is_app_shell or "noindex" in page.robots
        return self._browser.may_decide(url) and (is_suspect or not self._has_proved_idle(url, page))

    def _has_proved_idle(self, url: str, page: HtmlPage) -> bool:
        kind = page.template, is_route(url)
        return not page.is_app_shell and kind not in self._drawing and self._idle_loads[kind] >= _MAX_IDLE_LOADS

    def _note_load(self, url: str, page: HtmlPage, has_drawn: bool) -> None:
        self._idle_loads[kind := (page.template, is_route(url))] += 1
        if has_drawn:
            self._drawing.add(kind)

    def _unless_it_was_dead(self, url: str, finding: Finding) -> Finding:
        known = self._session.options.known_site
        if known and known.was_broken(url):
            return finding.because(Reason.TIMEOUT, "The browser did not show the page, so it may still be dead.")
        return finding

    async def _judge(self, url: str, shown: _Shown, finding: Finding) -> Finding:
        says_so = shown.is_drawn and shows_not_found(shown.page)
        in_doubt = finding.warn(WarningCode.MAYBE_DEAD) if says_so else finding
        if shown.page.asks_for_password and (shown.location != url or is_login_url(url)):
            return finding
        if (match := await self._matching(url, shown)) is None:
            return in_doubt
        made_up, other = match
        if other.location == url:  # it is where the site sends those who are lost
            return finding
        if shown.lacks_data or other.lacks_data or (shown.page.asks_for_password and not says_so):
            return in_doubt
        reason = await self._reason_for(url, made_up, other)
        return replace(finding, warnings=(), suggestion=None).because(reason) if reason else in_doubt

    async def _reason_for(self, url: str, made_up: MadeUp, shown: _Shown) -> Reason | None:
        """Return why an address that shows what `made_up` does is dead, or None if it may be alive all the same."""
        if shown.is_error:
            return Reason.SOFT_404
        top, folder = page_of(self._made_up_for(url)[0].folder), page_of(made_up.folder)
        above = await self._at(folder, shown.is_drawn)
        shows_above = above is not None and not any(self._difference(above, shown, made_up.name(0)))
        if shows_above and folder != top and not self._session.rules.actions.is_start(folder):
            return None  # as the first tab of a page does
        # A site of one page shows the same everywhere, and so does a server that is out behind its cached home page.
        if shows_above or not shown.is_drawn:
            front = above if shows_above else await self._at(top, False)
            if front is None or not await self._has_other_pages(front, shown):
                return None
        return Reason.REDIRECTED_HOME if shows_above else Reason.SOFT_404

    def _made_up_for(self, url: str) -> tuple[MadeUp, MadeUp]:
        return made_up_for(url, origin_of(url) + self._session.scope.folder)

    async def _matching(self, url: str, shown: _Shown) -> tuple[MadeUp, _Shown] | None:
        """Return the made-up address that shows the same as `url`, if one does."""
        top, beside = self._made_up_for(url)
        says_little = shown.page.brief_text is not None or (
            shown.is_drawn and len(shown.page.content_text) <= BRIEF_CHARACTERS
        )
        if says_little and len(self._folders) < _MAX_FOLDERS:
            self._folders.add(beside)
        for made_up in (top, beside) if says_little and beside in self._folders else (top,):
            other = await self._at(made_up.url(0), shown.is_drawn)
            if other and await self._is_alike(shown._replace(location=url), other, made_up):
                return made_up, other
        return None

    async def _is_alike(self, shown: _Shown, other: _Shown, made_up: MadeUp) -> bool:
        name, page = made_up.name(0), shown.page
        if not shown.is_drawn:  # these spare most pages a parse
            smaller, larger = sorted((len(page.body), len(other.page.body)))
            has_headline = page.headline == other.page.headline or name in other.page.headline
            if not has_headline or larger > _SIZE_FACTOR * smaller + _SIZE_BYTES:
                return False
        more, fewer = self._difference(shown, other, name)
        if not (more and fewer) or len(more) != len(fewer) or len(more) > _MAX_VARYING_TOKENS:
            return not (more or fewer)
        if any(token.startswith("<") or not any(map(str.isdigit, token)) for token in (*more, *fewer)):
            return False
        # A number that two made-up addresses do not share is no part of the error page.
        second = await self._at(made_up.url(1), shown.is_drawn)
        return second is not None and second.page.tokens.keys().isdisjoint(fewer)

    @staticmethod
    def _difference(shown: _Shown, other: _Shown, name: str) -> list[list[str]]:
        return difference(shown.page.tokens, shown.location, other.page.tokens, name, shown.page.looks_dead)

    async def _has_other_pages(self, front: _Shown, made_up: _Shown) -> bool:
        """Return whether one of the first pages that the front page links to works, and is unlike a made-up one."""
        internal = (page_of(url) for url in front.page.links if self._session.scope.is_internal(url))
        pages = [url for url in dict.fromkeys(internal) if looks_like_page(url) and not _is_exempt(url)]
        for url in pages[:_MAX_OTHER_PAGES]:
            other = await self._at(url, front.is_drawn)
            if other and not other.is_error and _words_in(other, url) != _words_in(made_up, made_up.page.url):
                return True
        return False

    async def _at(self, url: str, is_drawn: bool) -> _Shown | None:
        if (url, is_drawn) not in self._shown:
            self._shown[url, is_drawn] = shared_task(self._load(url, is_drawn))
        task = self._shown[url, is_drawn]
        return task.result() if task.done() else await asyncio.shield(task)

    async def _load(self, url: str, is_drawn: bool) -> _Shown | None:
        session = self._session
        if session.rules.skip(url) or not self._browser.may_open(url):
            return None
        if is_drawn:
            return self._drawn(await self._browser.render(url))
        result = await session.download(Fetch(url, BodyLimit.PAGE))
        page = page_in(result) if result.succeeded or result.status in (404, 410) else None
        return _Shown(page, result.url, is_error=not result.succeeded) if page and not page.awaits_content else None

    @staticmethod
    def _drawn(load: PageLoad | None) -> _Shown | None:
        if load is None or not load.html or load.timed_out or not 200 <= (load.status or 0) < 500:
            return None
        return _Shown(HtmlPage(load.html, load.url), page_of(load.location or load.url), True, load.lacks_data)


def _look_alike(page: HtmlPage, other: HtmlPage) -> bool:
    """Return whether two pages have the same letters and links. A script that highlights a word splits the text."""
    return page.text.replace(" ", "") == other.text.replace(" ", "") and page.hrefs.keys() == other.hrefs.keys()


def _words_in(shown: _Shown, url: str) -> list[str]:
    """Return the words of a page's content, without numbers and its address."""
    name = path_of(as_path(url)).rstrip("/").rpartition("/")[2]
    return [word for word in shown.page.content_text.split() if name not in word and not any(map(str.isdigit, word))]


def _is_exempt(url: str) -> bool:
    """Return whether the address is that of a front page or an error page, which made-up ones may rightly repeat."""
    return is_home(as_path(url)) or names_error_page(as_path(url))
