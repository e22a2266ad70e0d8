"""Save a screenshot or the HTML of a page that failed."""

import re
import time
from dataclasses import replace
from pathlib import Path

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
        self._count = 0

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
        self._count += 1
        if self._count > MAX_SCREENSHOTS:
            return failure
        path = path.with_stem(f"{path.stem}{self._count:02}") if path.exists() else path
        path.touch()  # another failure may come within the same millisecond
        await self._browser.open(result.url, screenshot=path)
        if path.stat().st_size:
            return replace(failure, screenshot=path.name)
        path.unlink()
        return failure
