"""What the reader of each document format returns."""

import re
from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple

_NO_LINK = re.compile(
    r"\{\{|\{%|\$\{|<%|<\?|(?-i:%[A-Z]+_[A-Z_]+%|^%[A-Z]{3,}%)|^\s*(?:#?\s*$|javascript:|data:|blob:|about:)",
    re.IGNORECASE,
)

UNDEFINED = "reference"  # the element of `[text][label]` whose label has no definition
INCLUDE = "include"


class RawLink(NamedTuple):
    """A link as a document writes it."""

    href: str  # with the format's escapes undone
    line: int  # where the address is written
    text: str = ""
    element: str = "link"  # "link", "image", the name of a tag, or a generator's own form such as "relref"
    used_at: int = 0  # the line of a reference whose address is defined elsewhere
    is_html: bool = False  # it is an attribute, which most generators leave as written
    inner: str = ""  # the address inside `href`, if that holds a generator's tag

    @property
    def address(self) -> str:
        return self.inner or self.href


class Heading(NamedTuple):
    text: str  # without its attributes
    level: int = 2  # 0 in reStructuredText, whose headings have no fixed levels
    id: str = ""  # from `{#id}`
    attributes: str = ""  # as written, for the publishers that take them for text


class Fence(NamedTuple):
    """A fenced block whose language is in braces, as a MyST directive's is."""

    info: str
    body: str
    line: int


class GeneratedAnchors(NamedTuple):
    """Anchors that only a build would show."""

    cause: str  # what makes them, as the subject of a sentence
    pattern: str = ""  # a regular expression that is found in each


@dataclass(slots=True)
class Markup:
    """The links and anchors of one document."""

    links: list[RawLink] = field(default_factory=list)
    anchors: set[str] = field(default_factory=set)
    headings: list[Heading] = field(default_factory=list)  # whose anchors depend on what publishes them
    comments: list[tuple[int, str]] = field(default_factory=list)  # each with its line
    problems: list[str] = field(default_factory=list)  # the parts that could not be read
    terms: list[str] = field(default_factory=list)  # of definition lists
    footnotes: list[str] = field(default_factory=list)  # the label of each
    labels: set[str] = field(default_factory=set)  # Sphinx's, which any page may name
    includes: list[RawLink] = field(default_factory=list)  # the files whose text becomes part of this one
    generated: list[GeneratedAnchors] = field(default_factory=list)
    fences: list[Fence] = field(default_factory=list)
    roles: list[RawLink] = field(default_factory=list)  # {name}`text` and :name:`text`, with the name as element

    def include(self, link: RawLink) -> None:
        """Add a link to a file whose text becomes part of this one."""
        self.links.append(link)
        self.includes.append(link)

    def merge(self, part: "Markup", line_of: Callable[[int], int]) -> None:
        """Add what a nested text holds. `line_of` turns its line numbers into this document's."""
        for own, added in ((self.links, part.links), (self.includes, part.includes), (self.roles, part.roles)):
            own += (link._replace(line=line_of(link.line), used_at=0) for link in added)
        self.comments += ((line_of(line), words) for line, words in part.comments)
        self.anchors |= part.anchors
        self.labels |= part.labels
        self.headings += part.headings
        self.footnotes += part.footnotes
        self.terms += part.terms
        self.generated += part.generated
        self.problems += part.problems


class Lines:
    """Finds the line number of an offset."""

    def __init__(self, text: str | bytes) -> None:
        lines = text.split("\n") if isinstance(text, str) else text.split(b"\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def at(self, offset: int) -> int:
        return bisect_right(self._starts, offset)


def is_link(href: str) -> bool:
    """Return false for a template expression, and for what names no target."""
    return not _NO_LINK.search(href)


def blanked(match: re.Match[str]) -> str:
    """Return nothing but the line breaks of a match, so that what follows keeps its line."""
    return "\n" * match[0].count("\n")
