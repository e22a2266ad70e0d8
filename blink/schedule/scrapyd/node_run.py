"""The node's side of a run that `blink serve` sent: fetch the job, send heartbeats, and upload the run's files."""

import logging
import os
import shutil
import signal
import threading
from contextlib import suppress
from pathlib import Path

from blink.errors import BlinkError
from blink.job.load import jobs_root_from, load_job
from blink.job.paths import server_dir
from blink.links.redact import redact
from blink.runs.job_files import FOLDERS
from blink.schedule.scrapyd.bundle import return_bundle, unpack_into
from blink.store.db.database import URL_VARIABLE, Database, retry_if_busy
from blink.store.db.job_store import JobStore
from blink.store.history.files import append_to_file
from blink.store.server import tickets
from blink.util.permissions import restrict_folder

log = logging.getLogger(__name__)

_HEARTBEAT_SECONDS = 2


class NodeRun:
    """One scheduled run on this node. It gets a jobs root of its own, so that every file there is this run's."""

    def __init__(self, token: str) -> None:
        if not (url := os.environ.get(URL_VARIABLE)):
            raise BlinkError(f"this node needs {URL_VARIABLE}, with the database that `blink serve` uses.")
        self._token, self._database = token, retry_if_busy(lambda: Database(url))
        with self._database.write() as connection:
            bundle = tickets.take_ticket(connection, token)
        if bundle is None:
            raise BlinkError(f"this run was withdrawn or taken elsewhere, or {URL_VARIABLE} names another database.")
        self._bundle = bundle
        self.root = server_dir(jobs_root_from().absolute()) / "deliveries" / token
        self._store: JobStore | None = None
        self._folders: dict[str, Path] = {}
        self._sent: dict[Path, int] = {}
        self._ended = threading.Event()
        self._heartbeat_thread = threading.Thread(target=self._send_heartbeats, daemon=True)
        self._heartbeat_thread.start()

    def unpack(self) -> Path:
        """Unpack the job, and return its file."""
        self._clear_away_dead_runs()
        path = unpack_into(self.root, self._bundle)
        restrict_folder(server_dir(jobs_root_from()))
        job = load_job(path, self.root)
        self._folders = {name: folder_of(job) for name, folder_of in FOLDERS.items()}
        self._store = JobStore(self._database, job.meta.job_id)
        return path

    def finish(self, exit_code: int, error: str | None) -> None:
        self._ended.set()
        self._heartbeat_thread.join()

        def send_the_rest() -> None:
            self._send_files()
            with self._database.write() as connection:
                tickets.complete_ticket(
                    connection, self._token, exit_code, error and redact(error), return_bundle(self.root)
                )

        try:
            retry_if_busy(send_the_rest)
        finally:
            shutil.rmtree(self.root, ignore_errors=True)
            self._database.close()

    def _clear_away_dead_runs(self) -> None:
        folders = list(self.root.parent.glob("*"))
        with self._database.read() as connection:
            live = tickets.open_tickets(connection)
        for folder in folders:
            if folder.name not in live:
                shutil.rmtree(folder, ignore_errors=True)

    def _send_heartbeats(self) -> None:
        while not self._ended.wait(_HEARTBEAT_SECONDS):
            with suppress(BlinkError, OSError):
                with self._database.write() as connection:
                    wanted = tickets.send_heartbeat(connection, self._token)
                if not wanted:
                    log.warning("The scheduler has given this run up, so it stops.")
                    signal.raise_signal(signal.SIGINT)
                    return
                self._send_files()

    def _send_files(self) -> None:
        """Upload what was appended to each file. A run never rewrites one."""
        for name, folder in self._folders.items():
            for path in folder.glob("[!.]*"):
                sent = self._sent.get(path, 0)
                if self._store and path.stat().st_size > sent:
                    with path.open("rb") as file, self._store.write() as db:
                        file.seek(sent)
                        added = file.read()
                        append_to_file(db, name, path.name, added)
                    self._sent[path] = sent + len(added)
