"""Rows that are valid for a range of runs. A run that finds no change only advances `last_run`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, FromClause, Table, and_, delete, exists, select, update

from blink.store.db.job_db import JobDb

_MIN_ALIKE = 200  # fewer rows are inserted in less time than a statement takes to build


class RunPosition(NamedTuple):
    """A run's number, and that of the run of its kind before it."""

    number: int
    previous: int  # the run before it that still exists; its own number if there is none


def covers(table: FromClause, run: int) -> ColumnElement[bool]:
    return and_(table.c.last_run >= run, table.c.first_run <= run)


def record_spans(
    db: JobDb,
    table: Table,
    step: RunPosition,
    names: Sequence[str],
    states: Mapping[int, tuple[Any, ...]],
    series: Mapping[str, str] = {},
    compared: int | None = None,
) -> None:
    """Store the state of each URL, by number, in this run. Storing it again, as a resumed run does, replaces it.

    A state has a value for each of `names`. Only a change in the first `compared` of them starts a new span.
    """
    if not states:
        return
    near = and_(
        db.owns(table),
        *(table.c[name] == value for name, value in series.items()),
        table.c.last_run >= step.previous,
        table.c.first_run <= step.number,
    )
    alike: dict[int, list[int]] = defaultdict(list)  # by the identity of their state
    for url, state in states.items():
        alike[id(state)].append(url)
    left = set(states)
    for urls in alike.values() if step.previous < step.number else ():
        if len(urls) >= _MIN_ALIKE:
            wanted = dict(zip(names[:compared], states[urls[0]], strict=False))
            left -= _extend_alike(db, table, step, series, urls, wanted)
    query = select(table.c.url_id, table.c.last_run, *(table.c[name] for name in names[:compared]))
    found = db.execute(query.where(near, db.among(table.c.url_id, left)).order_by(table.c.first_run)).all()
    latest = {row[0]: row for row in found}
    same = {url for url, row in latest.items() if row[2:] == states[url][:compared]}
    if replaced := [url for url, row in latest.items() if url not in same and row[1] >= step.number]:
        these = and_(near, db.among(table.c.url_id, replaced), table.c.last_run >= step.number)
        db.execute(delete(table).where(these, table.c.first_run == step.number))
        db.execute(update(table).where(these).values(last_run=step.previous))
    if extended := [url for url in same if latest[url][1] < step.number]:
        db.execute(update(table).where(near, db.among(table.c.url_id, extended)).values(last_run=step.number))
    start = (*series.values(), step.number, step.number)
    new, rows, columns = left - same, [], (*series, "first_run", "last_run", *names)
    for urls in filter(None, (sorted(new.intersection(urls)) for urls in alike.values())):
        values = (*start, *states[urls[0]])
        if len(urls) >= _MIN_ALIKE:
            db.insert_alike(table, table.c.url_id, urls, dict(zip(columns, values, strict=True)))
        else:
            rows += [(url, *values) for url in urls]
    db.insert(table, ("url_id", *columns), rows)


def _extend_alike(
    db: JobDb, table: Table, step: RunPosition, series: Mapping[str, str], urls: list[int], state: Mapping[str, Any]
) -> set[int]:
    """Advance the spans that have this state and ended with the run before, in one statement. Return their URLs."""
    later = table.alias()
    same_url = (later.c[name] == table.c[name] for name in ("job_id", *series, "url_id"))
    statement = update(table).where(
        db.owns(table),
        db.among(table.c.url_id, urls),
        table.c.last_run + 0 == step.previous,  # with `+ 0`, SQLite goes by the URLs
        *(table.c[name] == value for name, value in series.items()),
        *(table.c[name].is_not_distinct_from(value) for name, value in state.items()),
        ~exists().where(*same_url, later.c.first_run > table.c.first_run),
    )
    return set(db.execute(statement.values(last_run=step.number).returning(table.c.url_id)).scalars())
