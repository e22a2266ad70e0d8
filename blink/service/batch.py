"""Check the list of URLs that one caller of the service sent."""

import asyncio
import json
from collections.abc import Callable

from blink.errors import Refusal
from blink.service.check_queue import MAX_WAITING, CheckQueue
from blink.service.protocol import dropped, entry_json
from blink.service.stats import Stats

MAX_URLS = 100_000
_SECONDS_FOR_EACH_URL = 15
_MIN_SECONDS = 300


def entries_in(body: bytes, max_urls: int) -> list[tuple[str, str]]:
    """Parse a request's body into URLs, each with its context."""
    try:
        content = json.loads(body)
        listed = content.get("urls") or [] if content is not None else []
        if not isinstance(listed, list):
            raise TypeError
        if len(listed) > (max_urls or MAX_URLS):
            raise Refusal(413, "too_many_urls", "Number of URLs in request limit exceeded")
        entries = [(_text(entry.get("url")), _text(entry.get("context"))) for entry in listed]
    except (ValueError, RecursionError) as error:
        raise Refusal(400, "invalid_json", f"Could not parse json: {error}") from None
    except (AttributeError, TypeError):
        raise Refusal(
            400, "invalid_json", 'Could not parse json: expected {"urls": [{"url": "text", "context": "text"}]}'
        ) from None
    if not entries:
        raise Refusal(400, "no_urls", "No URLs in request body")
    return entries


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    raise TypeError


class Batch:
    """Checks the URLs of one request.

    It calls `on_results` with the JSON of each distinct URL's entries, and `on_end` with whether all were checked.
    """

    def __init__(
        self,
        queue: CheckQueue,
        stats: Stats,
        on_results: Callable[[list[list[str]]], None],
        on_end: Callable[[bool], None],
    ) -> None:
        self._queue, self._stats, self._on_results, self._on_end = queue, stats, on_results, on_end
        self._open: dict[str, list[tuple[str, str]]] = {}
        self._deadline: asyncio.TimerHandle | None = None

    def begin(self, entries: list[tuple[str, str]], use_cache: bool = True) -> None:
        grouped: dict[str, list[tuple[str, str]]] = {}
        for entry in entries:
            grouped.setdefault(entry[0].strip(), []).append(entry)
        known, missing = [], {}
        for url, group in grouped.items():
            if use_cache and (packed := self._queue.cached(url)):
                known.append([entry_json(*entry, packed) for entry in group])
            else:
                missing[url] = group
        if missing and self._queue.waiting + len(missing) > MAX_WAITING:
            raise Refusal(429, "queue_full", "Limit exceeded: too many URLs are waiting to be checked")
        self._stats.counts["CacheHits"] += len(known)
        self._stats.counts["CacheMisses"] += len(missing)
        self._on_results(known)
        if not missing:
            self._on_end(True)
            return
        self._open = missing
        if not use_cache:
            self._queue.forget_hosts()
        seconds = max(_MIN_SECONDS, _SECONDS_FOR_EACH_URL * len(grouped))
        self._deadline = asyncio.get_running_loop().call_later(seconds, self._give_up)
        for url in missing:
            self._queue.submit(url, self._checked)

    def _checked(self, url: str, packed: str) -> None:
        self._on_results([[entry_json(*entry, packed) for entry in self._open.pop(url)]])
        if not self._open:
            self.cancel()
            self._on_end(True)

    def _give_up(self) -> None:
        packed = dropped("the request's deadline passed").packed
        self._on_results([[entry_json(*entry, packed) for entry in group] for group in self._open.values()])
        self.cancel()
        self._on_end(False)

    def cancel(self) -> None:
        if self._deadline:
            self._deadline.cancel()
        for url in self._open:
            self._queue.withdraw(url, self._checked)
        self._open = {}
