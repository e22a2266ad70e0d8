"""Which reader a file gets, and how its bytes become text."""

import json
from importlib import import_module

from blink.extract.markup import Markup

EXTENSIONS = {
    "html": (".html", ".htm", ".xhtml"),
    "markdown": (".md", ".markdown", ".mdown", ".mkd", ".qmd", ".rmd"),
    "mdx": (".mdx",),
    "notebook": (".ipynb",),
    "rst": (".rst",),
    "tex": (".tex", ".ltx"),
    "bibtex": (".bib",),
}
_BY_EXTENSION = {extension: name for name, extensions in EXTENSIONS.items() for extension in extensions}


def format_of(path: str) -> str | None:
    return _BY_EXTENSION.get(path[path.rfind(".") :].lower())


def codec_of(format_name: str, content: bytes) -> str:
    if format_name != "html":
        return json.detect_encoding(content)
    from frostwork.encoding import codec_name, detect_encoding

    return codec_name(detect_encoding(content, None)) or "utf-8"


def read_markup(format_name: str, text: str) -> Markup:
    """For every format but HTML. Only the parsers in use are imported."""
    markup: Markup = getattr(import_module(f"blink.extract.{format_name}"), f"read_{format_name}")(text)
    return markup
