"""Write the pages and verdicts of one run to the store."""

from collections.abc import Callable, Collection, Sequence
from datetime import datetime
from typing import TypeVar

from blink.errors import BlinkError
from blink.extract.registry import positions_in
from blink.items import LinkItem, PageItem
from blink.links.verdicts import FAILING, Reason, Verdict
from blink.model.pages import with_absolute_hrefs
from blink.model.runs import IncompleteReason, RunKind, RunStats
from blink.runs.recorder import SiteSummary
from blink.runs.writer.config import WriterConfig
from blink.runs.writer.decisions import Decider
from blink.runs.writer.fingerprints import PageMemory
from blink.runs.writer.messages import WriteBatch
from blink.runs.writer.quality import quality_of
from blink.runs.writer.redaction import RunRedactor, redact_positions
from blink.runs.writer.texts import TextComparer
from blink.store.db.database import retry_if_busy
from blink.store.db.event_order import next_update
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.db.packing import digest_of
from blink.store.db.urls import UrlNumbers, url_numbers
from blink.store.history.page_writes import NewBody, PageRecord, save_pages, stored_bodies
from blink.store.history.runs import Counts, Status, checks_of, end_run, existing_run, note_progress
from blink.store.history.shared_links import SharedLinkFinder
from blink.store.history.texts import NewText, save_texts
from blink.store.history.verdicts import Outcome, count_outcomes, save_outcomes
from blink.store.state.fingerprints import SeenPage, save_seen_pages
from blink.store.state.ignored_links import Ignores
from blink.store.state.pages import ReadQuality
from blink.store.state.streaks import read_streaks, replace_streaks
from blink.store.updates.apply import RunFacts, apply_run
from blink.store.updates.crawls import CrawlFacts
from blink.util.clock import now

T = TypeVar("T")

_LOW_HALF = 2**32 - 1


