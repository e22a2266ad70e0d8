"""`blink service`, under a steady stream of batches."""

import asyncio
import itertools
import json
import random
import sys
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from urllib.request import urlopen

import aiohttp
import psutil
import uvloop

from benchmarks.servers import free_port, listening, slow_web
from benchmarks.timing import Bench, median_seconds, row, same_work

BATCH = 100


def batch(urls: Iterator[str]) -> bytes:
    return json.dumps({"urls": [{"url": url, "context": "0"} for url in itertools.islice(urls, BATCH)]}).encode()


@contextmanager
def _service(*flags: str) -> Iterator[tuple[int, psutil.Process]]:
    port = free_port()
    command = ("blink", "service", "-s", "-a", f"127.0.0.1:{port}", "--allow-address", "127.0.0.0/8", *flags)
    with listening(command, port) as process:
        yield port, psutil.Process(process.pid)


async def _post(port: int, body: Callable[[], bytes], clients: int, seconds: float) -> tuple[float, Counter[int]]:
    """URLs a second, and the count of each status."""
    statuses, started = Counter[int](), time.monotonic()
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:

        async def client() -> None:
            while time.monotonic() - started < seconds:
                async with session.post(f"http://127.0.0.1:{port}/checkUrls", data=body()) as response:
                    await response.read()
                    statuses[response.status] += 1

        await asyncio.gather(*(client() for _ in range(clients)))
    return BATCH * statuses.total() / (time.monotonic() - started), statuses


def throughput(_: Bench) -> None:
    echo_port = free_port()
    with slow_web(10, 0.1) as url_of, _service() as (port, _process):
        fresh, same = map(url_of, itertools.count()), batch(map(url_of, range(BATCH)))
        uncached, first = uvloop.run(_post(port, lambda: batch(fresh), 8, 5))
        cached, second = uvloop.run(_post(port, lambda: same, 8, 5))
    with listening((sys.executable, Path(__file__).with_name("klein_echo.py"), echo_port), echo_port):
        echoed, third = uvloop.run(_post(echo_port, lambda: same, 8, 5))
    same_work(set(first + second + third) == {200}, "a request failed")
    for peer, rate in (("Uncached, on 10 hosts at 100 ms", uncached), ("A Klein route that echoes the JSON", echoed)):
        row(
            "Cached URLs in batches of 100",
            f"{cached:,.0f} a second",
            peer,
            f"{rate:,.0f} a second",
            f"{cached / rate:.2f}x",
        )


def load(_: Bench) -> None:
    """200 clients for a minute. One URL in twenty is new, so the cache fills and turns over."""
    waits: list[float] = []
    memory: list[float] = []
    done = threading.Event()

    def probe(port: int, process: psutil.Process) -> None:
        """Apart from the clients' event loop, whose own delays are not the service's."""
        while not done.wait(0.05):
            waits.append(median_seconds(lambda: urlopen(f"http://127.0.0.1:{port}/livez").read(), 1))
            memory.append(process.memory_info().rss / 1e6)

    with slow_web(50, 0.05) as url_of, _service("--cacheMaxSize", "5000000") as (port, process):
        chance = random.Random(1)
        urls = (url_of(n if chance.random() < 0.05 else chance.randrange(500)) for n in itertools.count(500))
        with ThreadPoolExecutor() as thread:
            probing = thread.submit(probe, port, process)
            try:
                rate, statuses = uvloop.run(_post(port, lambda: batch(urls), 200, 60))
            finally:
                done.set()
            probing.result()
    same_work(set(statuses) == {200}, f"statuses: {dict(statuses)}")
    slow = sorted(waits)[int(len(waits) * 0.99)]
    figures = f"{rate:,.0f} URLs a second; `/livez` in {slow * 1000:.0f} ms at the 99th percentile"
    row(
        "200 clients for a minute",
        figures,
        "Memory at half time, then at the end",
        f"{memory[len(memory) // 2]:.0f} MB, {memory[-1]:.0f} MB",
        "",
    )
