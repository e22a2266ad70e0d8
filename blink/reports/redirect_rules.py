"""Write redirects in the syntax of web servers."""

import re
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote

from blink.links.redact import is_redacted
from blink.links.urls import fragment_of, netloc_of, origin_of, path_of, query_of
from blink.reports.wording import printable
from blink.reports.writers.csv import for_excel

_MAX_LENGTH = 500  # servers limit the length of a line in their configuration
_HEADING = "# All the redirects that blink knows of. The next export replaces this one."
_WILDCARD = re.compile(r"\*|:[A-Za-z]")


class Redirect(NamedTuple):
    """A redirect from one absolute URL to another, with how sure blink is of it, and why."""

    source: str
    target: str
    confidence: str
    evidence: str


def by_host(redirects: Iterable[Redirect]) -> dict[str, list[Redirect]]:
    """Return the redirects of each host. The one with the most comes first."""
    hosts: dict[str, list[Redirect]] = {}
    for redirect in redirects:
        hosts.setdefault(netloc_of(redirect.source), []).append(redirect)
    return dict(sorted(hosts.items(), key=lambda item: (-len(item[1]), item[0])))


def server_path(url: str) -> str:
    """Return the path as a server matches it."""
    return unquote(path_of(url), errors="surrogateescape")


def _is_plain(redirect: Redirect) -> bool:
    """Return whether every server reads both addresses alike."""
    return all(
        len(url) <= _MAX_LENGTH
        and server_path(url).isprintable()
        and not re.search("(?i)//|%2f", path_of(url))
        and not is_redacted(url)
        for url in redirect[:2]
    )


def _location(redirect: Redirect, query: str = "") -> str:
    """Return the target with nothing that a server could take for a variable, a wildcard or a quote.

    `query` is how the server passes the request's query on, which is done if neither address has its own.
    """
    source, target = redirect[:2]
    origin = "" if netloc_of(source) == netloc_of(target) else quote(origin_of(target), safe=":/[]")
    own, fragment = (quote(part, safe="=&%+/") for part in (query_of(target), fragment_of(target)))
    query = f"?{own}" if own else "" if query_of(source) else query
    return origin + quote(server_path(target)) + query + (f"#{fragment}" if fragment else "")


def _pattern(text: str) -> str:
    """Return a regular expression that matches just this text."""
    found = re.sub(rb"[^\w/-]", lambda sign: rb"\." if sign[0] == b"." else rb"\x%02x" % sign[0][0], text.encode())
    return found.decode()


def _commented(heading: Sequence[str], redirects: Iterable[Redirect], rule: Callable[[Redirect], str]) -> str:
    lines = [_HEADING, *heading]
    # A rule with no query matches its path with any, so it comes later.
    for redirect in sorted(redirects, key=lambda each: not query_of(each.source)):
        # Apache joins a line that ends in a backslash to the next.
        lines += [printable(f"# {redirect.confidence}: {redirect.evidence}").replace("\\", "/"), rule(redirect)]
    return "\n".join([*lines, ""])


def _nginx(redirects: Sequence[Redirect]) -> str:
    def rule(redirect: Redirect) -> str:
        query, source = query_of(redirect.source), redirect.source
        name, value = ("$request_uri", f"{path_of(source)}?{query}") if query else ("$uri", server_path(source))
        # nginx does not start if a `location` comes twice, as it may beside the site's own rules.
        return f'if ({name} ~ "^{_pattern(value)}$") {{ return 301 "{_location(redirect, "$is_args$args")}"; }}'

    return _commented(["# Include this file in the site's server block."], redirects, rule)


def _apache(redirects: Sequence[Redirect]) -> str:
    def rule(redirect: Redirect) -> str:
        query, replacement = query_of(redirect.source), _location(redirect).replace("%", r"\%")
        condition = f"RewriteCond %{{QUERY_STRING}} ^{_pattern(query)}$\n" if query else ""
        flags = "R=301,L,NE,QSD" if query else "R=301,L,NE"
        return f"{condition}RewriteRule ^/?{_pattern(server_path(redirect.source)[1:])}$ {replacement} [{flags}]"

    heading = ["# Put this in the virtual host, or first in the root's .htaccess.", "RewriteEngine On"]
    return _commented(heading, redirects, rule)


def _redirects_file(redirects: Sequence[Redirect]) -> str:
    # These hosts compare the path as the browser sent it, which is how a resolved URL has it.
    return _commented([], redirects, lambda each: f"{path_of(each.source)} {_location(each)} 301")


def _fits_redirects_file(redirect: Redirect) -> bool:
    path = path_of(redirect.source)
    is_loop = quote(server_path(redirect.source)).rstrip("/") == _location(redirect).rstrip("/")  # to Netlify
    return _is_plain(redirect) and not (query_of(redirect.source) or _WILDCARD.search(path) or is_loop)


def _csv(redirects: Sequence[Redirect]) -> str:
    header = ("source", "target", "status", "confidence", "evidence")
    return for_excel(header, ((*redirect[:2], 301, *redirect[2:]) for redirect in redirects))


class RedirectFormat(NamedTuple):
    label: str
    file_name: str
    rules: Callable[[Sequence[Redirect]], str]
    fits: Callable[[Redirect], bool] = _is_plain

    def write(self, redirects: Iterable[Redirect]) -> str:
        """Return the file. It leaves out the redirects that the format cannot express."""
        return self.rules(list(filter(self.fits, redirects)))


REDIRECT_FORMATS = {
    "nginx": RedirectFormat("nginx", "redirects.nginx.conf", _nginx),
    "apache": RedirectFormat("Apache", "redirects.apache.conf", _apache),
    "_redirects": RedirectFormat("_redirects", "_redirects", _redirects_file, _fits_redirects_file),
    "csv": RedirectFormat("CSV", "redirects.csv", _csv, lambda _: True),
}
