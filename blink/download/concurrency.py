"""Choose how many requests to keep open to the site, as TCP chooses its window."""

import math
from collections import deque
from statistics import fmean, median
from typing import NamedTuple

MAX_CONCURRENCY = 100
FIRST_CONCURRENCY = 4
_MIN_CONCURRENCY = 2  # only failures take it lower
_MIN_SAMPLES, _MAX_SAMPLES = 4, 24
_NOISE_SECONDS = 0.005
_NOISE_SHARE = 0.12
_TELLING_CUT = 0.7  # a smaller change in size is lost in the noise of response times
_MAX_QUEUE = 0.72  # requests; a server with latency is kept busy only with a little queue
_FAILURE_SHARE = 0.2
_MIN_ROUNDS_TO_PROBE, _MAX_ROUNDS_TO_PROBE = 8, 64
_DEVIATIONS = 3  # a response time this many deviations off is no longer noise
_ROUNDS_OF_SPREAD = 15  # over which the spread of response times is learnt
_MAX_ROUND = 4  # times a full round; it ends one that has few pages among its responses
_MIN_USE = 0.7  # of the limit; a round that used less says nothing of a higher one
_FAST_GROWTH, _PROBE_DIVISOR = 3, 4  # below the ceiling the limit triples, and above it grows by a quarter
_LONG_WAIT_FACTOR, _LONG_WAIT_SECONDS = 1.75, 0.05  # a wait is long if it exceeds both, over the time with no queue
_LONG_WAITS_IN_A_ROW = 8
_QUEUE_GROWTH = 1.5


class _Wait(NamedTuple):
    started: float
    open_requests: int
    seconds: float


