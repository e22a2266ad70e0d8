"""The servers that the tools are pointed at, each in a process of its own on loopback."""

import asyncio
import multiprocessing
import socket
import subprocess
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import uvloop
from aiohttp import web

Handler = Callable[[web.BaseRequest], Awaitable[web.StreamResponse]]


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_until_open(address: str, port: int) -> None:
    for _ in range(400):
        with suppress(OSError), socket.create_connection((address, port)):
            return
        time.sleep(0.05)
    raise SystemExit(f"Nothing came to listen on {address}:{port}.")


@contextmanager
def listening(command: Sequence[object], port: int) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen([*map(str, command)], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until_open("127.0.0.1", port)
            yield process
        finally:
            process.terminate()


@dataclass
class StaticSite:
    url: str
    log: Path
    port: int

    def pages_served(self) -> set[str]:
        """Since the last call."""
        lines = self.log.read_text().splitlines()
        self.log.write_text("")
        return {line[4:] for line in lines if line.startswith("200 ") and line.endswith(".html")}


@contextmanager
def nginx(root: Path, scratch: Path, tls: bool = False) -> Iterator[StaticSite]:
    """With `tls`, it serves HTTP/2 and compressed files, under the `cert.pem` and `key.pem` in `scratch`."""
    port, log = free_port(), scratch / "access.log"
    folders = "".join(f"{kind}_temp_path {scratch};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    secure = " ssl http2; ssl_protocols TLSv1.3; ssl_certificate cert.pem; ssl_certificate_key key.pem; gzip_static on"
    (scratch / "nginx.conf").write_text(
        f"daemon off; pid {scratch}/nginx.pid;"
        # linkinator opens more connections than nginx takes by default.
        "worker_rlimit_nofile 8192; events { worker_connections 8000; }"
        f"http {{ include /etc/nginx/mime.types; {folders} sendfile on; log_format short '$status $uri';"
        f"access_log {log} short; server {{ listen 127.0.0.1:{port}{secure * tls}; root {root};"
        "try_files $uri $uri.html $uri/index.html =404; } }"
    )
    with listening(["nginx", "-e", "stderr", "-c", scratch / "nginx.conf"], port):
        yield StaticSite(f"http{'s' * tls}://127.0.0.1:{port}/", log, port)


@contextmanager
def hosts(handler: Handler, addresses: Sequence[str], port: int) -> Iterator[None]:
    async def serve() -> None:
        runner = web.ServerRunner(web.Server(handler, access_log=None, handler_cancellation=True))
        await runner.setup()
        for address in addresses:
            await web.TCPSite(runner, address, port, backlog=1024).start()
        await asyncio.Event().wait()

    with forked(serve, addresses[-1], port):
        yield


@contextmanager
def forked(serve: Callable[[], Awaitable[None]], address: str, port: int) -> Iterator[None]:
    process = multiprocessing.get_context("fork").Process(target=lambda: uvloop.run(serve()))
    process.start()
    try:
        wait_until_open(address, port)
        yield
    finally:
        process.kill()
        process.join()


def page(body: str, status: int = 200, **headers: str) -> web.Response:
    document = f"<!doctype html><html><head><title>Field notes</title></head><body>{body}</body></html>"
    return web.Response(text=document, status=status, content_type="text/html", headers=headers)


def anchors(urls: Sequence[str]) -> str:
    return "\n".join(f'<a href="{url}">link</a>' for url in urls)


PROSE = "<p>The swifts came back in the first week of May, a little later than last year.</p>"


@contextmanager
def slow_web(count: int, seconds: float) -> Iterator[Callable[[int], str]]:
    """Hosts that answer after `seconds`, with 404 for a path that holds `lost`. Yields the URL of the nth link."""

    async def answer(request: web.BaseRequest) -> web.Response:
        await asyncio.sleep(seconds)
        return page(PROSE * 40, 404 if "lost" in request.path else 200)

    port, addresses = free_port(), [f"127.8.0.{number + 1}" for number in range(count)]
    with hosts(answer, addresses, port):
        yield lambda number: f"http://{addresses[number % count]}:{port}/note/{number}"
