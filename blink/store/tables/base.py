"""The one schema, and the column types that behave alike on SQLite and PostgreSQL.

Two column names carry a meaning. Rows with a `job_id` move with their job in `blink db copy`, so they refer to each
other only by numbers of that job (see `JobDb.take_numbers`). A `url_id` keeps its URL from being cleared away.
"""

from datetime import UTC, datetime
from functools import lru_cache

from sqlalchemy import BigInteger, Column, Dialect, Integer, MetaData, Text, TypeDecorator

metadata = MetaData(naming_convention={"pk": "pk_%(table_name)s", "ix": "ix_%(table_name)s_%(column_0_N_name)s"})


def storable(text: str) -> str:
    """Replace the characters that a database rejects: NUL, and lone surrogates."""
    return (text if text.isascii() else text.encode(errors="replace").decode()).replace("\0", "\ufffd")


class SafeText(TypeDecorator[str]):
    """A text column that accepts any string, by way of `storable`."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and storable(value)


@lru_cache(maxsize=256)  # most rows share their times
def _time_at(milliseconds: int) -> datetime:
    return datetime.fromtimestamp(milliseconds / 1000, UTC)


class UtcMillis(TypeDecorator[datetime]):
    """A time in UTC, kept as milliseconds since 1970."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else round(value.timestamp() * 1000)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _time_at(value)


def key(name: str) -> Column[int]:
    """Return an integer column that is part of the primary key."""
    return Column(name, Integer, primary_key=True, autoincrement=False)
