"""`python -m tests.support.on_clock FILE ...` is `blink ...` on a clock that the test moves on, from another process.

The size of FILE is the number of seconds that have been skipped. The time of day stays true, since runs share it.
"""

import sys
from pathlib import Path

from blink.cli.main import main
from blink.util import clock

LONGEST_WAIT = 0.1


class SteppedClock(clock.Clock):
    def __init__(self, file):
        self._file = file

    def monotonic(self):
        return super().monotonic() + self._file.stat().st_size

    async def wait(self, seconds):
        await super().wait(min(seconds, LONGEST_WAIT))


if __name__ == "__main__":
    clock.source = SteppedClock(Path(sys.argv[1]))
    sys.exit(main(sys.argv[2:]))
