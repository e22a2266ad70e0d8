"""Store what a crawl reads, and give the next crawl what it can reuse."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import and_, delete, select, update

from blink.items import PageItem
from blink.model.pages import Source
from blink.store.db.blobs import read_blobs, save_blobs
from blink.store.db.job_db import JobDb
from blink.store.db.packing import digest_of, pack
from blink.store.db.spans import RunPosition, covers, record_spans
from blink.store.db.urls import UrlNumbers, url_of
from blink.store.history.link_sets import PageLinks, save_link_sets
from blink.store.history.outlines import PackedPage, pack_outline
from blink.store.history.positions import PositionWriter, read_positions
from blink.store.history.shared_links import SharedLinks
from blink.store.tables.base import storable
from blink.store.tables.jobs import urls
from blink.store.tables.pages import known_pages, pages

_STATE = ("depth", "stylesheet", "loaded", "http_status", "reason", "message", "link_set", "places")
_KNOWN = (
    "url_id",
    "body_digest",
    "recipe",
    "content_type",
    "etag",
    "last_modified",
    "places",
    "outline",
    "shared_links",
)


class NewBody(NamedTuple):
    """What is derived from a body that the job has not stored yet."""

    digest: int
    positions: Mapping[str, Source]
    shared: Sequence[SharedLinks] = ()


class StoredBody(NamedTuple):
    digest: int
    fingerprint: str  # of the settings that it was read with


class PageRecord(NamedTuple):
    page: PageItem
    loaded: bool
    new_body: NewBody | None = None


def reusable_pages(db: JobDb, fingerprint: str, crawl: int) -> dict[str, PackedPage]:
    """Return the pages last read with this settings fingerprint. `finished` marks those that `crawl` has read."""
    done = select(pages.c.url_id).where(db.owns(pages), covers(pages, crawl), pages.c.loaded)
    finished = set(db.execute(done).scalars())
    query = select(urls.c.url, *known_pages.c["url_id", "outline", "content_type", "etag", "last_modified"])
    query = query.add_columns(known_pages.c.shared_links).join_from(known_pages, urls, url_of(known_pages))
    rows = db.execute(query.where(db.owns(urls), known_pages.c.recipe == fingerprint).order_by(urls.c.id)).all()
    groups = dict(read_blobs(db, {digest for row in rows for digest in row.shared_links or ()}))
    return {
        url: PackedPage(outline, [groups[each] for each in shared or ()], content_type, etag, date, number in finished)
        for url, number, outline, content_type, etag, date, shared in rows
    }


def stored_bodies(db: JobDb, wanted: Collection[str]) -> dict[str, StoredBody]:
    by_digest = {digest_of(url): url for url in wanted}
    query = (
        select(urls.c.digest, *known_pages.c["body_digest", "recipe"])
        .join_from(urls, known_pages, url_of(known_pages))
        .where(db.owns(urls), db.among(urls.c.digest, by_digest))
    )
    return {by_digest[digest]: StoredBody(*body) for digest, *body in db.execute(query)}


def save_pages(
    db: JobDb, numbers: UrlNumbers, step: RunPosition, fingerprint: str, records: Sequence[PageRecord]
) -> None:
    """Store a batch of a crawl's pages, with their links and validators."""
    if not records:
        return
    numbers.learn(db, (record.page.url for record in records))
    by_number = {numbers[record.page.url]: record for record in records}
    loaded = {number: record for number, record in by_number.items() if record.loaded}
    held = {number: PageLinks(page.links, body.shared if body else ()) for number, (page, _, body) in loaded.items()}
    link_set = save_link_sets(db, numbers, held)
    positions = _save_known_pages(db, numbers, fingerprint, loaded)
    states = {}
    for number, (page, was_loaded, _) in by_number.items():
        finding = page.finding
        result = (finding.http_status, finding.reason and finding.reason.value, storable(finding.message))
        states[number] = (
            page.depth,
            page.is_asset,
            was_loaded,
            *result,
            link_set.get(number),
            positions.get(number),
        )
    record_spans(db, pages, step, _STATE, states)


def _save_known_pages(
    db: JobDb, numbers: UrlNumbers, fingerprint: str, loaded: Mapping[int, PageRecord]
) -> dict[int, int]:
    """Store what the next crawl can reuse, and return the digest of each page's link positions."""
    known, positions = known_pages.c, _keep_unchanged_pages(db, loaded)
    changed = {number: (record.page, record.new_body) for number, record in loaded.items() if record.new_body}
    if not changed:
        return positions
    numbers.learn(db, (url for _, body in changed.values() for url in body.positions))
    writer, rows = PositionWriter(numbers), []
    groups = {group: pack(group.links) for group in {group for _, body in changed.values() for group in body.shared}}
    for number, (page, body) in changed.items():
        where = dict(body.positions)
        if page.body is None and positions.get(number):
            # Only the DOM is new, and it has no line numbers.
            for _, old in read_positions(db, [positions[number]]):
                where = {url: old.get(numbers[url], source) for url, source in where.items()}
        positions[number] = digest = writer.add(where, body.shared)
        headers = (page.content_type, page.etag, page.last_modified)
        outline = (pack_outline(page, body.shared), [digest_of(groups[group]) for group in body.shared])
        rows.append((number, body.digest, fingerprint, *headers, digest, *outline))
    writer.save(db)
    save_blobs(db, {digest_of(data): data for data in groups.values()})
    db.execute(delete(known_pages).where(db.owns(known_pages), db.among(known.url_id, changed)))
    db.insert(known_pages, _KNOWN, rows)
    return positions


def _keep_unchanged_pages(db: JobDb, loaded: Mapping[int, PageRecord]) -> dict[int, int]:
    """Update the validators of the pages whose bodies are stored already, and return their positions' digests."""
    known, positions = known_pages.c, {}
    unchanged = [number for number, record in loaded.items() if not record.new_body or record.page.body is None]
    query = select(known.url_id, known.places, known.etag, known.last_modified)
    for number, digest, *validators in db.execute(
        query.where(db.owns(known_pages), db.among(known.url_id, unchanged))
    ).all():
        positions[number], page = digest, loaded[number].page
        # A deployment can give the same body new validators.
        if validators != [page.etag, page.last_modified]:
            this = and_(db.owns(known_pages), known.url_id == number)
            db.execute(update(known_pages).where(this).values(etag=page.etag, last_modified=page.last_modified))
    return positions
