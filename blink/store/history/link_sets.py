"""The sets of links that pages hold. Each distinct set is stored once, as is each part that sets share."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Select, select

from blink.store.db.job_db import JobDb
from blink.store.db.packing import digest_of
from blink.store.db.urls import UrlNumbers
from blink.store.history.shared_links import SharedLinks
from blink.store.tables.pages import link_set_parts, link_set_urls, link_sets


class PageLinks(NamedTuple):
    links: Sequence[str]
    shared: Sequence[SharedLinks] = ()  # among them


def save_link_sets(db: JobDb, numbers: UrlNumbers, by_page: Mapping[int, PageLinks]) -> dict[int, int]:
    """Store the sets that are new, and return the id of each page's set. A page with no links has none."""
    digests = {page: digest_of("\0".join(sorted(held.links))) for page, held in by_page.items() if held.links}
    ids, new_sets = _ids(db, digests.values())
    new = {digest: by_page[page] for page, digest in digests.items() if digest in new_sets}
    groups = {group.digest: group for held in new.values() for group in held.shared}
    group_ids, new_groups = _ids(db, groups)
    members: dict[int, Collection[str]] = {group_ids[digest]: groups[digest].links for digest in new_groups}
    parts = []
    for digest, held in new.items():
        shared = frozenset[str]().union(*(group.members for group in held.shared))
        members[ids[digest]] = [url for url in held.links if url not in shared]
        parts += [(part, ids[digest]) for part in (ids[digest], *(group_ids[group.digest] for group in held.shared))]
    numbers.learn(db, (url for held in members.values() for url in held))
    rows = {(numbers[url], part) for part, held in members.items() for url in held}
    db.insert(link_set_urls, ("url_id", "link_set"), sorted(rows))
    db.insert(link_set_parts, ("part", "link_set"), parts)
    return {page: ids[digest] for page, digest in digests.items()}


def _ids(db: JobDb, digests: Collection[int]) -> tuple[dict[int, int], set[int]]:
    """Return the id of each digest, and the digests that had none yet."""
    if not digests:
        return {}, set()
    query = select(*link_sets.c["digest", "id"]).where(db.owns(link_sets), db.among(link_sets.c.digest, digests))
    ids: dict[int, int] = dict(db.execute(query).all())
    if new := [digest for digest in dict.fromkeys(digests) if digest not in ids]:
        ids.update(zip(new, db.take_numbers("link_set", len(new)), strict=True))
        db.insert(link_sets, ("digest", "id"), [(digest, ids[digest]) for digest in new])
    return ids, set(new)


def select_parts(db: JobDb, links: Collection[int], *columns: ColumnElement[int]) -> Select[*tuple[Any, ...]]:
    """Select the part of each entry that a set has for one of these links."""
    query = select(link_set_urls.c.link_set, *columns)
    return query.where(db.owns(link_set_urls), db.among(link_set_urls.c.url_id, links))


def parts_holding(db: JobDb, links: Collection[int]) -> dict[int, list[int]]:
    """Map each link to the parts that hold it, whether or not a page still has them."""
    found: dict[int, list[int]] = defaultdict(list)
    for part, link in zip(*db.columns(select_parts(db, links, link_set_urls.c.url_id)), strict=True):
        found[link].append(part)
    return found
