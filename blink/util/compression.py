"""Quick compression, with Zstandard."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["compress", "decompress", "zstd"]


def compress(data: bytes, level: int = 1) -> bytes:
    return zstd.compress(data, level=level)


def decompress(data: bytes) -> bytes:
    # `zstd.decompress` takes twice as long over a small value, so it is left to raise for one that is cut short.
    content = (reader := zstd.ZstdDecompressor()).decompress(data)
    return content if reader.eof else zstd.decompress(data)
