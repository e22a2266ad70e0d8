"""Pages, and the links in them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from blink.links.actions import Mark
from blink.links.redact import is_redacted, redact
from blink.links.urls import is_web, same_site

_MIN_TEMPLATE_PAGES = 3


class Region(StrEnum):
    """The parts of a page."""

    CONTENT = "content"
    NAVIGATION = "navigation"
    HEADER = "header"
    FOOTER = "footer"
    COMMENT = "comment"


SHARED_REGIONS = (Region.NAVIGATION, Region.HEADER, Region.FOOTER)  # the site's template fills these


class Context(NamedTuple):
    """What stands around a link in a page's content. A list that repeats a post has the same text."""

    text: int  # a hash of the words beside it; 0 if there are none
    level: int  # of the heading above it; 0 if there is none
    is_under_link: bool  # a heading above it links to another page of the site

    def pack(self) -> int:
        return (self.text and self.text % 0xFFF + 1) << 5 | 16 | self.level << 1 | self.is_under_link

    @classmethod
    def unpack(cls, packed: int) -> "Context":
        return cls(packed >> 5, packed >> 1 & 7, bool(packed & 1))


class Source(NamedTuple):
    """Where a link first stands in a page."""

    page: str
    line: int | None  # None where it was not worked out, or a script added the link
    href: str  # as written
    text: str
    element: str
    other_lines: tuple[int, ...] = ()  # on which the page has the same link again
    title: str = ""  # of the page
    region: str = ""  # a `Region`, or empty where it was not worked out
    is_copy: bool = False  # the page only repeats a post that has an address of its own, as an archive does
    pdf_page: int | None = None
    edit_url: str = ""  # of the page
    context: int = 0  # a packed `Context`. This and the next are for blink's own use
    other_texts: tuple[tuple[int, str], ...] = ()  # each line on which the link has another text, with that text

    @property
    def lines(self) -> str:
        """The lines for people, such as "line 4" or "lines 4, 17". It is empty if none is known."""
        if self.line is None:
            return f"page {self.pdf_page}" if self.pdf_page else ""
        return (
            f"lines {', '.join(map(str, (self.line, *self.other_lines)))}" if self.other_lines else f"line {self.line}"
        )

    def as_json(self) -> dict[str, Any]:
        """Return the fields, less the optional ones that are not set."""
        fields = zip(self._fields[:-2], self, strict=False)
        return {name: value for name, value in fields if value or name not in self._field_defaults}


@dataclass(frozen=True, slots=True)
class Outline:
    """All that a crawl needs of an HTML page or a style sheet. Kept, it stands in for a body that has not changed."""

    links: tuple[str, ...] = ()  # distinct and absolute, with their fragments; an invalid URL stays as written
    embedded: tuple[str, ...] = ()  # the plain-HTTP links that the page loads by itself, if it is served over HTTPS
    anchors: frozenset[str] = frozenset()
    template: str = ""  # the same for pages that run the same scripts; empty for a page that runs none
    marks: tuple[tuple[str, Mark], ...] = ()  # its assets, and the links that look like buttons wherever it has them
    variants: tuple[tuple[str, str], ...] = ()  # each other size of an image, with the image's `src`


@dataclass(frozen=True, slots=True)
class KnownPage:
    """A page as an earlier run left it."""

    outline: Outline  # of the body as served, without what scripts added
    content_type: str
    etag: str | None
    last_modified: str | None
    script_links: tuple[str, ...] = ()
    digest: str = ""  # as in `PageItem`
    finished: bool = False  # the interrupted run that is being resumed has read it, so it needs no request


def template_region(sources: Sequence[Source], source_count: int) -> str | None:
    """Return the region of a link that the site's template puts on its pages, or None for any other link."""
    is_shared = sources and all(each.region in SHARED_REGIONS for each in sources)
    return sources[0].region if is_shared and source_count >= _MIN_TEMPLATE_PAGES else None


def redact_source(source: Source, url: str) -> Source:
    """Redact one occurrence of the link `url`, which is redacted already."""
    texts = (source.page, source.href, source.text, source.title, source.edit_url)
    if not source.other_texts and not is_redacted(url) and redact(joined := "\n".join(texts)) == joined:
        return source  # one search clears most
    # As written, a secret may hold a space or a quote, and then nothing shows where it ends.
    href = url if is_redacted(url) else redact(source.href)
    page, title, edit_url = redact(source.page), redact(source.title), redact(source.edit_url)
    text, others = redact(source.text), tuple((line, redact(text)) for line, text in source.other_texts)
    return source._replace(page=page, href=href, text=text, title=title, edit_url=edit_url, other_texts=others)


def with_absolute_hrefs(sources: Mapping[str, Source]) -> dict[str, Source]:
    """Replace the written `href` of each link to another host with the link's absolute URL, which is its key."""
    return {
        url: source._replace(href=url) if is_web(url) and not same_site(url, source.page) else source
        for url, source in sources.items()
    }
