"""The concurrency against simulated servers, on simulated time."""

import heapq
import itertools
import random
from statistics import mean, median

import pytest

from blink.download.concurrency import Concurrency


def simulate(concurrency, response_time, requests=3000):
    """Keep the concurrency full, and return how many requests were open at each start of the second half."""
    now, in_flight, sizes = 0.0, [], []
    concurrency.record(0.0, 0.0, 1, response_time(0.0))
    while len(sizes) < requests:
        while len(in_flight) < concurrency.size:
            sizes.append(len(in_flight) + 1)
            heapq.heappush(in_flight, (now + response_time(now), now, sizes[-1]))
        now, started, open_requests = heapq.heappop(in_flight)
        concurrency.record(started, now, open_requests, now - started)
    return sizes[requests // 2 :]


def workers(count, seconds, latency=0.01):
    free_at = [0.0] * count

    def respond(now):
        done = max(now, heapq.heappop(free_at)) + seconds
        heapq.heappush(free_at, done)
        return done - now + latency

    return respond


def test_a_server_with_flat_response_times_soon_gets_a_hundred():
    assert max(simulate(Concurrency(), lambda _: 0.08, requests=300)) == 100


@pytest.mark.parametrize("count", [1, 2, 4, 16])
def test_a_server_with_few_workers_gets_about_as_many_requests_as_it_has_workers(count):
    assert count <= mean(simulate(Concurrency(), workers(count, 0.04))) <= 1.5 * count + 1.5


@pytest.mark.parametrize("seed", range(12))
def test_pages_that_differ_in_speed_are_not_taken_for_a_queue(seed):
    chance = random.Random(seed)

    assert mean(simulate(Concurrency(), lambda _: 0.02 + chance.expovariate(10))) > 10


def test_the_users_number_is_kept_whatever_the_response_times():
    assert (
        max(simulate(Concurrency(fixed=20), workers(2, 0.04)))
        == 20
        == max(simulate(Concurrency(fixed=20), lambda _: 0.08))
    )


def test_failures_halve_it_and_only_proof_of_overload_keeps_it_down():
    concurrency = Concurrency(first=40)
    for _ in range(2):
        concurrency.record_failure(0.0, 0.0)
    assert concurrency.size == 20

    concurrency.record_overload(open_requests=5)
    assert max(simulate(concurrency, lambda _: 0.08, requests=60)) == 4


def test_one_stall_does_not_end_the_fast_growth():
    assert max(simulate(Concurrency(), lambda now: 0.2 if 0.05 < now < 0.1 else 0.08, requests=400)) == 100


@pytest.mark.parametrize(("lag", "grows"), [(0.05, True), (0, False)])
def test_time_that_blink_itself_took_is_no_sign_of_a_queue(lag, grows):
    concurrency = Concurrency(first=10)
    concurrency.record(0.0, 0.0, 1, 0.08)
    for _ in range(15):
        concurrency.record(0.0, 0.0, 10, 0.13, lag)

    assert (concurrency.size > 10) is grows


@pytest.mark.parametrize("seed", range(10))
def test_visitors_to_a_server_with_four_workers_hardly_wait_longer_while_it_is_kept_busy(seed):
    chance, server, waits = random.Random(seed), workers(4, 0.04), []
    next_visit = 0.1

    def respond(now):
        nonlocal next_visit
        if now > next_visit:
            waits.append(server(now))
            next_visit = now + 0.25
        return server(now) + 0.003 * chance.random()

    assert 4.9 < mean(simulate(Concurrency(), respond, requests=1200)) < 5.6
    assert mean(waits) < 1.3 * 0.05


def test_it_comes_back_when_the_crawl_reaches_pages_that_are_slow_by_themselves():
    assert mean(simulate(Concurrency(), lambda now: 0.07 if now < 0.7 else 0.085)) > 80


def after_cached_pages(seconds, response_time):
    """Return the response times of a site whose first 600 pages come from a cache."""
    served, chance = itertools.count(), random.Random(0)
    return lambda now: seconds * chance.uniform(1, 1.05) if next(served) < 600 else response_time(now)


@pytest.mark.parametrize(("cached", "costly"), [(0.4, 0.4), (0.04, 0.4), (0.005, 0.04)])
def test_it_falls_at_once_when_cached_pages_give_way_to_pages_that_four_workers_serve(cached, costly):
    sizes = simulate(Concurrency(), after_cached_pages(cached, workers(4, costly, latency=0)), requests=1200)

    assert sum(size > 20 for size in sizes) < 130  # a hundred are sent before the first of them can be late
    assert 4 <= median(sizes) <= 7


@pytest.mark.parametrize("seed", range(5))
def test_it_stays_high_when_cached_pages_give_way_to_slow_pages_with_no_queue(seed):
    chance = random.Random(seed)
    response_time = after_cached_pages(0.04, lambda _: chance.lognormvariate(-1.2, 0.5))

    assert min(simulate(Concurrency(), response_time, requests=1200)[:150]) == 100
