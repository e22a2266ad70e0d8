"""One run, from its first request to its last stored result."""

import asyncio
import os
from contextlib import suppress
from hashlib import blake2b

from scrapy.crawler import Crawler

from blink.check.cache import VerdictCache
from blink.check.checker import Checker
from blink.check.tracker import LinkTracker
from blink.control import Stopped
from blink.download.session import Session
from blink.items import LinkItem, PageItem
from blink.job.model import Job
from blink.links.scope import Scope
from blink.model.runs import IncompleteReason
from blink.runs.plan import RunPlan
from blink.runs.recorder import SiteSummary

_NETWORK_TEST_SECONDS = 1  # after Ctrl-C


class Run:
    """The checker, the link tracker and the recorder that the spiders and pipelines of one run share."""

    def __init__(self, plan: RunPlan, crawler: Crawler) -> None:
        self.plan, self.stats, self.control = plan, plan.stats, plan.control
        self.session = Session(crawler, plan.job, _scope_of(plan), plan.stats, plan.control, plan.options)
        self.checker = Checker(self.session)
        self._cache = VerdictCache(plan.cache_path, plan.job.link_check.cache_hours, self._cache_key, plan.uncached)
        self.tracker = LinkTracker(self.checker, self._cache, plan.check_external, plan.warned)
        self.tracker.ready += plan.carried
        self.external: asyncio.Queue[list[str] | None] = asyncio.Queue()  # for the links spider; None is the end
        self.summary = SiteSummary()
        self.unrecorded = 0  # items that a spider has yielded, and that have not reached the recorder
        self._network_down = False

    async def open(self) -> None:
        if self.plan.links is None and (seconds := self.plan.job.crawl.max_runtime_seconds):
            self.control.stop_after(seconds, f"The crawl stopped at its limit of {seconds:g} seconds.")
        await self.session.open()
        with suppress(Stopped), self.control.stoppable():
            await self.checker.login.open()

    async def record_page(self, page: PageItem) -> None:
        self.unrecorded -= 1
        try:
            if self.control.error is None:
                await self.plan.recorder.add_page(page)
        except Exception as error:
            self.control.fail(error)

    def record_links(self, links: list[LinkItem]) -> None:
        self.unrecorded -= len(links)
        for link in links:
            self.plan.recorder.add_link(link)

    async def finish_checks(self) -> None:
        """Wait for the last verdicts and make them final, while the downloader is still open."""
        self.external.put_nowait(None)
        await self.control.join()
        interrupted = self.stats.message_for(IncompleteReason.INTERRUPTED, IncompleteReason.FAILED)
        with suppress(TimeoutError):
            async with asyncio.timeout(_NETWORK_TEST_SECONDS if interrupted else None):
                self._network_down = await self.session.network.is_down()
        with suppress(Stopped), self.control.stoppable():
            if not self._network_down:
                await self.plan.recorder.look_for_moves(self.checker, self.tracker)
        if not self.control.stopped:
            await self.session.browser.persist_state()
        self.control.finish()
        if self.tracker.unresolved and not self.stats.incomplete:
            self._report_dropped()
        self.tracker.finish(self._network_down)

    async def close(self) -> None:
        """Store what is left, and end the run in the recorder."""
        self.control.finish()
        self.stats.site_window = self.session.hosts.site_concurrency or None
        self.checker.close()
        if self._network_down:
            message = "blink's own network is down, so no link is blamed for it."
            self.stats.mark_incomplete(IncompleteReason.NETWORK_DOWN, message)
        if self.unrecorded and not self.control.stopped:
            self._report_dropped()
        try:
            self.tracker.finish(self._network_down)
            self.record_links(self.tracker.take_ready())
            self._cache.save()
            await self.plan.recorder.finish(self.stats, self.summary)
            if memory := self.plan.options.memory:
                memory.close(drop_unused=not self.stats.incomplete)
        except Exception as error:
            self.control.fail(error)

    def _report_dropped(self) -> None:
        self.stats.mark_incomplete(IncompleteReason.DROPPED, "A middleware dropped some requests or items.")

    def _cache_key(self) -> str:
        """Return a hash of the settings that a verdict depends on."""
        check = self.plan.job.link_check
        settings = (check.implementation, check.follow_redirects, check.hosts, check.remap, check.target_url_policy)
        trust = (check.allow_addresses, self.session.guard.policy.site_is_private, os.environ.get("SSL_CERT_FILE"))
        return blake2b(repr((settings, trust)).encode(), digest_size=4).hexdigest()


def scope_of(job: Job, follows_start: bool = False) -> Scope:
    target, extensions = job.target, job.crawl.allowed_extensions
    return Scope(
        target.allowed_domains, subdomains=target.follow_subdomains, extensions=extensions, follows_start=follows_start
    )


def _scope_of(plan: RunPlan) -> Scope:
    return scope_of(plan.job, follows_start=plan.job.target.scope == "folder" and plan.links is None)
