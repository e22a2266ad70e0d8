"""The addresses and DOIs of a BibTeX file."""

import logging
import re

from bibtexparser.entrypoint import parse_string
from bibtexparser.model import Entry, ParsingFailedBlock, String

from blink.documents.formats.markup import Markup, RawLink
from blink.documents.formats.tex import doi_url, read_tex, unescaped

_PIECE = re.compile(r'"((?:[^"{]++|\{(?:[^{}]++|\{[^{}]*+\})*+\})*+)"|\{((?:[^{}]++|\{[^{}]*+\})*+)\}|([^\s#"{}]+)')
_COMMENT_LINE = re.compile(r"^[ \t]*%(.*)", re.MULTILINE)
_NEXT_URL = re.compile(r"[\s,;]\s*(?=https?://)")
_MAX_VALUE_LENGTH = 100_000  # abbreviations can double one another

logging.getLogger("bibtexparser").addHandler(logging.NullHandler())  # the report tells of what it cannot read


def read_bibtex(text: str) -> Markup:
    markup, strings = Markup(), dict[str, str]()
    for number, line in enumerate(text.split("\n"), 1):
        if comment := _COMMENT_LINE.match(line):
            markup.comments.append((number, comment[1]))
    for block in parse_string(_COMMENT_LINE.sub("", text), parse_stack=[]).blocks:
        # A key or a field that is given twice does not make its links any less real.
        entry = block.ignore_error_block if isinstance(block, ParsingFailedBlock) else block
        if isinstance(entry, String):
            strings[entry.key.lower()] = _value(entry.value, strings)
        elif isinstance(entry, Entry):
            for field in entry.fields:
                name, first_line = field.key.lower(), (field.start_line or 0) + 1
                for href, line_in_field in _links(name, _value(field.value, strings)):
                    markup.links.append(RawLink(href, first_line + line_in_field - 1, entry.key, name))
        elif entry is None:
            markup.problems.append(f"the entry at line {(block.start_line or 0) + 1} is not valid BibTeX")
    return markup


def _value(written: str, strings: dict[str, str]) -> str:
    """Return a field's value with its pieces joined and its abbreviations written out."""
    pieces = (strings.get(name.lower(), name) or quoted or braced for quoted, braced, name in _PIECE.findall(written))
    return "".join(pieces)[:_MAX_VALUE_LENGTH]


def _links(field: str, value: str) -> list[tuple[str, int]]:
    if in_commands := read_tex(value.replace("%", "\\%").replace("\\\\%", "\\%")).links if "\\" in value else []:
        return [(link.href, link.line) for link in in_commands]
    address = unescaped(value.replace("\n", " ")).strip("{}")
    if field == "doi":
        return [(url, 1)] if (url := doi_url(address)) else []
    if field == "url" and address.startswith("www."):
        return [(f"http://{address}", 1)]
    if (field == "url" and ":" in address) or (field == "howpublished" and re.fullmatch(r"https?://\S+", address)):
        return [(url.strip(" ,;"), 1) for url in _NEXT_URL.split(address)]
    return []
