"""Parse a crawl's pages on a second core, once the site proves large enough to repay a process."""

import asyncio
import os
import pickle
import socket
from collections import deque
from contextlib import suppress
from typing import Any

from blink.extract.html import HtmlPage, PageFacts
from blink.extract.parser_worker import LENGTH, SourceDetail, framed, parse_page
from blink.util.subprocesses import Child

_WORTH_A_PROCESS_BYTES = 100_000
_PAGE_COST_BYTES = 10_000
_BACKLOG_BYTES = 2_000_000  # past this, the reactor's core has time to spare


def start_parser() -> Child | None:
    """Start the parser process, or return None if the machine has no room for it."""
    try:
        return Child("blink.extract.parser_worker")
    except OSError:
        return None


class ParserProcess(asyncio.Protocol):
    """Sends pages to a child process to be parsed. If that dies, a page parses itself when it is read."""

    def __init__(self, source_detail: SourceDetail, child: Child | None = None) -> None:
        """Use `child` as the parser process, if the caller has started one already."""
        self._source_detail = source_detail
        self._child = child
        self._transport: asyncio.Transport | None = None
        self._ready = self._was_started = False
        self._replies: deque[asyncio.Future[PageFacts | None]] = deque()
        self._received = bytearray()
        self._one_at_a_time = asyncio.Lock()
        self._seen_bytes = self._backlog_bytes = 0

    async def parse(self, page: HtmlPage) -> None:
        size = len(page.body) + _PAGE_COST_BYTES
        self._seen_bytes += size
        if not self._was_started and (self._child or self._seen_bytes > _WORTH_A_PROCESS_BYTES):
            self._was_started = True
            self._child = self._child or start_parser()
            with suppress(OSError):
                if self._child:
                    ours = socket.socket(fileno=os.dup(self._child.connection.fileno()))
                    await asyncio.get_running_loop().create_unix_connection(lambda: self, sock=ours)
        if self._backlog_bytes > _BACKLOG_BYTES:
            async with self._one_at_a_time:
                await asyncio.sleep(0)  # between two pages, the loop must feed the child
        if not (self._transport and self._ready) or self._backlog_bytes > _BACKLOG_BYTES:
            page.adopt(parse_page(page, self._source_detail))
            return
        self._transport.write(
            framed((page.body, page.url, page.encoding, page.partial, page.signed_in, self._source_detail.value))
        )
        self._replies.append(reply := asyncio.get_running_loop().create_future())
        self._backlog_bytes += size
        try:
            if facts := await reply:
                page.adopt(facts)
        finally:
            self._backlog_bytes -= size

    def connection_made(self, transport: Any) -> None:
        self._transport = transport

    def data_received(self, data: bytes) -> None:
        received = self._received
        received += data
        while len(received) >= LENGTH.size and len(received) >= (end := LENGTH.size + LENGTH.unpack_from(received)[0]):
            facts = pickle.loads(received[LENGTH.size : end])
            del received[:end]
            if facts is None:
                self._ready = True
            else:
                self._resolve(facts)

    def connection_lost(self, exc: Exception | None) -> None:
        self._transport = None
        while self._replies:
            self._resolve(None)

    def _resolve(self, facts: PageFacts | None) -> None:
        if not (reply := self._replies.popleft()).cancelled():
            reply.set_result(facts)

    def close(self) -> None:
        if self._transport:
            self._transport.abort()
        if self._child:
            self._child.kill()
