"""Write the report and raise the alerts of a run that has ended, or could not start."""

import logging
from collections.abc import Sequence

from blink.alerts.from_run import alert_on
from blink.alerts.job_health import run_failed
from blink.compat.check_report import write_check_report
from blink.errors import BlinkError
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.store.db.job_store import JobStore
from blink.store.history.runs import StoredRun

log = logging.getLogger(__name__)


def after_run(job: Job, store: JobStore, ended: Sequence[StoredRun]) -> None:
    """Report on a crawl, a check or both that are stored, however they ended. Blocks."""
    last = ended[-1]
    try:
        if last.kind is RunKind.CHECK and last.has_results and job.link_check.write_json_report:
            write_check_report(job, store, last)
    finally:
        alert_on(job, store, ended)


def after_failure(job: Job, store: JobStore, kind: RunKind, error: Exception) -> None:
    """Announce that a run failed. An error in doing so is only logged, since the run's own matters more."""
    try:
        run_failed(job, store, kind, str(error))
    except BlinkError as second:
        log.warning("The failure could not be announced: %s", second)
