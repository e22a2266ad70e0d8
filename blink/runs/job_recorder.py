"""Record a job's run in its store, and then raise its alerts."""

import asyncio
import logging
from collections.abc import Container, Sequence
from typing import TYPE_CHECKING

from blink import __version__
from blink.errors import BlinkError
from blink.items import CheckedPage, LinkItem, PageItem
from blink.job import paths
from blink.job.model import Job
from blink.job.site_login import read_login
from blink.links.redact import is_redacted, redact
from blink.model.pages import KnownPage
from blink.model.runs import RunKind, RunStats
from blink.runs.after_run import after_failure, after_run
from blink.runs.moves.job import JobMoves
from blink.runs.recorder import Listener, Recorder, SiteSummary
from blink.runs.retention import apply_retention
from blink.runs.site_rules import site_rules
from blink.runs.summary import summary_lines
from blink.runs.writer.client import WriterClient
from blink.runs.writer.messages import WriterConfig
from blink.store.db.blobs import digest_of
from blink.store.db.job_store import JobStore
from blink.store.history.files import robots_copies, save_robots_copies
from blink.store.history.page_writes import OUTLINE_FORMAT, PackedPage, reusable_pages
from blink.store.history.runs import Claim, Status, StoredRun, find_run
from blink.store.history.verdicts import FAILING
from blink.store.state.ignore_rules import all_rules, rule_for
from blink.store.state.link_access import save_access
from blink.util.permissions import restrict_folder

if TYPE_CHECKING:
    from blink.check.checker import Checker
    from blink.check.tracker import LinkTracker

log = logging.getLogger(__name__)


def settings_fingerprint(job: Job) -> str:
    """Return a hash of the settings that a stored page depends on. After a change, every page is read afresh."""
    content, crawl, versions = job.content, job.crawl, (__version__, OUTLINE_FORMAT)
    stored = (content.extract_main_text, content.main_text_extractor, content.store_rendered_html)
    # Links are looked at more closely when there are credentials.
    credentials = (
        job.target.auth,
        (login := read_login(job)) and login.at,
        sorted(crawl.browser.extra_http_headers),
        bool(crawl.browser.storage_state_path),
        "@" in job.target.base_url,
        [(rule.match, sorted({**rule.headers, **rule.headers_env})) for rule in job.link_check.hosts],
    )
    reading = (crawl.render_mode, crawl.url_normalization, crawl.copy_families, crawl.read_families)
    return f"{digest_of(repr((versions, stored, reading, credentials))):x}"


def writer_config(job: Job, store: JobStore, crawl: Claim | None, check: Claim | None) -> WriterConfig:
    assert store.database.location
    return WriterConfig(
        store.database.location,
        store.name,
        crawl,
        check,
        job.content,
        settings_fingerprint(job),
        job.link_check.tolerance.by_category,
        site_rules(job),
        job.crawl.url_normalization.external.store_raw_href,
    )


class JobRecorder(Recorder):
    """Writes a crawl, a link check, or both at once. It closes the store when it finishes."""

    def __init__(
        self,
        job: Job,
        store: JobStore,
        writer: WriterClient,
        crawl: Claim | None,
        check: Claim | None,
        listener: Listener | None,
        extra_links: Sequence[str] = (),
        read_order: Sequence[str] = (),
    ) -> None:
        self._job, self._store, self._writer = job, store, writer
        self._config = writer_config(job, store, crawl, check)._replace(extra_links=extra_links, read_order=read_order)
        # Read now and kept packed: a query for each page would cost more than the request that it saves.
        self._known: dict[str, PackedPage] = {}
        with store.read() as db:
            self._rules = [rule for rule in all_rules(db) if rule.active]
            self.robots_copies = robots_copies(db)
            if crawl:
                self._known = reusable_pages(db, self._config.fingerprint, crawl.step.number)
        self._listener, self._moves = listener, JobMoves(job, store, crawl, check)
        self._ended: list[StoredRun] = []  # after `finish`: the crawl, then the check
        self._summary: list[str] = []
        self.stats = RunStats()
        writer.start(self._config, self.stats)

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
        self._moves.add_page(page)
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
        await self._moves.look(checker, tracker, self._rules)

    async def finish(self, stats: RunStats, summary: SiteSummary) -> None:
        try:
            await self._close(summary)
            await asyncio.to_thread(self._publish, summary)
            await asyncio.to_thread(self._clear_up)
        finally:
            self._store.database.close()
            restrict_folder(paths.data_dir(self._job))  # the browser writes its screenshots with the usual mode
            for line in self._summary:
                log.info("%s", line)
            if self._listener:
                self._listener.run_ended(self._summary)
        if error := self._ended[0].error:
            raise BlinkError(f"{error} No verdict of this run counts.")

    async def _close(self, summary: SiteSummary) -> None:
        try:
            await self._writer.close(summary)
        except BlinkError as error:
            kind = RunKind.CRAWL if self._config.crawl else RunKind.CHECK
            await asyncio.to_thread(after_failure, self._job, self._store, kind, error)
            raise

    def _publish(self, summary: SiteSummary) -> None:
        claims = [claim for claim in (self._config.crawl, self._config.check) if claim]
        with self._store.write() as db:
            save_robots_copies(db, self.robots_copies)
            if self._config.crawl:
                save_access(db, summary.access, is_whole_site=not self.stats.incomplete)
            self._ended = [run for claim in claims if (run := find_run(db, claim.kind, claim.step.number))]
        self._summary = summary_lines(self._ended)
        try:
            self._summary[:0] = self._moves.record(self._ended[0])
        finally:
            after_run(self._job, self._store, self._ended)

    def _clear_up(self) -> None:
        if self._ended[0].status is Status.FINISHED:
            apply_retention(self._job, self._store)
        self._store.database.tidy()
