"""The relaunch checks that the server is running."""

import asyncio
import logging
from dataclasses import dataclass, field

from blink.errors import BlinkError
from blink.job.model import Job
from blink.links.redact import redact
from blink.links.urls import split_login
from blink.model.runs import RunStats
from blink.reports.address_list import AddressList
from blink.store.db.job_store import JobStore
from blink.store.state.link_access import read_access
from blink.store.state.relaunch_checks import save_relaunch_check

log = logging.getLogger(__name__)


@dataclass
class RelaunchTask:
    """One job's check, which stores its result when it ends."""

    stats: RunStats = field(default_factory=RunStats)
    error: str = ""
    task: asyncio.Task[None] | None = None

    @property
    def is_running(self) -> bool:
        return self.task is not None and not self.task.done()

    def start(self, job: Job, store: JobStore, listed: AddressList, staging: str) -> None:
        self.task = asyncio.create_task(self._run(job, store, listed, staging))

    async def _run(self, job: Job, store: JobStore, listed: AddressList, staging: str) -> None:
        # These load Scrapy, which an idle server does not need.
        from blink.download.options import SessionOptions
        from blink.runs.checker import open_checker
        from blink.runs.relaunch import check_relaunch, staging_job
        from blink.runs.retest_run import in_thread

        try:
            options = SessionOptions(access={} if staging else await in_thread(store.read, read_access))
            async with open_checker(staging_job(job, staging) if staging else job, options) as checker:
                self.stats = checker.session.stats
                result = await check_relaunch(checker, listed, split_login(staging)[0], is_trusted=bool(staging))
            await in_thread(store.write, lambda db: save_relaunch_check(db, result))
        except BlinkError as error:
            self.error = redact(str(error))
        except Exception:
            log.exception("The relaunch check of %s failed.", job.meta.job_id)
            self.error = "blink met an error of its own. The server's log has it."
