"""A clock that runs like the real one, but skips each wait, and can be set."""

import asyncio
from datetime import timedelta

import pytest

from blink.util import clock as blink_clock


class FastClock(blink_clock.Clock):
    """`skipped` is the seconds that were not waited. `error` is how wrong the time of day is.

    Only `sleep` moves the time of day, so that a run's pauses leave it the same as other processes'.
    """

    def __init__(self):
        self.skipped, self._slept, self.error = 0.0, 0.0, timedelta()
        self.overlap = 0.02  # real seconds that a wait takes, so that waits which start together overlap

    def now(self):
        return super().now() + timedelta(seconds=self._slept) + self.error

    def monotonic(self):
        return super().monotonic() + self.skipped

    def sleep(self, seconds):
        self.skipped += seconds
        self._slept += seconds

    async def wait(self, seconds):
        end = self.monotonic() + seconds
        await asyncio.sleep(min(seconds, self.overlap))
        self.skipped += max(0, end - self.monotonic())


@pytest.fixture
def clock(monkeypatch):
    """It holds in this process only."""
    monkeypatch.setattr(blink_clock, "source", fast := FastClock())
    return fast
