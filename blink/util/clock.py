"""The time of day, and waiting. A test replaces `source` to control both."""

import time
from datetime import UTC, datetime


class Clock:
    """The machine's clock."""

    def now(self) -> datetime:
        return datetime.now(UTC)

    def monotonic(self) -> float:
        return time.monotonic()

    def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    async def wait(self, seconds: float) -> None:
        import asyncio  # slow to load, and many commands need none of it

        await asyncio.sleep(seconds)


source = Clock()


def now() -> datetime:
    return source.now()


def monotonic() -> float:
    return source.monotonic()


def sleep(seconds: float) -> None:
    """Block for a pause that is long enough for a test to skip."""
    source.sleep(seconds)


async def wait(seconds: float) -> None:
    """Like `sleep`, for a task."""
    await source.wait(seconds)


def iso(moment: datetime | None) -> str | None:
    """Format a time as ISO 8601, to the second."""
    return moment.isoformat(timespec="seconds") if moment else None
