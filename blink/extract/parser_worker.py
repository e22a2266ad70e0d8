"""Work out all that a crawl needs of a page in one go. Run as a module, it does that for its parent process."""

import pickle
import socket
import struct
import sys
from collections.abc import Iterable
from contextlib import suppress
from enum import Enum, auto

from blink.extract.html import HtmlPage, PageFacts
from blink.extract.positions import MARK, packed_positions, with_marks
from blink.links.urls import origin_of
from blink.util.subprocesses import ignore_stop_signals, tune_garbage_collector

LENGTH = struct.Struct("!I")


class SourceDetail(Enum):
    """The links whose text and element a run will probably need, which are cheap while the page is parsed."""

    NONE = auto()
    NOT_WEB = auto()
    OTHER_ORIGINS = auto()
    ALL = auto()
    ALL_WITH_LINES = auto()


def parse_page(page: HtmlPage, which: SourceDetail) -> PageFacts:
    """Return the page's facts, with the positions of the links that `which` names."""
    if which is SourceDetail.ALL_WITH_LINES:
        marked = HtmlPage(with_marks(page.body), page.url, page.encoding, page.partial, page.signed_in)
        # Text that only looks like a tag gets a mark too, and then one parse cannot serve for both.
        said = (*marked.links, *marked.anchors, marked.headline, marked.brief_text or "")
        if MARK in "".join(said):
            return page.facts()
        return marked.facts()._replace(positions=packed_positions(marked, marked.outline.links, page.body))
    return page.facts()._replace(positions=packed_positions(page, _chosen(page, which)))


def _chosen(page: HtmlPage, which: SourceDetail) -> Iterable[str]:
    if which in (SourceDetail.NONE, SourceDetail.ALL):
        return page.outline.links if which is SourceDetail.ALL else ()
    usual = "http" if which is SourceDetail.NOT_WEB else origin_of(page.url)
    return [url for url in page.outline.links if not url.startswith(usual)]


def framed(message: object) -> bytes:
    """Return a message as it goes between the two processes: its length, and then its pickle."""
    content = pickle.dumps(message)
    return LENGTH.pack(len(content)) + content


def main() -> None:
    ignore_stop_signals()
    tune_garbage_collector()
    with (
        suppress(EOFError, OSError, pickle.UnpicklingError),
        socket.socket(fileno=sys.stdin.fileno()) as parent,
        parent.makefile("rb") as stream,
    ):
        parent.sendall(framed(None))
        while len(header := stream.read(LENGTH.size)) == LENGTH.size:
            *page, which = pickle.loads(stream.read(LENGTH.unpack(header)[0]))
            parent.sendall(framed(parse_page(HtmlPage(*page), SourceDetail(which))))


if __name__ == "__main__":
    main()
