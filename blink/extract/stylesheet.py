"""A style sheet as a document that a crawl reads."""

from functools import cached_property

from blink.extract.css import CssLink, css_links
from blink.links.actions import Mark
from blink.links.urls import resolve, without_fragment
from blink.model.pages import Outline


class Stylesheet:
    def __init__(self, body: bytes, url: str) -> None:
        self.url = url
        self.text = body.decode(errors="replace")

    @cached_property
    def links(self) -> dict[str, CssLink]:
        found: dict[str, CssLink] = {}
        for link in css_links(self.text):
            # Fonts and sprites use fragments that name no anchor.
            found.setdefault(without_fragment(resolve(link.href, self.url) or link.href), link)
        return found

    @property
    def outline(self) -> Outline:
        mixed = tuple(url for url in self.links if url.startswith("http:")) if self.url.startswith("https:") else ()
        files = (url for url in self.links if url != self.url and not url.endswith("/"))
        return Outline(tuple(self.links), mixed, marks=tuple((url, Mark.ASSET) for url in files))
