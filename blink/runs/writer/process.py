"""The process that does a run's database work. Beside a busy reactor, a thread would wait for the GIL."""

import logging
import os
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from multiprocessing.connection import Connection

from blink.errors import BlinkError
from blink.runs.writer.messages import LogLine
from blink.runs.writer.run_store import RunStore
from blink.util.log_records import redact_logs
from blink.util.subprocesses import ignore_stop_signals, parent_connection, tune_garbage_collector


class _ToParent(logging.Handler):
    """Sends each record to the run, which has the job's log and the terminal."""

    def __init__(self, line: Connection) -> None:
        super().__init__()
        self._line = line

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            self._line.send(LogLine(record.name, record.levelno, self.format(record)))


def serve(line: Connection, before_publishing: Callable[[], None] = lambda: None) -> None:
    """Call the methods of a `RunStore` as the run asks, until it closes the line. Each gets its result or error."""
    with closing(RunStore(before_publishing)) as store, suppress(EOFError, OSError):
        while True:
            method, arguments = line.recv()
            try:
                answer = getattr(store, method)(*arguments)
            except (BlinkError, OSError) as error:
                answer = error
            line.send(answer)


def _exit_when_closed(line: Connection) -> None:
    line.poll(None)  # after `publish`, the run sends nothing more
    os._exit(0)


def main() -> None:
    ignore_stop_signals()
    tune_garbage_collector()
    redact_logs()
    line = parent_connection()
    logging.getLogger().addHandler(_ToParent(line))
    logging.getLogger("blink").setLevel(logging.DEBUG)
    # Sending an alert can take minutes, and must not outlast a run that is killed.
    serve(line, threading.Thread(target=_exit_when_closed, args=(line,), daemon=True).start)
    os._exit(0)  # the run waits for this, and nothing is left to clear up


if __name__ == "__main__":
    main()
