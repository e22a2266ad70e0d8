"""Extract the main text of the bodies that wait in the database, in a process of low priority."""

import os
import threading
import time
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection

from blink.errors import BlinkError
from blink.extract.main_text import main_text, similarity
from blink.job.model import Content
from blink.runs.writer.messages import WriterConfig
from blink.store.db.database import Database, retry_if_busy
from blink.store.db.job_store import JobStore
from blink.store.history.texts import Extracted, WaitingBody, save_text, some_waiting_bodies
from blink.util.subprocesses import parent_connection

_SECONDS_A_ROUND = 0.3


def work_off_some(store: JobStore, content: Content) -> bool:
    """Extract and store the text of a few bodies. Return False if none waits."""
    with store.read() as db:
        bodies = some_waiting_bodies(db, 16)
    done, deadline = [], time.monotonic() + _SECONDS_A_ROUND
    for body in bodies:
        done.append(_extracted(body, content))
        if time.monotonic() > deadline:
            break
    if done:
        with store.write() as db:
            for extracted in done:
                save_text(db, extracted, content.history_keep)
    return bool(done)


def _extracted(body: WaitingBody, content: Content) -> Extracted:
    text = main_text(body.html, content.main_text_extractor) if content.extract_main_text else ""
    earlier = body.earlier_text if content.extract_main_text else None
    agreement = None if earlier is None else similarity(earlier, text, content.text_compare_max_chars)
    return Extracted(body, text, agreement, body.html if content.store_rendered_html else None)


def _listen(line: Connection, crawl_over: threading.Event) -> None:
    """Set `crawl_over` when the run sends a message, and exit when the run is gone."""
    with suppress(EOFError, OSError):
        line.recv()
        crawl_over.set()
        line.recv()
    os._exit(0)


def main() -> None:
    os.nice(10)
    line, crawl_over = parent_connection(), threading.Event()
    # On a fault of the database the bodies stay, and the run says so.
    with suppress(EOFError, OSError, BlinkError):
        task: WriterConfig = line.recv()
        threading.Thread(target=_listen, args=(line, crawl_over), daemon=True).start()
        with JobStore(Database(task.database), task.job_id) as store:
            while True:
                last_look = crawl_over.is_set()
                if not retry_if_busy(partial(work_off_some, store, task.content)):
                    if last_look:
                        break
                    crawl_over.wait(0.5)
    os._exit(0)


if __name__ == "__main__":
    main()
