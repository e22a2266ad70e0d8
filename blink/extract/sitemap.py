"""The addresses in a sitemap: XML or plain text, gzipped or not."""

import zlib
from contextlib import suppress
from typing import NamedTuple
from xml.parsers import expat

from blink.links.urls import is_web, resolve

LARGEST_SITEMAP = 52_428_800  # the protocol's own limit


class Sitemap(NamedTuple):
    pages: list[str]
    sitemaps: list[str]


def read_sitemap(body: bytes, url: str) -> Sitemap:
    """As much as can be read: a sitemap that is cut short or malformed still names real pages."""
    if body.startswith(b"\x1f\x8b"):
        with suppress(zlib.error):
            body = zlib.decompressobj(wbits=31).decompress(body, LARGEST_SITEMAP)
    body = body.removeprefix(b"\xef\xbb\xbf").lstrip()
    if body.startswith(b"http"):
        lines = (resolve(line) for line in body.decode(errors="replace").splitlines())
        return Sitemap([line for line in lines if line and is_web(line)], [])
    found = Sitemap([], [])
    path: list[str] = []
    text: list[str] = []

    def start(name: str, _: object) -> None:
        path.append(name.rpartition(" ")[2])
        text.clear()

    def end(_: str) -> None:
        if len(path) == 3 and path[2] == "loc" and (address := resolve("".join(text), url)) and is_web(address):
            (found.sitemaps if path[1] == "sitemap" else found.pages).append(address)
        path.pop()

    parser = expat.ParserCreate(namespace_separator=" ")
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text.append
    with suppress(expat.ExpatError, ValueError, LookupError):
        parser.Parse(body, True)
    return found
