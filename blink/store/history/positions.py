"""Where each link stands in a page. A page's positions are one blob, which refers to others for shared links.

A blob maps a link's number to the fields of its `Source` from `line` on. An older entry has fewer fields.
"""

from array import array
from collections.abc import Collection, Container, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import select

from blink.model.pages import Source
from blink.store.db.blobs import read_blobs, save_blobs
from blink.store.db.job_db import JobDb
from blink.store.db.packing import digest_of, pack
from blink.store.history.shared_links import SharedLinks
from blink.store.tables.pages import blob_parts
from blink.util.folding import fold

_SHARED = "shared"  # the key of [digest, line] pairs: the lines in such a blob count from that line
_TITLE = "title"  # the key of the page's title, which its entries leave out
_EDIT_URL = "edit"  # the same, for the address of its editor
_BLOBS_AT_ONCE = 200
_OTHER_TEXTS = Source._fields.index("other_texts") - 1  # its place in an entry, which has it only if there are any
_DEFAULTS = tuple(Source._field_defaults.values())


class PositionWriter:
    """Gathers the blobs of several pages, and stores those that are new."""

    def __init__(self, numbers: Mapping[str, int]) -> None:
        self._numbers = numbers
        self._packed: dict[int, bytes] = {}
        self._parts: set[tuple[int, int]] = set()

    def add(self, positions: Mapping[str, Source], shared: Sequence[SharedLinks] = ()) -> int:
        """Return the digest of a page's blob."""
        own, references = dict(positions), []
        for group in shared:
            sources = {url: own.pop(url) for url in group.links if url in own}
            first = min((source.line for source in sources.values() if source.line), default=0)
            references.append([self._add_blob(self._entries(sources, first)), first])
        about = {_SHARED: references, _TITLE: next((source.title for source in positions.values() if source.title), "")}
        about[_EDIT_URL] = next((source.edit_url for source in positions.values() if source.edit_url), "")
        digest = self._add_blob(self._entries(own, 0) | {key: value for key, value in about.items() if value})
        self._parts.update((digest, part) for part, _ in references)
        return digest

    def save(self, db: JobDb) -> None:
        save_blobs(db, self._packed)
        if self._parts:
            owners = db.among(blob_parts.c.digest, {digest for digest, _ in self._parts})
            stored = db.execute(select(*blob_parts.c["digest", "part"]).where(db.owns(blob_parts), owners))
            db.insert(blob_parts, ("digest", "part"), sorted(self._parts - set(map(tuple, stored))))

    def _entries(self, sources: Mapping[str, Source], first: int) -> dict[str, Any]:
        return {str(self._numbers[url]): _entry(source, first) for url, source in sources.items()}

    def _add_blob(self, entries: dict[str, Any]) -> int:
        data = pack(entries)
        self._packed[digest := digest_of(data)] = data
        return digest


class PageBlob(NamedTuple):
    """A page's blob with those that it refers to."""

    layers: list[tuple[dict[str, list[Any]], int]]  # entries by link number, and the line from which theirs count
    title: str
    edit_url: str

    def source(self, page: str, entry: list[Any], first: int) -> Source:
        line, href, text, element, others, _, region, is_copy, pdf_page, _, context, texts = (
            *entry,
            *_DEFAULTS[len(entry) - 4 :],
        )
        line, others = None if line is None else line + first, tuple([other + first for other in others])
        later = tuple([(at + first, other) for at, other in texts]) if texts else ()
        title, editor = self.title, self.edit_url
        return Source(page, line, href, text, element, others, title, region, is_copy, pdf_page, editor, context, later)

    def position_of(self, link: int, page: str) -> Source | None:
        key = str(link)
        for entries, first in reversed(self.layers):
            if key in entries:
                return self.source(page, entries[key], first)
        return None


def read_page_blobs(db: JobDb, digests: Collection[int]) -> Iterator[tuple[int, PageBlob]]:
    """Yield each page's blob with its digest."""
    wanted, shared = list(digests), dict[int, Any]()
    for start in range(0, len(wanted), _BLOBS_AT_ONCE):
        blobs = dict(read_blobs(db, wanted[start : start + _BLOBS_AT_ONCE]))
        if missing := {part for blob in blobs.values() for part, _ in blob.get(_SHARED, ())} - shared.keys():
            shared.update(read_blobs(db, missing))
        for digest, blob in blobs.items():
            layers = [*((shared[part], first) for part, first in blob.pop(_SHARED, ())), (blob, 0)]
            yield digest, PageBlob(layers, blob.pop(_TITLE, ""), blob.pop(_EDIT_URL, ""))


def read_positions(
    db: JobDb, digests: Collection[int], links: Container[int] | None = None
) -> Iterator[tuple[int, dict[int, Source]]]:
    """Yield each blob's digest with the positions of `links` in it, by link number. Their `page` is empty."""
    for digest, blob in read_page_blobs(db, digests):
        found = {
            int(key): blob.source("", entry, first)
            for entries, first in blob.layers
            for key, entry in entries.items()
            if links is None or int(key) in links
        }
        yield digest, found


class LinkTexts(NamedTuple):
    """The texts of the links in one blob."""

    links: Sequence[int]
    folded: str  # a line for each link, with a tab between its texts
    shared: Sequence[int]  # the digests of the blobs that hold the page's other links


def read_link_texts(db: JobDb, digests: Collection[int]) -> Iterator[tuple[int, LinkTexts]]:
    for digest, blob in read_blobs(db, digests):
        shared = tuple(part for part, _ in blob.pop(_SHARED, ()))
        blob.pop(_TITLE, None)
        blob.pop(_EDIT_URL, None)
        folded = fold("\n".join([_texts_in(entry).replace("\n", " ") for entry in blob.values()]))
        yield digest, LinkTexts(array("i", map(int, blob)), folded, shared)


def _texts_in(entry: list[Any]) -> str:
    text: str = entry[2]
    return "\t".join([text, *(other for _, other in entry[_OTHER_TEXTS])]) if len(entry) > _OTHER_TEXTS else text


def _entry(source: Source, first: int) -> tuple[Any, ...]:
    _, line, href, text, element, other_lines, _, region, is_copy, pdf_page, _, context, texts = source
    if first and line:
        line, other_lines = line - first, other_lines and tuple(other - first for other in other_lines)
    entry = line, href, text, element, other_lines, "", region, is_copy, pdf_page, "", context
    return (*entry, [(at - first, other) for at, other in texts]) if texts else entry
