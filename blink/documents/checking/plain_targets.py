"""Find the file that a web server or a forge would serve for a link, where there is no site generator."""

import os
import re
from collections.abc import Iterator
from enum import StrEnum, auto
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from blink.documents.config.host_redirects import MAX_REDIRECTS, HostRedirects
from blink.documents.files.addresses import Resolver, is_local, path_in
from blink.documents.files.paths import is_within
from blink.documents.formats.registry import PUBLISHED_FORMATS, format_of
from blink.documents.generators.targets import Found, Missing, OffSite
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document
from blink.links.urls import fragment_of, path_of

_PAGES = (".html", ".htm")
_SOURCES = (".md", ".mdx", ".markdown", ".rst", ".ipynb", ".qmd")
_FOLDER_PAGES = [name + extension for name in ("README", "readme", "index", "_index") for extension in _SOURCES]


class Served(StrEnum):
    """What responds to a reader who follows a document's link."""

    SITE = auto()  # a web server: a folder needs an index file, and `.html` may be left out
    REPOSITORY = auto()  # a forge: any file or folder, by its exact name
    GENERATED = auto()  # a site that a generator unknown to blink will build from these sources


class _Entry(NamedTuple):
    path: str  # in the letter case of the disk
    is_folder: bool


class LocalTargets:
    """Looks up `file:` URLs on a disk."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout, self._disk = checkout, checkout.disk
        self._entries: dict[str, _Entry | None] = {"": _Entry("", True)}
        self._folded: dict[str, dict[str, str]] = {}
        self._targets: dict[tuple[str, Served, str], Found | Missing | OffSite] = {}
        self._redirects: dict[str, HostRedirects] = {}

    def served(self, document: Document) -> Served:
        publishing = self._checkout.publishing
        if document.format in PUBLISHED_FORMATS:
            return Served.SITE
        is_source = document.format in ("mdx", "rst") or publishing.site_url or publishing.slugs != "github"
        return Served.GENERATED if is_source else Served.REPOSITORY

    def find(self, url: str, served: Served, root: str) -> Found | Missing | OffSite:
        key = url.partition("#")[0], served, root
        if key not in self._targets:
            self._targets[key] = self._follow(*key) if served is Served.SITE else self._file(path_in(key[0]), served)
        return self._targets[key]

    def in_other_case(self, path: str, served: Served) -> str:
        """Return the file that a disk which ignores letter case would find."""
        for candidate, may_be_folder in _candidates(path, False, served):
            if (entry := self._entry(candidate)) and entry.path != candidate and (may_be_folder or not entry.is_folder):
                return entry.path
        return ""

    def _follow(self, url: str, served: Served, root: str) -> Found | Missing | OffSite:
        """Find a file of a built site, by way of its redirect pages and its host's rules."""
        first = target = self._file(path_in(url), served)
        fragment = None
        for _ in range(MAX_REDIRECTS):
            if isinstance(target, Found):
                is_page = format_of(target.path) == "html"
                if not (is_page and (url := self._checkout.target(target.path, root).redirect)):
                    return target if target is first else Found(target.path, fragment)
            elif not isinstance(redirected := self._by_rule(path_in(url), root), str):
                return redirected or (first if target is first else self._dead_end(first, target))
            else:
                url = redirected
            if not is_local(url):
                return OffSite(url)
            target, fragment = self._file(path_in(url), served), unquote(fragment_of(url)) or fragment
        return Missing(_name_of(first), message="Its redirects never end.")

    def _dead_end(self, first: Found | Missing, last: Missing) -> Missing:
        return Missing(
            _name_of(first), message=f"It redirects to {self._checkout.top.shown(last.name)}, which is not there."
        )

    def _by_rule(self, path: str, root: str) -> str | Missing | None:
        if root not in self._redirects:
            self._redirects[root] = HostRedirects(self._disk, [root])
        site_url = self._checkout.publishing.site_url
        base = path_of(site_url)[:-1] if site_url else ""
        if not is_within(path, root) or not (rule := self._redirects[root].match(base + path[len(root) :])):
            return None
        if rule.is_fallback:
            return Missing(path, made_by=f"The script of {rule.destination}, which the host serves for it,")
        return Resolver(f"{root}/_redirects", root, site_url).url_for(rule.destination)

    def _file(self, path: str, served: Served) -> Found | Missing:
        stem = re.sub("//+", "/", path).rstrip("/")
        for candidate, may_be_folder in _candidates(stem, path.endswith("/"), served):
            entry = self._entry(candidate)
            if entry and entry.path == candidate and (may_be_folder or not entry.is_folder):
                return Found(self._page_of(entry))
        is_folder = (entry := self._entry(stem)) and entry.is_folder
        return Missing(stem, message="The folder has no index.html." if is_folder else "")

    def _page_of(self, entry: _Entry) -> str:
        names = self._disk.names(entry.path) if entry.is_folder else {}
        return next((f"{entry.path}/{name}" for name in _FOLDER_PAGES if name in names), entry.path)

    def _entry(self, path: str) -> _Entry | None:
        """Find a path step by step through the listings, so that every kind of disk gives the same result."""
        if path not in self._entries:
            entry = self._entries[""]
            for name in path.split("/")[1:]:
                entry = self._child(entry.path, name) if entry and entry.is_folder else None
            self._entries[path] = entry
        return self._entries[path]

    def _child(self, folder: str, name: str) -> _Entry | None:
        names = self._disk.listing(folder or "/")
        if names is None:
            path = f"{folder}/{name}"
            return _Entry(path, os.access(f"{path}/", os.F_OK)) if "\0" not in name and os.access(path, 0) else None
        if name not in names:
            if folder not in self._folded:
                self._folded[folder] = {_folded(other): other for other in names}
            name = self._folded[folder].get(_folded(name), "")
        return _Entry(f"{folder}/{name}", names[name]) if name else None


def _candidates(stem: str, has_slash: bool, served: Served) -> Iterator[tuple[str, bool]]:
    """Yield the paths that would be served, best first, and whether a folder would do."""
    if served is Served.SITE:
        if not has_slash:
            yield stem, False
        yield from ((f"{stem}/index{extension}", False) for extension in _PAGES)
        if not has_slash:
            yield from ((stem + extension, False) for extension in _PAGES)
        return
    if served is Served.GENERATED:
        yield stem, False
        yield from ((stem.removesuffix(".html") + extension, False) for extension in (*_SOURCES, *_PAGES))
    yield stem, True


def _folded(name: str) -> str:
    return normalize("NFC", name).casefold()


def _name_of(target: Found | Missing) -> str:
    return target.path if isinstance(target, Found) else target.name
