"""Databases with the tables of earlier releases, for the tests and the benchmarks."""

import gzip
from importlib import import_module

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import MetaData, NullPool, create_engine, insert, select

from blink.job import paths
from blink.store.db import schema
from blink.store.db.database import location_of


def install_fixture(folder, history, version):
    """Put the packed databases in `folder` in the place of a job's and the server's, on either kind of database."""
    history.store.database.close()
    files = [paths.db_path(history.job), history.path.parent / ".blink/server.sqlite"]
    for file in files:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(gzip.decompress((folder / f"{file.name}.gz").read_bytes()))
    if isinstance(url := location_of(files[0]), str):
        copy_to_schema(version, files, url)


def copy_to_schema(version, files, url):
    """Give a database the tables of an earlier schema, with what these SQLite files have of their columns."""
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    with engine.connect() as target:
        is_sqlite = engine.dialect.name == "sqlite"
        target.exec_driver_sql(
            "PRAGMA journal_mode = WAL" if is_sqlite else "DROP SCHEMA public CASCADE; CREATE SCHEMA public"
        )
        for _, name in sorted(schema.known_migrations().items())[:version]:
            import_module(f"blink.store.migrations.{name}").upgrade(Operations(MigrationContext.configure(target)))
        (tables := MetaData()).reflect(target)
        for file in files:
            with create_engine(f"sqlite:///{file}", poolclass=NullPool).connect() as source:
                for table in tables.sorted_tables:
                    for rows in source.execute(select(table)).mappings().partitions(10_000):
                        target.execute(insert(table), rows)
        schema.version_table.create(target)
        target.execute(insert(schema.version_table).values(version=version))
        if not is_sqlite:
            target.exec_driver_sql("ANALYZE")
        target.commit()
