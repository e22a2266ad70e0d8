"""Decompress a response's body. aiohttp would take a compressed stream that stops halfway for a whole one."""

import sys
import zlib
from collections.abc import AsyncIterator, Iterator
from typing import Any

import aiohttp
import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_PIECE_BYTES = 262_144  # so that the caller can stop a small stream that unpacks to gigabytes
_ZLIB_METHOD = 8  # the low half of the first byte, which raw deflate lacks
_GZIP_START = b"\x1f\x8b"


async def decoded_chunks(response: aiohttp.ClientResponse) -> AsyncIterator[bytes]:
    """Yield the body in pieces. Raises `ClientPayloadError` if it is damaged, or ends too soon."""
    encoding = response.headers.get("Content-Encoding", "").strip().lower()
    decoder = _Decoder(encoding) if encoding in ("gzip", "x-gzip", "deflate", "br", "zstd") else None
    last = b""
    try:
        async for chunk in response.content.iter_any():
            for last in filter(None, decoder.decode(chunk) if decoder else [chunk]):
                yield last
    except (zlib.error, brotli.error, zstd.ZstdError) as error:
        raise aiohttp.ClientPayloadError(str(error)) from None
    # Some servers leave out only the stream's last bytes, and browsers do not mind.
    if decoder and not decoder.is_finished and not last.rstrip().lower().endswith(b"</html>"):
        raise aiohttp.ClientPayloadError("The compressed stream stops before its end.")


class _Decoder:
    def __init__(self, encoding: str) -> None:
        self._encoding = encoding
        self._stream: Any = None

    @property
    def is_finished(self) -> bool:
        return self._stream is None or bool(self._stream.is_finished() if self._encoding == "br" else self._stream.eof)

    def decode(self, data: bytes) -> Iterator[bytes]:
        if self._encoding == "br":
            yield from self._decode_brotli(data)
            return
        while data and (not self.is_finished or self._start_stream(data)):
            piece = self._stream.decompress(data, _PIECE_BYTES)
            while piece:
                yield piece
                rest = getattr(self._stream, "unconsumed_tail", b"")  # zstd keeps its own
                piece = b"" if self._stream.eof else self._stream.decompress(rest, _PIECE_BYTES)
            data = self._stream.unused_data if self._stream.eof else b""

    def _decode_brotli(self, data: bytes) -> Iterator[bytes]:
        self._stream = self._stream or brotli.Decompressor()
        while not self._stream.is_finished() and (
            piece := self._stream.process(data, output_buffer_limit=_PIECE_BYTES)
        ):
            yield piece
            data = b""

    def _start_stream(self, data: bytes) -> bool:
        """Begin the first stream, or one more. Returns False for bytes that only trail the last."""
        if self._encoding == "zstd":
            self._stream = zstd.ZstdDecompressor()
        elif self._stream and not _GZIP_START.startswith(data[:2]):
            return False
        elif self._encoding == "deflate":
            self._stream = zlib.decompressobj(zlib.MAX_WBITS if data[0] & 0xF == _ZLIB_METHOD else -zlib.MAX_WBITS)
        else:
            self._stream = zlib.decompressobj(16 + zlib.MAX_WBITS)
        return True
