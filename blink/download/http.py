"""Scrapy's download handler for plain requests: aiohttp, behind the address guard, reading only what is needed."""

import asyncio
import errno
import os
import socket
import ssl
import time
from contextlib import suppress
from contextvars import ContextVar
from functools import cache, lru_cache, partial
from typing import Any, Self

import aiohttp
from aiohttp.connector import Connection
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import HtmlResponse, Response, TextResponse, XmlResponse
from yarl import URL

from blink.download.concurrency import MAX_CONCURRENCY
from blink.download.decoding import decoded_chunks
from blink.download.fetch import BodyLimit, Fetch, NoResponse
from blink.download.guard import BlockedAddress, is_literal
from blink.download.lag import LoopLag
from blink.download.memory import BodyBudget
from blink.download.session import Session, session_of
from blink.download.throttle import max_connections
from blink.download.tls import link_context, no_trust
from blink.extract.registry import EXTRACTORS
from blink.job.scrapy_settings import is_customised
from blink.links.response import HTML_TYPES, HttpResult, NetworkError, Truncation
from blink.links.urls import host_of

PREFIX_BYTES = 262_144
_CHEAPER_THAN_RECONNECTING = 65_536
_MAX_HEADER_BYTES = 262_144  # Chromium's limit for them all
_SLOWEST_BYTES_PER_SECOND = 50_000  # a body that comes faster than this is waited for
_UNKNOWN_ISSUER_CODES = (20, 21)
_NO_SUCH_NAME = (socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME))
_NETWORK_ERRNOS = (errno.ENETUNREACH, errno.ENETDOWN, errno.EADDRNOTAVAIL, errno.EPERM, errno.EACCES)
_RESOURCE_ERRNOS = (errno.EMFILE, errno.ENFILE, errno.ENOBUFS, errno.ENOMEM, errno.EAGAIN)

_current_fetch: ContextVar[Fetch] = ContextVar("fetch")
_PREFIX_SECONDS = 3  # the start of a page is wanted only to spot an error page
_DRAIN_SECONDS = 0.25  # an unwanted body is read only to keep the connection, which is worth no longer
_MAX_EXTRA_TIMEOUTS = 5  # a body that keeps arriving earns more time, up to this many timeouts
_KEPT_OF_TOO_LARGE = 8 * PREFIX_BYTES  # nothing is gained by parsing 50 MB of a page that cannot be read to its end


class _IdleConnections:
    """Closes the connections that have been idle longest. aiohttp keeps any number of them."""

    def __init__(self) -> None:
        self._limit = max_connections()
        self._transports: dict[asyncio.Transport, None] = {}

    def add(self, transport: asyncio.Transport) -> None:
        if not transport.is_closing():
            self._transports[transport] = None
            if len(self._transports) > self._limit:
                oldest = next(iter(self._transports))
                del self._transports[oldest]
                oldest.abort()

    def remove(self, transport: asyncio.Transport) -> None:
        self._transports.pop(transport, None)


@cache
def _idle_connections() -> _IdleConnections:
    """Return the list that all handlers share, because open files are the whole process's."""
    return _IdleConnections()


@cache
def _loop_lag(_: asyncio.AbstractEventLoop) -> LoopLag:
    return LoopLag()


class _Response(aiohttp.ClientResponse):
    """Notes the peer at once: a short response gives up its connection before it is returned."""

    peer: tuple[str, int] | None = None
    tls: ssl.SSLObject | None = None
    seconds = lag = 0.0

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        if connection.transport:
            _idle_connections().remove(connection.transport)
            connection.add_callback(partial(_idle_connections().add, connection.transport))
            self.peer = connection.transport.get_extra_info("peername")
            self.tls = connection.transport.get_extra_info("ssl_object")
        if fetch := _current_fetch.get(None):
            fetch.hop.is_connected = True
        sent, loop_lag = time.monotonic(), _loop_lag(asyncio.get_running_loop())
        loop_lag.watch()
        await super().start(connection)
        self.seconds, self.lag = time.monotonic() - sent, loop_lag.seconds
        return self


