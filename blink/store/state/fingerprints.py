"""The fingerprints of the pages that a job has read or checked.

A crawl makes none for a page whose body it stores: that one is made from the body when it is first needed.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import bindparam, delete, select, update

from blink.links.fingerprints import Fingerprint
from blink.store.db.job_db import JobDb
from blink.store.db.packing import digest_of
from blink.store.db.urls import UrlNumbers, page_url, url_number, url_of
from blink.store.history.texts import all_versions, last_versions
from blink.store.tables.jobs import urls
from blink.store.tables.moves import fingerprints
from blink.store.tables.pages import page_texts
from blink.util.compression import compress, decompress

_PAGES_AT_ONCE = 500
_ANY_CRAWL = 2**31 - 1


class SeenPage(NamedTuple):
    """A row of `fingerprints`, whose columns are described there."""

    body_digest: int
    fingerprint: Fingerprint
    replacement: Fingerprint | None = None


def _unpacked(data: bytes) -> Fingerprint:
    return Fingerprint.unpacked(decompress(data))


def seen_pages(db: JobDb, addresses: Collection[str]) -> dict[str, SeenPage]:
    by_digest = {digest_of(url): url for url in addresses}
    query = select(urls.c.digest, *fingerprints.c[SeenPage._fields]).join_from(urls, fingerprints, url_of(fingerprints))
    return {
        by_digest[digest]: SeenPage(body, _unpacked(old), _unpacked(new) if new else None)
        for digest, body, old, new in db.execute(query.where(db.owns(urls), db.among(urls.c.digest, by_digest)))
    }


def save_seen_pages(db: JobDb, numbers: UrlNumbers, pages: Mapping[str, SeenPage]) -> None:
    if pages:
        numbers.learn(db, pages)
        forget_fingerprints(db, [numbers[url] for url in pages])
        rows = [
            (numbers[url], body, compress(old.packed()), new and compress(new.packed()))
            for url, (body, old, new) in pages.items()
        ]
        db.insert(fingerprints, ("url_id", *SeenPage._fields), rows)


def forget_fingerprints(db: JobDb, numbers: Collection[int]) -> None:
    db.execute(delete(fingerprints).where(db.owns(fingerprints), db.among(fingerprints.c.url_id, numbers)))


def fingerprinted_urls(db: JobDb) -> dict[int, str]:
    query = select(fingerprints.c.url_id, page_url(fingerprints).label("url")).where(db.owns(fingerprints))
    return dict(zip(*db.columns(query), strict=True))


def replaced_pages(db: JobDb) -> dict[str, SeenPage]:
    query = select(page_url(fingerprints)).where(db.owns(fingerprints), fingerprints.c.replacement.is_not(None))
    replaced = db.execute(query).scalars().all()
    return seen_pages(db, replaced) if replaced else {}


class SiteFingerprints:
    """Gives the fingerprints of the site's pages as they were last read, and can store those that it had to make."""

    def __init__(self, keeps_texts: bool) -> None:
        """Take the job's `content.extract_main_text`, which says where the newest fingerprints are."""
        self._keeps_texts = keeps_texts
        self._made: list[tuple[int, int, Fingerprint]] = []

    def of(self, db: JobDb, numbers: Collection[int]) -> dict[int, Fingerprint]:
        found: dict[int, Fingerprint] = {}
        for source in (self._of_texts, self._stored) if self._keeps_texts else (self._stored, self._of_texts):
            wanted = sorted(set(numbers) - found.keys())
            for start in range(0, len(wanted), _PAGES_AT_ONCE):
                found.update(source(db, wanted[start : start + _PAGES_AT_ONCE]))
        return found

    def _stored(self, db: JobDb, numbers: Collection[int]) -> Iterator[tuple[int, Fingerprint]]:
        query = select(*fingerprints.c["url_id", "fingerprint"]).where(db.owns(fingerprints))
        for number, data in db.execute(query.where(db.among(fingerprints.c.url_id, numbers))):
            yield number, _unpacked(data)

    def _of_texts(self, db: JobDb, numbers: Collection[int]) -> Iterator[tuple[int, Fingerprint]]:
        for number, version in last_versions(db, _ANY_CRAWL, numbers).items():
            if fingerprint := version.fingerprint():
                if not version.packed_fingerprint:
                    self._made.append((number, version.crawl, fingerprint))
                yield number, fingerprint

    def versions(self, db: JobDb, url: str) -> list[Fingerprint]:
        """Return the fingerprints of all the versions of a page that are kept, the newest first."""
        number = url_number(db, url)
        of_texts = filter(None, (version.fingerprint() for version in all_versions(db, number)))
        return [*dict(self._stored(db, [number])).values(), *of_texts]

    def save(self, db: JobDb) -> None:
        if self._made:
            row = (
                db.owns(page_texts),
                page_texts.c.url_id == bindparam("page"),
                page_texts.c.run == bindparam("crawl"),
            )
            values = [{"page": n, "crawl": crawl, "data": compress(each.packed())} for n, crawl, each in self._made]
            db.connection.execute(update(page_texts).where(*row).values(fingerprint=bindparam("data")), values)
