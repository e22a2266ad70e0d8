"""Each URL of a job is stored once, and known everywhere else by its number."""

from collections.abc import Collection, Iterable

from sqlalchemy import ColumnElement, FromClause, ScalarSelect, and_, select

from blink.links.redact import redact
from blink.store.db.job_db import JobDb
from blink.store.db.packing import digest_of
from blink.store.tables.jobs import urls
from blink.util.clock import now


def url_numbers(db: JobDb, wanted: Iterable[str]) -> dict[str, int]:
    """Return the number of each URL that is stored. A URL with a secret in clear finds its redacted form."""
    return _numbers(db, {digest_of(redact(url)): url for url in wanted})


def url_number(db: JobDb, url: str) -> int:
    """Return a URL's number, or 0, which no row has, if it is not stored."""
    return url_numbers(db, [url]).get(url, 0)


def urls_numbered(db: JobDb, numbers: Collection[int]) -> dict[int, str]:
    query = select(urls.c.id, urls.c.url).where(db.owns(urls), db.among(urls.c.id, numbers))
    return dict(zip(*db.columns(query), strict=True))


def _numbers(db: JobDb, by_digest: dict[int, str]) -> dict[str, int]:
    query = select(urls.c.digest, urls.c.id).where(db.owns(urls), db.among(urls.c.digest, by_digest))
    return {by_digest[digest]: number for digest, number in zip(*db.columns(query), strict=True)}


class UrlNumbers(dict[str, int]):
    """A writer's cache of URL numbers. Clear it when a transaction fails."""

    def learn(self, db: JobDb, wanted: Iterable[str]) -> None:
        """Look up the numbers of these URLs, storing those that are new."""
        by_digest = {digest_of(url): url for url in dict.fromkeys(wanted) if url not in self}
        if not by_digest:
            return
        self.update(_numbers(db, by_digest))
        if new := [(digest, url) for digest, url in by_digest.items() if url not in self]:
            numbers, moment = db.take_numbers("url", len(new)), now()
            rows = [(number, digest, url, moment) for number, (digest, url) in zip(numbers, new, strict=True)]
            db.insert(urls, ("id", "digest", "url", "first_seen_at"), rows)
            self.update((url, number) for number, _, url, _ in rows)


def url_of(table: FromClause) -> ColumnElement[bool]:
    """Return the condition that joins `urls` to a table's `url_id`."""
    return and_(urls.c.job_id == table.c.job_id, urls.c.id == table.c.url_id)


def page_url(pages: FromClause) -> ScalarSelect[str]:
    """Select the URL of a table's `url_id`. It is a subquery, as SQLite would start a join from all the job's URLs."""
    return select(urls.c.url).where(url_of(pages)).correlate(pages).scalar_subquery()


def contains_text(column: ColumnElement[str], text: str) -> ColumnElement[bool]:
    """Return the condition that a column contains `text` literally, in any letter case."""
    return column.icontains(text, autoescape=True)


def url_order(db: JobDb) -> ColumnElement[str]:
    """Return the key that sorts URLs by code point on both databases."""
    return urls.c.url if db.is_sqlite else urls.c.url.collate("C")
