"""Keep the jobs' databases open in a long-lived process."""

import threading
from pathlib import Path

from blink.errors import BlinkError
from blink.job import paths
from blink.job.model import Job
from blink.store.db.database import Database, Location, location_of
from blink.store.db.job_store import JobStore
from blink.util.permissions import restrict_folder


class StorePool:
    """Opens each job's database once, and again if its file is replaced. It is thread-safe."""

    def __init__(self) -> None:
        self._open: dict[Location, tuple[int, Database]] = {}
        self._lock = threading.Lock()
        self._of_thread = threading.local()

    def of(self, job: Job, *, create: bool = False) -> JobStore:
        """Return the job's store, which the caller must not close.

        Without `create`, a job that never ran gets an empty store that works only in the calling thread.
        """
        try:
            return self._store_of(job, create)
        except OSError as error:
            raise BlinkError(f"{paths.db_path(job)}: {error.strerror}") from error

    def _store_of(self, job: Job, create: bool) -> JobStore:
        location = location_of(paths.db_path(job))
        if isinstance(location, Path) and not create and not location.exists():
            if not hasattr(self._of_thread, "empty"):
                self._of_thread.empty = Database(None)
            return JobStore(self._of_thread.empty, job.meta.job_id)
        with self._lock:
            file, database = self._open.get(location, (0, None))
            if database is None or file != _file_number(location):  # it was moved away, and a run made another
                if database:
                    database.close()
                database = Database(location)
                restrict_folder(paths.data_dir(job))
                self._open[location] = _file_number(location), database
        return JobStore(database, job.meta.job_id)

    def close(self) -> None:
        for _, database in self._open.values():
            database.close()


def _file_number(location: Location) -> int:
    return location.stat().st_ino if isinstance(location, Path) and location.exists() else 0
