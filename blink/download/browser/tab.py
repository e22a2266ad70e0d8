"""One browser tab, which follows what happens in it and is used again for the next page."""

import asyncio
import logging
import time
from contextlib import suppress
from importlib.resources import files

from playwright.async_api import ConsoleMessage, Error, Page, Request, Response

from blink.download.browser.render import BrowserSetup, PageLoad
from blink.download.validators import validators_in
from blink.links.urls import without_fragment

logger = logging.getLogger(__name__)

_DATA = ("xhr", "fetch")
_WAITED_FOR = ("document", "script", *_DATA)
_FINAL_STATUSES = (400, 404, 410, 422)  # a visitor would get these too


class Tab:
    """Records the requests and navigations of a page, and waits until it has settled."""

    load: PageLoad

    def __init__(self, setup: BrowserSetup) -> None:
        self.page: Page | None = None
        self._setup = setup
        self.shadow_html = ""
        self._pending: set[Request] = set()
        self._quiet = asyncio.Event()
        self._events = 0
        self._still_loading = False

    async def attach(self, page: Page) -> None:
        self.page = page
        page.on("request", self._started)
        page.on("response", self._responded)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._failed)
        page.on("load", self._loaded)
        page.on("popup", lambda popup: popup.close())
        if self._setup.log_console:
            page.on("console", self._logged)
        scripts = (files(__package__).joinpath(name).read_text() for name in ("watch.js", "buttons.js"))
        await page.add_init_script("".join(scripts) + self._setup.script)

    async def begin(self, load: PageLoad) -> None:
        if self.page and "#" in load.url:
            with suppress(Error):  # or only the fragment might change, and nothing load
                await self.page.goto("about:blank", timeout=load.navigation_seconds * 1000)
        self.load, self.shadow_html = load, ""
        self._pending.clear()

    def _is_main(self, request: Request) -> bool:
        return request.is_navigation_request() and request.frame.parent_frame is None

    def _started(self, request: Request) -> None:
        if self._is_main(request):
            self._pending.clear()
            self._still_loading = True
            if self.load.landed and request.redirected_from is None and request.method == "GET":
                self.load.navigations.append(request.url)
        if request.resource_type in _WAITED_FOR:
            self._pending.add(request)
            self._quiet.clear()
            self._events += 1

    def _loaded(self, _: Page) -> None:
        self._still_loading = False

    def _responded(self, response: Response) -> None:
        if self._is_main(response.request):
            self.load.landed = without_fragment(response.url)
            self.load.status, self.load.headers = response.status, response.headers
        if response.status >= 400 and response.status not in _FINAL_STATUSES:
            self._note_missing_data(response.request)
        self._depend_on(response.request, response)

    def _note_missing_data(self, request: Request) -> None:
        self.load.lacks_data |= request.resource_type in _DATA and request in self._pending

    def _depend_on(self, request: Request, response: Response | None) -> None:
        """Note something that the page's DOM may depend on."""
        if self.load.dependencies is None or request not in self._pending or request.frame.parent_frame:
            return
        if request.method == "GET":
            status, headers = (response.status, response.headers) if response else (None, {})
            loaded = ((url := without_fragment(request.url)), status, *validators_in(headers))
            if status == 200 and request.resource_type != "document":
                self._setup.cached[url] = loaded
            self.load.dependencies.add(self._setup.cached.get(url, loaded) if status == 304 else loaded)
        elif response:
            self.load.dependencies = None

    def _ended(self, request: Request) -> None:
        self._pending.discard(request)
        if not self._pending:
            self._quiet.set()

    def _failed(self, request: Request) -> None:
        self._depend_on(request, None)
        # A script gives up requests of its own, such as those of the pages that it loads ahead.
        if "ERR_ABORTED" not in (request.failure or ""):
            self._note_missing_data(request)
        self._ended(request)
        # The proxy closes on what it blocks, and leaving a page aborts what it had open.
        if not any(
            sign in (request.failure or "") for sign in ("ABORTED", "BLOCKED_BY_CLIENT", "EMPTY_RESPONSE", "TUNNEL")
        ):
            self.load.request_failures += 1
            if self._setup.log_request_failures:
                logger.info("In %r, the request for %r failed: %s", self.load.url, request.url, request.failure)

    def _logged(self, message: ConsoleMessage) -> None:
        logger.info("Console of %r: %r", self.load.url, message.text[:500])

    async def settle(self, page: Page) -> None:
        """Wait until the page has loaded and has no request or short timer left, or for `idle_seconds`."""
        with suppress(Error):
            await page.wait_for_load_state("domcontentloaded", timeout=self.load.navigation_seconds * 1000)
        end = time.monotonic() + self.load.idle_seconds
        while (left := end - time.monotonic()) > 0 and not page.is_closed():
            events = self._events
            was_quiet = not self._pending
            try:
                self.shadow_html = await page.evaluate("ms => window.__blinkSettled?.(ms) ?? ''", left * 1000)
            except Error:  # the page has moved on to another
                await asyncio.sleep(0.02)
                continue
            if was_quiet and events == self._events:
                break
            with suppress(TimeoutError):
                if self._pending:
                    await asyncio.wait_for(self._quiet.wait(), end - time.monotonic())
        await asyncio.sleep(self.load.pause_seconds)
        if left <= 0 or self._pending:
            self.load.dependencies, self.load.lacks_data = None, self.load.lacks_data or bool(self._pending)
        self.load.location = page.url
        if self.load.screenshot:
            with suppress(Error, OSError):
                await page.screenshot(path=self.load.screenshot, timeout=5000)
        if self._still_loading:
            # scrapy-playwright now waits for the load event, and gives no content if that does not come at once.
            self.load.html = (await page.content() + self.shadow_html).encode(errors="replace")
