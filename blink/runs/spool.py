"""Keep a scan's pages in a nameless temporary file: only at the end is it known whose lines the report needs."""

import os
import pickle
import tempfile
from array import array
from collections.abc import Collection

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
        self._first_parts: dict[str, int] = {}  # of each page
        self._bounds = array("q", [0])  # where each part starts, and the last ends
        self._packer = zstd.ZstdCompressor(level=-1)

    @property
    def urls(self) -> Collection[str]:
        return self._first_parts

    def add(self, page: PageItem) -> None:
        about = (page.content_type, page.body, page.rendered, page.encoding, page.is_unblamed, page.digest)
        content = pickle.dumps(about)
        if self._bounds[-1] > _PLAIN_BYTES:
            content = self._packer.compress(content, self._packer.FLUSH_FRAME)
        self._first_parts[page.url] = len(self._bounds) - 1
        for part in (pickle.dumps(page.links), page.positions, content):
            self._bounds.append(self._bounds[-1] + self._file.write(part))

    def flush(self) -> None:
        """Make all that was added readable."""
        self._file.flush()

    def size_of(self, url: str) -> int:
        first = self._first_parts[url]
        return self._bounds[first + _PAGE + 1] - self._bounds[first]

    def links_of(self, url: str) -> tuple[str, ...]:
        return tuple(pickle.loads(self._read(url, _LINKS)))

    def positions_of(self, url: str) -> dict[str, Source]:
        return unpacked_positions(url, self._read(url, _POSITIONS))

    def page_of(self, url: str) -> PageItem:
        """Return a page with its content, and nothing that was worked out from it."""
        content, compressed = self._read(url, _PAGE), self._bounds[self._first_parts[url]] > _PLAIN_BYTES
        content_type, body, rendered, encoding, unblamed, digest = pickle.loads(
            zstd.decompress(content) if compressed else content
        )
        return PageItem(
            url,
            0,
            Finding(),
            content_type,
            body,
            rendered=rendered,
            encoding=encoding,
            is_unblamed=unblamed,
            digest=digest,
        )

    def close(self) -> None:
        self._file.close()

    def _read(self, url: str, part: int) -> bytes:
        at = self._first_parts[url] + part
        start, end = self._bounds[at : at + 2]
        return os.pread(self._file.fileno(), end - start, start)
