"""Processes that take CPU work off the reactor's core. Each ends when its line to the parent does."""

import os
import socket
import subprocess
import sys
from multiprocessing.connection import Connection
from pathlib import Path


class Child:
    """Runs `python -m module`. A fork is not safe beside threads, and multiprocessing would import Scrapy again."""

    def __init__(self, module: str) -> None:
        ours, theirs = socket.socketpair()
        # Under scrapyd, blink is an egg that only this process has on its path.
        path = os.pathsep.join(str(Path(entry).absolute()) for entry in sys.path)
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-W", "ignore", "-m", module],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                env={**os.environ, "PYTHONPATH": path},
                process_group=0,  # out of the reach of Ctrl-C
            )
        self.line = Connection(ours.detach())

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()
        self.line.close()


def line_to_parent() -> Connection:
    return Connection(os.dup(sys.stdin.fileno()))
