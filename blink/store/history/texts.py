"""The versions of each page's text, and how much it changed."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Join, Select, and_, case, delete, func, select, update

from blink.extract.fingerprint import fingerprint_of
from blink.extract.main_text import main_text, visible_text
from blink.links.fingerprints import Fingerprint, text_fingerprint
from blink.model.runs import RunKind
from blink.store.db.job_db import JobDb
from blink.store.db.listing import EVERYTHING, Listing
from blink.store.db.urls import url_number, url_of, url_order
from blink.store.history.pages import page_of
from blink.store.history.runs import last_finished
from blink.store.tables.jobs import urls
from blink.store.tables.pages import page_texts, pages, waiting_bodies
from blink.util.compression import compress, decompress

_COLUMNS = ("url_id", "run", "digest", "length", "similarity", "compared_to", "html", "visible")
_VERSION = ("url_id", "run", "digest", "text", "visible", "fingerprint")


class TextVersion(NamedTuple):
    """A page's text from one crawl on. What is not stored yet is worked out from its body when it is asked for."""

    url_number: int
    crawl: int
    digest: int
    packed_main: bytes | None
    packed_visible: bytes | None
    packed_fingerprint: bytes | None
    packed_body: bytes | None

    def main_text(self, extractor: str) -> str | None:
        """Return the main text, or None if it is no longer kept."""
        return main_text(decompress(self.packed_body), extractor) if self.packed_body else _text(self.packed_main)

    def visible_text(self) -> str | None:
        """Return the visible text. It is None if it is no longer kept, or a release before 1.3 stored the version."""
        is_waiting = self.packed_body and not self.packed_visible
        return visible_text(decompress(self.packed_body or b"")) if is_waiting else _text(self.packed_visible)

    def fingerprint(self) -> Fingerprint | None:
        """Return the fingerprint. That of a version which a release before 1.3 left as text has no title."""
        if self.packed_fingerprint:
            return Fingerprint.unpacked(decompress(self.packed_fingerprint))
        if self.packed_body:
            return fingerprint_of(decompress(self.packed_body))
        return text_fingerprint(text) if (text := _text(self.packed_visible or self.packed_main)) else None


class NewText(NamedTuple):
    """A version to store."""

    digest: int
    packed_body: bytes | None  # to wait for its main text
    packed_html: bytes | None
    visible: str | None = None  # None for a page's first version, which nothing is compared with yet
    similarity: float | None = None
    compared_to: int | None = None


class TextSummary(NamedTuple):
    url: str
    length: int  # of the text that was compared
    similarity: float | None  # 0 to 1; None for a page with no earlier text
    compared_to: int | None


def _text(packed: bytes | None) -> str | None:
    return None if packed is None else decompress(packed).decode(errors="replace")


def _packed(text: str | None) -> bytes | None:
    return None if text is None else compress(text.encode(errors="replace"))


def _of_version(db: JobDb) -> ColumnElement[bool]:
    waiting = waiting_bodies.c
    return and_(db.owns(waiting_bodies), waiting.url_id == page_texts.c.url_id, waiting.run == page_texts.c.run)


def _versions(db: JobDb) -> Select[Any]:
    query = select(*page_texts.c[_VERSION], waiting_bodies.c.body)
    return query.select_from(page_texts.outerjoin(waiting_bodies, _of_version(db))).where(db.owns(page_texts))


def _is_current(db: JobDb, crawl: int) -> ColumnElement[bool]:
    versions = page_texts.alias()
    earlier = (db.owns(versions), versions.c.url_id == page_texts.c.url_id, versions.c.run <= crawl)
    return page_texts.c.run == select(func.max(versions.c.run)).where(*earlier).correlate(page_texts).scalar_subquery()


def last_versions(db: JobDb, crawl: int, numbers: Collection[int]) -> dict[int, TextVersion]:
    """Return the text that each page had when it last loaded, in that crawl or before."""
    query = _versions(db).where(db.among(page_texts.c.url_id, numbers), _is_current(db, crawl))
    return {row.url_id: TextVersion._make(row) for row in db.execute(query)}


def all_versions(db: JobDb, number: int) -> list[TextVersion]:
    """Return the versions of a page that still have their content, the newest first."""
    query = _versions(db).where(page_texts.c.url_id == number).order_by(page_texts.c.run.desc())
    return [TextVersion._make(row) for row in db.execute(query) if row.fingerprint or row.body]


