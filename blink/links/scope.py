"""Which addresses belong to the site, and which of those are crawled."""

import re
from collections.abc import Iterable

from blink.links.urls import extension_of, folder_of, is_home, is_web, netloc_of, path_of, same_site

_ASSET_EXTENSION = re.compile(
    r"\.(?:avif|bmp|bz2|css|csv|eot|epub|gif|gz|ico|jpe?g|m?js|json|map|mp[34]|mov|avi|mkv|docx?|xlsx?|pptx?|ogg|[ot]tf|pdf|png|svg|tar|tgz|txt"
    r"|wasm|wav|web[mp]|webmanifest|woff2?|xml|xz|zip)"
)
_LISTING = re.compile(
    r"/(?:tags?|categor(?:y|ies)|authors?|archives?|topics?|search|taxonomy)/|/page/\d+/?$|/\d{4}(?:/\d\d){0,2}/?$"
    r"|[?&](?:page|paged|tag|cat|author|m|s)="
)


class Scope:
    """The hosts of the site, and the folder and file types of it that are crawled."""

    def __init__(
        self,
        domains: Iterable[str] = (),
        *,
        subdomains: bool = False,
        extensions: Iterable[str] | None = None,
        follows_start: bool = False,
    ) -> None:
        """Set the scope. With `follows_start`, it is the start URL's folder, on the host where that lands."""
        self._domains = {domain.lower() for domain in domains}
        self._parents = tuple(f".{domain}" for domain in self._domains) if subdomains else ()
        self._extensions = None if extensions is None else {extension.lower() for extension in extensions}
        self.folder = "/"
        self._roots: tuple[str, ...] = ()
        self.unsettled = follows_start

    def add_start(self, start: str, landed: str) -> None:
        """Widen the scope to where a start URL's redirects lead."""
        if self.unsettled:
            self.folder = _folder_meant(start, landed)
            self._domains = self._domains if same_site(start, landed) else set()
        if self.unsettled or same_site(start, landed):
            self._domains.add(netloc_of(landed))
        self.unsettled = False
        self._roots = tuple(f"{scheme}://{domain}/" for domain in self._domains for scheme in ("http", "https"))

    def is_internal(self, url: str) -> bool:
        if url.startswith(self._roots):  # most links, and far cheaper than to take them apart
            return True
        netloc = netloc_of(url)
        return netloc in self._domains or netloc.endswith(self._parents) or (self.unsettled and is_web(url))

    def is_crawled(self, url: str) -> bool:
        if not self.is_internal(url) or not path_of(url).startswith(self.folder):
            return False
        return self._extensions is None or extension_of(url) in self._extensions or path_of(url).endswith("/")


def _folder_meant(start: str, landed: str) -> str:
    """Return the folder that the user asked for. A redirect may move it, but never narrows it."""
    path, folder = path_of(landed), folder_of(start)
    for typed in (path_of(start).rstrip("/") + "/", folder):
        if typed in path:
            return path[: path.index(typed) + len(typed)]
    segments = folder_of(landed).split("/")[:-1]
    return "/".join(segments[: folder.count("/")]) + "/"


def looks_like_page(url: str) -> bool:
    """Guess from its name whether an address that did not load is a page."""
    return not _ASSET_EXTENSION.fullmatch(extension_of(url))


def looks_like_listing(url: str) -> bool:
    """Guess from its address whether a page only lists posts, as a home page, an archive or a tag's page does."""
    return bool(_LISTING.search(url)) or (is_home(url) and "?" not in url)