class HttpHandler:
    """Downloads `http:` and `https:` URLs. It raises `NoResponse` for a request that gets no response."""

    lazy = True

    def __init__(self, session: Session, is_watched: bool) -> None:
        """`is_watched` says that a component of the user's may read the responses."""
        self._run, self._guard, self._is_watched = session, session.guard, is_watched
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._trust = cache(link_context if session.options.verifies_tls else lambda _: no_trust())

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        return cls(session_of(crawler), is_customised(crawler.settings))

    def _session(self, proxied: bool) -> aiohttp.ClientSession:
        """Return the client. The one for proxies has no guard: a proxy is the user's own choice, and often private."""
        if proxied not in self._sessions:
            self._sessions[proxied] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(
                    resolver=aiohttp.ThreadedResolver() if proxied else self._guard,
                    use_dns_cache=proxied,
                    limit=0,
                ),
                headers=self._run.credentials.default_headers,
                cookie_jar=aiohttp.DummyCookieJar(),
                response_class=_Response,
                timeout=aiohttp.ClientTimeout(total=None),
                max_line_size=_MAX_HEADER_BYTES,
                max_field_size=_MAX_HEADER_BYTES,
                max_headers=1000,
                auto_decompress=False,
                read_bufsize=PREFIX_BYTES // 2,
            )
        return self._sessions[proxied]

    async def download_request(self, request: Request) -> Response:
        fetch: Fetch = request.meta["fetch"]
        if fetch.hop.abandoned:
            raise IgnoreRequest("Nothing waits for this request any more.")
        fetch.hop.transfer, fetch.hop.is_connected = asyncio.current_task(), False
        _current_fetch.set(fetch)
        try:
            fetch.hop.result = result = await self._download(request, fetch)
        finally:
            fetch.hop.transfer = None
        if self._is_watched or not fetch.is_screened:
            return _response_of(result)
        return Response(result.url, result.status or 0, body=result.body)  # blink itself reads the result

    async def _download(self, request: Request, fetch: Fetch) -> HttpResult:
        run, url = self._run, request.url
        proxy, timeout = run.proxy_for(request), run.timeout_for(request)
        try:
            async with asyncio.timeout(timeout):
                response = await self._send(request, proxy, fetch.hop.tls)
        except (aiohttp.ClientError, OSError, ValueError) as exception:
            error, detail = _error_of(exception, bool(proxy), timeout)
            raise NoResponse(HttpResult(url, error=error, detail=detail)) from None
        usual = run.job.crawl.max_response_bytes if run.scope.is_internal(url) else run.options.max_external_bytes
        async with response:
            result = _result_of(url, response)
            wanted, max_bytes = fetch.body_limit, fetch.max_bytes or usual
            if wanted is BodyLimit.PAGE and (extractor := EXTRACTORS.get(result.content_type)) and extractor.max_bytes:
                max_bytes = min(max_bytes, extractor.max_bytes)
                if fetch.is_crawled and not run.scope.is_internal(url):
                    wanted = BodyLimit.PREFIX
                elif (response.content_length or 0) > max_bytes:
                    result.truncation = Truncation.TOO_LARGE
                    return result
            await _read_body(response, result, wanted, max_bytes, timeout, run.budget)
        if result.certificate and (fetch.hop.tls or self._trust("_" in host_of(url))).verify_mode != ssl.CERT_NONE:
            result.chain_completed = fetch.hop.tls is not None
            run.certificates.record(result)
        return result

    async def _send(self, request: Request, proxy: str | None, tls: ssl.SSLContext | None) -> aiohttp.ClientResponse:
        host = host_of(request.url)
        if proxy:
            await self._guard.check_for_proxy(host)
        elif is_literal(host):
            await self._guard.addresses(host)  # aiohttp calls no resolver for these
        secure = request.url.startswith("https:") or (proxy or "").startswith("https:")
        return await self._session(bool(proxy)).request(
            request.method,
            URL(request.url, encoded=True),
            headers=[(name.decode(), value.decode()) for name, values in request.headers.items() for value in values],
            data=request.body or None,
            allow_redirects=False,
            proxy=proxy,
            ssl=(tls or self._trust("_" in host)) if secure else True,
        )

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()


