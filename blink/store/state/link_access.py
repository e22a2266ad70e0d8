"""What each link of a site may be sent, as its crawls found."""

from collections.abc import Mapping

from sqlalchemy import delete, select

from blink.links.action_rules import Access
from blink.links.redact import redact
from blink.store.db.job_db import JobDb
from blink.store.db.urls import UrlNumbers, url_numbers, url_of
from blink.store.tables.jobs import urls
from blink.store.tables.state import link_access


def read_access(db: JobDb) -> dict[str, Access]:
    """Return it by address. A job with no credentials has few, or none."""
    query = select(urls.c.url, link_access.c.access).join_from(link_access, urls, url_of(link_access))
    return {url: Access(access) for url, access in db.execute(query.where(db.owns(link_access)))}


def save_access(db: JobDb, found: Mapping[str, Access], is_whole_site: bool) -> None:
    """Store what a crawl found. One that saw the whole site also ends the rows of the links that it did not meet."""
    stored, found = read_access(db), {redact(url): access for url, access in found.items()}
    changed = {url: access for url, access in found.items() if stored.get(url) is not access}
    ended = (stored.keys() - found.keys() if is_whole_site else set()) | (changed.keys() & stored.keys())
    db.execute(
        delete(link_access).where(db.owns(link_access), db.among(link_access.c.url_id, url_numbers(db, ended).values()))
    )
    (numbers := UrlNumbers()).learn(db, changed)
    db.insert(link_access, ("url_id", "access"), [(numbers[url], access.value) for url, access in changed.items()])
