"""Redact what a job stored under earlier redaction rules. The schema stays as it is."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from sqlalchemy import (
    JSON,
    Column,
    ColumnElement,
    Executable,
    LargeBinary,
    Table,
    Text,
    cast,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)

from blink.links.redact import is_redacted, redact, redact_bytes, redact_json
from blink.links.verdicts import Verdict
from blink.model.alerts import State
from blink.model.runs import RunKind
from blink.store.db.job_db import JobDb
from blink.store.db.packing import digest_of
from blink.store.tables import metadata
from blink.store.tables.alerts import alerts
from blink.store.tables.base import SafeText
from blink.store.tables.jobs import urls
from blink.store.tables.pages import link_set_urls
from blink.store.tables.schedule import file_parts
from blink.store.tables.state import site_links
from blink.store.tables.verdicts import streaks, verdicts
from blink.util.clock import now
from blink.util.compression import compress, decompress

_MERGED = "Merged with the alert on a link that differs only in a secret."


def redact_job(db: JobDb) -> bool:
    """Redact all the job's rows, and return whether anything changed."""
    changed = False
    for statement in _changes(db):
        db.execute(statement)
        changed = True
    return changed


def holds_secrets(db: JobDb) -> bool:
    return any(next(_column_changes(db, column), None) is not None for column in _text_columns())


def _changes(db: JobDb) -> Iterator[Executable]:
    groups: dict[str, dict[int, str]] = defaultdict(dict)
    for number, url in db.execute(select(urls.c.id, urls.c.url).where(db.owns(urls), _may_hold_secret(urls.c.url))):
        if is_redacted(redacted := redact(url)):
            groups[redacted][number] = url
    for redacted, members in groups.items():
        if list(members.values()) != [redacted]:
            yield from _merge_urls(db, redacted, members)
    for column in _text_columns():
        yield from _column_changes(db, column)


def _text_columns() -> list[Column[Any]]:
    tables = (table for table in metadata.sorted_tables if "job_id" in table.c)
    columns = (column for table in tables for column in table.c if not column.primary_key)
    return [
        verdicts.c.evidence,
        site_links.c.evidence,
        *(column for column in columns if isinstance(column.type, SafeText | JSON | LargeBinary)),
    ]


def _may_hold_secret(column: Column[Any]) -> ColumnElement[bool]:
    return or_(*(cast(column, Text).contains(sign, autoescape=True) for sign in "=@%/"))


def _column_changes(db: JobDb, column: Column[Any]) -> Iterator[Executable]:
    table: Table = column.table
    is_compressed = isinstance(column.type, LargeBinary)
    query = select(column, *table.primary_key).where(db.owns(table))
    query = query.where(column.is_not(None) if is_compressed else _may_hold_secret(column))
    if table is file_parts:
        query = query.where(~table.c.name.endswith(".png"))
    for stored, *key in db.execute(query.execution_options(yield_per=100)):
        value = decompress(stored) if is_compressed else stored
        redacted = redact_bytes(value) if is_compressed else redact_json(value)
        if redacted != value:
            row = (part == held for part, held in zip(table.primary_key, key, strict=True))
            yield update(table).where(*row).values({column.name: compress(redacted) if is_compressed else redacted})


def _merge_urls(db: JobDb, redacted: str, members: dict[int, str]) -> Iterator[Executable]:
    """Let one of the URLs stand for all from now on. The others stay in the history, where no lookup finds them."""
    crawls = select(verdicts.c.url_id, func.max(verdicts.c.last_run)).group_by(verdicts.c.url_id)
    crawls = crawls.where(db.owns(verdicts), verdicts.c.kind == RunKind.CRAWL, db.among(verdicts.c.url_id, members))
    last_crawl: dict[int, int] = dict(db.execute(crawls).all())
    streak = select(streaks.c.url_id).where(db.owns(streaks), db.among(streaks.c.url_id, members))
    failing = set(db.execute(streak).scalars())
    kept = max(members, key=lambda each: (last_crawl.get(each, 0), each in failing, each))
    for number in sorted(members, key=lambda each: each == kept):
        digest = digest_of(redacted if number == kept else f"{redacted}\0{number}")
        yield update(urls).where(db.owns(urls), urls.c.id == number).values(url=redacted, digest=digest)
    if len(members) == 1:
        return
    if failing:
        survivor = kept if kept in failing else max(failing)
        yield delete(streaks).where(db.owns(streaks), db.among(streaks.c.url_id, failing - {survivor}))
        yield update(streaks).where(db.owns(streaks), streaks.c.url_id == survivor).values(url_id=kept)
    yield from _merge_state(db, list(members), kept)
    yield from _merge_alerts(db, list(members), kept)


def _merge_state(db: JobDb, numbers: list[int], kept: int) -> Iterator[Executable]:
    """Keep one row of the state for the merged link, a broken one if there is any, and let its pages hold that link."""
    of_links = (db.owns(site_links), db.among(site_links.c.url_id, numbers))
    order = (site_links.c.verdict != Verdict.BROKEN, site_links.c.url_id != kept)
    if survivor := db.execute(select(site_links.c.url_id).where(*of_links).order_by(*order)).scalar():
        yield delete(site_links).where(*of_links, site_links.c.url_id != survivor)
        yield update(site_links).where(*of_links).values(url_id=kept)
        held = (db.owns(link_set_urls), db.among(link_set_urls.c.url_id, numbers))
        parts = set(db.execute(select(link_set_urls.c.link_set).where(*held)).scalars())
        yield delete(link_set_urls).where(*held)
        yield from (insert(link_set_urls).values(job_id=db.job_id, url_id=kept, link_set=part) for part in parts)


def _merge_alerts(db: JobDb, numbers: list[int], kept: int) -> Iterator[Executable]:
    """Keep one latest alert for the merged link: an active one if there is any, preferring one that was acted on."""
    of_links = (db.owns(alerts), db.among(alerts.c.url_id, numbers))
    order = (alerts.c.resolved_at.is_not(None), alerts.c.state == State.OPEN.value, alerts.c.id.desc())
    latest = db.execute(select(alerts.c.id).where(*of_links, alerts.c.latest).order_by(*order)).scalar()
    if latest is None:
        return
    others = update(alerts).where(*of_links, alerts.c.id != latest)
    closed = {"state": State.RESOLVED.value, "resolved_at": now(), "resolution": _MERGED}
    yield others.where(alerts.c.resolved_at.is_(None)).values(**closed, hold_until=None, retest_asked_at=None)
    yield others.values(latest=False)
    yield update(alerts).where(*of_links).values(url_id=kept)
