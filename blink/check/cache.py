"""Good verdicts on external links, kept from run to run. A failure is never kept, nor is a secret."""

import json
import logging
import time
from collections.abc import Callable, Container
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any

from blink.links.redact import has_secret, redact_bytes, redact_finding, redact_json
from blink.links.verdicts import Finding, Redirect, Verdict, WarningCode
from blink.util.files import write_atomic

logger = logging.getLogger(__name__)

_FORMAT = 1
_KEPT_SECONDS = 30 * 86400  # another command may share the file, and trust entries for longer than this one
_MAX_ENTRIES = 200_000


class EveryLink:
    """A container of all links, for a run that adds to the cache and takes nothing from it."""

    def __contains__(self, url: object) -> bool:
        return True


class VerdictCache:
    """A JSON file of verdicts, which several runs may share."""

    def __init__(
        self, path: Path | None, hours: float, settings: Callable[[], str] = str, uncached: Container[str] = ()
    ) -> None:
        """Open a cache, which gives no verdict on an `uncached` link, or from a run with another `settings` hash."""
        self._uncached = uncached
        self._path = path if hours else None
        self._seconds, self._settings = hours * 3600, settings
        self._entries: dict[str, Any] | None = None
        self._changes: dict[str, Any] = {}

    @cached_property
    def _prefix(self) -> str:
        return f"{self._settings()} "

    def get(self, url: str) -> Finding | None:
        if url in self._uncached:
            return None
        if self._entries is None:
            self._entries = self._read()
        with suppress(LookupError, ValueError, TypeError):
            checked, status, redirects, warnings, suggestion = self._entries[self._prefix + url]
            if 0 <= time.time() - checked < self._seconds:
                chain = tuple(Redirect(*redirect) for redirect in redirects)
                codes = tuple(map(WarningCode, warnings))
                finding = Finding(
                    Verdict.OK, None, "", status, chain[-1].url if chain else None, chain, codes, suggestion
                )
                return replace(finding, stage="cache", checked_at=datetime.fromtimestamp(checked, UTC))
        return None

    def put(self, url: str, finding: Finding) -> None:
        if self._path is None or finding.stage == "cache" or has_secret(url):
            return
        if finding.verdict is Verdict.OK:
            finding = redact_finding(finding)
            entry = [int(time.time()), finding.http_status, finding.redirects, finding.warnings, finding.suggestion]
            self._changes[self._prefix + url] = entry
        elif finding.verdict is not Verdict.SKIPPED:
            self._changes[self._prefix + url] = None

    def save(self) -> None:
        """Merge this run's verdicts into the file, which another run may have written since."""
        if self._path is None or not self._changes:
            return
        oldest = time.time() - max(self._seconds, _KEPT_SECONDS)
        merged = {key: entry for key, entry in self._read().items() if key not in self._changes} | self._changes
        if self._path is None:  # the file has proved to be something else
            return
        kept = [(key, entry) for key, entry in merged.items() if entry and entry[0] > oldest][-_MAX_ENTRIES:]
        try:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            write_atomic(self._path, json.dumps({"blink_cache": _FORMAT, "verdicts": dict(kept)}).encode())
        except OSError as error:
            logger.warning("The cache %s could not be written: %s", self._path, error.strerror)

    def _read(self) -> dict[str, Any]:
        if self._path is None:
            return {}
        try:
            content = self._path.read_bytes()
        except OSError:
            return {}
        if content and not content.startswith(b'{"blink_cache"'):
            logger.warning("%s is not a cache of blink's, so it is left alone and no cache is used.", self._path)
            self._path = None
            return {}
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            stored = json.loads(content)
            if stored["blink_cache"] == _FORMAT:
                entries = {key: entry for key, entry in stored["verdicts"].items() if isinstance(entry[0], int)}
                return entries if redact_bytes(content) == content else self._without_secrets(entries)
        return {}

    def _without_secrets(self, entries: dict[str, Any]) -> dict[str, Any]:
        """Drop the entries that are older than the redaction rules, here and at the next save."""
        unsafe = {key for key, entry in entries.items() if redact_json([key, entry]) != [key, entry]}
        self._changes = dict.fromkeys(unsafe) | self._changes
        return {key: entry for key, entry in entries.items() if key not in unsafe}
