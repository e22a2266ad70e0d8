"""Send the results of a job's run to its writer, which stores them and then raises the alerts."""

import asyncio
import logging
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING

from blink.errors import BlinkError
from blink.items import CheckedPage, LinkItem, PageItem
from blink.job import paths
from blink.job.model import Job
from blink.links.redact import is_redacted, redact
from blink.links.urls import is_route
from blink.links.verdicts import FAILING, Finding
from blink.model.moves import Move
from blink.model.pages import KnownPage
from blink.model.runs import RunKind, RunStats
from blink.runs.job_failure import announce_failure
from blink.runs.moves.requests import dead_links, probe_own_pages, search_other_sites
from blink.runs.recorder import Listener, Recorder, SiteSummary
from blink.runs.writer.client import WriterClient
from blink.runs.writer.messages import SiteMemory
from blink.store.history.outlines import PackedPage
from blink.store.state.ignore_matching import rule_for
from blink.util.permissions import restrict_folder

if TYPE_CHECKING:
    from blink.check.checker import Checker
    from blink.check.tracker import LinkTracker

log = logging.getLogger(__name__)


class JobRecorder(Recorder):
    """Records a crawl, a link check, or both at once. It ends the writer when it finishes."""

    def __init__(
        self,
        job: Job,
        db: str | Path | None,
        writer: WriterClient,
        memory: SiteMemory,
        listener: Listener | None,
        known: dict[str, PackedPage] | None = None,
    ) -> None:
        """Only a crawl has `known` pages."""
        self._job, self._db, self._writer, self._listener = job, db, writer, listener
        self._rules, self._robots_copies = memory.rules, memory.robots_copies
        self._kind, self._known = RunKind.CHECK if known is None else RunKind.CRAWL, known or {}
        self._read: set[str] = set()
        self._probes: dict[str, Finding] = {}
        self._searched: list[Move] = []
        self._summary: list[str] = []
        self.stats = RunStats()
        writer.start(self.stats)

    def known_urls(self, working: Container[str]) -> list[str]:
        """Return the stored pages that worked last time, in the order in which they were first found."""
        return [url for url in self._known if url in working and not is_redacted(url)]

    def known_page(self, url: str) -> KnownPage | None:
        """Return what an earlier run read at `url`."""
        packed = self._known.get(url)
        known = packed.unpacked() if packed else None
        # Only the page itself holds the secrets of its links.
        return None if known and is_redacted("\n".join(known.outline.links + known.script_links)) else known

    async def add_page(self, page: PageItem) -> None:
        self._known.pop(page.url, None)
        if not (page.finding.reason or page.is_asset or is_route(page.url)):
            self._read.add(page.url)
        if self._listener:
            self._listener.page_read(page, self.stats)
        await self._writer.add_page(page)

    def add_link(self, link: LinkItem) -> None:
        if self._listener:
            is_failure = link.finding.verdict in FAILING and not rule_for(self._rules, redact(link.url))
            self._listener.link_checked(link, is_failure)
        self._writer.add_link(link)

    async def add_checked_page(self, page: CheckedPage) -> None:
        await self._writer.add_checked_page(page)

    async def look_for_moves(self, checker: "Checker", tracker: "LinkTracker") -> None:
        store = self._writer.store
        if self._kind is RunKind.CRAWL:
            pages, moves = await asyncio.to_thread(store.own_pages)
            await probe_own_pages(checker, tracker, self._read, pages, moves, self._probes)
        if dead := dead_links(checker, tracker, self._rules):
            search = await asyncio.to_thread(store.to_search_for, dead)
            self._searched = await search_other_sites(checker, tracker, search)

    async def finish(self, stats: RunStats, summary: SiteSummary) -> None:
        try:
            await self._save_the_rest(summary)
            error = await asyncio.to_thread(self._publish)
        finally:
            await asyncio.to_thread(self._writer.close)
            restrict_folder(paths.data_dir(self._job))  # the browser writes its screenshots with the usual mode
            for line in self._summary:
                log.info("%s", line)
            if self._listener:
                self._listener.run_ended(self._summary)
        if error:
            raise BlinkError(f"{error} No verdict of this run counts.")

    async def _save_the_rest(self, summary: SiteSummary) -> None:
        try:
            await self._writer.flush(summary)
        except BlinkError as error:
            await asyncio.to_thread(announce_failure, self._job, self._db, self._kind, error)
            raise

    def _publish(self) -> str | None:
        store = self._writer.store
        self._summary, error = store.end(self._robots_copies)
        try:
            self._summary[:0] = store.record_moves(self._probes, self._searched)
        finally:
            store.publish()
        return error
