"""URLs as browsers resolve them. Every function but `resolve` takes a URL that `resolve` has returned."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote, unquote

from ada_url import join_url

_PARTS = re.compile(r"(https?)://(?:([^/?#]*)@)?([^/?#]*)([^?#]*)(?:\?([^#]*))?")
_QUERY = re.compile(r"(?<=\?)[^#]*")
_IS_PLAIN = re.compile(r"[\w.:/=-]*", re.ASCII).fullmatch
# A path in which the standard has nothing to change.
_IS_PLAIN_PATH = re.compile(r"/?+(?:[\w-][\w.-]*+(?:/|\Z))*+", re.ASCII).fullmatch
_ASCII = "".join(map(chr, range(128)))
_HOME = re.compile(r"/(?:[a-z]{2}(?:[-_][a-z]{2,4})?(?:/|$))?(?:(?:index|default|home)(?:\.\w+|/)?)?", re.IGNORECASE)

_ROUTE = re.compile(r"(?:!/?|/)(?=[^/#?])")  # `#!` and `#/` alone are the page itself

EMPTY_HREF = 'href=""'  # stands for the URL of a link whose `href` is empty
NO_ADDRESS = ("<a>", "<img alt=")  # how the markup starts that stands for the URL of an element with no address


def resolve(href: str, base: str = "about:blank", encoding: str = "utf-8") -> str | None:
    """Return the absolute URL by the WHATWG standard, or None if `href` is not valid."""
    if encoding != "utf-8" and not href.isascii():
        # A query, unlike a path, goes out in the encoding of the page that holds it.
        before, mark, fragment = href.partition("#")
        href = _QUERY.sub(lambda q: quote(q[0], _ASCII, encoding, "xmlcharrefreplace"), before, 1) + mark + fragment
    try:
        return join_url(base, href)
    except ValueError:
        return None


_resolved = lru_cache(maxsize=30_000)(resolve)


def resolve_all(hrefs: Iterable[str], base: str, encoding: str = "utf-8") -> list[str]:
    """Resolve many hrefs, leaving invalid ones as written. The pages of a folder share most of the work."""
    page = without_fragment(base)
    folder, root = (join_url(base, "."), join_url(base, "/")[:-1]) if is_web(base) else (base, "")
    urls = []
    for href in hrefs:
        address, mark, fragment = href.partition("#")
        if mark and ("" < address[-1:] <= " " or not _IS_PLAIN(fragment)):
            url, mark, fragment = resolve(href, base, encoding), "", ""
        elif not address:
            url = page
        elif root and _IS_PLAIN_PATH(address):
            url = (root if address[0] == "/" else folder) + address
        else:
            # Only an address that has no path of its own depends on more than the folder.
            has_path = address[0] > " " and address[0] != "?" and (":" not in address or is_web(address))
            url = _resolved(address, folder if has_path else page, encoding)
        urls.append(url + mark + fragment if url else href.strip())
    return urls


def spellings(url: str) -> tuple[str, ...]:
    """Return a URL as it is requested, and as people read it if that differs."""
    return (url, unquote(url)) if "%" in url else (url,)


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def without_fragment(url: str) -> str:
    return url.partition("#")[0]


def fragment_of(url: str) -> str:
    return url.partition("#")[2]


def is_route(url: str) -> bool:
    """Return whether the fragment has the form by which an app names its pages: `#/team` or `#!team`."""
    return ("#/" in url or "#!" in url) and _ROUTE.match(fragment_of(url)) is not None


def page_of(url: str) -> str:
    """Return the address of the page that a URL shows: without its fragment, unless that is a route."""
    address, _, fragment = url.partition("#")
    return f"{address}#{without_fragment(fragment)}" if fragment[:1] in "/!" and _ROUTE.match(fragment) else address


def as_path(url: str) -> str:
    """Return a route written as a path, for the rules that go by paths. Any other URL stays as it is."""
    if not is_route(url):
        return url
    return f"{without_query(without_fragment(url)).rstrip('/')}/{_ROUTE.sub('', fragment_of(url), 1)}"


@lru_cache(maxsize=256)  # each rule looks at the same URL in turn
def _parts(url: str) -> tuple[str, ...]:
    parts = _PARTS.match(url)
    return parts.groups("") if parts else ("", "", "", "", "")


def netloc_of(url: str) -> str:
    """Return `host`, or `host:port` if the port is not the scheme's default."""
    return _parts(url)[2]


def host_of(url: str) -> str:
    netloc = netloc_of(url)
    return netloc[1 : netloc.find("]")] if netloc.startswith("[") else netloc.partition(":")[0]


def origin_of(url: str) -> str:
    scheme, _, netloc, _, _ = _parts(url)
    return f"{scheme}://{netloc}"


def path_of(url: str) -> str:
    return _parts(url)[3]


def query_of(url: str) -> str:
    return _parts(url)[4]


def folder_of(url: str) -> str:
    return path_of(url).rpartition("/")[0] + "/"


def extension_of(url: str) -> str:
    """Return the last segment's extension in lower case with its dot, or "" if it has none."""
    _, dot, extension = path_of(url).rpartition("/")[2].rpartition(".")
    return dot + extension.lower() if dot else ""


def without_query(url: str) -> str:
    address, mark, fragment = url.partition("#")
    return address.partition("?")[0] + mark + fragment


def split_login(url: str) -> tuple[str, str]:
    """Return the URL without `user:password@`, and that login, decoded."""
    login = _parts(url)[1]
    return (url.replace(f"{login}@", "", 1), unquote(login)) if login else (url, "")


def is_home(url: str) -> bool:
    """Return whether this is a site's home page, in any language and under any of its usual names."""
    return _HOME.fullmatch(path_of(url)) is not None


def same_site(url: str, other: str) -> bool:
    """Return whether two URLs have the same host and port, ignoring `www.` and the scheme."""
    return netloc_of(url).removeprefix("www.") == netloc_of(other).removeprefix("www.")