def _response_of(result: HttpResult) -> Response:
    """Return a result as the response that Scrapy passes on. Its body is decompressed already."""
    content_type = result.content_type
    if result.is_html:
        response_class: type[Response] = HtmlResponse
    elif content_type.endswith("xml"):
        response_class = XmlResponse
    else:
        response_class = TextResponse if content_type.startswith("text/") or "json" in content_type else Response
    headers: dict[str, Any] = {
        name.title(): value.encode(errors="surrogateescape")
        for name, value in result.headers.items()
        if name != "content-encoding"
    }
    if result.cookies:
        headers["Set-Cookie"] = [cookie.encode(errors="surrogateescape") for cookie in result.cookies]
    flags = ["partial"] if result.truncation else None
    return response_class(result.url, status=result.status or 0, headers=headers, body=result.body, flags=flags)


def _result_of(url: str, response: aiohttp.ClientResponse) -> HttpResult:
    assert isinstance(response, _Response)
    headers = {name.lower(): value for name, value in response.headers.items()}
    result = HttpResult(url, response.status, headers, cookies=tuple(response.headers.getall("Set-Cookie", ())))
    result.seconds, result.lag = response.seconds, response.lag
    if response.peer:
        host, port = response.peer[:2]
        result.address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    if response.tls:
        with suppress(ValueError, AttributeError):  # the connection has closed already
            result.certificate, result.certificate_ends = _certificate_of(response.tls)
    return result


@lru_cache(maxsize=MAX_CONCURRENCY)  # for each of the site's connections
def _certificate_of(connection: ssl.SSLObject) -> tuple[bytes, float | None]:
    """Return the peer's certificate, and the time at which it ends."""
    ends = (connection.getpeercert() or {}).get("notAfter")
    return connection.getpeercert(binary_form=True) or b"", ssl.cert_time_to_seconds(str(ends)) if ends else None


async def _read_body(
    response: aiohttp.ClientResponse,
    result: HttpResult,
    wanted: BodyLimit,
    max_bytes: int,
    timeout: float,
    budget: BodyBudget,
) -> None:
    """Read as much of the body into `result` as is wanted."""
    whole = _wants_whole(result, wanted)
    if not (bounds := (max_bytes, timeout) if whole else _bounds_of_part(response, result, wanted, max_bytes, timeout)):
        result.truncation = Truncation.ENOUGH
        return
    if response.content.at_eof() and not response.content.exception():
        return
    limit, seconds = bounds
    may_be_page = not whole and not result.content_type and wanted is BodyLimit.PAGE
    chunks: list[bytes] = []
    size = 0
    deadline = asyncio.get_running_loop().time() + seconds
    try:
        # Most bodies come with their headers, and then need no timer.
        async with asyncio.timeout_at(None if response.content.is_eof() else deadline) as timer:
            async for chunk in decoded_chunks(response):
                if may_be_page and not chunks and HttpResult("", body=chunk).is_html:
                    whole, limit = True, max_bytes
                chunks.append(chunk)
                size += len(chunk)
                if size > limit:
                    result.truncation = Truncation.TOO_LARGE if whole else Truncation.ENOUGH
                    break
                if whole and (size > PREFIX_BYTES or not response.content.at_eof()):
                    if size > PREFIX_BYTES and budget.is_spent(response, size):
                        timer.reschedule(None)
                        paused = time.monotonic()
                        await budget.wait(response, size)
                        deadline += time.monotonic() - paused
                    timer.reschedule(deadline + min(size / _SLOWEST_BYTES_PER_SECOND, _MAX_EXTRA_TIMEOUTS * seconds))
    except (aiohttp.ClientError, OSError) as error:
        result.truncation = _cut_off_by(error) if whole else Truncation.ENOUGH
    finally:
        budget.release(response)
    is_too_large = result.truncation is Truncation.TOO_LARGE and wanted is BodyLimit.PAGE
    result.body = b"".join(_first_chunks(chunks, size) if is_too_large else chunks)


def _wants_whole(result: HttpResult, wanted: BodyLimit) -> bool:
    holds_links = wanted is BodyLimit.PAGE and result.content_type in EXTRACTORS
    return result.succeeded and (wanted is BodyLimit.ALL or holds_links)


