"""Databases with the tables of the first release, for the tests and the benchmarks."""

from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import MetaData, NullPool, create_engine, insert, select

from blink.store import schema
from blink.store.migrations import v1_first_tables


def copy_to_first_schema(files, url):
    """Give a database the first release's tables, with what these SQLite files have of their columns."""
    engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"), poolclass=NullPool)
    with engine.connect() as target:
        is_sqlite = engine.dialect.name == "sqlite"
        target.exec_driver_sql(
            "PRAGMA journal_mode = WAL" if is_sqlite else "DROP SCHEMA public CASCADE; CREATE SCHEMA public"
        )
        v1_first_tables.upgrade(Operations(MigrationContext.configure(target)))
        (tables := MetaData()).reflect(target)
        for file in files:
            with create_engine(f"sqlite:///{file}", poolclass=NullPool).connect() as source:
                for table in tables.sorted_tables:
                    for rows in source.execute(select(table)).mappings().partitions(10_000):
                        target.execute(insert(table), rows)
        schema.version_table.create(target)
        target.execute(insert(schema.version_table).values(version=1))
        if not is_sqlite:
            target.exec_driver_sql("ANALYZE")
        target.commit()
