"""Store the texts of the bodies that wait in a job's database, in a process of low priority."""

import os
from contextlib import suppress

from blink.errors import BlinkError
from blink.store.db.database import Database
from blink.store.db.job_store import JobStore
from blink.store.history.texts import save_extracted, waiting_versions
from blink.util.subprocesses import ignore_stop_signals, parent_connection

_BODIES_A_ROUND = 16


def work_off_some(store: JobStore, extractor: str) -> bool:
    """Extract and store the texts of a few bodies. Return False if none waits."""
    with store.read() as db:
        versions = waiting_versions(db, _BODIES_A_ROUND)
    done = [(each, each.main_text(extractor), each.visible_text(), each.fingerprint()) for each in versions]
    if done:
        with store.write() as db:
            for texts in done:
                save_extracted(db, *texts)
    return bool(done)


def main() -> None:
    os.nice(19)
    ignore_stop_signals()
    line = parent_connection()
    with suppress(EOFError, OSError, BlinkError):  # the bodies stay, for the next idle spell
        location, job_id, extractor = line.recv()
        with JobStore(Database(location), job_id) as store:
            while not line.poll() and work_off_some(store, extractor):  # the line closes when the server is gone
                pass


if __name__ == "__main__":
    main()
