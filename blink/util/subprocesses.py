"""Start blink's child processes, and communicate with them."""

import gc
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any, Self

from blink.util.system import IS_POSIX

_ERROR_FD_VARIABLE = "BLINK_ERROR_FD"
_BUFFER_BYTES = 4_000_000


class ErrorFile:
    """Receives the error that a child passes to `report_error`.

    It is a file, because a pipe would break when the parent dies, and a scheduled run must outlive its server.
    """

    def __init__(self) -> None:
        self.file = TemporaryFile()  # noqa: SIM115

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.file.close()

    def message(self) -> str:
        """Return the error of a child that has exited, or "" if it reported none."""
        self.file.seek(0)
        return self.file.read().decode(errors="replace").strip()


def report_error(message: str) -> None:
    """Write why this process failed to its parent's `ErrorFile`, if it has one."""
    if descriptor := os.environ.get(_ERROR_FD_VARIABLE):
        with suppress(OSError, ValueError):
            os.write(int(descriptor), message.encode(errors="replace"))


def start_module(
    module: str, *arguments: str, errors: ErrorFile | None = None, env: Mapping[str, str] = {}, **options: Any
) -> subprocess.Popen[bytes]:
    """Start `python -m module`. `env` adds to this process's environment, and `options` go to `Popen`."""
    descriptors = [errors.file.fileno()] if errors and IS_POSIX else []
    variables = {**os.environ, **env, _ERROR_FD_VARIABLE: str(descriptors[0]) if descriptors else ""}
    # With -P, a file in the working directory cannot stand in for a module.
    command = [sys.executable, "-P", "-m", module, *arguments]
    return subprocess.Popen(command, env=variables, pass_fds=descriptors, **options)


class Child:
    """A worker process with a connection to its parent, which exits when that connection closes.

    It is a new interpreter: a fork is not safe beside threads, and multiprocessing would import Scrapy again.
    """

    def __init__(self, module: str) -> None:
        ours, theirs = socket.socketpair()
        for end in (ours, theirs):
            with suppress(OSError):  # with room for many messages, neither process waits while the other is busy
                end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        # Under scrapyd, blink is an egg that only this process has on its path.
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        with theirs:
            self.process = start_module(
                module,
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env={"PYTHONPATH": path, "PYTHONWARNINGS": "ignore"},
                process_group=0,  # out of the reach of Ctrl-C
            )
        self.connection = Connection(ours.detach())

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.connection.close()


def parent_connection() -> Connection:
    return Connection(os.dup(sys.stdin.fileno()))


def ignore_stop_signals() -> None:
    """Leave it to the parent to end this process. A service manager signals every process at once."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)


def tune_garbage_collector() -> None:
    """Collect less often: a run makes millions of small objects and few cycles."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 50)
