"""Send a run's results to the writer process in batches, without blocking the reactor."""

import asyncio
import logging
import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from multiprocessing.connection import Connection
from typing import TYPE_CHECKING, Any, cast

from blink.errors import BlinkError
from blink.items import CheckedPage, LinkItem, PageItem
from blink.model.runs import RunStats
from blink.runs.recorder import SiteSummary
from blink.runs.writer.messages import LogLine, WriteBatch
from blink.runs.writer.preload import take_writer

if TYPE_CHECKING:
    from blink.runs.writer.run_store import RunStore

_BATCH_BYTES = 4_000_000  # keeps each transaction short, so that other writers get their turn
_BATCH_LINKS, _WORTH_A_BATCH_LINKS = 10_000, 1500
_BACKLOG_BYTES = 24_000_000
_PAUSE_SECONDS = 0.25
_HEARTBEAT_PAUSES = 4


def _weight(page: PageItem) -> int:
    return len(page.body or b"") + len(page.rendered or b"") + len(page.positions) + 100 * len(page.links) + 1000


class _Calls:
    """Stands for the writer's `RunStore`. Each call blocks until its answer has come, and any thread may make one."""

    def __init__(self, line: Connection) -> None:
        self._line, self._turn = line, threading.Lock()

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return partial(self._call, method)

    def _call(self, method: str, *arguments: object) -> Any:
        try:
            with self._turn:
                self._line.send((method, arguments))
                while isinstance(answer := self._line.recv(), LogLine):
                    logging.getLogger(answer.logger).log(answer.level, "%s", answer.message)
        except (EOFError, OSError) as error:
            raise BlinkError("the process that writes the results has died. Go on with --resume.") from error
        if isinstance(answer, Exception):
            raise answer
        return answer


class WriterClient:
    """Starts the writer process, and feeds it."""

    def __init__(self) -> None:
        self._writer = take_writer()
        self.store = cast("RunStore", _Calls(self._writer.connection))
        self._pages: deque[PageItem] = deque()
        self._links: deque[LinkItem] = deque()
        self._checked: deque[CheckedPage] = deque()
        self._bytes_in = self._bytes_out = 0  # each is written by one thread only
        self._summary: SiteSummary | None = None  # set at the end
        self._wake = threading.Event()
        self._done: Future[None] = Future()
        self._done.set_running_or_notify_cancel()

    def start(self, stats: RunStats) -> None:
        threading.Thread(target=self._run, args=(stats,), daemon=True).start()

    def discard(self) -> None:
        """End a writer whose run could not start."""
        self._writer.kill()

    def close(self) -> None:
        """Wait until the writer has ended. It marks a run that is unfinished as interrupted."""
        self._writer.connection.close()
        self._writer.process.wait()

    async def add_page(self, page: PageItem) -> None:
        self._pages.append(page)
        await self._queued(_weight(page))

    async def add_checked_page(self, page: CheckedPage) -> None:
        self._checked.append(page)
        await self._queued(len(page.body))

    async def _queued(self, size: int) -> None:
        self._bytes_in += size
        if self._bytes_in - self._bytes_out > _BATCH_BYTES:
            self._wake.set()
        while self._bytes_in - self._bytes_out > _BACKLOG_BYTES and not self._done.done():
            await asyncio.sleep(0.02)
        if self._done.done():
            self._done.result()

    def add_link(self, link: LinkItem) -> None:
        self._links.append(link)
        if len(self._links) == _WORTH_A_BATCH_LINKS:
            self._wake.set()

    async def flush(self, summary: SiteSummary) -> None:
        """Send what is left, and wait until the run has ended in the database."""
        self._summary = summary
        self._wake.set()
        await asyncio.wrap_future(self._done)

    def _run(self, stats: RunStats) -> None:
        try:
            self._send_all(stats)
        except Exception as error:
            self._done.set_exception(error)
        else:
            self._done.set_result(None)

    def _send_all(self, stats: RunStats) -> None:
        self.store.prepare()
        pauses = 0
        while True:
            summary = self._summary
            pages, links = self._take()
            # Taken after the links, so that none reaches the writer before its page.
            checked = [self._checked.popleft() for _ in range(len(self._checked))]
            self._bytes_out += sum(len(page.body) for page in checked)
            more = bool(self._pages or self._links)
            last = summary is not None and not more
            if pages or links or checked or last or pauses >= _HEARTBEAT_PAUSES:
                pauses = 0
                self.store.save(WriteBatch(pages, links, stats, last, summary if last else None, checked))
            if last:
                return
            if not more and self._summary is None:
                self._wake.wait(_PAUSE_SECONDS)
                self._wake.clear()
                pauses += 1

    def _take(self) -> tuple[list[PageItem], list[LinkItem]]:
        pages, size = [], 0
        while self._pages and size < _BATCH_BYTES:
            pages.append(self._pages.popleft())
            size += _weight(pages[-1])
        self._bytes_out += size
        return pages, [self._links.popleft() for _ in range(min(len(self._links), _BATCH_LINKS))]
