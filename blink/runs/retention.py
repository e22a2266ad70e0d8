"""Delete the runs and files that are past a job's `retention.keep_runs`."""

import logging
from fnmatch import fnmatch

from blink.job.model import Job
from blink.model.runs import RunKind
from blink.runs import job_files
from blink.store.db.job_store import JobStore
from blink.store.history.runs import live_runs, run_history
from blink.store.upkeep.purge import forget_unused_urls, purge_runs, surplus_runs

log = logging.getLogger(__name__)


def apply_retention(job: Job, store: JobStore) -> None:
    """Purge the surplus runs with their files. While another run is going, that is left to the last to end."""
    if job.retention.keep_runs is None:
        return
    with store.write() as db:
        if live_runs(db) or not (surplus := surplus_runs(db, job.retention.keep_runs)):
            return
        purged = purge_runs(db, surplus)
        forget_unused_urls(db)
        oldest = min(run.started_at for kind in RunKind for run in run_history(db, kind))
    job_files.remove(job, store, "artifacts", purged.screenshots)
    job_files.remove(job, store, "reports", (run.report for run in surplus if run.report))
    # Logs and the pictures of failed pages belong to no row, so they go by their age.
    for folder, pattern in (("logs", "????-??-??.log"), ("artifacts", "render-*")):
        changes = job_files.last_changes(job, store, folder)
        job_files.remove(
            job, store, folder, (name for name in changes if fnmatch(name, pattern) and changes[name] < oldest)
        )
    log.info("retention.keep_runs: deleted %s.", ", ".join(f"{run.kind} {run.number}" for run in surplus))
