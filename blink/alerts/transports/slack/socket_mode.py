"""Receive Slack's events over an outgoing WebSocket, so that the server needs no public address.

slack-sdk's own client retries a used URL for ever with no back-off, and closes a connection before it has the next.
"""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.request import getproxies

import aiohttp

from blink.alerts.destinations import TIMEOUT_SECONDS, DeliveryError, token_in, unreachable
from blink.alerts.transports.slack import api
from blink.util import clock
from blink.util.proxies import proxy_for
from blink.util.tls import client_context

log = logging.getLogger(__name__)

Handler = Callable[[dict[str, Any]], object]

_MAX_BACKOFF_SECONDS = 120
_STABLE_SECONDS = 60  # a connection that ends sooner counts as a failure, whatever Slack says
_OVERLAP_SECONDS = 30  # Slack closes a connection about 10 s after it asks for a new one
_PING_SECONDS = 30
_ROUTINE_REASONS = ("warning", "refresh_requested")


async def listen(token_variable: str, handle: Handler) -> None:
    """Stay connected until cancelled. `handle` gets each payload in a thread; if it raises, Slack sends it again."""
    failures, logged = 0, ""
    connector = aiohttp.TCPConnector(resolver=aiohttp.ThreadedResolver(), ssl=client_context())
    async with aiohttp.ClientSession(connector=connector) as session, asyncio.TaskGroup() as tasks:
        while True:
            started, retry_after = clock.monotonic(), None
            try:
                connection = _Connection(await _connect(session, token_variable), handle, tasks)
                await connection.wait_until_ending()
                problem = ""
            except DeliveryError as failure:
                problem, retry_after = str(failure), failure.retry_after
            if problem and problem != logged:
                log.warning("Slack's Socket Mode cannot connect with %s, and keeps trying: %s", token_variable, problem)
            logged = problem
            failures = 1 if clock.monotonic() - started > _STABLE_SECONDS else failures + 1
            if problem or failures > 1:
                await clock.wait(retry_after or min(2 ** min(failures - (not problem), 10), _MAX_BACKOFF_SECONDS))


async def _connect(session: aiohttp.ClientSession, token_variable: str) -> aiohttp.ClientWebSocketResponse:
    url = await asyncio.to_thread(api.socket_url, token_in(token_variable))
    proxy = proxy_for(url.replace("ws", "http", 1), getproxies())
    try:
        async with asyncio.timeout(TIMEOUT_SECONDS):
            socket = await session.ws_connect(url, heartbeat=_PING_SECONDS, proxy=proxy)
    except (aiohttp.ClientError, OSError, ValueError) as error:
        raise unreachable(error) from None
    log.info("Connected to Slack in Socket Mode.")
    return socket


class _Connection:
    """One WebSocket. When Slack asks for a new one, it stays open for a while, so that no event or answer is lost."""

    def __init__(self, socket: aiohttp.ClientWebSocketResponse, handle: Handler, tasks: asyncio.TaskGroup) -> None:
        self._socket, self._handle = socket, handle
        self._ending, self._reason = asyncio.Event(), ""
        tasks.create_task(self._read())

    async def wait_until_ending(self) -> None:
        """Return when a new connection is needed. Raises `DeliveryError` if Slack turns this one away."""
        await self._ending.wait()
        if self._reason:
            raise DeliveryError(self._reason)

    async def _read(self) -> None:
        try:
            async with self._socket, asyncio.TaskGroup() as answers:
                with suppress(TimeoutError, aiohttp.ClientError, ValueError):
                    await self._dispatch(answers)
                self._ending.set()
        finally:
            self._ending.set()

    async def _dispatch(self, answers: asyncio.TaskGroup) -> None:
        async with asyncio.timeout(None) as timer:
            async for message in self._socket:
                match message.json() if message.type is aiohttp.WSMsgType.TEXT else None:
                    case {"type": "disconnect", "reason": str(reason)} if reason not in _ROUTINE_REASONS:
                        self._reason = reason if reason.isidentifier() else "disconnected"
                        return
                    case {"type": "disconnect"}:
                        timer.reschedule(asyncio.get_running_loop().time() + _OVERLAP_SECONDS)
                        self._ending.set()
                    case {"envelope_id": envelope, "payload": dict(payload)}:
                        answers.create_task(self._answer(envelope, payload))

    async def _answer(self, envelope: str, payload: dict[str, Any]) -> None:
        try:
            await asyncio.to_thread(self._handle, payload)
        except Exception as error:
            log.error("An event from Slack was not applied: %s", str(error) or type(error).__name__)
        else:
            with suppress(aiohttp.ClientError, OSError):  # Slack sends it again, and it counts once
                await self._socket.send_json({"envelope_id": envelope})
