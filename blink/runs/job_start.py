"""Have the writer start a job's run, and make its plan from what earlier runs left."""

import logging
import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from blink.check.cache import EveryLink
from blink.download.options import SessionOptions
from blink.extract.parser_worker import SourceDetail
from blink.job import paths
from blink.job.model import Job
from blink.links.urls import page_of
from blink.model.runs import IncompleteReason
from blink.reports.traffic import Traffic
from blink.runs.job_recorder import JobRecorder
from blink.runs.logs import attach_log
from blink.runs.plan import RunPlan
from blink.runs.recorder import Listener
from blink.runs.site_cache import site_cache
from blink.runs.writer.client import WriterClient
from blink.runs.writer.messages import SiteMemory

if TYPE_CHECKING:
    from blink.runs.writer.run_store import RunStore

log = logging.getLogger(__name__)

T = TypeVar("T")


class _RememberedSite:
    """A `KnownSite` that asks the writer for what few runs need."""

    def __init__(self, memory: SiteMemory, store: "RunStore", is_crawl: bool) -> None:
        self.is_crawl, self.sizes, self._broken = is_crawl, memory.sizes, memory.broken
        self.last_read, self.is_asset = store.last_read, store.is_asset

    def was_broken(self, url: str) -> bool:
        return url in self._broken


def start_job_crawl(
    job: Job,
    writer: WriterClient,
    db: str | Path | None,
    traffic: Traffic,
    *,
    check: bool,
    resume: bool,
    use_cache: bool,
    listener: Listener | None = None,
) -> RunPlan:
    _prepare_folders(job)
    extra_links = list(dict.fromkeys(row.target for row in traffic.not_found))
    started = _while_loading(lambda: writer.store.start_crawl(job, db, os.getpid(), check, resume, extra_links))
    if resume and not started.is_resumed:
        log.warning("No crawl was left unfinished, so a new one starts.")
    log.info("%s crawl %d of %s.", "Resuming" if started.is_resumed else "Starting", started.number, job.meta.job_id)
    recorder = JobRecorder(job, db, writer, started.memory, listener, started.known)
    options = _options(job, writer, started.memory, is_crawl=True)
    options.source_detail, options.memory = SourceDetail.ALL_WITH_LINES, site_cache(job, paths.cache_path(job))
    options.known_page = recorder.known_page
    options.known_urls = () if started.is_resumed else recorder.known_urls(started.memory.worked)
    options.failed_before = set(map(page_of, started.failing))
    options.crawl_number, options.first_concurrency = started.number, started.concurrency
    return RunPlan(
        job,
        recorder,
        recorder.stats,
        options,
        extra_links=extra_links,
        read_order=started.read_order,
        check_external=check,
        cache_path=paths.cache_path(job) if check else None,
        uncached=started.failing if use_cache else EveryLink(),  # the cache may remember a link from before it broke
        views_of=traffic.views_of,
    )


def start_job_check(
    job: Job,
    writer: WriterClient,
    db: str | Path | None,
    *,
    has_credentials: bool,
    run_id: int | None,
    limit: int | None,
    listener: Listener | None = None,
) -> RunPlan:
    _prepare_folders(job)
    started = _while_loading(lambda: writer.store.start_check(job, db, os.getpid(), has_credentials, run_id))
    recorder, links = JobRecorder(job, db, writer, started.memory, listener), started.links[: limit or None]
    name = job.meta.job_id
    log.info("Starting check %d of %s: %d links of crawl %d.", started.number, name, len(links), started.crawl)
    if left_out := len(started.links) - len(links):
        recorder.stats.mark_incomplete(IncompleteReason.CAP, f"The limit of {limit} left {left_out} links unchecked.")
    options = _options(job, writer, started.memory, is_crawl=False)
    return RunPlan(job, recorder, recorder.stats, options, links=links, carried=started.carried, warned=started.warned)


def _while_loading(call: Callable[[], T]) -> T:
    """Return the writer's answer. Meanwhile load Scrapy and aiohttp, which takes about as long."""
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(call)
        import_module("blink.download.http")
        return answer.result()


def _prepare_folders(job: Job) -> None:
    attach_log(paths.logs_dir(job))
    paths.artifacts_dir(job).mkdir(exist_ok=True)


def _options(job: Job, writer: WriterClient, memory: SiteMemory, is_crawl: bool) -> SessionOptions:
    return SessionOptions(
        artifacts=paths.artifacts_dir(job),
        access=memory.access,
        robots_copies=memory.robots_copies,
        worked_before=memory.worked,
        known_site=_RememberedSite(memory, writer.store, is_crawl),
    )
