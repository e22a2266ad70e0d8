"""The items that the spiders yield."""

from dataclasses import dataclass, field
from typing import NamedTuple

from blink.links.response import HTML_TYPES
from blink.links.verdicts import Finding
from blink.model.pages import Outline


@dataclass(slots=True)
class PageItem:
    """An internal page, style sheet or PDF that the site spider read, or a page that it failed to load."""

    url: str  # where it was found, after redirects, with no fragment
    depth: int
    finding: Finding
    content_type: str = ""  # in lower case, without parameters
    body: bytes | None = None  # as its extractor makes it; None if it failed, or has not changed
    outline: Outline = field(default_factory=Outline)
    etag: str | None = None
    last_modified: str | None = None
    digest: str = ""  # of the response; like the validators, it is left out if the outline cannot stand for the page
    rendered: bytes | None = None  # the DOM as UTF-8, if a browser rendered the page
    script_links: tuple[str, ...] = ()  # the links that only `rendered` holds
    needs_scripts: bool = False  # it is always rendered, so its text is that of its DOM
    encoding: str = "utf-8"  # what the body was served in
    positions: bytes = b""  # of the links that the run asked for; packed, so that they pass the reactor cheaply
    broke_off: bool = False  # the body stalled or was cut, so the page may hold more links
    too_large: bool = False  # only its start was read
    is_copy: bool = False  # it is a view that repeats another page, and has only the links that no other had
    is_unblamed: bool = False  # it is an old revision, or is marked as a copy
    unrendered: bool = False  # it was to be rendered and could not be, so its scripts may add links

    @property
    def is_asset(self) -> bool:
        """Whether it is a style sheet or a PDF, whose links are read though it is not counted as a page."""
        return self.content_type not in ("", *HTML_TYPES)

    @property
    def links(self) -> tuple[str, ...]:
        return self.outline.links + self.script_links


class LinkItem(NamedTuple):
    """The verdict on one distinct link."""

    url: str  # absolute, with its fragment
    finding: Finding
    internal: bool


class CheckedPage(NamedTuple):
    """An external HTML page that works, for a job to remember. No spider yields it."""

    links: list[str]  # that lead to it
    body: bytes  # in UTF-8; it may be only the start


@dataclass(slots=True)
class ExternalLinks:
    """Links for the links spider that no page of this run holds."""

    links: list[str]


@dataclass(slots=True)
class LinkBatch:
    """Many verdicts in one item. Scrapy spends longer on an item than blink does on most verdicts."""

    links: list[LinkItem]
