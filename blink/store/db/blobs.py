"""Values that are stored once however many rows name them."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from sqlalchemy import select

from blink.store.db.job_db import JobDb
from blink.store.db.packing import unpack
from blink.store.tables.jobs import blobs

_ROWS_AT_ONCE = 200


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
