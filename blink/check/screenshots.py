"""Save a screenshot or the HTML of a page that failed."""

import asyncio
import re
import time
from dataclasses import replace
from pathlib import Path

from blink.control import shared_task
from blink.download.browser.browser import Browser
from blink.job.model import Job
from blink.links.redact import redact_bytes
from blink.links.response import HttpResult
from blink.links.urls import host_of
from blink.links.verdicts import Finding, Reason

MAX_SCREENSHOTS = 50  # in one run


class Screenshots:
    """Writes the evidence that a job asks for to its artifacts folder."""

    def __init__(self, job: Job, browser: Browser, folder: Path | None) -> None:
        self._job, self._browser, self._folder = job, browser, folder
        self._taken: dict[tuple[int, int | str], asyncio.Task[str | None]] = {}

    async def save(self, result: HttpResult, failure: Finding, internal: bool) -> Finding:
        """Return the failure, with the name of its screenshot if one was taken."""
        if self._folder is None or result.status is None:
            return failure
        settings, stamp = self._job.crawl.observability, time.time_ns() // 1_000_000
        host = re.sub(r"[^\w.-]", "_", host_of(result.url))
        path = self._folder / (f"render-{stamp}.png" if internal else f"linkcheck-failure-{host}-{stamp}.png")
        if internal and settings.save_failure_html and result.body:
            path.with_suffix(".html").write_bytes(redact_bytes(result.body))
        wanted = settings.save_failure_screenshot if internal else self._job.link_check.save_failure_screenshot
        if not wanted or not result.is_html or failure.reason is Reason.RATE_LIMITED:
            return failure
        if not self._browser.may_decide(result.url):
            return failure
        if internal and not self._browser.has_started and failure.reason in (Reason.NOT_FOUND, Reason.GONE):
            return failure  # its picture is not worth the half gigabyte that a browser takes
        page = result.status, hash(result.body) if internal else result.url  # a site shows one error page for many
        if page not in self._taken and len(self._taken) < MAX_SCREENSHOTS:
            path = path.with_stem(f"{path.stem}{len(self._taken):02}") if path.exists() else path
            path.touch()  # another failure may come within the same millisecond
            self._taken[page] = shared_task(self._take(result.url, path))
        return replace(failure, screenshot=await asyncio.shield(self._taken[page])) if page in self._taken else failure

    async def _take(self, url: str, path: Path) -> str | None:
        await self._browser.open(url, screenshot=path)
        if path.stat().st_size:
            return path.name
        path.unlink()
        return None
