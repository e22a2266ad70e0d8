"""Extract the main text of stored pages while no run is under way."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress

from blink.errors import BlinkError
from blink.job.model import Job
from blink.store.db.pool import StorePool
from blink.store.history.texts import waiting_versions
from blink.util.subprocesses import Child

_PAUSE_SECONDS = 30
_POLL_SECONDS = 0.2


async def extract_texts_when_idle(
    jobs: Callable[[], Iterable[Job]], stores: StorePool, is_idle: Callable[[], bool]
) -> None:
    """Work off each job's waiting bodies in turn, until cancelled. That frees their space, and speeds up listings."""

    def task_for(job: Job) -> object:
        with (store := stores.of(job)).read() as db:
            return waiting_versions(db, 1) and (store.database.location, store.name, job.content.main_text_extractor)

    while True:
        await asyncio.sleep(_PAUSE_SECONDS)
        for job in list(jobs()):
            with suppress(BlinkError, OSError):  # the scheduler reports a database that cannot be read
                if is_idle() and (task := await asyncio.to_thread(task_for, job)):
                    await _run_worker(task, is_idle)


async def _run_worker(task: object, is_idle: Callable[[], bool]) -> None:
    worker = Child("blink.runs.text_worker")
    try:
        worker.connection.send(task)
        while worker.process.poll() is None and is_idle():
            await asyncio.sleep(_POLL_SECONDS)
    finally:
        worker.kill()
