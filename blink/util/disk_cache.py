"""A file of plain values by key, which is only an aid: whatever cannot be read or written is a miss."""

import io
import logging
import pickle
import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any, NoReturn

from blink.util.compression import compress, decompress, zstd
from blink.util.permissions import create_private_file

logger = logging.getLogger(__name__)

SUFFIX = ".blink-cache"
_MAX_BYTES = 500_000_000
_PAGE_BYTES = 16_384
_BATCH_BYTES = 2_000_000
_KEPT_SECONDS = 30 * 86400


class _PlainUnpickler(pickle.Unpickler):
    """Loads built-in values only, so that a file from elsewhere can run no code."""

    def find_class(self, module: str, name: str) -> NoReturn:
        raise pickle.UnpicklingError(name)


def load_plain(data: bytes) -> Any:
    return _PlainUnpickler(io.BytesIO(data)).load()


class DiskCache:
    """Several processes may share the file. It is opened when it is needed, again after `close`."""

    def __init__(self, path: Path) -> None:
        self._path, self._reads = path, path.exists()
        self._file: sqlite3.Connection | None = None
        self._batch: list[tuple[bytes, bytes]] = []
        self._batch_bytes = 0
        self._used: set[int] = set()  # hashes of keys, which take less room

    def get(self, key: str) -> Any:
        if self._reads:
            self.keep(key)
            with self._opened() as file, suppress(pickle.UnpicklingError, EOFError, zstd.ZstdError):
                row = file and file.execute("SELECT value FROM entries WHERE key = ?", (_encoded(key),)).fetchone()
                return load_plain(decompress(row[0])) if row else None
        return None

    def put(self, key: str, value: object) -> None:
        self.keep(key)
        self._batch.append((_encoded(key), packed := compress(pickle.dumps(value), level=-1)))
        self._batch_bytes += len(packed)
        if self._batch_bytes > _BATCH_BYTES:
            self._flush()

    def keep(self, key: str) -> None:
        """Count an entry as used, without reading it."""
        if self._reads:
            self._used.add(hash(_encoded(key)))

    def close(self, drop_unused: bool = False) -> None:
        """Store what was put, and delete the folder's files that no run has used for a month."""
        self._flush()
        if drop_unused and self._reads:
            with self._opened() as file:
                keys = file.execute("SELECT key FROM entries") if file else ()
                if file and (unused := [row for row in keys if hash(row[0]) not in self._used]):
                    file.executemany("DELETE FROM entries WHERE key = ?", unused)
        if self._file:
            self._file.close()
            self._file = None
            with suppress(OSError):
                self._path.touch()
                for other in self._path.parent.glob(f"*{SUFFIX}"):
                    if other.stat().st_mtime < time.time() - _KEPT_SECONDS:
                        other.unlink()

    def _flush(self) -> None:
        batch, self._batch, self._batch_bytes = self._batch, [], 0
        if batch:
            with self._opened() as file:
                if file:
                    file.executemany("REPLACE INTO entries VALUES (?, ?)", batch)

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection | None]:
        """Yield the file in a transaction, or None if it cannot be opened."""
        with self._failing_quietly():
            if self._file is None:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                create_private_file(self._path)
                file = sqlite3.connect(self._path, timeout=1, check_same_thread=False)
                file.executescript(
                    f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA max_page_count = {_MAX_BYTES // _PAGE_BYTES};"
                    "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, value BLOB)"
                )
                self._file = file
        with self._failing_quietly(), self._file or nullcontext():
            yield self._file

    @contextmanager
    def _failing_quietly(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            logger.debug("The cache %s is not used: %s", self._path, error)
            if type(error) is sqlite3.DatabaseError:  # it is damaged, so the next run starts another
                with suppress(OSError):
                    self._path.unlink()


def _encoded(key: str) -> bytes:
    return key.encode(errors="surrogatepass")
