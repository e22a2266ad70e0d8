"""Start and stop one Chromium, with the Playwright driver that controls it."""

import asyncio
import os
import shutil
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from itertools import product
from pathlib import Path
from typing import Any

import psutil
from playwright.async_api import Browser, BrowserType, Error, Playwright, async_playwright

from blink.download.browser.programs import chromium_on_path
from blink.download.browser.render import NoBrowser
from blink.download.throttle import open_file_limit

START_SECONDS = 45
CLOSE_SECONDS = 5
_MIN_OPEN_FILES = 100  # with fewer, it hangs as it starts
_ARGUMENTS = (
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
    "--disable-quic",
    "--disable-gpu",
    # A tab keeps its frame from page to page. `--disable-features` would replace Playwright's own list.
    "--enable-features=RenderDocument:level/crashed-frame",
    # Nothing leaves but through blink's proxy.
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    # The checker requests images itself.
    "--blink-settings=imagesEnabled=false",
    "--disable-remote-fonts",
    "--autoplay-policy=user-gesture-required",
)

# Playwright does not name its driver's process, so it is known as the one that is new.
_starting_driver = asyncio.Lock()


class Chromium:
    """A browser provider for scrapy-playwright, whose start and end have deadlines.

    It starts the browser that BLINK_BROWSER names, or else Playwright's own, or else the one on PATH.
    """

    browser: Browser

    def __init__(self, headless: bool = True, arguments: Sequence[str] = ()) -> None:
        self._options: dict[str, Any] = {"headless": headless, "args": [*_ARGUMENTS, *arguments]}
        self._playwright: Playwright | None = None
        self._drivers: set[psutil.Process] = set()

    @property
    def is_alive(self) -> bool:
        with suppress(psutil.Error):
            return self.browser.is_connected() and all(each.status() != psutil.STATUS_ZOMBIE for each in self._drivers)
        return False

    async def start(self) -> None:
        """Raise `NoBrowser` if there is none, or it does not start in time."""
        if open_file_limit() < _MIN_OPEN_FILES:
            raise NoBrowser(f"Chromium cannot start with a limit of {open_file_limit()} open files (ulimit -n)")
        _ignore_errors_of_dead_driver(asyncio.get_running_loop())
        try:
            async with asyncio.timeout(START_SECONDS):
                self._playwright = await self._start_driver()
                self.browser = await self._launch(self._playwright.chromium)
        except BaseException as error:
            await self.close()
            if isinstance(error, NoBrowser) or not isinstance(error, Exception):
                raise
            why = str(error).partition("\n")[0] or f"it gave no sign of life for {START_SECONDS} s"
            raise NoBrowser(f"Chromium does not start: {why}") from None

    async def launch_browser(self) -> Browser:
        return self.browser

    async def close(self) -> None:
        """End the browser and the driver, by force if they do not answer."""
        processes = list(self._drivers)
        for driver in self._drivers:
            with suppress(psutil.Error):
                processes += driver.children(recursive=True)
        playwright, self._playwright, self._drivers = self._playwright, None, set()
        try:
            with suppress(Exception):  # a dead driver raises plain exceptions
                async with asyncio.timeout(CLOSE_SECONDS):
                    if playwright:
                        await playwright.stop()
        finally:
            for process in processes:
                with suppress(psutil.Error):
                    process.kill()

    async def _start_driver(self) -> Playwright:
        async with _starting_driver:
            before = _running_drivers()
            try:
                return await async_playwright().start()
            finally:
                self._drivers = _running_drivers() - before

    async def _launch(self, chromium: BrowserType) -> Browser:
        programs: list[str | None] = list(chromium_on_path(self._options["headless"]))
        if named := os.environ.get("BLINK_BROWSER"):
            programs = [shutil.which(named) or named]
        elif any(Path(chromium.executable_path).parents[2].glob("chromium*")):
            # A launch that fails leaves temporary folders behind, so Playwright's own is tried only if it has one.
            programs.insert(0, None)
        failure = "no Chromium is installed"
        # Chromium's sandbox does not start as root, nor in many containers.
        for program, sandbox in product(programs, (True, False) if os.geteuid() else (False,)):
            try:
                return await chromium.launch(
                    executable_path=program, chromium_sandbox=sandbox, handle_sigint=False, **self._options
                )
            except Error as error:
                if "doesn't exist" not in error.message or named:
                    failure = f"Chromium does not start: {error.message.splitlines()[0]}"
        raise NoBrowser(failure)


@cache
def _ignore_errors_of_dead_driver(loop: asyncio.AbstractEventLoop) -> None:
    """Keep the tasks that Playwright abandons when its driver ends out of the log. Other errors pass as before."""
    earlier = loop.get_exception_handler()

    def handle(loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        error = context.get("exception")
        if (
            isinstance(error, Error)
            or "from the driver" in str(error)
            or "send_message_to_server" in context["message"]
        ):
            return
        if earlier:
            earlier(loop, context)
        else:
            loop.default_exception_handler(context)

    loop.set_exception_handler(handle)


def _running_drivers() -> set[psutil.Process]:
    found = set()
    with suppress(OSError, psutil.Error):
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                if "run-driver" in child.cmdline():
                    found.add(child)
    return found


async def browser_version() -> str:
    """Start the browser that a run would start, and return its version. Raises `NoBrowser`."""
    chromium = Chromium()
    await chromium.start()
    await chromium.close()
    return chromium.browser.version
