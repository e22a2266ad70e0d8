"""A link in a site, and what it can turn out to lead to."""

from dataclasses import dataclass
from typing import NamedTuple, Self
from urllib.parse import unquote

from blink.documents.formats.markup import RawLink


class Link(NamedTuple):
    """A local link, cut into its parts and decoded."""

    page: str  # the source file of the page that shows it
    path: str
    fragment: str = ""
    element: str = "link"
    is_html: bool = False

    @classmethod
    def of(cls, raw: RawLink, page: str) -> Self:
        address, _, fragment = raw.address.strip().partition("#")
        return cls(page, unquote(address.partition("?")[0]), unquote(fragment), raw.element, raw.is_html)


@dataclass(frozen=True, slots=True)
class Found:
    """A target that is a file of the repository."""

    path: str
    fragment: str | None = None  # in place of the link's own


@dataclass(frozen=True, slots=True)
class Generated:
    """A page that the generator adds, such as a list of tags."""

    address: str


@dataclass(frozen=True, slots=True)
class Missing:
    """A target that is not in the sources."""

    name: str
    space: str = "file"  # what the name is: a "file", an "address" or a "label"
    message: str = ""
    made_by: str = ""  # the build step that may create it, as the subject of a sentence
    maybe_made_by: str = ""  # likewise, unless the name is plainly a misspelling of one that is there


@dataclass(frozen=True, slots=True)
class OffSite:
    """A target outside the site."""

    url: str  # empty if the site does not say where it is published


@dataclass(frozen=True, slots=True)
class Keyword:
    """A word that a template of the site replaces, and so no address."""

    template: str


Target = Found | Generated | Missing | OffSite | Keyword
