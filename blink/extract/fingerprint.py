"""Make the fingerprint of an HTML page."""

import re
from collections.abc import Container
from functools import cached_property
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from blink.extract.nesting import flattened
from blink.extract.regions import Regions
from blink.links.fingerprints import MAX_BYTES, Fingerprint, small_sketch, text_fingerprint
from blink.links.redact import redact

_MAX_CHARACTERS = 100_000
_MAX_TITLE = 120
_MAX_WRAPPERS = 4
_FIRST_HEADINGS = 5
_UNSEEN = ["script", "style", "noscript", "template", "svg", "dialog", "select"]
_OVERLAYS = "[role=dialog],[role=alertdialog],[aria-modal=true]"
_TITLE_SEPARATOR = re.compile(r"\s[-|–—·•»:/]{1,2}\s")
_START, _END = "\ue000", "\ue001"  # private characters, put round each heading


class Section(NamedTuple):
    """A heading, and the text from there to the next."""

    anchors: tuple[str, ...]
    heading: str
    text: str


class PageContent:
    """The text of a UTF-8 HTML page, apart from the site's menus, header and footer."""

    def __init__(self, html: bytes, with_anchors: bool = True) -> None:
        tree = LexborHTMLParser(flattened(html[:MAX_BYTES]))
        self.title = _line(title.text()) if (title := tree.css_first("title")) else ""
        self.name, self.frame = _TITLE_SEPARATOR.split(self.title)[0], ""
        self.sections: list[Section] = []
        self._linked = 0
        if body := tree.body:
            body.strip_tags(_UNSEEN, recursive=True)
            _remove(body.css(_OVERLAYS))
            shared = Regions("", "").shared_parts(body)
            self.frame = " ".join(node.text(separator=" ") for node in shared)
            _remove(shared)
            mains = body.css("main,[role=main]")
            self._read(mains[0] if len(mains) == 1 else body, with_anchors)

    def _read(self, content: LexborNode, with_anchors: bool) -> None:
        headings = content.css("h1,h2,h3,h4,h5,h6")
        self.name = self._main_heading(headings) or self.name
        self._linked = _letters("".join(node.text() for node in content.css("a[href]")))
        anchors = {str(index): _anchors_of(node) for index, node in enumerate(headings if with_anchors else ())}
        for index, node in enumerate(headings):
            node.insert_before(f"{_START}{index}{_END}")
            node.insert_after(_END)
        first, *rest = content.text(separator=" ").split(_START)
        self.sections.append(Section((), "", first))
        for part in rest:
            number, heading, text, *_ = *part.split(_END, 2), "", ""
            self.sections.append(Section(anchors.get(number, ()), _heading(heading), text))

    def _main_heading(self, headings: list[LexborNode]) -> str:
        """Return the heading with which the title starts, or else the first `h1` that is not the site's own link."""
        texts = [(node, _heading(node.text())) for node in headings if node.tag in ("h1", "h2")][:_FIRST_HEADINGS]
        if any(text == self.name and not _is_link(node) for node, text in texts):
            return self.name
        return next((text for node, text in texts if node.tag == "h1" and not _is_link(node)), "")

    @cached_property
    def text(self) -> str:
        """All the text but the main heading, so that a page which only got a new title still has the same."""
        parts = (f"{'' if heading == self.name else heading} {text}" for _, heading, text in self.sections)
        return " ".join(parts)

    @property
    def by_anchor(self) -> dict[str, str]:
        """The text below each heading that has an anchor. If it has none of its own, that is the next heading."""
        pairs = zip(self.sections, [*self.sections[1:], Section((), "", "")], strict=True)
        return {anchor: one.text.strip() or following.heading for one, following in pairs for anchor in one.anchors}

    def fingerprint(self, anchors: Container[str] | None = None) -> Fingerprint:
        """Return the page's fingerprint, with the sections of these anchors, or of all."""
        wanted = [each for each in self.by_anchor.items() if anchors is None or each[0] in anchors]
        return text_fingerprint(self.text[:_MAX_CHARACTERS], wanted)._replace(
            title=redact(self.title),
            name=redact(self.name),
            is_list=2 * self._linked > _letters(self.text),
            frame=small_sketch(self.frame[:_MAX_CHARACTERS]),
        )


def fingerprint_of(html: bytes, anchors: Container[str] | None = None) -> Fingerprint:
    return PageContent(html, anchors != ()).fingerprint(anchors)


def _line(text: str) -> str:
    return " ".join(text[: 10 * _MAX_TITLE].split())[:_MAX_TITLE]


def _heading(text: str) -> str:
    return _line(text).strip("¶#§ \u200b")


def _is_link(heading: LexborNode) -> bool:
    link = heading.css_first("a[href]:not([href^='#'])")
    return link is not None and _heading(link.text()) == _heading(heading.text())


def _letters(text: str) -> int:
    return len(text) - text.count(" ") - text.count("\n") - text.count("\t")


def _remove(nodes: list[LexborNode]) -> None:
    for node in reversed(nodes):  # inner ones first
        node.decompose()


def _anchors_of(heading: LexborNode) -> tuple[str, ...]:
    """Return a heading's own anchor, one in it, those of the elements that it opens, and those right beside it."""
    before, after = _neighbour(heading, "prev"), _neighbour(heading, "next")
    beside = [node for node in (before, after) if node and node.tag in ("a", "span") and not node.text().strip()]
    opened: list[LexborNode] = []
    outer = heading.parent if before is None or before in beside else None
    while outer and outer.tag not in ("main", "body") and len(opened) < _MAX_WRAPPERS:
        opened.append(outer)
        outer = None if _neighbour(outer, "prev") else outer.parent
    nodes = filter(None, (heading, heading.css_first("[id],a[name]"), *opened, *beside))
    names = (node.id or (node.attrs.get("name") if node.tag == "a" else None) for node in nodes)
    return tuple(dict.fromkeys(name.removeprefix("user-content-") for name in names if name))


def _neighbour(node: LexborNode, side: str) -> LexborNode | None:
    found: LexborNode | None = getattr(node, side)
    while found and not found.is_element_node and not found.text().strip():
        found = getattr(found, side)
    return found