def _is_queue_filling(waits: deque[_Wait]) -> bool:
    """Return whether later requests waited much longer. For pages that are slow themselves, order does not matter."""
    times = [wait.seconds for wait in sorted(waits, key=lambda wait: wait.started)]
    return median(times[len(times) // 2 :]) >= _QUEUE_GROWTH * median(times[: len(times) // 2])


class Concurrency:
    """The number of requests that a server takes without making its visitors wait.

    It is set once in each round of responses. It grows fast while response times stay flat. When they rise, it shrinks
    by the number of requests that must be queueing, as in TCP Vegas. A run of growing waits cuts it at once, since a
    round is slowest just when the queue is longest. It halves on a burst of failures.
    """

    def __init__(self, fixed: int | None = None, first: int | None = None) -> None:
        """Start at `first`. A `fixed` size is the user's: only failures lower it, and it comes back."""
        self.adapts, self._max = fixed is None, fixed or MAX_CONCURRENCY
        self.size = fixed or min(first or FIRST_CONCURRENCY, MAX_CONCURRENCY)
        self._ceiling = self._max  # up to here it grows fast
        self._base: float | None = None  # the response time with no queue
        self._alone: float | None = None  # the shortest with no other request open
        self._spreads: deque[float] = deque(
            maxlen=_ROUNDS_OF_SPREAD
        )  # of the times in each round, as a share of their median
        self._before_cut: tuple[int, float] | None = None  # the size and response time before the last run of cuts
        self._before_probe = 0  # the size before the last step past the ceiling, during the round after it
        self._flat_rounds, self._rounds_to_probe = 0, _MIN_ROUNDS_TO_PROBE
        self._round_started = -math.inf
        self._last_slow = 0.0  # the response time of the last round, if that was slow
        self._long_waits: deque[_Wait] = deque(maxlen=MAX_CONCURRENCY)  # in a row
        self._to_regain = 0  # the size before long waits cut it, until it is back there
        self._times: list[float] = []
        self._responses = self._failures = self._peak = 0

    @property
    def _spread(self) -> float:
        """How much pages differ in speed, as a share of their usual time."""
        return fmean(self._spreads) if self._spreads else 0.0

    def record(self, started: float, now: float, open_requests: int, seconds: float | None, lag: float = 0) -> None:
        """Take in a good response. `seconds` is its response time if it is comparable, as a page's is.

        Up to `lag` of that time may have been blink's own.
        """
        if seconds is not None and open_requests <= 1:
            self._alone = min(seconds, self._alone or seconds)
        if seconds is not None and self.adapts and self._cut_for_long_waits(started, open_requests, seconds - lag):
            self._start_round(now)
        if started < self._round_started:
            return
        self._responses += 1
        self._peak = max(self._peak, open_requests)
        base = self._base or self._alone or 0
        if seconds is not None:
            self._times.append(max(seconds - lag, min(seconds, base or seconds)))
        # The more pages differ in speed, the more responses it takes to see a queue.
        needed = min(_MAX_SAMPLES, int((_DEVIATIONS * self._spread / _NOISE_SHARE) ** 2))
        count, full = len(self._times), max(_MIN_SAMPLES, self.size, needed)
        # The first responses of a round are its fastest, so half a round can show only that all is well.
        is_flat = count == max(_MIN_SAMPLES, self.size // 2) and max(self._times) <= self._limit(base)
        if is_flat or count >= full * 3 // 2 or self._responses >= _MAX_ROUND * full:
            self._times = self._times[-full:]
            self._adjust()
            self._start_round(now)

    def record_failure(self, started: float, now: float) -> None:
        """Take in a first failure of a kind that overload causes. It may as well be one page's own."""
        if started < self._round_started:
            return
        self._failures += 1
        if self._before_probe:
            self.size = self._ceiling = self._before_probe
            self._before_probe = self._flat_rounds = 0
            self._start_round(now)
        elif self._failures >= 2 and self._failures > _FAILURE_SHARE * (self._failures + self._responses):
            self.size = max(1, self.size // 2)
            self._start_round(now)

    def record_overload(self, open_requests: int) -> None:
        """Take in proof of overload: a request that failed with so many open has since succeeded."""
        if 1 < open_requests <= self._ceiling:
            self._ceiling = open_requests - 1
            self.size = min(self.size, self._ceiling)
            self._put_off_probe()

    def _cut_for_long_waits(self, started: float, open_requests: int, seconds: float) -> bool:
        """Drop to what the server gets done, and return True, if this response ends a run of long waits."""
        base, waits = self._base or math.inf, self._long_waits
        if seconds < base * (_LONG_WAIT_FACTOR + _DEVIATIONS * self._spread) + _LONG_WAIT_SECONDS:
            waits.clear()
            return False
        waits.append(_Wait(started, open_requests, seconds))
        if len(waits) < _LONG_WAITS_IN_A_ROW:
            return False
        usual = median(wait.seconds for wait in waits)
        if self._to_regain and self._before_cut and open_requests > self.size:  # it was sent before the cut
            self._before_cut = self._before_cut[0], usual
        if not self._to_regain and not _is_queue_filling(waits):
            return False
        # By Little's law, this many would be served with no queue.
        rate = median(wait.open_requests / wait.seconds for wait in list(waits)[-_LONG_WAITS_IN_A_ROW:])
        size = max(_MIN_CONCURRENCY, math.ceil(rate * base))
        if size >= self.size:
            return False
        if not self._before_cut:
            # The first time may be a passing stall, so it may grow back fast.
            self._ceiling = size if self._to_regain else self._ceiling
            self._to_regain, self._before_cut = self.size, (self.size, usual)
        self.size, self._before_probe, self._last_slow = size, 0, 0.0
        return True

    def _put_off_probe(self) -> None:
        self._flat_rounds, self._rounds_to_probe = 0, min(2 * self._rounds_to_probe, _MAX_ROUNDS_TO_PROBE)

    def _start_round(self, now: float) -> None:
        self._round_started = now
        self._times = []
        self._responses = self._failures = self._peak = 0

    def _adjust(self) -> None:
        self._before_probe = 0
        if not self.adapts or len(self._times) < _MIN_SAMPLES:
            if not self.adapts or self.size < 2 * FIRST_CONCURRENCY:
                self._grow()
            return
        typical = median(self._times)
        if self._undo_useless_cut(typical):
            return
        # A round is too small a sample to tell how much pages differ in speed, so that is learnt over many.
        self._spreads.append(median(abs(seconds - typical) for seconds in self._times) / (typical or 1))
        noise = self._spread * typical
        error = _DEVIATIONS * noise / math.sqrt(len(self._times))
        self._base = min(typical + error, self._base or math.inf)
        # A request that was alone met no queue, but may have been for a fast page.
        base = min(self._base, (self._alone or math.inf) + _DEVIATIONS * noise)
        last_slow, self._last_slow = self._last_slow, 0.0
        if typical <= max(self._limit(base), base + error):
            self._before_cut = None
            self._grow()
            return
        self._last_slow = typical
        # One slow round may be a passing stall, a visitor or a few slow pages, so the faster of two counts.
        self._shrink(min(typical, last_slow), base)

    def _undo_useless_cut(self, typical: float) -> bool:
        """Go back to the size before a run of cuts, and return True, if far fewer requests were no faster."""
        if not self._before_cut:
            return False
        size, seconds = self._before_cut
        if self.size > _TELLING_CUT * size and self.size > _MIN_CONCURRENCY:
            return False
        self._before_cut = None
        # A queue would have shrunk with the size. With less than a third of that gain, the pages are slow themselves.
        if typical <= seconds * (1 - (1 - self.size / size) / 3):
            if self._to_regain and typical > _LONG_WAIT_FACTOR * (self._base or 0):
                self._base, self._alone = typical, None  # no queue is left, so these pages cost more
                self._long_waits.clear()
            return False
        self._base, self.size, self._ceiling = typical, size, min(self._max, 2 * size)
        self._alone, self._to_regain = None, 0
        self._long_waits.clear()
        return True

    def _shrink(self, slow: float, base: float) -> None:
        """Take away the requests that must be queueing, if a response takes `slow` seconds in place of `base`."""
        used = min(self.size, self._peak)
        if slow and self.size <= _MIN_CONCURRENCY and self._spread > _NOISE_SHARE:
            self._base, self._alone = slow, None  # pages differ much in speed, and the base was a lucky round
        elif slow and self.size > _MIN_CONCURRENCY and (queueing := used * (1 - base / slow)) >= _MAX_QUEUE:
            self._before_cut = self._before_cut or (self.size, slow)
            self.size = self._ceiling = max(_MIN_CONCURRENCY, min(self.size - 1, math.ceil(used - queueing)))
            if self._flat_rounds:
                self._put_off_probe()

    @staticmethod
    def _limit(base: float) -> float:
        """Return the longest response time that is no sign of a queue."""
        return base + max(_NOISE_SECONDS, _NOISE_SHARE * base)

    def _grow(self) -> None:
        if self._peak < _MIN_USE * self.size:
            return  # the crawl did not use what it had
        if self.size >= self._to_regain:
            self._to_regain = 0
        if self.size < self._ceiling:
            self.size = min(self._ceiling, _FAST_GROWTH * self.size)
            return
        self._flat_rounds += 1
        if self._flat_rounds >= self._rounds_to_probe and self.size < self._max:
            self._before_probe = self.size
            self.size = self._ceiling = min(self._max, self.size + max(1, self.size // _PROBE_DIVISOR))
            self._flat_rounds -= 2  # while all stays flat, the next step comes sooner