class Writer:
    """Stores the batches of one run, and at its end applies the run to the site's state."""

    def __init__(self, store: JobStore, config: WriterConfig) -> None:
        self._store, self._config = store, config
        self._claims = config.claims
        self._numbers = UrlNumbers()
        self._redactor = RunRedactor()
        self._shared = SharedLinkFinder()
        self._observed: dict[str, Outcome] = {}  # before ignores
        self._qualities: dict[str, ReadQuality] = {}
        with store.read() as db:
            self._started_at = next_update(db)
            self._ignores, self._memory = Ignores(db), PageMemory(db)
            self._decider = Decider(config.tolerance, read_streaks(db), now(), self._is_recheck(db))

    def _is_recheck(self, db: JobDb) -> bool:
        """Return whether this run checks a crawl that has been checked before."""
        if self._config.crawl or not self._config.check:
            return False
        crawl = existing_run(db, RunKind.CHECK, self._config.check.step.number).crawl
        return any(check.status in (Status.FINISHED, Status.INTERRUPTED) for check in checks_of(db, crawl))

    def save(self, batch: WriteBatch) -> None:
        records, texts = self._records(batch) if batch.pages else ([], {})
        own = () if self._config.content.extract_main_text else [page for page, _, body in records if body]
        has_pages = own or batch.checked_pages
        seen = self._read(lambda db: self._memory.compare(db, batch.checked_pages, own)) if has_pages else {}
        batch = batch._replace(links=list(map(self._memory.annotated, self._redactor.links(batch.links))))
        retry_if_busy(lambda: self._write(batch, records, texts, seen))

    def abandon(self, status: Status, error: str | None = None) -> None:
        with self._store.write() as db:
            for claim in self._claims:
                end_run(db, claim, status, count_outcomes(db, claim.kind, claim.step.number), error)

    def _records(self, batch: WriteBatch) -> tuple[list[PageRecord], dict[str, NewText]]:
        """Work out what to store of each page. That is slow, so it holds no lock."""
        pages = [(page, storable) for page in batch.pages if (storable := self._redactor.page(page))]
        self._qualities.update(
            (storable.url, quality_of(page))
            for page, storable in pages
            if page.body or page.rendered or page.unrendered
        )

        stored = self._read(lambda db: stored_bodies(db, [storable.url for _, storable in pages]))
        usable = {url: body.digest for url, body in stored.items() if body.fingerprint == self._config.fingerprint}
        records = [self._record(page, storable, usable.get(storable.url)) for page, storable in pages]
        content, claim = self._config.content, self._config.crawl
        new = {page.url: page for page, _, body in records if body and not page.is_asset}
        if not (new and claim and (content.extract_main_text or content.store_rendered_html)):
            return records, {}
        same = {page.url for page, _, body in records if body and body.digest in stored.get(page.url, ())}
        return records, self._read(lambda db: TextComparer(db, content, claim.step.number, new)).new_texts(same)

    def _read(self, query: Callable[[JobDb], T]) -> T:
        def attempt() -> T:
            with self._store.read() as db:
                return query(db)

        return retry_if_busy(attempt)

    def _record(self, page: PageItem, storable: PageItem, stored_digest: int | None) -> PageRecord:
        if page.rendered is None and page.body is None:
            return PageRecord(storable, loaded=page.finding.verdict is Verdict.OK)
        # Half is the body's and half the DOM's, since scripts can change a page that answers 304.
        body_digest = (stored_digest or 0) if page.body is None else digest_of(page.body + _kept_links(page))
        digest = (body_digest & ~_LOW_HALF) | (digest_of(page.rendered or b"") & _LOW_HALF)
        if digest == stored_digest:
            return PageRecord(storable, loaded=True)
        positions = positions_in(page) if self._config.store_raw_href else with_absolute_hrefs(positions_in(page))
        shared = self._shared.groups_in(storable.links)
        return PageRecord(storable, True, NewBody(digest, redact_positions(positions), shared))

    def _write(
        self, batch: WriteBatch, records: list[PageRecord], texts: dict[str, NewText], seen: dict[str, SeenPage]
    ) -> None:
        try:
            with self._store.write() as db:
                for claim in self._claims:
                    note_progress(db, claim, batch.stats)
                if self._config.crawl:
                    save_pages(db, self._numbers, self._config.crawl.step, self._config.fingerprint, records)
                    by_number = {self._numbers[url]: text for url, text in texts.items()}
                    save_texts(db, self._config.crawl.step.number, by_number, self._config.content.history_keep)
                save_seen_pages(db, self._numbers, seen)
                self._save_links(db, batch.links)
                if batch.last:
                    self._end(db, batch.stats, batch.summary or SiteSummary())
        except BlinkError:
            self._numbers.clear()
            raise

    def _save_links(self, db: JobDb, links: Sequence[LinkItem]) -> None:
        if not self._config.crawl:
            # What an earlier run knows of such a link stays the latest word on it.
            links = [link for link in links if link.finding.reason is not Reason.NOT_CHECKED]
        self._numbers.learn(db, (link.url for link in links))
        outcomes = {}
        for link in links:
            number = self._numbers[link.url]
            self._observed[link.url] = outcomes[number] = outcome = self._decider.decide(number, link)
            if outcome.finding.verdict in FAILING and (ignore := self._ignores.covering(number, link.url)):
                outcomes[number] = ignore.apply(outcome)
                if ignore.rule:
                    self._decider.changed.pop(number, None)
        save_outcomes(db, self._claims, outcomes)

    def _end(self, db: JobDb, stats: RunStats, summary: SiteSummary) -> None:
        error, at = stats.message_for(IncompleteReason.NETWORK_DOWN), next_update(db)
        stopped = stats.message_for(IncompleteReason.INTERRUPTED, IncompleteReason.FAILED)
        status = Status.FAILED if error else Status.INTERRUPTED if stopped else Status.FINISHED
        if not error and (outage := self._apply(db, stats, summary, at)):
            stats.mark_incomplete(IncompleteReason.SITE_DOWN, f"The site was down. {outage}")
            for claim in self._claims:
                note_progress(db, claim, stats)
        last = self._claims[-1]  # a crawl and its check have the same verdicts
        is_void = error or stats.message_for(IncompleteReason.SITE_DOWN, IncompleteReason.BLOCKED)
        counts = Counts() if is_void else count_outcomes(db, last.kind, last.step.number)
        for claim in self._claims:
            end_run(db, claim, status, counts, error, summary.orphans if claim is self._config.crawl else (), at)

    def _apply(self, db: JobDb, stats: RunStats, summary: SiteSummary, at: datetime) -> str:
        """Update the site's state and the streaks. Returns why the site was down, or ""."""
        config = self._config
        self._numbers.learn(db, (*self._observed, *self._qualities))
        outcomes = {self._numbers[url]: outcome for url, outcome in self._observed.items()}
        check = config.check.step.number if config.check else None
        facts = RunFacts(self._started_at, stats, outcomes, self._crawl_facts(db, summary), check)
        outage = apply_run(db, config.rules, facts, at)
        # Any run may show that a link works, but only a check of a site that is up counts a failure.
        counts_failures = check and not outage
        replace_streaks(db, {link: each for link, each in self._decider.changed.items() if counts_failures or not each})
        return outage

    def _crawl_facts(self, db: JobDb, summary: SiteSummary) -> CrawlFacts | None:
        def numbers(urls: Collection[str]) -> set[int]:
            return set(url_numbers(db, urls).values()) if urls else set()

        if not (claim := self._config.crawl):
            return None
        return CrawlFacts(
            claim.step.number,
            existing_run(db, RunKind.CRAWL, claim.step.number).as_of,
            listed=numbers(summary.listed),
            read_all_sitemaps=summary.read_all_sitemaps,
            extra_links=numbers(self._config.extra_links),
            read_order=numbers(self._config.read_order),
            qualities={self._numbers[url]: quality for url, quality in self._qualities.items()},
        )


def _kept_links(page: PageItem) -> bytes:
    """Return the links of a page that keeps only some. Which those are depends on other pages, and not on its body."""
    return "\n".join(page.links).encode() if page.is_copy else b""
