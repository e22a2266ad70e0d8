"""Find links by what a person knows of them: the address, the status, the link's text or the page that holds it."""

import re
import threading
from collections.abc import Collection

from cachetools import FIFOCache
from sqlalchemy import LargeBinary, cast, func, or_, select

from blink.model.pages import Source
from blink.store.db.job_db import JobDb
from blink.store.history.positions import LinkTexts, read_link_texts
from blink.store.queries.page_links import LinksByPage, positions_on
from blink.store.queries.snapshots import Snapshot
from blink.store.queries.sources import select_by_part
from blink.store.state.links import held_links
from blink.store.tables.base import storable
from blink.store.tables.jobs import urls
from blink.util.folding import fold, fold_url

_ORIGIN = re.compile(r"^\w+://[^/]*")
_FEW_LINKS = 5000  # for more, it costs less to search every page than to find those that hold them

# By digest, so an entry never goes out of date, and a search after a crawl reads only the pages that changed.
_texts: FIFOCache[int, LinkTexts] = FIFOCache(40_000_000, lambda texts: 400 + len(texts.folded))
_texts_lock = threading.Lock()


def status_matches(status: int | None, search: str) -> bool:
    """Return whether `search` names this HTTP status, as `404` or `4xx` does."""
    return status is not None and search.lower() in (str(status), f"{status // 100}xx")


def links_with_text(snapshot: Snapshot, links: Collection[int], search: str) -> set[int]:
    """Return those of `links` that have `search` in their address, their text or the address of one of their pages."""
    db, wanted = snapshot.db, fold_url(search)
    addresses, page = _urls_with(db, wanted), snapshot.pages.c["url_id", "link_set", "places"]
    query = select_by_part(snapshot, links, *page) if len(links) <= _FEW_LINKS else select(*page)
    on_matching_pages, digests = set(), set()
    for number, link_set, places in zip(*db.columns(query)[-3:], strict=True):
        if number in addresses and _page_matches(addresses[number], wanted):
            on_matching_pages.add(link_set)
        elif places:
            digests.add(places)
    found = (held_links(db, on_matching_pages) if on_matching_pages else set()).union(addresses)
    for texts in _link_texts(db, digests).values():
        found.update(_links_saying(texts, wanted))
    return found.intersection(links)


def matching_sources(snapshot: Snapshot, links: Collection[int], search: str) -> dict[int, Source]:
    """Return for each link the place nearest to the start whose page or text has `search`, unless its address has."""
    db, wanted, pages = snapshot.db, fold_url(search), snapshot.pages
    addresses = _urls_with(db, wanted)
    if not (links := set(links).difference(addresses)):
        return {}
    query = select_by_part(snapshot, links, *pages.c["depth", "url_id", "places"])
    holders = sorted(set(zip(*db.columns(query)[1:], strict=True)))
    texts, by_page = _link_texts(db, {places for *_, places in holders if places}), LinksByPage(snapshot, links)
    unseen, taken, page_of = set(texts), set[int](), dict[int, int]()
    for _, page, places in holders:
        found = by_page.take(page, taken) if page in addresses and _page_matches(addresses[page], wanted) else []
        for digest in unseen.intersection((places, *texts[places].shared) if places in texts else ()):
            unseen.remove(digest)
            found += _links_saying(texts[digest], wanted)
        page_of |= {link: page for link in found if link in links and link not in page_of}
    positions = positions_on(snapshot, set(page_of.values()), page_of)
    sources = ((link, positions[page].get(link)) for link, page in page_of.items())
    return {link: as_matched(source, search) or source for link, source in sources if source}


def as_matched(source: Source, search: str) -> Source | None:
    """Return a source with the line and the text that have `search`, or None if neither a text nor its page has it."""
    wanted = fold_url(search)
    if wanted in fold(source.text):
        return source
    for line, text in source.other_texts:
        if wanted in fold(text):
            return source._replace(line=line, text=text, other_lines=(), region="")
    return source if _page_matches(source.page, wanted) else None


def _page_matches(url: str, wanted: str) -> bool:
    # Every page has the site's host, which would then match every link.
    return wanted in fold_url(url if "://" in wanted else _ORIGIN.sub("", url))


def _links_saying(texts: LinkTexts, wanted: str) -> list[int]:
    lines = texts.folded.split("\n") if wanted in texts.folded else ()
    return [link for link, text in zip(texts.links, lines, strict=False) if wanted in text]


def _link_texts(db: JobDb, digests: Collection[int]) -> dict[int, LinkTexts]:
    """Return the texts in these blobs, and in those that they refer to."""
    with _texts_lock:
        found = {digest: _texts[digest] for digest in digests if digest in _texts}
    if missing := [digest for digest in digests if digest not in found]:
        found |= (read := dict(read_link_texts(db, missing)))
        with _texts_lock:
            _texts.update(item for item in read.items() if len(item[1].folded) < _texts.maxsize // 2)
    shared = {part for texts in found.values() for part in texts.shared}
    return found | _link_texts(db, shared) if shared else found


def _urls_with(db: JobDb, wanted: str) -> dict[int, str]:
    """Return the job's URLs whose folded form contains `wanted`. The database passes over those that cannot."""
    url = urls.c.url
    lower = url if db.is_sqlite else func.lower(url.collate("C"))  # SQLite's LIKE ignores the case of ASCII
    size = func.length(cast(url, LargeBinary)) if db.is_sqlite else func.octet_length(url)
    plainly = lower.contains(storable(wanted), autoescape=True)
    needs_folding = url.contains("%", autoescape=True) | (func.length(url) != size)
    # With the condition on `id`, SQLite reads the table in order, and not by way of an index.
    query = select(urls.c.id, url).where(db.owns(urls), urls.c.id > 0, or_(plainly, needs_folding))
    return {number: text for number, text in zip(*db.columns(query), strict=True) if wanted in fold_url(text)}
