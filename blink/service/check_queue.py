"""Queue the URLs of the service's callers."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from cachetools import LRUCache

from blink.check.checker import Checker
from blink.check.host_queue import HostQueue
from blink.service.plugin_chain import PluginChain
from blink.service.protocol import ServiceResult, dropped
from blink.service.settings import Settings
from blink.service.stats import Stats
from blink.service.time_slicer import TimeSlicer

logger = logging.getLogger(__name__)

Listener = Callable[[str, str], None]  # takes the URL and its packed result

MAX_WAITING = 200_000
_IN_PROGRESS_PER_HOST = 16
_ENTRY_OVERHEAD = 350  # bytes that Python spends on a cached result, beyond its text


@dataclass(slots=True)
class _Pending:
    listeners: set[Listener] = field(default_factory=set)
    task: asyncio.Task[ServiceResult] | None = None


class CheckQueue:
    """Serves URLs from the cache, checks each other URL once however many callers want it, and drops the unwanted."""

    def __init__(
        self, settings: Settings, checker: Checker, plugins: PluginChain, stats: Stats, slicer: TimeSlicer
    ) -> None:
        self._checker, self._plugins, self._stats, self._slicer = checker, plugins, stats, slicer
        self._good_for, self._failed_for = settings["cacheExpirationInterval"], settings["retryFailedAfter"]
        self._cache: LRUCache[str, tuple[float, str, int]] = LRUCache(settings["cacheMaxSize"], lambda entry: entry[2])
        self._pending: dict[str, _Pending] = {}
        self._hosts = HostQueue(lambda url: slicer.take(lambda: self._start(url)), _IN_PROGRESS_PER_HOST)
        self._forgot_at = time.monotonic()

    @property
    def waiting(self) -> int:
        return len(self._pending)

    def cached(self, url: str) -> str | None:
        entry = self._cache.get(url)
        return entry[1] if entry and entry[0] > time.monotonic() else None

    def forget_hosts(self) -> None:
        """Forget what was learnt of hosts, such as that one is dead."""
        self._forgot_at = time.monotonic()
        self._checker.forget()

    def submit(self, url: str, listener: Listener) -> None:
        if url not in self._pending:
            self._pending[url] = _Pending()
            self._hosts.add(url)
        self._pending[url].listeners.add(listener)

    def withdraw(self, url: str, listener: Listener) -> None:
        pending = self._pending.get(url)
        if pending is None:
            return
        pending.listeners.discard(listener)
        if not pending.listeners:
            del self._pending[url]
            self._stats.note(url, dropped("").outcome)
            if pending.task:
                pending.task.cancel()
            else:
                self._hosts.remove(url)

    def _start(self, url: str) -> None:
        pending = self._pending.get(url)
        if pending is None or pending.task:  # it was withdrawn while it waited for its time slice
            self._hosts.done(url)
            return
        if time.monotonic() - self._forgot_at > self._failed_for:
            # A dead host is a failure too, and is believed no longer than one.
            self.forget_hosts()
        pending.task = asyncio.create_task(self._plugins.check(self._checker, url))
        pending.task.add_done_callback(lambda task: self._finish(url, pending, task))
        pending.task.add_done_callback(lambda _: self._hosts.done(url))

    def _finish(self, url: str, pending: _Pending, task: asyncio.Task[ServiceResult]) -> None:
        if self._pending.get(url) is not pending:
            return
        del self._pending[url]
        if task.cancelled() or task.exception():
            logger.error("Checking %r failed", url, exc_info=None if task.cancelled() else task.exception())
            result = dropped("the check could not be finished")
        else:
            result = task.result()
            lasts = self._good_for if result.reason is None else self._failed_for
            size = len(url) + len(result.packed) + _ENTRY_OVERHEAD
            self._cache.pop(url, None)
            if size <= self._cache.maxsize:
                self._cache[url] = time.monotonic() + lasts, result.packed, size
        for listener in pending.listeners:
            listener(url, result.packed)