def _bounds_of_part(
    response: aiohttp.ClientResponse, result: HttpResult, wanted: BodyLimit, max_bytes: int, timeout: float
) -> tuple[int, float] | None:
    """Return the bytes and the seconds to spend on a body that is not wanted whole, or None to read none of it."""
    may_be_html = result.content_type in HTML_TYPES or not result.content_type
    may_tell = may_be_html or wanted is BodyLimit.ALL or (wanted is BodyLimit.PAGE and result.is_text)
    if may_tell and result.location is None:
        return min(PREFIX_BYTES, max_bytes), min(timeout, _PREFIX_SECONDS)
    if response.content_length is not None and response.content_length <= _CHEAPER_THAN_RECONNECTING:
        return _CHEAPER_THAN_RECONNECTING, _DRAIN_SECONDS
    return None


def _cut_off_by(error: Exception) -> Truncation:
    return Truncation.STALLED if isinstance(error, TimeoutError) else Truncation.DROPPED


def _first_chunks(chunks: list[bytes], size: int) -> list[bytes]:
    """Return the start of a page that is too large. `size` is that of all the chunks."""
    while len(chunks) > 1 and size > _KEPT_OF_TOO_LARGE:
        size -= len(chunks.pop())
    return chunks


def _error_of(error: Exception, proxied: bool, timeout: float) -> tuple[NetworkError, str]:
    """Return the kind of a network error, and its detail."""
    cause = error
    if isinstance(error, aiohttp.ClientConnectorError) and not isinstance(error, aiohttp.ClientSSLError):
        cause = error.os_error
    match cause:
        case BlockedAddress():
            return NetworkError.BLOCKED_ADDRESS, cause.strerror or ""
        case aiohttp.ClientHttpProxyError():
            gave_up = cause.status in (500, 502, 503, 504)
            return NetworkError.PROXY_GAVE_UP if gave_up else NetworkError.OWN_NETWORK, f"the proxy sent {cause.status}"
        case aiohttp.ClientResponseError():
            return NetworkError.MALFORMED, ""
        case aiohttp.ClientConnectorCertificateError(certificate_error=ssl.SSLCertVerificationError() as refusal):
            unknown = refusal.verify_code in _UNKNOWN_ISSUER_CODES
            kind = NetworkError.UNKNOWN_ISSUER if unknown else NetworkError.CERTIFICATE
            return kind, refusal.verify_message.rstrip(".")
        case aiohttp.ClientSSLError():
            return NetworkError.HANDSHAKE, (getattr(cause.__cause__, "reason", "") or "").lower().replace("_", " ")
    return _socket_error_of(cause, isinstance(error, aiohttp.ClientConnectorError), proxied, timeout)


def _socket_error_of(cause: Exception, connecting: bool, proxied: bool, timeout: float) -> tuple[NetworkError, str]:
    """Return the kind and the detail of an error below HTTP and TLS."""
    match cause:
        case OSError(errno=int(number)) if number in _RESOURCE_ERRNOS and not isinstance(cause, socket.gaierror):
            return NetworkError.OWN_RESOURCES, os.strerror(number).lower()
        case _ if proxied and connecting:
            return NetworkError.OWN_NETWORK, "the proxy cannot be reached"
        case socket.gaierror() if cause.errno in _NO_SUCH_NAME:
            return NetworkError.NO_SUCH_HOST, ""
        case socket.gaierror():
            return NetworkError.NO_DNS_RESPONSE, "DNS"
        case TimeoutError():
            return NetworkError.TIMEOUT, f"{timeout:g} s"
        case OSError() if cause.errno in _NETWORK_ERRNOS:
            return NetworkError.OWN_NETWORK, errno.errorcode[cause.errno]
        case OSError() if connecting and not isinstance(cause, ConnectionResetError):
            return NetworkError.REFUSED, "no route to it" if cause.errno == errno.EHOSTUNREACH else "refused"
        case ValueError():
            return NetworkError.INVALID_URL, ""
    return NetworkError.DROPPED, ""
