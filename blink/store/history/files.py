"""Files in the database: copies of robots.txt, and the logs, reports and screenshots of runs on other machines.

A file is the sum of the parts that were added.
"""

from collections.abc import Collection, Mapping
from datetime import datetime

from sqlalchemy import ColumnElement, delete, func, select

from blink.store.db.job_db import JobDb
from blink.store.tables.schedule import file_parts
from blink.util.clock import now
from blink.util.compression import compress, decompress

_ROBOTS = "robots"


def _in(db: JobDb, folder: str) -> ColumnElement[bool]:
    return db.owns(file_parts) & (file_parts.c.folder == folder)


def append_to_file(db: JobDb, folder: str, name: str, data: bytes) -> None:
    row = (folder, name, db.take_numbers("file_part")[0], now(), compress(data))
    db.insert(file_parts, ("folder", "name", "id", "added_at", "data"), [row])


def stored_files(db: JobDb, folder: str) -> dict[str, datetime]:
    """Map the name of each file in a folder to the time of its last append."""
    query = select(file_parts.c.name, func.max(file_parts.c.added_at)).where(_in(db, folder))
    return dict(db.execute(query.group_by(file_parts.c.name)).all())


def stored_file(db: JobDb, folder: str, name: str) -> bytes | None:
    query = select(file_parts.c.data).where(_in(db, folder), file_parts.c.name == name).order_by(file_parts.c.id)
    parts = db.execute(query).scalars().all()
    return b"".join(map(decompress, parts)) if parts else None


def delete_files(db: JobDb, folder: str, names: Collection[str]) -> None:
    for name in stored_files(db, folder).keys() & set(names):
        db.execute(delete(file_parts).where(_in(db, folder), file_parts.c.name == name))


def robots_copies(db: JobDb) -> dict[str, str]:
    """Return the last good robots.txt of each origin."""
    return {origin: (stored_file(db, _ROBOTS, origin) or b"").decode() for origin in stored_files(db, _ROBOTS)}


def save_robots_copies(db: JobDb, copies: Mapping[str, str]) -> None:
    stored = robots_copies(db)
    changed = {origin: text for origin, text in copies.items() if stored.get(origin) != text}
    delete_files(db, _ROBOTS, changed)
    for origin, text in changed.items():
        append_to_file(db, _ROBOTS, origin, text.encode())
