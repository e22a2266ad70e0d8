"""Redirects from a site's dead addresses to the pages that blink suggests, in the syntax of web servers."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from blink.links.urls import is_web, netloc_of, path_of, without_fragment
from blink.links.verdicts import Verdict
from blink.model.state import PAGE_IS_GONE
from blink.reports.writers.csv import for_excel
from blink.store.queries.link_results import link_results, working_addresses
from blink.store.queries.snapshots import SiteState

_MAX_PATH_LENGTH = 500  # servers limit the length of a line in their configuration
_HEADING = "# Redirects that blink suggests. They are guesses: read them before you use them."


class Redirect(NamedTuple):
    """A redirect from a dead address to a working one. Both are absolute URLs on one host."""

    source: str
    target: str


class SuggestedRedirects(NamedTuple):
    by_host: dict[str, list[Redirect]]  # the host with the most comes first
    left_out: list[str]  # dead addresses that have none


def suggested_redirects(state: SiteState) -> SuggestedRedirects:
    """Pair each of the site's dead addresses with the working page that blink suggests for it."""
    broken = link_results(state, among=[Verdict.BROKEN])
    gone = [
        (url, outcome)
        for url, outcome, *_ in broken
        if outcome.internal and is_web(url) and outcome.finding.reason in PAGE_IS_GONE
    ]
    working, dead = working_addresses(state) if gone else set(), set()
    found: dict[str, dict[str, Redirect]] = {}
    live_paths = {(netloc_of(url), _path(url)) for url in working if is_web(url)}
    for url, outcome in gone:
        source, target = without_fragment(url), without_fragment(outcome.finding.suggestion or "")
        host, path = netloc_of(source), _path(source)
        # A rule matches the path with any query, so it must not hide an address that works.
        fits = target in working and netloc_of(target) == host and (host, path) not in live_paths
        if fits and not urlsplit(source).query and _is_plain(source) and _is_plain(target):
            found.setdefault(host, {}).setdefault(path, Redirect(source, target))
        else:
            dead.add(source)
    hosts = sorted(found, key=lambda host: (-len(found[host]), host))
    return SuggestedRedirects({host: sorted(found[host].values()) for host in hosts}, sorted(dead))


def _path(url: str) -> str:
    """Return the path as a server matches it."""
    return unquote(path_of(url), errors="surrogateescape")


def _is_plain(url: str) -> bool:
    """Return whether every server reads the path alike."""
    written = urlsplit(url).path
    return len(written) <= _MAX_PATH_LENGTH and _path(url).isprintable() and not re.search("(?i)//|%2f", written)


def _encoded(url: str) -> str:
    """Return the path with nothing that a server could take for a variable, a wildcard or a quote."""
    return quote(_path(url))


def _pattern(url: str) -> str:
    """Return a regular expression for the path, less its first slash."""
    path = _path(url)[1:].encode()
    return re.sub(rb"[^\w/-]", lambda found: rb"\." if found[0] == b"." else rb"\x%02x" % found[0][0], path).decode()


def _nginx(redirects: Sequence[Redirect]) -> str:
    lines = [_HEADING, "# Include this file in the site's server block."]
    for source, target in redirects:
        # nginx does not start if a `location` comes twice, as it may in two exports.
        lines.append(f'if ($uri ~ "^/{_pattern(source)}$") {{ return 301 "{_encoded(target)}$is_args$args"; }}')
    return "\n".join([*lines, ""])


def _apache(redirects: Sequence[Redirect]) -> str:
    lines = [_HEADING, "# Put this in the virtual host, or first in the root's .htaccess.", "RewriteEngine On"]
    for source, target in redirects:
        replacement = _encoded(target).replace("%", r"\%")
        lines.append(f"RewriteRule ^/?{_pattern(source)}$ {replacement} [R=301,L,NE]")
    return "\n".join([*lines, ""])


def _redirects_file(redirects: Sequence[Redirect]) -> str:
    pairs = ((_encoded(source), _encoded(target)) for source, target in redirects)
    # Netlify takes /a and /a/ for one address, so such a rule would loop.
    rules = (f"{source} {target} 301" for source, target in pairs if source.rstrip("/") != target.rstrip("/"))
    return "\n".join([_HEADING, *rules, ""])


def _csv(redirects: Sequence[Redirect]) -> str:
    return for_excel(("source", "target", "status"), ((*redirect, 301) for redirect in redirects))


class RedirectFormat(NamedTuple):
    label: str
    file_name: str
    write: Callable[[Sequence[Redirect]], str]


REDIRECT_FORMATS = {
    "nginx": RedirectFormat("nginx", "redirects.nginx.conf", _nginx),
    "apache": RedirectFormat("Apache", "redirects.apache.conf", _apache),
    "_redirects": RedirectFormat("_redirects", "_redirects", _redirects_file),
    "csv": RedirectFormat("CSV", "redirects.csv", _csv),
}
