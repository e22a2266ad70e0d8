"""Write the report and raise the alerts of a run that has ended."""

from collections.abc import Sequence

from blink.alerts.from_run import alert_on
from blink.compat.check_report import write_check_report
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.store.db.job_store import JobStore
from blink.store.history.runs import StoredRun


def after_run(job: Job, store: JobStore, ended: Sequence[StoredRun]) -> None:
    """Report on a crawl, a check or both that are stored, however they ended. Blocks."""
    last = ended[-1]
    try:
        if last.kind is RunKind.CHECK and last.has_results and job.link_check.write_json_report:
            write_check_report(job, store, last)
    finally:
        alert_on(job, store, ended)
