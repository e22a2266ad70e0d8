"""Start a run's writer early. It takes a third of a second to load, which it can do while this process does too."""

from collections.abc import Iterator
from contextlib import contextmanager

from blink.util.subprocesses import Child

_MODULE = "blink.runs.writer.process"
_preloaded: list[Child] = []


def preload_writer() -> None:
    if not _preloaded:
        _preloaded.append(Child(_MODULE))


@contextmanager
def preloaded_writer() -> Iterator[None]:
    """Start the process for the run in the block, and end it if no run has taken it."""
    preload_writer()
    try:
        yield
    finally:
        while _preloaded:
            _preloaded.pop().kill()


def take_writer() -> Child:
    return _preloaded.pop() if _preloaded else Child(_MODULE)
