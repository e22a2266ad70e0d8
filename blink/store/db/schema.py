"""Read a database's schema version, and migrate it to this release's."""

import pkgutil
from importlib import import_module

from sqlalchemy import Column, Connection, Integer, MetaData, Table, delete, insert, inspect, select

from blink.errors import BlinkError
from blink.store import migrations
from blink.store.tables import metadata

version_table = Table("blink_version", MetaData(), Column("version", Integer, nullable=False))

# How many rows share a value of each key column, for SQLite's planner. Other columns tell rows well apart.
_TYPICAL_ROWS = {"job_id": 1_000_000, "kind": 500_000, "verdict": 100_000, "last_run": 10_000}


def known_migrations() -> dict[int, str]:
    """Map each schema version to the module that migrates to it."""
    return {int(module.name[1:].partition("_")[0]): module.name for module in pkgutil.iter_modules(migrations.__path__)}


def current_version() -> int:
    return max(known_migrations())


def stored_version(connection: Connection, label: str) -> int:
    """Return the schema version, or 0 for an empty database. Raises for one that this release must not touch."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return 0
    if version_table.name not in tables:
        raise BlinkError(
            f"{label} holds another program's tables ({', '.join(sorted(tables)[:3])}), and was left untouched. "
            "Move it away, or give blink a database of its own."
        )
    version: int = connection.execute(select(version_table.c.version)).scalar_one()
    if version > current_version():
        raise BlinkError(
            f"{label} was written by a newer blink (schema {version}; this one knows {current_version()}), "
            "and was left untouched. Upgrade blink."
        )
    return version


def upgrade(connection: Connection, version: int) -> None:
    if version:
        run_migrations(connection, after=version)
    else:
        # The same result as all the migrations, which a test holds, without the time that Alembic takes to load.
        metadata.create_all(connection, checkfirst=False)
        version_table.create(connection)
    connection.execute(delete(version_table))
    connection.execute(insert(version_table).values(version=current_version()))
    if connection.dialect.name == "sqlite":
        _fix_query_plans(connection)


def run_migrations(connection: Connection, after: int) -> None:
    from alembic.migration import MigrationContext
    from alembic.operations import Operations

    operations = Operations(MigrationContext.configure(connection))
    for version, name in sorted(known_migrations().items()):
        if version > after:
            import_module(f"{migrations.__name__}.{name}").upgrade(operations)


def _fix_query_plans(connection: Connection) -> None:
    """Give SQLite's planner typical table sizes.

    Without them it assumes that `job_id = ?` leaves ten rows, and scans where it should use an index.
    """
    connection.exec_driver_sql("ANALYZE sqlite_schema")
    connection.exec_driver_sql("DELETE FROM sqlite_stat1")
    for table in metadata.tables.values():
        has_rowid = table.dialect_options["sqlite"]["with_rowid"]
        primary = f"sqlite_autoindex_{table.name}_1" if has_rowid else table.name
        for name, columns in [(primary, table.primary_key.columns), *((i.name, i.columns) for i in table.indexes)]:
            rows = [_TYPICAL_ROWS["job_id"]]
            for column in columns:
                rows.append(min(rows[-1], _TYPICAL_ROWS.get(column.name, 2)))
            statistics = (table.name, name, " ".join(map(str, rows)))
            connection.exec_driver_sql("INSERT INTO sqlite_stat1 VALUES (?, ?, ?)", statistics)
    connection.exec_driver_sql("ANALYZE sqlite_schema")
