"""Tell a job's people of a run that could not start, or whose writer has failed."""

import logging
from pathlib import Path

from blink.errors import BlinkError
from blink.job.model import Job
from blink.model.runs import RunKind

log = logging.getLogger(__name__)


def announce_failure(job: Job, db: str | Path | None, kind: RunKind, error: Exception) -> None:
    """Announce that a run failed. An error in doing so is only logged, since the run's own matters more."""
    from blink.alerts.job_health import run_failed  # a run that goes well leaves the store to its writer
    from blink.runs.job_store import open_store

    try:
        with open_store(job, db) as store:
            run_failed(job, store, kind, str(error))
    except BlinkError as second:
        log.warning("The failure could not be announced: %s", second)
