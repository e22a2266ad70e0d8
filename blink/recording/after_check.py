"""Where a link check that has ended hands its results on."""

from blink.job.model import Job
from blink.recording.check_report import write_check_report
from blink.store.jobs import JobStore
from blink.store.runs import Status, StoredRun


def after_check(job: Job, store: JobStore, check: StoredRun) -> None:
    """Called off the reactor, once the check is stored, however it ended. A failed check has no verdicts."""
    if check.status is not Status.FAILED and job.link_check.write_json_report:
        write_check_report(job, store, check)
