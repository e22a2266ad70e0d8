"""The throttle and a host's pace, on a clock that the test moves."""

import asyncio

from hypothesis import given, settings
from hypothesis import strategies as st

from blink.download.hosts import Host
from blink.download.throttle import Throttle
from blink.links.response import HttpResult, NetworkError
from tests.support.scanning import wait_for


class ManualClock:
    def __init__(self):
        self.time, self._timers = 100.0, []

    def now(self):
        return self.time

    def call_later(self, seconds, callback):
        self._timers.append((self.time + seconds, callback))

    async def advance(self, seconds=0.0):
        end = self.time + seconds
        while True:
            for _ in range(3):
                await asyncio.sleep(0)
            timer = min(self._timers, key=lambda timer: timer[0], default=None)
            if timer is None or timer[0] > end:
                break
            self._timers.remove(timer)
            self.time = max(self.time, timer[0])
            timer[1]()
        self.time = end


def queue_up(throttle, started, name, first=False):
    async def request():
        await throttle.acquire(first)
        started.append((name, round(throttle.clock.now() - 100, 1)))

    return asyncio.create_task(request())


def test_starts_keep_their_interval_and_a_pause_holds_them_all():
    async def story():
        throttle, started = Throttle(10, 2.0, clock := ManualClock()), []
        for name in "abc":
            queue_up(throttle, started, name)
        await clock.advance(3)
        throttle.pause(5)
        await clock.advance(10)
        return started

    assert wait_for(story()) == [("a", 0), ("b", 2), ("c", 8)]


def test_a_retry_goes_first_and_a_cancelled_waiter_takes_no_slot():
    async def story():
        throttle, started = Throttle(1, clock=(clock := ManualClock())), []
        tasks = [queue_up(throttle, started, name, first=name == "retry") for name in ("a", "gone", "b", "retry")]
        await clock.advance()
        tasks[1].cancel()
        for _ in range(3):
            throttle.release()
            await clock.advance()
        return [name for name, _ in started], throttle.idle

    assert wait_for(story()) == (["a", "retry", "b"], True)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(1, 4), st.lists(st.sampled_from(["request", "release", "cancel", "pause", "wait"]), max_size=40))
def test_no_order_of_events_passes_the_limit_or_loses_a_slot(limit, events):
    async def story():
        throttle, started, tasks, released = Throttle(limit, 0.5, clock := ManualClock()), [], [], 0
        for event in [*events, *["wait", "release"] * 2 * len(events)]:
            if event == "request":
                tasks.append(queue_up(throttle, started, ""))
            elif event == "release" and released < len(started):
                released += 1
                throttle.release()
            elif event == "cancel" and tasks:
                tasks[-1].cancel()
            elif event == "pause":
                throttle.pause(1)
            await clock.advance(1 if event == "wait" else 0)
            assert len(started) - released <= limit
        assert throttle.idle
        assert all(task.done() for task in tasks)

    wait_for(story())


def rate_limit(number, retry_after):
    return HttpResult(f"http://a.test/{number}", 429, {"retry-after": str(retry_after)})


def test_a_rate_limit_pauses_the_host_for_as_long_as_it_says():
    async def story():
        host, started = Host(10, 0, clock := ManualClock()), []
        assert host.record(rate_limit(1, 7), clock.now())
        queue_up(host.throttle, started, "next")
        await clock.advance(20)
        return started

    assert wait_for(story()) == [("next", 7)]


def test_a_long_retry_after_fails_requests_at_once_until_it_is_over():
    host = Host(10, 0, clock := ManualClock())
    host.record(rate_limit(1, 600), clock.now())

    assert host.cached_failure("http://a.test/2").error is NetworkError.RATE_LIMITED
    clock.time += 601
    assert host.cached_failure("http://a.test/2") is None


def test_a_host_with_a_rate_limit_is_kept_just_below_it():
    async def story():
        host, served, refused = Host(10, 0, clock := ManualClock()), [], []

        async def request(number):
            await host.throttle.acquire()
            now = clock.now()
            is_refused = len(served) >= 25 and now - served[-25] < 1
            (refused if is_refused else served).append(now)
            host.record(rate_limit(number, 1) if is_refused else HttpResult("http://a.test/", 200), now)
            host.throttle.release()

        requests = asyncio.gather(*map(request, range(600)))
        await clock.advance(60)
        await requests
        return len(refused), len(served) / (served[-1] - served[0])

    refusals, rate = wait_for(story())

    assert refusals <= 3
    assert rate > 21