def last_version(db: JobDb, crawl: int, url: str) -> TextVersion | None:
    return next(iter(last_versions(db, crawl, [url_number(db, url)]).values()), None)


def has_text(db: JobDb, crawl: int, url: str) -> bool:
    return bool(_content(db, crawl, url, pages.c.loaded))


def page_text(db: JobDb, crawl: int, url: str, extractor: str) -> str | None:
    """Return a page's main text as of that crawl, or None if the crawl did not load it or it is no longer kept."""
    version = last_version(db, crawl, url) if has_text(db, crawl, url) else None
    return version.main_text(extractor) if version else None


def page_html(db: JobDb, crawl: int, url: str) -> str | None:
    return _text(_content(db, crawl, url, page_texts.c.html))


def _content(db: JobDb, crawl: int, url: str, column: ColumnElement[Any]) -> Any:
    query = select(column).select_from(_with_text(db, crawl))
    return db.execute(query.where(page_of(db, crawl), pages.c.url_id == url_number(db, url))).scalar()


def _with_text(db: JobDb, crawl: int) -> Join:
    """Join each page that loaded with the version of its text that `crawl` saw."""
    is_its_text = and_(db.owns(page_texts), page_texts.c.url_id == pages.c.url_id, _is_current(db, crawl))
    return pages.join(page_texts, and_(is_its_text, pages.c.loaded))


def save_texts(db: JobDb, crawl: int, texts: Mapping[int, NewText], keep: int) -> None:
    """Store a new version of each page's text. Only its newest `keep` versions keep their content."""
    if not texts:
        return
    for table in (page_texts, waiting_bodies):
        db.execute(delete(table).where(db.owns(table), table.c.run == crawl, db.among(table.c.url_id, texts)))
    rows = [
        (number, crawl, text.digest, len(text.visible or ""), *text[-2:], text.packed_html, _packed(text.visible))
        for number, text in texts.items()
    ]
    db.insert(page_texts, _COLUMNS, rows)
    bodies = [(number, crawl, text.packed_body) for number, text in texts.items() if text.packed_body]
    db.insert(waiting_bodies, ("url_id", "run", "body"), bodies)

    def is_stale(table: Any) -> ColumnElement[bool]:
        newer = page_texts.alias()
        count = select(func.count()).where(db.owns(newer), newer.c.url_id == table.c.url_id, newer.c.run > table.c.run)
        return and_(db.owns(table), db.among(table.c.url_id, texts), count.correlate(table).scalar_subquery() >= keep)

    db.execute(delete(waiting_bodies).where(is_stale(waiting_bodies)))
    has_content = page_texts.c.text.is_not(None) | page_texts.c.html.is_not(None) | page_texts.c.visible.is_not(None)
    cleared = dict.fromkeys(("text", "html", "visible", "fingerprint"))
    has_content |= page_texts.c.fingerprint.is_not(None)
    db.execute(update(page_texts).where(is_stale(page_texts), has_content).values(cleared))


def waiting_versions(db: JobDb, count: int) -> list[TextVersion]:
    """Return some versions whose texts are not stored yet."""
    query = select(*page_texts.c[_VERSION], waiting_bodies.c.body)
    query = query.join_from(waiting_bodies, page_texts, and_(db.owns(page_texts), _of_version(db)))
    return list(map(TextVersion._make, db.execute(query.limit(count))))


def save_extracted(
    db: JobDb, version: TextVersion, main: str | None, visible: str | None, fingerprint: Fingerprint | None
) -> None:
    """Store a version's texts in place of its body, unless a crawl has replaced or dropped that meanwhile."""
    waiting = waiting_bodies.c
    same = (waiting.url_id == version.url_number, waiting.run == version.crawl, waiting.body == version.packed_body)
    if db.execute(delete(waiting_bodies).where(db.owns(waiting_bodies), *same)).rowcount:
        row = (db.owns(page_texts), page_texts.c.url_id == version.url_number, page_texts.c.run == version.crawl)
        kept = fingerprint and compress(fingerprint.packed())
        db.execute(
            update(page_texts).where(*row).values(text=_packed(main), visible=_packed(visible), fingerprint=kept)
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
