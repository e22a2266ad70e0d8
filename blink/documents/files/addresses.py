"""From a link as a document writes it to a web address or a `file:` URL, and from there to a path."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, unquote

from blink.documents.formats.markup import is_link
from blink.links.urls import is_web, path_of, resolve, same_site

_PLAIN_LINK = re.compile(r"([\w./-]*)(#[\w.:/=-]*)?", re.ASCII).fullmatch


def is_local(url: str) -> bool:
    return url.startswith("file:///")


def path_in(url: str) -> str:
    return unquote(url.removeprefix("file://").partition("#")[0].partition("?")[0], errors="surrogateescape")


@lru_cache(maxsize=16)
def url_of(path: str) -> str:
    url = f"file://{quote(os.fsencode(path))}"
    return resolve(url) or url


@lru_cache(maxsize=64)
def _resolved_from(folder: str, root: str, site_url: str | None) -> dict[str, str]:
    return {}


class Resolver:
    """Resolves the links of one document. `site_url` is where `root` is published."""

    def __init__(self, path: str, root: str, site_url: str | None, encoding: str = "utf-8") -> None:
        self._root, self._site_url, self._encoding = url_of(root).rstrip("/") + "/", site_url, encoding
        self._start_at(url_of(path))

    def _start_at(self, base: str) -> None:
        self._base = base
        self._known = _resolved_from(base.partition("?")[0].rpartition("/")[0], self._root, self._site_url)

    def set_base(self, href: str) -> None:
        self._start_at(self.url_for(href).partition("#")[0])

    def links(self, hrefs: Iterable[str]) -> dict[str, str]:
        """Return the URL of each href that is a link, with the first way in which it is written."""
        links: dict[str, str] = {}
        known = self._known
        for href in hrefs:
            if url := known.get(href) or (is_link(href) and self.url_for(href)):
                links.setdefault(url, href)
        return links

    def url_for(self, href: str) -> str:
        """Return the URL of a link. An invalid address stays as it is written."""
        if url := self._known.get(href):
            return url
        if not (plain := _PLAIN_LINK(href)):
            return self._resolved(href.strip(), self._base)
        # Most links are of this kind, and the pages of a folder share most of theirs.
        path, fragment = plain.groups("")
        if not path:
            return self._base + fragment
        if path not in self._known:
            self._known[path] = self._resolved(path, self._base)
        url = self._known[href] = self._known[path] + fragment
        return url

    def _resolved(self, href: str, base: str) -> str:
        if href.startswith("/") and is_local(base):
            if not self._site_url and not href.startswith("//"):
                return self._root + (resolve(href, "file:///") or href).removeprefix("file:///")
            base = self._site_url or "https://host/"
        url = resolve(href, base, self._encoding) or href
        return self._on_disk(url, self._site_url) if self._site_url and is_web(url) else url

    def _on_disk(self, url: str, site_url: str) -> str:
        folder, path = path_of(site_url), path_of(url)
        if not path or not same_site(url, site_url) or not f"{path}/".startswith(folder):
            return url
        return self._root + path[len(folder) :] + url.split("/", 3)[3][len(path) - 1 :]
