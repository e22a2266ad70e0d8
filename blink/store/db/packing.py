"""Digests, and the packed form in which plain values are stored."""

import hashlib
import json
from typing import Any

from blink.util.compression import compress, decompress

_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def digest_of(content: bytes | str) -> int:
    """Return a 64-bit hash. Among a million values of one job, two collide about once in 40 million jobs."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return int.from_bytes(hashlib.sha256(data).digest()[:8], signed=True)


def pack(value: Any) -> bytes:
    return compress(_ENCODER.encode(value).encode())


def unpack(data: bytes) -> Any:
    return json.loads(decompress(data).decode())
