"""Web servers on loopback addresses, which can misbehave in any way a test wants."""

import itertools
import socket
import socketserver
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

import pytest

PROSE = "<p>A few plain words on keeping bees through a long winter.</p>"


@dataclass
class Answer:
    status: int = 200
    body: bytes | str = b""
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Seen:
    """A request as it came in. A route may be a function of one, and may write to `wire` and return None."""

    path: str
    headers: dict
    nth: int
    wire: object
    time: float = field(default_factory=time.monotonic)
    method: str = "GET"
    body: bytes = b""


def html(body=PROSE, title="Bees", head="", status=200, headers=None):
    document = f"<!doctype html>\n<html><head><title>{title}</title>{head}</head>\n<body>{body}</body></html>"
    return Answer(status, document, headers or {})


def redirect(location, status=302, headers=None):
    return Answer(status, "", {"Location": location, **(headers or {})})


def file(content_type, body=b"x"):
    return Answer(200, body, {"Content-Type": content_type})


def links(*hrefs):
    return "\n".join(f'<a href="{href}">link</a>' for href in hrefs)


def hang(request):
    """Says nothing until the caller leaves."""
    with suppress(OSError):
        request.wire.recv(1)


def drop(request):
    """Closes the connection without a word."""


NOT_FOUND = html("<h1>Not Found</h1>", "Not Found", status=404)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        host = self.server.host
        path = self.requestline.split(" ")[1]  # the base class tidies `self.path`
        headers = {name.lower(): value for name, value in self.headers.items()}
        sent = self.rfile.read(int(headers.get("content-length", 0)))
        with host.lock:
            host.hits[path] += 1
            seen = Seen(path, headers, host.hits[path], self.connection, method=self.command, body=sent)
            host.requests.append(seen)
            host.open += 1
            host.most_open = max(host.most_open, host.open)
        try:
            answer = host.routes.get(path, host.fallback)
            answer = answer(seen) if callable(answer) else answer
            time.sleep(answer.delay if answer else 0)
        finally:
            with host.lock:
                host.open -= 1
        if answer is None:
            self.close_connection = True
            return
        body = answer.body.encode() if isinstance(answer.body, str) else answer.body
        fields = {"Content-Type": "text/html; charset=utf-8", "Content-Length": len(body), **answer.headers}
        head = "".join(f"{name}: {value}\r\n" for name, value in fields.items() if value is not None)
        self.wfile.write(f"HTTP/1.1 {answer.status} X\r\n{head}\r\n".encode() + body)

    do_CONNECT = do_POST = do_PUT = do_DELETE = do_GET

    def log_message(self, *_):
        pass


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    block_on_close = False
    request_queue_size = 256

    def finish_request(self, request, address):
        with suppress(OSError):
            super().finish_request(self.host.tls.wrap_socket(request, True) if self.host.tls else request, address)


class Host:
    def __init__(self, address, tls=None):
        self.address, self.tls = address, tls
        self.routes, self.fallback = {}, NOT_FOUND
        self.hits, self.requests = Counter(), []
        self.open = self.most_open = 0
        self.lock = threading.Lock()
        self._server = _Server((address, 0), _Handler)
        self._server.host = self
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(3600,), daemon=True).start()

    def url(self, path="/"):
        return f"{'https' if self.tls else 'http'}://{self.address}:{self.port}{path}"

    def add(self, path, answer=None):
        self.routes[path] = answer or html()
        return self.url(path)

    def page(self, path, body=PROSE, **options):
        return self.add(path, html(body, **options))

    def close(self):
        """From here on, connections are refused."""
        self._server._BaseServer__shutdown_request = True  # `shutdown` would wait for the next poll
        with suppress(OSError):
            self._server.socket.shutdown(socket.SHUT_RDWR)
        self._server.server_close()


class Web:
    def __init__(self):
        self._hosts = []
        self._numbers = itertools.count(1)

    def host(self, tls=None):
        """Each host has an address of its own. `tls` is a function from that address to a server's SSL context."""
        address = f"127.0.77.{next(self._numbers)}"
        self._hosts.append(Host(address, tls(address) if tls else None))
        return self._hosts[-1]

    def close(self):
        for host in self._hosts:
            host.close()


@pytest.fixture
def web():
    made = Web()
    yield made
    made.close()


@pytest.fixture
def site(web):
    return web.host()


@pytest.fixture
def other(web):
    return web.host()
