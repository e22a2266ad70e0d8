"""scrapy-playwright's download handler, made to start late, to use its tabs again and to outlive a crash."""

import asyncio
import os
import shutil
from contextlib import suppress
from itertools import product
from typing import Any

from playwright.async_api import Browser, Error, Page
from playwright.async_api import TimeoutError as PlaywrightTimeout
from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import Settings
from scrapy_playwright.handler import Config, ScrapyPlaywrightDownloadHandler
from scrapy_playwright.provider import PlaywrightBrowserProvider

from blink.check.browser.programs import chromium_on_path
from blink.check.browser.tab import Tab
from blink.check.browser.trip import NoBrowser, Trip

_ARGUMENTS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--disable-gpu",
    # Nothing leaves but through the tunnel.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # The checker asks for images itself.
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--autoplay-policy=user-gesture-required",
)
_GRACE_SECONDS = 3


class InstalledChromium(PlaywrightBrowserProvider):  # type: ignore[misc]
    """The browser that BLINK_BROWSER names, or else Playwright's own, or else the one on PATH."""

    async def launch_browser(self) -> Browser:
        options = self.config.launch_options
        named = os.environ.get("BLINK_BROWSER")
        programs = [shutil.which(named) or named] if named else [None, *chromium_on_path(options["headless"])]
        failure = "no Chromium is installed"
        # Chromium's sandbox does not start as root, nor in many containers.
        for program, sandbox in product(programs, (True, False) if os.geteuid() else (False,)):
            try:
                launching = self.browser_type.launch(executable_path=program, chromium_sandbox=sandbox, **options)
                browser: Browser = await launching
            except Error as error:
                if "doesn't exist" not in error.message or named:
                    failure = f"Chromium does not start: {error.message.splitlines()[0]}"
            else:
                return browser
        raise NoBrowser(failure)


async def browser_version() -> str:
    """Start the browser that a run would start. Raises `NoBrowser`."""
    provider = InstalledChromium(Config.from_settings(Settings()))
    provider.config.launch_options = {"headless": True, "args": _ARGUMENTS}
    await provider.start()
    try:
        browser = await provider.launch_browser()
        await browser.close()
        return browser.version
    finally:
        await provider.close()


def _hush_dead_driver(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
    """Ctrl-C kills a driver that is still starting, and Playwright leaves its own tasks to fail unheard."""
    error = context.get("exception")
    if not isinstance(error, Error) and "from the driver" not in str(error):
        loop.default_exception_handler(context)


class BrowserHandler(ScrapyPlaywrightDownloadHandler):  # type: ignore[misc]
    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        self.browser_provider_cls = InstalledChromium
        self.config.max_pages_per_context = 1000  # the checker keeps the count low
        self.config.download_timeout_secs = 1
        self.config.target_closed_max_retries = 1
        self._starting = asyncio.Lock()
        self._idle_tabs: list[Tab] = []
        self._tabs: dict[Page, Tab] = {}

    async def download_request(self, request: Request) -> Response:
        if request.url == "about:state":
            request.meta["storage_state"] = await self.storage_state()
            return Response(request.url)
        trip: Trip = request.meta["trip"]
        keys = ",".join(sorted(trip.setup.trusted_keys))
        async with self._starting:
            if trip.restart_first and hasattr(self, "browser"):
                await self._restart(trip)
            self.config.launch_options = {
                "headless": trip.setup.headless,
                "args": [*_ARGUMENTS, *([f"--ignore-certificate-errors-spki-list={keys}"] if keys else [])],
                "handle_sigint": False,
            }
            if not hasattr(self, "browser_provider"):
                try:
                    await self._launch()
                except BaseException:
                    asyncio.get_running_loop().set_exception_handler(_hush_dead_driver)
                    raise
        request.meta.update(
            playwright=True,
            playwright_include_page=True,
            playwright_context_kwargs=trip.setup.context,
            playwright_page_goto_kwargs={"wait_until": trip.wait_until, "timeout": trip.navigation_seconds * 1000},
        )
        try:
            response: Response = await super().download_request(request)
        except (Error, RuntimeError, TimeoutError) as error:
            trip.timed_out = isinstance(error, PlaywrightTimeout | TimeoutError)
            trip.error = (str(error) or "the page hangs").splitlines()[0].removeprefix("Page.goto: ").split(" at ")[0]
            return Response(request.url)
        return response

    async def _restart(self, trip: Trip) -> None:
        trip.setup.context["storage_state"] = await self.storage_state() or trip.setup.context["storage_state"]
        await self.browser.close()
        for _ in range(100):  # the base class forgets the browser on hearing that it has gone
            if not hasattr(self, "browser"):
                break
            await asyncio.sleep(0.02)

    async def storage_state(self) -> Any:
        for wrapper in self.context_wrappers.values():
            with suppress(Error):
                return await wrapper.context.storage_state()
        return None

    async def _download_request_with_retry(self, request: Request, spider: Spider) -> Response:
        """Unlike the base class, route no request through Python: that is slow, and turns off the browser's cache."""
        trip: Trip = request.meta["trip"]
        self._idle_tabs = [tab for tab in self._idle_tabs if not tab.page.is_closed()]
        tab = self._idle_tabs.pop() if self._idle_tabs else await Tab.on(await self._create_page(request, spider), trip)
        tab.begin(trip)
        self._tabs[tab.page] = tab
        try:
            # A script that never yields would hold every call into the page for ever.
            async with asyncio.timeout(
                trip.navigation_seconds + trip.idle_seconds + trip.pause_seconds + _GRACE_SECONDS
            ):
                response: Response = await self._download_request_with_page(request, tab.page, spider)
        except BaseException:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(tab.page.close(), _GRACE_SECONDS)
            raise
        finally:
            del self._tabs[tab.page]
        trip.html = (getattr(response, "text", "") + tab.shadow_html).encode(errors="replace")
        self._idle_tabs.append(tab)
        return response

    async def _apply_page_methods(self, page: Page, request: Request, spider: Spider) -> None:
        await self._tabs[page].settle()

    async def _close(self) -> None:
        with suppress(Error):
            await super()._close()
