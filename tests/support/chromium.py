"""Visit pages in a real browser."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect, sync_playwright

from blink.download.browser.programs import chromium_on_path


def in_chromium(visit):
    """In a thread, since Playwright needs an event loop of its own. Returns the pages' script and policy errors."""
    if not chromium_on_path():
        pytest.skip("Chromium is not installed")

    def run():
        with sync_playwright() as playwright:
            flags = ["--disable-background-networking"]
            browser = playwright.chromium.launch(executable_path=chromium_on_path()[0], args=flags)
            page = browser.new_context().new_page()
            errors = []
            page.on("pageerror", errors.append)
            page.on("console", lambda message: message.type == "error" and errors.append(message.text))
            expect.set_options(timeout=60_000)
            visit(page)
            return errors

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(run).result()
