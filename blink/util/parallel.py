"""Spread CPU work over the cores. The workers are forks, so no reactor may be running."""

import os
import signal
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from blink.util.system import IS_POSIX

T = TypeVar("T")
R = TypeVar("R")

_MAX_PROCESSES = 8

_work: Callable[[int], Any]  # in a worker
_CHUNKS_PER_PROCESS, _MAX_CHUNK = 8, 64  # small chunks even out the work, and large ones save messages


def parallel_map(function: Callable[[T], R], items: Sequence[T], worthwhile: bool) -> list[R]:
    """Map `function` over `items`, in forked workers if that is `worthwhile`. Only the results are pickled."""
    processes = min(os.cpu_count() or 1, len(items), _MAX_PROCESSES)
    if processes < 2 or not worthwhile or not IS_POSIX:
        return list(map(function, items))
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    pool = ProcessPoolExecutor(processes, get_context("fork"), _start_worker, (lambda index: function(items[index]),))
    try:
        chunk = min(_MAX_CHUNK, len(items) // (_CHUNKS_PER_PROCESS * processes) + 1)
        return list(pool.map(_do, range(len(items)), chunksize=chunk))
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _do(index: int) -> Any:
    return _work(index)
