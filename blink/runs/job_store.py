"""Find a job's database."""

from pathlib import Path

from blink.errors import BlinkError
from blink.job import paths
from blink.job.model import Job
from blink.store.db.database import Database, location_of
from blink.store.db.job_store import JobStore
from blink.util.permissions import restrict_folder


def open_store(job: Job, db: str | Path | None = None, *, create: bool = True) -> JobStore:
    """Open the job's store, or the SQLite file `db`. Without `create`, a job that never ran reads as empty."""
    location = Path(db).expanduser().absolute() if db else location_of(paths.db_path(job))
    if not create and isinstance(location, Path) and not location.exists():
        if db:
            raise BlinkError(f"--db: there is no file {db}.")
        return JobStore(Database(None), job.meta.job_id)
    try:
        return JobStore(Database(location), job.meta.job_id)
    finally:
        restrict_folder(paths.data_dir(job))
