"""Keep a scan's pages in a nameless temporary file: only at the end is it known whose lines the report needs."""

import os
import pickle
import tempfile
from collections.abc import Collection
from itertools import accumulate

from blink.extract.positions import unpacked_positions
from blink.items import PageItem
from blink.links.verdicts import Finding
from blink.model.pages import Source
from blink.util.compression import zstd

_PLAIN_BYTES = 100_000_000  # up to here, space is cheaper than the time to compress
_LINKS, _POSITIONS, _PAGE = range(3)


class Spool:
    """The links, positions and content of each page. Several forks may read it at once."""

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=1_000_000)  # noqa: SIM115
        self._bounds: dict[str, tuple[int, ...]] = {}  # where each part of a page starts, and the last ends
        self._size = 0
        self._packer = zstd.ZstdCompressor(level=-1)

    @property
    def urls(self) -> Collection[str]:
        return self._bounds

    def add(self, page: PageItem) -> None:
        content = pickle.dumps((page.content_type, page.body, page.rendered, page.encoding, page.is_unblamed))
        if self._size > _PLAIN_BYTES:
            content = self._packer.compress(content, self._packer.FLUSH_FRAME)
        parts = (pickle.dumps(page.links), page.positions, content)
        self._bounds[page.url] = tuple(accumulate(map(len, parts), initial=self._size))
        self._size = self._bounds[page.url][-1]
        self._file.write(b"".join(parts))

    def flush(self) -> None:
        """Make all that was added readable."""
        self._file.flush()

    def size_of(self, url: str) -> int:
        return self._bounds[url][-1] - self._bounds[url][0]

    def links_of(self, url: str) -> tuple[str, ...]:
        return tuple(pickle.loads(self._read(url, _LINKS)))

    def positions_of(self, url: str) -> dict[str, Source]:
        return unpacked_positions(url, self._read(url, _POSITIONS))

    def page_of(self, url: str) -> PageItem:
        """Return a page with its content, and nothing that was worked out from it."""
        content, compressed = self._read(url, _PAGE), self._bounds[url][0] > _PLAIN_BYTES
        content_type, body, rendered, encoding, unblamed = pickle.loads(
            zstd.decompress(content) if compressed else content
        )
        return PageItem(
            url, 0, Finding(), content_type, body, rendered=rendered, encoding=encoding, is_unblamed=unblamed
        )

    def close(self) -> None:
        self._file.close()

    def _read(self, url: str, part: int) -> bytes:
        start, end = self._bounds[url][part : part + 2]
        return os.pread(self._file.fileno(), end - start, start)
