"""What users run every day: a job and a scan with their defaults, over HTTPS from afar, and again the next day."""

import asyncio
import gzip
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.jobs import write_job
from benchmarks.servers import forked, free_port, nginx
from benchmarks.sites import DOCUMENTATION, SCAN, linkinator
from benchmarks.timing import Bench, Timed, compare, same_work, timed

UNTUNED = {"CMake": Path("/usr/share/doc/cmake-data/html")}  # no change of blink's was measured on it
_ONE_WAY_SECONDS = 0.02
_BYTES_A_SECOND = 12_500_000
_RUNS = ("A job's first run", "The job, next day", "`blink scan`", "The scan, next day")
_PLANTED = "planted.html"


@contextmanager
def far_away(upstream: int) -> Iterator[int]:
    """Yield a port that leads to `upstream` over one slow line, which all connections share."""
    port, busy_until = free_port(), {"up": 0.0, "down": 0.0}

    async def forward(source: asyncio.StreamReader, sink: asyncio.StreamWriter, direction: str) -> None:
        under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

        async def deliver() -> None:
            while (next_up := await under_way.get())[1]:
                await asyncio.sleep(next_up[0] - time.monotonic())
                sink.write(next_up[1])

        delivery = asyncio.create_task(deliver())
        with suppress(OSError):
            while chunk := await source.read(2**18):
                busy_until[direction] = max(busy_until[direction], time.monotonic()) + len(chunk) / _BYTES_A_SECOND
                under_way.put_nowait((busy_until[direction] + _ONE_WAY_SECONDS, chunk))
        under_way.put_nowait((0, b""))
        await asyncio.gather(delivery, return_exceptions=True)
        sink.close()

    async def connected(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        await asyncio.sleep(2 * _ONE_WAY_SECONDS)  # a new connection costs a round trip
        server_reader, server_writer = await asyncio.open_connection("127.0.0.1", upstream)
        await asyncio.gather(forward(reader, server_writer, "up"), forward(server_reader, writer, "down"))

    async def serve() -> None:
        await (await asyncio.start_server(connected, "127.0.0.1", port, backlog=1024)).serve_forever()

    with forked(serve, "127.0.0.1", port):
        yield port


def _publish(file: Path, content: bytes, age_seconds: int) -> None:
    for path, data in ((file, content), (Path(f"{file}.gz"), gzip.compress(content, 5))):
        path.write_bytes(data)
        os.utime(path, (time.time() - age_seconds,) * 2)


def _two_days(source: Path, scratch: Path) -> list[Timed]:
    """Return the times of linkinator and of the four runs. Overnight, one page in a hundred changes."""
    shutil.rmtree(folder := scratch / "day", ignore_errors=True)
    shutil.copytree(source, root := folder / "site", ignore_dangling_symlinks=True)
    for file in [file for pattern in ("*.html", "*.css", "*.js", "*.svg") for file in root.rglob(pattern)]:
        _publish(file, file.read_bytes(), 86400)
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", "key.pem", "-out", "cert.pem")
    subject = ("-subj", "/CN=benchmark", "-addext", "subjectAltName=IP:127.0.0.1")
    subprocess.run(["openssl", "req", "-x509", *key, *subject], cwd=folder, check=True, capture_output=True)
    variables = dict.fromkeys(("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"), f"{folder}/cert.pem")
    variables["XDG_CACHE_HOME"] = f"{folder}/cache"
    with nginx(root, folder, tls=True) as site, far_away(site.port) as port:
        url = f"https://127.0.0.1:{port}/"
        job = write_job(folder, url, link_check={"external": False})
        commands = (("blink", "crawl", "run", job, "--check"), (*SCAN, url))
        peer, by_peer = timed(linkinator(url), variables=variables), site.pages_served()
        first = [timed(command, variables=variables) for command in commands]
        same_work(by_peer <= site.pages_served(), f"blink left out pages of {source}")
        for page in sorted(root.rglob("*.html"))[50::100]:
            _publish(page, page.read_bytes() + b"<p>One more paragraph.</p>", 3600)
        _publish(root / "index.html", (root / "index.html").read_bytes() + f"<a href={_PLANTED}>x</a>".encode(), 3600)
        second = [timed(command, variables=variables) for command in commands]
    reports = (max(folder.glob("data/site/reports/*.json")).read_text(), second[1].output)
    same_work(all(_PLANTED in report for report in reports), "the next day's dead link was not found")
    return [peer, first[0], second[0], first[1], second[1]]


def measure(bench: Bench) -> None:
    sums = [Timed(0)] * 5
    for name, source in (DOCUMENTATION | UNTUNED).items():
        rounds = [_two_days(source, bench.scratch) for _ in range(bench.runs)]
        medians = [
            sorted(each, key=lambda run: run.seconds)[(bench.runs - 1) // 2] for each in zip(*rounds, strict=True)
        ]
        for run, ours in zip(_RUNS, medians[1:], strict=True):
            compare(f"{run}: {name} docs", ours, "linkinator", medians[0])
        if name in DOCUMENTATION:
            sums = [total + more for total, more in zip(sums, medians, strict=True)]
    for run, ours in zip(_RUNS, sums[1:], strict=True):
        compare(f"{run}: the first four, summed", ours, "linkinator", sums[0])
