"""The download handler for pages that need a browser: scrapy-playwright's, started late and replaced when it fails."""

import asyncio
from contextlib import suppress
from typing import Any

from playwright.async_api import Page
from playwright.async_api import TimeoutError as PlaywrightTimeout
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.http import HtmlResponse, Response
from scrapy_playwright.handler import ScrapyPlaywrightDownloadHandler
from scrapy_playwright.page import PageMethod

from blink.download.browser.chromium import CLOSE_SECONDS, Chromium
from blink.download.browser.render import BrowserSetup, NoBrowser, PageLoad
from blink.download.browser.tab import Tab

_GRACE_SECONDS = 3
_OPEN_TAB_SECONDS = 20
_MAX_FAILURES_IN_A_ROW = 3


class _BrowserFailed(Exception):
    """Chromium or its driver has died or hangs."""


async def _without_routes(page: Page) -> None:
    """Keep scrapy-playwright's route off a page. It sends each request through Python twice, and empties the cache."""

    async def do_nothing(*_: object) -> None:
        pass

    await page.unroute("**")
    page.route = page.unroute = do_nothing  # type: ignore[assignment]


class _Session:
    """One Chromium, from its start to its end, with its idle tabs."""

    def __init__(self, crawler: Crawler, setup: BrowserSetup) -> None:
        self._setup = setup
        keys = ",".join(sorted(setup.trusted_keys))
        self._chromium = Chromium(setup.headless, [f"--ignore-certificate-errors-spki-list={keys}"] if keys else [])
        self._handler = ScrapyPlaywrightDownloadHandler.from_crawler(crawler)
        self._handler.browser_provider = self._chromium
        self._idle_tabs: list[Tab] = []

    async def start(self) -> None:
        await self._chromium.start()
        try:
            async with asyncio.timeout(_OPEN_TAB_SECONDS):
                await self._filter_requests()
        except BaseException as error:
            await self._chromium.close()
            raise NoBrowser("Chromium ended as soon as it started") if isinstance(error, Exception) else error from None

    async def _filter_requests(self) -> None:
        """Put each request of the browser to blink's rules.

        Playwright's routes miss redirects and turn the cache off. Chromium's own interception sees every hop.
        """
        session = await self._chromium.browser.new_browser_cdp_session()

        async def decide(paused: dict[str, Any]) -> None:
            request, reply = paused["request"], {"requestId": paused["requestId"]}
            with suppress(Exception):  # the tab or the browser has gone meanwhile
                if not await self._setup.permits(request, paused["resourceType"]):
                    reason = "Aborted" if paused["resourceType"] == "Document" else "BlockedByClient"
                    await session.send("Fetch.failRequest", reply | {"errorReason": reason})
                    return
                if added := self._setup.headers_for(request["url"]):
                    headers = {name.title(): value for name, value in request["headers"].items()} | dict(added)
                    reply["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
                await session.send("Fetch.continueRequest", reply)

        session.on("Fetch.requestPaused", decide)
        await session.send("Fetch.enable")

    async def render(self, request: Request, load: PageLoad) -> None:
        """Open the page and record in `load` what came of it. Raises `_BrowserFailed`."""
        tab = self._idle_tabs.pop() if self._idle_tabs else Tab(self._setup)
        await tab.begin(load)

        async def prepare(page: Page, _: Request) -> None:
            if page is not tab.page:
                await _without_routes(page)
                await tab.attach(page)
            if cookies := list(self._setup.cookies):
                await page.context.add_cookies(cookies)
                self._setup.context["storage_state"] = {**self._setup.context["storage_state"], "cookies": cookies}
                self._setup.cookies.clear()
            deadline.reschedule(asyncio.get_running_loop().time() + seconds)

        meta = {
            "playwright": True,
            "playwright_page": tab.page,
            "playwright_include_page": True,
            "playwright_context_kwargs": self._setup.context,
            "playwright_page_init_callback": prepare,
            "playwright_page_goto_kwargs": {"wait_until": load.wait_until, "timeout": load.navigation_seconds * 1000},
            "playwright_page_methods": [PageMethod(tab.settle)],
        }
        # A script that never yields would hold every call into the page for ever.
        seconds = load.navigation_seconds + load.idle_seconds + load.pause_seconds + _GRACE_SECONDS
        try:
            async with asyncio.timeout(_OPEN_TAB_SECONDS) as deadline:
                response = await self._handler.download_request(request.replace(meta=request.meta | meta))
        except Exception as error:
            if not load.html:
                load.timed_out = isinstance(error, PlaywrightTimeout | TimeoutError)
                message = (str(error) or "the page hangs").splitlines()[0]
                load.error = message.removeprefix("Page.goto: ").split(" at ")[0]
            if not await self._close_tab(tab):
                raise _BrowserFailed from error
        except asyncio.CancelledError:
            await self._close_tab(tab)
            raise
        else:
            load.html = load.html or (getattr(response, "text", "") + tab.shadow_html).encode(errors="replace")
            self._idle_tabs.append(tab)

    async def _close_tab(self, tab: Tab) -> bool:
        """Return whether the browser is still sound."""
        with suppress(Exception):
            if tab.page and self._chromium.is_alive:
                await asyncio.wait_for(tab.page.close(), CLOSE_SECONDS)
                return self._chromium.is_alive
        return False

    async def storage_state(self) -> Any:
        with suppress(Exception):
            return await asyncio.wait_for(self._chromium.browser.contexts[0].storage_state(), CLOSE_SECONDS)
        return None

    async def close(self) -> None:
        await self._chromium.close()


class BrowserHandler:
    """Renders each request in the run's one browser. No failure of the browser or its driver can hang it."""

    def __init__(self, crawler: Crawler) -> None:
        self._crawler = crawler
        self._session: _Session | None = None
        self._changing = asyncio.Lock()
        self._failures = 0

    async def download_request(self, request: Request) -> Response:
        if request.url == "about:state":
            request.meta["storage_state"] = self._session and await self._session.storage_state()
            return Response(request.url)
        load: PageLoad = request.meta["page_load"]
        if load.restart_first and (old := self._session):
            load.setup.context["storage_state"] = await old.storage_state() or load.setup.context["storage_state"]
            await self._discard(old)
        for _ in range(2):
            load.reset()
            session = await self._running(load.setup)
            try:
                await session.render(request, load)
            except _BrowserFailed:
                self._failures += session is self._session
                await self._discard(session)
            else:
                self._failures = 0
                break
        return HtmlResponse(load.landed or request.url, status=load.status or 200, body=load.html, encoding="utf-8")

    async def _running(self, setup: BrowserSetup) -> _Session:
        async with self._changing:
            if self._failures > _MAX_FAILURES_IN_A_ROW:
                raise NoBrowser("Chromium keeps failing")
            if self._session is None:
                session = _Session(self._crawler, setup)
                await session.start()
                self._session = session
            return self._session

    async def _discard(self, session: _Session) -> None:
        async with self._changing:
            if session is self._session:
                self._session = None
                await session.close()

    async def close(self) -> None:
        if self._session:
            await self._discard(self._session)
