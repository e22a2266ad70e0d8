"""One browser tab, which follows what happens in it and is used again for the next page."""

import asyncio
import logging
import time
from contextlib import suppress
from importlib.resources import files
from typing import Any, Self

from playwright.async_api import ConsoleMessage, Error, Page, Request, Response

from blink.check.browser.trip import Setup, Trip
from blink.links.urls import without_fragment

logger = logging.getLogger(__name__)

_WAITED_FOR = ("document", "script", "xhr", "fetch")


class Tab:
    trip: Trip

    def __init__(self, page: Page, setup: Setup) -> None:
        self.page, self._setup = page, setup
        self.shadow_html = ""
        self._pending: set[Request] = set()
        self._quiet = asyncio.Event()
        self._events = 0

    @classmethod
    async def on(cls, page: Page, trip: Trip) -> Self:
        tab = cls(page, trip.setup)
        tab.trip = trip
        page.on("request", tab._started)
        page.on("response", tab._answered)
        page.on("requestfinished", tab._ended)
        page.on("requestfailed", tab._failed)
        page.on("popup", lambda popup: popup.close())
        if trip.setup.log_console:
            page.on("console", tab._logged)
        await page.add_init_script(files(__package__).joinpath("watch.js").read_text())
        if trip.setup.headers_for:
            await tab._add_headers()
        return tab

    def begin(self, trip: Trip) -> None:
        self.trip, self.shadow_html = trip, ""
        self._pending.clear()

    async def _add_headers(self) -> None:
        """Playwright's routes carry added headers across redirects. Chromium's own interception asks at each hop."""
        session = await self.page.context.new_cdp_session(self.page)

        async def proceed(paused: dict[str, Any]) -> None:
            assert self._setup.headers_for
            reply: dict[str, Any] = {"requestId": paused["requestId"]}
            if added := self._setup.headers_for(paused["request"]["url"]):
                headers = {name.title(): value for name, value in paused["request"]["headers"].items()} | dict(added)
                reply["headers"] = [{"name": name, "value": value} for name, value in headers.items()]
            with suppress(Error):
                await session.send("Fetch.continueRequest", reply)

        session.on("Fetch.requestPaused", proceed)
        await session.send("Fetch.enable")

    def _is_main(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame is self.page.main_frame

    def _started(self, request: Request) -> None:
        if self._is_main(request):
            self._pending.clear()
            if self.trip.landed and request.redirected_from is None and request.method == "GET":
                self.trip.navigations.append(request.url)
        if request.resource_type in _WAITED_FOR:
            self._pending.add(request)
            self._quiet.clear()
            self._events += 1

    def _answered(self, response: Response) -> None:
        if self._is_main(response.request):
            self.trip.landed = without_fragment(response.url)
            self.trip.status, self.trip.headers = response.status, response.headers

    def _ended(self, request: Request) -> None:
        self._pending.discard(request)
        if not self._pending:
            self._quiet.set()

    def _failed(self, request: Request) -> None:
        self._ended(request)
        # The tunnel closes on what it blocks, and leaving a page aborts what it had open.
        if not any(sign in (request.failure or "") for sign in ("ABORTED", "EMPTY_RESPONSE", "TUNNEL")):
            self.trip.request_failures += 1
            if self._setup.log_request_failures:
                logger.info("In %r, the request for %r failed: %s", self.trip.url, request.url, request.failure)

    def _logged(self, message: ConsoleMessage) -> None:
        logger.info("Console of %r: %r", self.trip.url, message.text[:500])

    async def settle(self) -> None:
        """Wait until the page has loaded and has no request or short timer left, or for `idle_seconds`."""
        with suppress(Error):
            await self.page.wait_for_load_state("domcontentloaded", timeout=self.trip.navigation_seconds * 1000)
        end = time.monotonic() + self.trip.idle_seconds
        while (left := end - time.monotonic()) > 0 and not self.page.is_closed():
            events = self._events
            was_quiet = not self._pending
            try:
                self.shadow_html = await self.page.evaluate("ms => window.__blinkSettled?.(ms) ?? ''", left * 1000)
            except Error:  # the page has moved on to another
                await asyncio.sleep(0.02)
                continue
            if was_quiet and events == self._events:
                break
            with suppress(TimeoutError):
                if self._pending:
                    await asyncio.wait_for(self._quiet.wait(), end - time.monotonic())
        await asyncio.sleep(self.trip.pause_seconds)
        if self.trip.screenshot:
            with suppress(Error, OSError):
                await self.page.screenshot(path=self.trip.screenshot, timeout=5000)
