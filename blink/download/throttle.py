"""Limit how many requests are open at once, and how many start each second."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from blink.util.system import IS_POSIX

_RESERVED_FILES = 48  # for the database, logs, pipes and the like
_MAX_CONNECTIONS = 600  # however many files may be open


def open_file_limit() -> int:
    if not IS_POSIX:
        return 512  # what `select` takes on Windows
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return 1_000_000 if limit == resource.RLIM_INFINITY else limit


def max_connections() -> int:
    """Return how many requests may be open. Each may take two files, and as many idle connections may be kept."""
    return max(2, min(_MAX_CONNECTIONS, (open_file_limit() - _RESERVED_FILES) // 3))


class Clock:
    """The time and the timers of a throttle. Tests pass one of their own."""

    def now(self) -> float:
        return time.monotonic()

    def call_later(self, seconds: float, callback: Callable[[], None]) -> None:
        asyncio.get_running_loop().call_later(seconds, callback)


class Throttle:
    """A semaphore with a rate limit. Waiters get their slots in order of arrival."""

    def __init__(self, limit: int, interval: float = 0.0, clock: Clock | None = None) -> None:
        self.limit = limit
        self.interval = interval  # the least time between two starts, as configured
        self.rate: float | None = None  # starts a second, as learned from rate limits
        self.reserved = 0  # slots that are kept free
        self.clock = clock or Clock()
        self.open = 0
        self._next_start = 0.0
        self._waiting: deque[asyncio.Future[None]] = deque()
        self._timer_is_set = False

    @property
    def idle(self) -> bool:
        return not self.open and not self._waiting

    async def acquire(self, first: bool = False) -> None:
        """Wait for a slot. With `first`, go ahead of those who wait already."""
        if not self._waiting and self._take_slot():
            return
        turn = asyncio.get_running_loop().create_future()
        if first:
            self._waiting.appendleft(turn)
        else:
            self._waiting.append(turn)
        self.wake()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                self.release()
            raise

    def release(self) -> None:
        self.open -= 1
        self.wake()

    def pause(self, seconds: float) -> None:
        self._next_start = max(self._next_start, self.clock.now() + seconds)

    def wake_all(self) -> None:
        """Give every waiter a slot at once, for a host to which they will send nothing."""
        while self._waiting:
            if not (turn := self._waiting.popleft()).done():
                self.open += 1
                turn.set_result(None)

    def wake(self) -> None:
        """Give out the slots that are free, and set a timer if the pace holds the next one back."""
        while self._waiting and (self._waiting[0].done() or self._take_slot()):
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(None)
        if self._waiting and not self._timer_is_set and self._has_room:
            self._timer_is_set = True
            self.clock.call_later(self._next_start - self.clock.now() + 0.001, self._timer_fired)

    def _timer_fired(self) -> None:
        self._timer_is_set = False
        self.wake()

    @property
    def _has_room(self) -> bool:
        return self.open < max(1, self.limit - self.reserved)

    def _take_slot(self) -> bool:
        now = self.clock.now()
        if not self._has_room or now < self._next_start:
            return False
        self.open += 1
        # A learned rate is a mean, so a late timer is made up for. The configured interval is a minimum.
        paced = max(self._next_start, now - 0.5 / self.rate) + 1 / self.rate if self.rate else now
        self._next_start = max(now + self.interval, paced)
        return True
