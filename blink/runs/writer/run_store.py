"""All that one run of a job asks of its database, from its start to its alerts."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from blink.errors import BlinkError
from blink.job.model import Job
from blink.links.verdicts import Finding
from blink.model.moves import Move
from blink.model.stand_ins import LastRead
from blink.runs.job_store import open_store
from blink.runs.known_site import StoredSite
from blink.runs.moves.requests import DeadLinks, Search
from blink.runs.summary import summary_lines
from blink.runs.writer import start
from blink.runs.writer.messages import StartedCheck, StartedCrawl, WriteBatch
from blink.store.db.job_store import JobStore
from blink.store.history.files import save_robots_copies
from blink.store.history.runs import Status, StoredRun, find_run
from blink.store.state.link_access import save_access

if TYPE_CHECKING:
    from blink.runs.moves.job import JobMoves
    from blink.runs.writer.results import Writer


class RunStore:
    """Lives in the writer process. A run calls `start_crawl` or `start_check`, and then the rest in their order."""

    def __init__(self, before_publishing: Callable[[], None]) -> None:
        self._before_publishing = before_publishing
        self._opened: JobStore | None = None
        self._unfinished: Writer | None = None
        self._ended: list[StoredRun] = []  # the crawl, then the check

    def start_crawl(
        self, job: Job, db: str | Path | None, pid: int, check: bool, resume: bool, extra_links: Sequence[str]
    ) -> StartedCrawl:
        config, started = start.start_crawl(job, self._open(job, db), pid, check, resume)
        self._config = config._replace(extra_links=extra_links)
        return started

    def start_check(
        self, job: Job, db: str | Path | None, pid: int, has_credentials: bool, run_id: int | None
    ) -> StartedCheck:
        self._config, started = start.start_check(job, self._open(job, db), pid, has_credentials, run_id)
        return started

    def _open(self, job: Job, db: str | Path | None) -> JobStore:
        self._job = job
        self._store = self._opened = open_store(job, db)
        return self._store

    def prepare(self) -> None:
        """Load and read what the start did not need, while the run waits for its first responses."""
        from blink.runs.writer.results import Writer

        self._writer = self._unfinished = Writer(self._store, self._config)
        _ = self._moves

    @cached_property
    def _moves(self) -> "JobMoves":
        from blink.runs.moves.job import JobMoves

        return JobMoves(self._job, self._store, self._config.crawl, self._config.check)

    def last_read(self, url: str) -> LastRead | None:
        return StoredSite(self._store).last_read(url)

    def is_asset(self, url: str) -> bool:
        return StoredSite(self._store).is_asset(url)

    def own_pages(self) -> tuple[set[str], dict[str, Move]]:
        """Return the pages in the site's state, and the moves of those that have left it."""
        return self._moves.own.known()

    def to_search_for(self, dead: DeadLinks) -> Search:
        return self._moves.external.to_search_for(dead)

    def save(self, batch: WriteBatch) -> None:
        """Store a batch. The last one ends the run, and so does a failure."""
        try:
            self._writer.save(batch)
        except BlinkError as error:
            self._abandon(Status.FAILED, str(error))
            raise
        if batch.last:
            self._unfinished, self._last_batch = None, batch

    def end(self, robots_copies: dict[str, str]) -> tuple[list[str], str | None]:
        """Return the closing lines of the run, and why no verdict of it counts, if none does."""
        stats, summary = self._last_batch.stats, self._last_batch.summary
        with self._store.write() as db:
            save_robots_copies(db, robots_copies)
            if self._config.crawl and summary:
                save_access(db, summary.access, is_whole_site=not stats.incomplete)
            self._ended = [run for claim in self._config.claims if (run := find_run(db, claim.kind, claim.step.number))]
        return summary_lines(self._ended), self._ended[0].error

    def record_moves(self, probes: Mapping[str, Finding], searched: Sequence[Move]) -> list[str]:
        return self._moves.record(self._ended[0], probes, searched)

    def publish(self) -> None:
        """Write the report, raise the alerts, clear up, and close the store."""
        from blink.runs.after_run import after_run
        from blink.runs.retention import apply_retention

        self._before_publishing()
        with self._store:
            after_run(self._job, self._store, self._ended)
            if self._ended[0].status is Status.FINISHED:
                apply_retention(self._job, self._store)
            self._store.database.tidy()

    def close(self) -> None:
        self._abandon(Status.INTERRUPTED)
        if self._opened:
            self._opened.database.close()

    def _abandon(self, status: Status, error: str | None = None) -> None:
        writer, self._unfinished = self._unfinished, None
        with suppress(BlinkError):
            if writer:
                writer.abandon(status, error)
