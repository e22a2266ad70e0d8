"""Spreads work over rounds of the reactor, so that a crowd of callers cannot keep a health probe waiting."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

_ROUND_SECONDS = 0.004  # the longest that queued work keeps the event loop from its sockets


class TimeSlicer:
    """Runs queued callbacks in order, a few in each round of the event loop."""

    def __init__(self, max_per_round: int, max_seconds: float = _ROUND_SECONDS) -> None:
        self._max_calls, self._seconds = max_per_round, max_seconds
        self._waiting: deque[Callable[[], object]] = deque()

    def take(self, work: Callable[[], object]) -> None:
        if not self._waiting:
            asyncio.get_running_loop().call_soon(self._round)
        self._waiting.append(work)

    def _round(self) -> None:
        end = time.monotonic() + self._seconds
        try:
            for _ in range(self._max_calls):
                try:
                    self._waiting[0]()  # it stays in line meanwhile, so that what it adds schedules no second round
                finally:
                    self._waiting.popleft()
                if not self._waiting or time.monotonic() > end:
                    break
        finally:
            if self._waiting:
                asyncio.get_running_loop().call_soon(self._round)
