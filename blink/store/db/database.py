"""Open a SQLite file or a PostgreSQL database, and run transactions on it."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from sqlalchemy import URL, Connection, Engine, create_engine, event, exc, func, make_url, select

from blink.errors import BlinkError
from blink.store.db import schema
from blink.util.permissions import create_private_file, restrict_file

URL_VARIABLE = "BLINK_DATABASE_URL"
BUSY_TIMEOUT_SECONDS = 60  # for a lock, or for a server that restarts
_LARGE_TABLES = "urls, pages, link_set_urls, link_set_parts, verdicts, page_texts, site_pages, site_links"
_BUSY_SECONDS = 15  # that SQLite waits for another writer
_SCHEMA_LOCK = int.from_bytes(b"blink")

Location = Path | str  # a SQLite file, or a PostgreSQL URL
T = TypeVar("T")


class DatabaseBusyError(BlinkError):
    """The database is locked or unreachable, so a retry may succeed."""


def location_of(file: Path) -> Location:
    """Return the PostgreSQL URL if one is configured, or else the SQLite file."""
    return os.environ.get(URL_VARIABLE) or file


class Database:
    """A connection pool on one database.

    Opening it creates or migrates the schema, and any failure is a `BlinkError`.
    """

    def __init__(self, location: Location | None) -> None:
        """Open the database at `location`, or an empty one in memory for None."""
        self.location = location
        self.path = location if isinstance(location, Path) else None
        if isinstance(location, str):
            self._engine = _postgres_engine(location)
            url = self._engine.url
            self.label = f"PostgreSQL database {url.database} on {url.host or url.query.get('host', 'this machine')}"
        else:
            self._engine = _sqlite_engine(location)
            self.label = str(location)
        self.is_sqlite = self._engine.dialect.name == "sqlite"
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """Open a read transaction: one snapshot, which no writer blocks."""
        with self._connect() as connection:
            if self.is_sqlite:
                connection.exec_driver_sql("BEGIN")
            else:
                connection.execution_options(isolation_level="REPEATABLE READ")
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Open a write transaction, which commits unless its block raises."""
        with self._connect() as connection, connection.begin():
            if self.is_sqlite:
                # A transaction that first reads cannot wait for the write lock later.
                connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def size(self) -> int:
        """Return the size in bytes. For PostgreSQL, that includes all jobs."""
        with self.read() as connection:
            if self.is_sqlite:
                query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
                return int(connection.exec_driver_sql(query).scalar_one()) if self.path else 0
            return int(connection.execute(select(func.pg_database_size(func.current_database()))).scalar_one())

    def tidy(self) -> None:
        """Release SQLite's free space, or update PostgreSQL's statistics. Call it after large changes."""
        with self._connect() as connection:
            if self.is_sqlite:
                _driver(connection).executescript("PRAGMA incremental_vacuum")
            else:
                connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {_LARGE_TABLES}")
                connection.commit()

    def erase_deleted(self) -> None:
        """Rebuild a SQLite file, whose free space and log still hold old values. A busy or full disk may prevent it."""
        if self.is_sqlite:
            with suppress(BlinkError), self._connect() as connection:
                _driver(connection).executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)")

    @contextmanager
    def _connect(self) -> Iterator[Connection]:
        driver = self._engine.dialect.loaded_dbapi
        try:
            with self._engine.connect() as connection:
                yield connection
        except (exc.DBAPIError, driver.Error) as error:
            cause = getattr(error, "orig", error)
            detail = str(cause).strip().partition("\n")[0]
            if self.is_sqlite:
                transient = getattr(cause, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
            else:
                disk_full = getattr(cause, "sqlstate", "") == "53100"
                transient = isinstance(cause, driver.OperationalError) and not disk_full
            raise (DatabaseBusyError if transient else BlinkError)(f"{self.label}: {detail}") from error
        except json.JSONDecodeError as error:
            raise BlinkError(f"{self.label}: a stored row is damaged: {error}") from error

    def _prepare(self) -> None:
        with self.read() as connection:
            version = schema.stored_version(connection, self.label)
        for suffix in ("", "-wal", "-shm") if self.path else ():
            restrict_file(Path(f"{self.path}{suffix}"))
        if version == schema.current_version():
            return
        if self.is_sqlite and not version:
            retry_if_busy(self._set_up_file)
        with self.write() as connection:
            if not self.is_sqlite:
                connection.execute(select(func.pg_advisory_xact_lock(_SCHEMA_LOCK)))
            # Another process may have been quicker.
            version = schema.stored_version(connection, self.label)
            if version < schema.current_version():
                if self.path and version:
                    self._back_up(self.path.with_name(f"{self.path.name}.v{version}.backup"))
                schema.upgrade(connection, version)

    def _set_up_file(self) -> None:
        with self._connect() as connection:
            _driver(connection).executescript("PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL")

    def _back_up(self, target: Path) -> None:
        create_private_file(target)
        with self._connect() as connection, closing(sqlite3.connect(target)) as copy:
            _driver(connection).backup(copy)


def retry_if_busy(action: Callable[[], T]) -> T:
    """Retry a transaction while the database is locked or unreachable. It must be safe to repeat."""
    deadline = time.monotonic() + BUSY_TIMEOUT_SECONDS
    while True:
        try:
            return action()
        except DatabaseBusyError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)


def _driver(connection: Connection) -> Any:
    return connection.connection.driver_connection


def _sqlite_engine(path: Path | None) -> Engine:
    if path:
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        create_private_file(path)  # SQLite gives its -wal and -shm files the same mode
    url = URL.create("sqlite", database=str(path.absolute()) if path else None)
    engine = create_engine(url, connect_args={"timeout": _BUSY_SECONDS, "isolation_level": None}, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # With WAL, NORMAL can lose the last commits in a power cut, but never damages the file.
        connection.executescript(
            "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -32000; PRAGMA wal_autocheckpoint = 8000;"
            "PRAGMA journal_size_limit = 32000000"
        )

    return engine


def _postgres_engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except (exc.ArgumentError, ValueError):
        url = None
    # An unescaped @ in a password would put the rest of it in the host's name, and so in messages.
    if url is None or url.get_backend_name() not in ("postgresql", "postgres") or "@" in (url.host or ""):
        raise BlinkError(
            f"{URL_VARIABLE} must look like postgresql://USER:PASSWORD@HOST/DATABASE, with any @ or / in the "
            "password percent-encoded."
        )
    # A prepared statement keeps the plan that it got while the tables were empty.
    options = {"connect_timeout": url.query.get("connect_timeout", 10), "prepare_threshold": None}
    try:
        url = url.set(drivername="postgresql+psycopg")
        engine = create_engine(url, connect_args=options, pool_pre_ping=True, hide_parameters=True)
    except ImportError as error:
        raise BlinkError("PostgreSQL needs its driver. In blink's checkout, run: pip install '.[postgres]'") from error

    @event.listens_for(engine, "connect")
    def configure(connection: Any, _: object) -> None:
        connection.execute("SET jit = off")  # compiling these queries takes longer than running them
        connection.commit()

    return engine
