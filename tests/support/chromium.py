"""Visit pages in a real browser."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import pytest
from playwright.sync_api import expect, sync_playwright

from blink.download.browser.programs import chromium_on_path

_thread = ThreadPoolExecutor(1)  # Playwright needs an event loop of its own


@cache
def _browser():
    """One for all tests of this process. It ends with the process."""
    flags = ["--disable-background-networking"]
    return sync_playwright().start().chromium.launch(executable_path=chromium_on_path()[0], args=flags)


def in_chromium(visit):
    """Call `visit(page)` with no cookies or storage. Returns the pages' script and policy errors."""
    if not chromium_on_path():
        pytest.skip("Chromium is not installed")

    def run():
        page, errors = _browser().new_context().new_page(), []
        page.on("pageerror", errors.append)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        expect.set_options(timeout=60_000)
        try:
            visit(page)
            return list(errors)
        finally:
            for context in _browser().contexts:
                context.close()

    return _thread.submit(run).result()
