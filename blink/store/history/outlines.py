"""The packed form of a page's outline. It needs no SQL, so that a crawl can unpack it without loading any."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from blink.items import PageItem
from blink.links.actions import Mark
from blink.model.pages import KnownPage, Outline
from blink.store.db.packing import pack, unpack
from blink.store.history.shared_links import SharedLinks

OUTLINE_FORMAT = 6  # raise it when outlines or positions gain a field, so that every page is read again


class PackedPage(NamedTuple):
    """A `KnownPage`, small enough for a whole site's to wait in memory."""

    outline: bytes
    shared: Sequence[Sequence[str]]
    content_type: str
    etag: str | None
    last_modified: str | None
    finished: bool

    def unpacked(self) -> KnownPage:
        links, embedded, anchors, template, script_links, marks, variants, digest = unpack(self.outline)
        if self.shared:
            runs = (
                [entry] if isinstance(entry, str) else self.shared[entry[0]][entry[1] : entry[2]] for entry in links
            )
            links = [url for run in runs for url in run]
        outline = Outline(
            tuple(links),
            tuple(embedded),
            frozenset(anchors),
            template,
            tuple((url, Mark(mark)) for url, mark in marks),
            tuple(map(tuple, variants)),
        )
        headers = (self.content_type, self.etag, self.last_modified)
        return KnownPage(outline, *headers, tuple(script_links), digest, self.finished)


def pack_outline(page: PageItem, shared: Sequence[SharedLinks]) -> bytes:
    outline = page.outline
    links = _with_ranges(outline.links, shared) if shared else outline.links
    rest = (outline.template, page.script_links, outline.marks, outline.variants, page.digest)
    return pack([links, outline.embedded, sorted(outline.anchors), *rest])


def _with_ranges(links: Sequence[str], shared: Sequence[SharedLinks]) -> list[Any]:
    """Replace each run of shared links with the index of its group, and its start and end in that group."""
    entries: list[Any] = []
    for url in links:
        for which, group in enumerate(shared):
            if (index := group.index.get(url)) is not None:
                last = entries[-1] if entries else None
                if isinstance(last, list) and last[0] == which and last[2] == index:
                    last[2] += 1
                else:
                    entries.append([which, index, index + 1])
                break
        else:
            entries.append(url)
    return entries
