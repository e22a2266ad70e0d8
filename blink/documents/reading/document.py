"""One file's links and anchors, whatever its format."""

from dataclasses import dataclass, field

from blink.documents.files.walk import File
from blink.documents.formats.markup import Markup, RawLink
from blink.documents.formats.registry import format_of
from blink.model.pages import Source


@dataclass(frozen=True, slots=True)
class Publishing:
    """Where and by which generator the documents are published, as far as the user says."""

    slugs: str = "github"
    site_url: str | None = None  # ends with a slash
    generator: str = "auto"
    root: str | None = None


@dataclass(slots=True)
class Document:
    """The links of a file. A link's key is its URL, or for one that only its site can resolve, any unique text."""

    file: File
    links: dict[str, str] = field(default_factory=dict)  # each key, with the first way in which it is written
    unresolved: dict[str, RawLink] = field(default_factory=dict)  # the links whose key is no URL
    turned_off: dict[str, Source] = field(default_factory=dict)  # the links that a comment leaves out
    positions: dict[str, list[Source]] = field(default_factory=dict)  # of HTML, only once they are asked for
    anchors: frozenset[str] | None = None  # None if it could not be read
    outline: Markup | None = None  # of a source, for its site to keep
    scripted: bool = False
    base: str = ""  # from a `<base>` tag
    redirect: str = ""  # the URL to which the page sends its visitors at once
    problems: list[str] = field(default_factory=list)

    @property
    def format(self) -> str:
        return format_of(self.file.path) or "text"


Use = tuple[Document, str]  # a document, and the key of a link in it
