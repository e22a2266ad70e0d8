"""Identify the process that owns a run, and test whether it is alive."""

import os
import socket
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from blink.util.clock import now

TIMEOUT = timedelta(minutes=3)  # a live run writes every second, and waits a minute at most for the database


@cache
def this_machine() -> str:
    """Identify this machine. Containers can share a host name, so the boot and the PID namespace are included."""
    parts = [socket.gethostname()]
    with suppress(OSError):
        parts += [Path("/proc/sys/kernel/random/boot_id").read_text()[:8], str(Path("/proc/self/ns/pid").stat().st_ino)]
    return " ".join(parts)


def is_alive(machine: str, pid: int, heartbeat_at: datetime, timeout: timedelta = TIMEOUT) -> bool:
    if abs(now() - heartbeat_at) > timeout:  # one from the future is from a clock that was wrong
        return False
    if machine == this_machine():
        try:
            os.kill(pid, 0)
        except OSError as error:
            return isinstance(error, PermissionError)
    return True
