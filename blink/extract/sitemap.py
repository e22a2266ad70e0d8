"""Read the addresses in a sitemap: XML, RSS, Atom or plain text, gzipped or not."""

import re
import zlib
from collections.abc import Iterator
from html import unescape
from typing import NamedTuple
from xml.parsers import expat

from blink.links.urls import is_web, resolve

MAX_SITEMAP_BYTES = 52_428_800  # the protocol's own limit

_ROOT = re.compile(r"<(?:[\w-]+:)?(urlset|sitemapindex|rss|RDF|feed)[\s>]")
_IGNORED_OR_TAG = re.compile(r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(.*?)(?:\]\]>|\Z)|<(/?)([\w:.-]+)([^<>]*+)>", re.DOTALL)
_ATTRIBUTE = re.compile(r"""([\w:-]++)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_ENTITY = re.compile(r"&#?\w+;")
_ENTRIES = ("url", "sitemap", "item", "entry")


class Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]
    problem: str = ""  # what is wrong with the file
    partial: bool = False  # whether that may have lost addresses


NOT_A_SITEMAP = "it is not a sitemap"


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """Return as many addresses as can be read: a malformed sitemap still names real pages."""
    whole = True
    if body.startswith(b"\x1f\x8b"):
        unzip = zlib.decompressobj(wbits=31)
        try:
            body = unzip.decompress(body, MAX_SITEMAP_BYTES)
        except zlib.error:
            return Sitemap([], [], "its compression is damaged", partial=True)
        whole = unzip.eof
    text = body.decode("utf-8-sig", errors="replace").strip()
    root = _ROOT.search(text)
    if root is None:
        lines = map(resolve, text.splitlines() if text.startswith("http") else ())
        pages = [line for line in lines if line and is_web(line)]
        problem = "it is cut short" if not whole else "" if pages or not text else NOT_A_SITEMAP
        return Sitemap(pages, [], problem, partial=bool(problem))
    found = Sitemap([], [])
    for entry, written in _addresses(text, root.start()):
        if written.strip() and (address := resolve(written, url)) and is_web(address):
            (found.sitemaps if entry == "sitemap" else found.pages).append(address)
    try:
        expat.ParserCreate().Parse(text, True)
    except expat.ExpatError as error:
        if f"{root[1]}>" not in text[root.end() :]:
            return found._replace(problem="it is cut short", partial=True)
        return found._replace(problem=f"it is not well-formed XML, first in line {error.lineno}")
    return found


def _addresses(text: str, start: int) -> Iterator[tuple[str, str]]:
    """Yield each entry's kind and address. An XML parser would stop at the first mistake, or drop what follows it."""
    entry = prefix = ""
    parts: list[str] | None = None  # of the address that is being read
    for token in _IGNORED_OR_TAG.finditer(text, start):
        literal, closing, name, rest = token.groups()
        if parts is not None:
            parts += [_unescaped(text[start : token.start()]), literal or ""]
        start = token.end()
        if name is None:
            continue
        own_prefix, _, local = name.rpartition(":")
        if parts is not None and closing:
            yield entry, "".join(parts)
        parts = None
        if local in _ENTRIES and (not entry or own_prefix == prefix):
            entry, prefix = ("", "") if closing else (local, own_prefix)
        elif closing or own_prefix != prefix:
            continue
        elif local == ("link" if entry == "item" else "loc") and entry:
            parts = []
        elif local == "link" and entry == "entry" and (href := _atom_address(rest)):
            yield entry, href


def _atom_address(written: str) -> str:
    """Return the address in the attributes of an Atom `link`, if it is that of the entry's own page."""
    attributes = {key: double or single for key, double, single in _ATTRIBUTE.findall(written)}
    return _unescaped(attributes.get("href", "")) if attributes.get("rel", "alternate") == "alternate" else ""


def _unescaped(text: str) -> str:
    """Decode only whole entities: in `?a=1&copy=2`, the bare `&` is a mistake and not a copyright sign."""
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text
