"""The main text of pages: the bodies that wait for it, its versions, and how much it changed."""

import random
from typing import Any, NamedTuple, TypeVar

from sqlalchemy import ColumnElement, Join, and_, case, delete, func, insert, select, update

from blink.model.runs import RunKind
from blink.store.db.blobs import compress, decompress, digest_of
from blink.store.db.job_db import JobDb
from blink.store.db.listing import EVERYTHING, Listing
from blink.store.db.urls import url_number, url_of, url_order
from blink.store.history.pages import page_of
from blink.store.history.runs import last_finished
from blink.store.tables.jobs import urls
from blink.store.tables.pages import page_texts, pages, waiting_bodies

T = TypeVar("T")


class WaitingBody(NamedTuple):
    url_number: int
    crawl: int
    html: bytes
    compared_to: int | None  # the last finished crawl before it
    earlier_text: str | None  # as of that crawl


class Extracted(NamedTuple):
    body: WaitingBody
    text: str
    similarity: float | None
    html: bytes | None  # if it is to be kept


class TextSummary(NamedTuple):
    url: str
    length: int
    similarity: float | None  # 0 to 1; None for a page with no earlier text
    compared_to: int | None


def count_waiting(db: JobDb) -> int:
    return db.execute(select(func.count()).where(db.owns(waiting_bodies))).scalar() or 0


def some_waiting_bodies(db: JobDb, count: int) -> list[WaitingBody]:
    """Return bodies whose text is not extracted yet.

    They are picked at random, so that workers seldom take the same, but each page's come in the order of its crawls.
    """
    waiting = waiting_bodies.c
    query = select(waiting.url_id, func.min(waiting.run)).where(db.owns(waiting_bodies))
    choice = db.execute(query.group_by(waiting.url_id).order_by(waiting.url_id).limit(500)).all()
    picked = random.sample(choice, min(count, len(choice)))
    finished = {crawl: last_finished(db, RunKind.CRAWL, before=crawl) for crawl in {crawl for _, crawl in picked}}
    bodies = []
    for number, crawl in picked:
        body = db.execute(select(waiting.body).where(_waiting(db, number, crawl))).scalar_one()
        before = finished[crawl]
        earlier = _version(db, number, before.number, page_texts.c.text) if before else None
        compared_to = before.number if before and earlier else None
        bodies.append(WaitingBody(number, crawl, decompress(body), compared_to, _text(earlier)))
    return bodies


def _waiting(db: JobDb, number: int, crawl: int) -> ColumnElement[bool]:
    return and_(db.owns(waiting_bodies), waiting_bodies.c.url_id == number, waiting_bodies.c.run == crawl)


def _version(db: JobDb, number: int, crawl: int, column: ColumnElement[T]) -> T | None:
    query = select(column).where(db.owns(page_texts), page_texts.c.url_id == number, page_texts.c.run <= crawl)
    return db.execute(query.order_by(page_texts.c.run.desc()).limit(1)).scalar()


def _text(stored: bytes | None) -> str | None:
    return None if stored is None else decompress(stored).decode(errors="replace")


def save_text(db: JobDb, extracted: Extracted, keep: int) -> None:
    """Store a page's text, unless it equals the last. Only the newest `keep` versions keep their content."""
    number, crawl = extracted.body.url_number, extracted.body.crawl
    if not db.execute(delete(waiting_bodies).where(_waiting(db, number, crawl))).rowcount:
        return  # another worker was quicker
    text = extracted.text.encode(errors="replace")
    digest, last_digest = digest_of(text + (extracted.html or b"")), _version(db, number, crawl, page_texts.c.digest)
    if digest == last_digest:
        return
    of_page = and_(db.owns(page_texts), page_texts.c.url_id == number)
    if last_digest is not None:
        db.execute(delete(page_texts).where(of_page, page_texts.c.run == crawl))
        stale = select(page_texts.c.run).where(of_page).order_by(page_texts.c.run.desc()).offset(keep - 1)
        trim = update(page_texts).where(of_page, page_texts.c.run.in_(stale), page_texts.c.text.is_not(None))
        db.execute(trim.values(text=None, html=None))
    row: dict[str, Any] = {
        "job_id": db.job_id,
        "url_id": number,
        "run": crawl,
        "digest": digest,
        "length": len(extracted.text),
    }
    row |= {"similarity": extracted.similarity, "compared_to": extracted.body.compared_to}
    content = {"text": compress(text), "html": extracted.html and compress(extracted.html)}
    db.execute(insert(page_texts).values(row | content))


def page_text(db: JobDb, crawl: int, url: str) -> str | None:
    """Return a page's text as of that crawl, or None if it was not extracted or is no longer kept."""
    return _text(_content(db, crawl, url, page_texts.c.text))


def last_text(db: JobDb, crawl: int, url: str) -> str | None:
    """Return the text that a page had when it last loaded, in that crawl or before."""
    return _text(_version(db, url_number(db, url), crawl, page_texts.c.text))


def page_html(db: JobDb, crawl: int, url: str) -> str | None:
    return _text(_content(db, crawl, url, page_texts.c.html))


def _content(db: JobDb, crawl: int, url: str, column: ColumnElement[bytes]) -> bytes | None:
    query = select(column).select_from(_with_text(db, crawl))
    return db.execute(query.where(page_of(db, crawl), pages.c.url_id == url_number(db, url))).scalar()


def _with_text(db: JobDb, crawl: int) -> Join:
    """Join each page whose text is extracted with the version that `crawl` saw."""
    versions, waiting = page_texts.alias(), waiting_bodies
    version = select(func.max(versions.c.run)).where(
        db.owns(versions), versions.c.url_id == pages.c.url_id, versions.c.run <= crawl
    )
    pending = select(waiting.c.run).where(db.owns(waiting), waiting.c.url_id == pages.c.url_id, waiting.c.run <= crawl)
    current = and_(
        page_texts.c.url_id == pages.c.url_id, page_texts.c.run == version.correlate(pages).scalar_subquery()
    )
    return pages.join(
        page_texts, and_(db.owns(page_texts), current, pages.c.loaded, ~pending.correlate(pages).exists())
    )


def text_summaries(
    db: JobDb, crawl: int, listing: Listing = EVERYTHING, *, min_change_percent: float | None = None
) -> list[TextSummary]:
    """Compare each page's text with the last finished crawl before. Sort keys: `url`, `similarity`."""
    before = last_finished(db, RunKind.CRAWL, before=crawl)
    previous = before.number if before else 0
    unchanged = page_texts.c.run <= previous
    similarity = case((unchanged, 1.0), else_=page_texts.c.similarity)
    compared_to = case((unchanged, previous), else_=page_texts.c.compared_to)
    query = select(urls.c.url, page_texts.c.length, similarity, compared_to).where(page_of(db, crawl))
    query = query.select_from(_with_text(db, crawl).join(urls, url_of(pages)))
    if min_change_percent is not None:
        query = query.where(similarity <= round(1 - min_change_percent / 100, 6))
    orders = {"url": url_order(db), "similarity": similarity}
    return list(map(TextSummary._make, db.execute(listing.applied(query, orders))))
