"""Digests, and values that are stored once however many rows name them."""

import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sqlalchemy import select

from blink.store.db.job_db import JobDb
from blink.store.tables.jobs import blobs
from blink.util.compression import compress, decompress

_ROWS_AT_ONCE = 200
_ENCODER = json.JSONEncoder(separators=(",", ":"), check_circular=False)


def digest_of(content: bytes | str) -> int:
    """Return a 64-bit hash. Among a million values of one job, two collide about once in 40 million jobs."""
    data = content.encode(errors="surrogatepass") if isinstance(content, str) else content
    return int.from_bytes(hashlib.sha256(data).digest()[:8], signed=True)


def pack(value: Any) -> bytes:
    return compress(_ENCODER.encode(value).encode())


def unpack(data: bytes) -> Any:
    return json.loads(decompress(data).decode())


def save_blobs(db: JobDb, by_digest: Mapping[int, bytes]) -> None:
    if by_digest:
        query = select(blobs.c.digest).where(db.owns(blobs), db.among(blobs.c.digest, by_digest))
        stored = set(db.execute(query).scalars())
        db.insert(blobs, ("digest", "data"), [item for item in by_digest.items() if item[0] not in stored])


def read_blobs(db: JobDb, digests: Collection[int]) -> Iterator[tuple[int, Any]]:
    """Yield each stored value with its digest, unpacking one at a time."""
    query = select(blobs.c.digest, blobs.c.data).where(db.owns(blobs), db.among(blobs.c.digest, digests))
    for rows in db.execute(query).partitions(_ROWS_AT_ONCE):
        yield from ((digest, unpack(data)) for digest, data in rows)
