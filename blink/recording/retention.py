"""Keep a job's disk use flat, if it asks for that."""

import logging
from collections.abc import Iterable
from pathlib import Path

from blink.job import paths
from blink.job.model import Job
from blink.store.jobs import JobStore
from blink.store.purge import forget_unused_urls, purge_runs, surplus_runs
from blink.store.runs import Kind, live_runs, run_history

log = logging.getLogger(__name__)


def remove_files(folder: Path, names: Iterable[str]) -> None:
    for name in names:
        (folder / Path(name).name).unlink(missing_ok=True)


def apply_retention(job: Job, store: JobStore) -> None:
    """While another run of the job lives, this is left to the one that ends last."""
    if job.retention.keep_runs is None:
        return
    with store.write() as db:
        if live_runs(db) or not (surplus := surplus_runs(db, job.retention.keep_runs)):
            return
        purged = purge_runs(db, surplus)
        forget_unused_urls(db)
        oldest = min(run.started_at for kind in Kind for run in run_history(db, kind))
    remove_files(paths.artifacts_dir(job), purged.screenshots)
    remove_files(paths.reports_dir(job), (run.report for run in surplus if run.report))
    # Logs and the pictures of failed pages belong to no row, so they go by their age.
    for path in [*paths.logs_dir(job).glob("????-??-??.log"), *paths.artifacts_dir(job).glob("render-*")]:
        if path.stat().st_mtime < oldest.timestamp():
            path.unlink(missing_ok=True)
    log.info("retention.keep_runs: deleted %s.", ", ".join(f"{run.kind} {run.number}" for run in surplus))
