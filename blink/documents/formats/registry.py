"""The formats of documents, with the extensions and the reader of each."""

import json
from collections.abc import Callable
from functools import lru_cache

from blink.documents.formats.markdown import read_markdown
from blink.documents.formats.markup import Markup
from blink.documents.formats.mdx import read_mdx
from blink.documents.formats.notebook import read_notebook
from blink.documents.formats.plain_text import read_plain_text
from blink.documents.formats.tex import read_tex
from blink.documents.formats.wiki_links import add_wiki_links

EXTENSIONS = {
    "html": (".html", ".htm", ".xhtml"),
    "markdown": (".md", ".markdown", ".mdown", ".mkd", ".mdoc", ".qmd", ".rmd"),
    "mdx": (".mdx",),
    "notebook": (".ipynb",),
    "rst": (".rst",),
    "asciidoc": (".adoc", ".asciidoc", ".asc"),
    "tex": (".tex", ".ltx"),
    "bibtex": (".bib",),
    "pdf": (".pdf",),
}
# Documents whose links a run would miss, and so must mention.
UNREAD_EXTENSIONS = (
    *(".org", ".textile", ".rdoc", ".pod", ".creole", ".mediawiki", ".wiki", ".typ", ".dita", ".docbook", ".texi"),
    *(".svx", ".docx", ".doc", ".odt", ".rtf", ".epub", ".pptx", ".odp"),
)
PUBLISHED_FORMATS = ("html", "pdf")  # a web server sends these as they are; the others are sources
_BY_EXTENSION = {extension: name for name, extensions in EXTENSIONS.items() for extension in extensions}


@lru_cache(maxsize=1024)  # it is asked several times for each link
def format_of(path: str) -> str | None:
    return _BY_EXTENSION.get(path[path.rfind(".") :].lower())


def codec_of(format_name: str, content: bytes) -> str:
    if format_name != "html":
        return json.detect_encoding(content)
    from frostwork.encoding import codec_name, detect_encoding

    return codec_name(detect_encoding(content, None)) or "utf-8"


def _read_rst(text: str) -> Markup:
    from blink.documents.formats.rst import read_rst  # docutils is slow to load

    return read_rst(text)


def _read_asciidoc(text: str) -> Markup:
    from blink.documents.formats.asciidoc import read_asciidoc

    return read_asciidoc(text)


def _read_bibtex(text: str) -> Markup:
    from blink.documents.formats.bibtex import read_bibtex  # bibtexparser is slow to load

    return read_bibtex(text)


_READERS: dict[str, Callable[[str], Markup]] = {
    "markdown": lambda text: add_wiki_links(read_markdown(text), text),
    "asciidoc": _read_asciidoc,
    "text": read_plain_text,
    "mdx": read_mdx,
    "notebook": read_notebook,
    "rst": _read_rst,
    "tex": read_tex,
    "bibtex": _read_bibtex,
}


def read_markup(format_name: str, text: str) -> Markup:
    """Read a document of any format but HTML and PDF."""
    return _READERS[format_name](text)
