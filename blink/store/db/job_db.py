"""One transaction on one job's rows. Every query of a job takes a `JobDb`."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from sqlalchemy import (
    ARRAY,
    JSON,
    ColumnElement,
    Connection,
    CursorResult,
    Dialect,
    Executable,
    FromClause,
    Select,
    Table,
    TypeDecorator,
    any_,
    cast,
    func,
    insert,
    literal,
    literal_column,
    select,
    update,
)
from sqlalchemy.types import NullType, TypeEngine

from blink.store.tables.base import SafeText, storable
from blink.store.tables.jobs import counters

_EACH_VALUE: Select[int] = select(literal_column("value"))


@dataclass(frozen=True, slots=True)
class JobDb:
    """A transaction, and the job that it is about."""

    connection: Connection
    job_id: int

    @property
    def is_sqlite(self) -> bool:
        return self.connection.dialect.name == "sqlite"

    def execute(self, statement: Executable) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(statement)

    def owns(self, table: FromClause) -> ColumnElement[bool]:
        """Return the condition that limits a table to this job's rows."""
        return table.c.job_id == self.job_id

    def among(self, column: ColumnElement[int], numbers: Collection[int]) -> ColumnElement[bool]:
        """Return an `IN` condition that passes any count of numbers as one parameter."""
        if self.is_sqlite:
            return column.in_(_EACH_VALUE.select_from(func.json_each(json.dumps(list(numbers)))))
        # The driver takes many times as long to write an array from a list.
        written = literal(f"{{{','.join(map(str, numbers))}}}", NullType())
        return column == any_(cast(written, ARRAY(column.type)))

    def columns(self, query: Select[*tuple[Any, ...]]) -> list[list[Any]]:
        """Return each column of numbers or text that a query selects. The rows are in no order.

        A column comes as one value, which is several times as fast as rows.
        """
        gather = func.json_group_array if self.is_sqlite else func.json_agg
        gathered = self.execute(select(*map(gather, query.subquery().c))).one()
        return [json.loads(column) if self.is_sqlite else column or [] for column in gathered]

    def number_set(self, query: Select[int]) -> set[int]:
        return set(self.columns(query)[0])

    def take_numbers(self, name: str, count: int = 1) -> range:
        """Allocate the job's next numbers in the sequence `name`. No number is ever reused."""
        this = (self.owns(counters), counters.c.name == name)
        advance = update(counters).where(*this).values(last=counters.c.last + count).returning(counters.c.last)
        last = self.execute(advance).scalar()
        if last is None:
            last = count
            self.execute(insert(counters).values(job_id=self.job_id, name=name, last=last))
        return range(last - count + 1, last + 1)

    def insert(self, table: Table, names: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
        """Add many rows to the job, several times as fast as SQLAlchemy does from dictionaries."""
        if not rows:
            return
        dialect = self.connection.dialect
        columns = zip(names, zip(*rows, strict=True), strict=True)
        rows = list(zip(*(_prepared(table.c[name].type, values, dialect) for name, values in columns), strict=True))
        listed = ", ".join(map(dialect.identifier_preparer.quote, ("job_id", *names)))
        cursor: Any = self.connection.connection.cursor()
        if self.is_sqlite:
            cursor.executemany(f"INSERT INTO {table.name} ({listed}) VALUES ({self.job_id}{', ?' * len(names)})", rows)
        else:
            with cursor.copy(f"COPY {table.name} ({listed}) FROM STDIN") as copy:
                for row in rows:
                    copy.write_row((self.job_id, *row))
        cursor.close()

    def insert_alike(
        self, table: Table, key: ColumnElement[int], numbers: Sequence[int], values: Mapping[str, Any]
    ) -> None:
        """Add a row for each number. The rows differ in nothing else, so the database can make them by itself."""
        if not numbers:
            return
        each = func.json_each(json.dumps(numbers)) if self.is_sqlite else func.unnest(literal(numbers, ARRAY(key.type)))
        listed = each.table_valued("value") if self.is_sqlite else each.table_valued("value").render_derived()
        named = {"job_id": self.job_id, **values}
        constants = (cast(literal(value, table.c[name].type), table.c[name].type) for name, value in named.items())
        self.execute(insert(table).from_select([key.name, *named], select(listed.c.value, *constants)))


def _prepared(kind: TypeEngine[Any], values: Sequence[Any], dialect: Dialect) -> Iterable[Any]:
    """Return a column's values as the driver takes them."""
    if isinstance(kind, JSON):
        return ["null" if value is None else json.dumps(value) for value in values]
    if isinstance(kind, SafeText) and storable(text := "".join(filter(None, values))) == text:
        return values
    if isinstance(kind, TypeDecorator) and (convert := kind.bind_processor(dialect)):
        return map(cache(convert), values)  # most rows share their times
    return values
