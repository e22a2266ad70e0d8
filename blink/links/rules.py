"""The rules that give a link its verdict without a request."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from blink.links.action_rules import ActionRules
from blink.links.families import is_in_family
from blink.links.products import DECOY_PATH, HIDDEN_EMAIL_PATH, OPTIONAL_WIKI_PAGE, UNWRITTEN_PAGE
from blink.links.scope import Scope
from blink.links.urls import (
    EMPTY_HREF,
    NO_ADDRESS,
    fragment_of,
    host_of,
    is_web,
    netloc_of,
    path_of,
    resolve,
    spellings,
)
from blink.links.verdicts import Finding, Reason, Verdict, WarningCode, by_rule

_RESERVED = re.compile(r"(?:^|\.)(?:example\.(?:com|net|org)|example|invalid)\.?$")
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*(?=:)")
_MAILBOX = re.compile(r'(?:[^<>@]*<)?(?:"[^"]+"|[^\s@<>(),;:"/]+)@(?:[^\W_][\w-]*\.)+[^\W\d_][\w-]+>?')
_MISSPELT_HTTP = re.compile(r"h?t{1,3}p{1,2}s{0,2}|hhttps?|htts|htps?|htpps?|httsp")


@dataclass(frozen=True, slots=True)
class Skip:
    finding: Finding
    rule: str = ""  # the setting to count it under


@dataclass(slots=True)
class LinkRules:
    """The exclusions of one run, with its rules for external, malformed and action links."""

    scope: Scope = field(default_factory=Scope)
    external: bool = True
    exclude: tuple[re.Pattern[str], ...] = ()
    # The `crawl.ignore` lists, in the order in which they are tried.
    url_schemes: tuple[str, ...] = ()
    netloc_contains: tuple[str, ...] = ()
    path_contains: tuple[str, ...] = ()
    path_extensions: tuple[str, ...] = ()
    fragment_contains: tuple[str, ...] = ()
    drop_families: tuple[str, ...] = ()
    actions: ActionRules = field(default_factory=ActionRules)
    on_web_pages: bool = False  # the links come from a site, and not from files or a list

    @property
    def reads_fragments(self) -> bool:
        """Whether two links to one address can fare differently."""
        return bool(self.exclude or self.fragment_contains)

    def excluded(self, url: str) -> Skip | None:
        found = (pattern for pattern in self.exclude if any(map(pattern.search, spellings(url))))
        return next((_excluded("exclude", pattern.pattern) for pattern in found), None)

    def skip(self, url: str) -> Skip | None:
        """Return why `url` must not be requested, or None."""
        web = is_web(url)
        if self.exclude and (excluded := self.excluded(url)):
            return excluded
        if url == EMPTY_HREF or (self.on_web_pages and url.startswith(NO_ADDRESS)):
            warning = WarningCode.EMPTY_HREF if url == EMPTY_HREF else WarningCode.NO_ADDRESS
            return Skip(Finding(warnings=(warning,), stage="rule"))
        if resolve(url) is None:
            return Skip(by_rule(Reason.INVALID_URL))
        if not web:
            return self._other_scheme(url)
        if ignored := self._ignored(url):
            return ignored
        if HIDDEN_EMAIL_PATH in url and path_of(url) == HIDDEN_EMAIL_PATH:
            return Skip(
                by_rule(Reason.UNSUPPORTED_SCHEME, "It is an e-mail address, which Cloudflare hides from robots.")
            )
        if DECOY_PATH in url and path_of(url) == DECOY_PATH:
            return Skip(by_rule(Reason.CRAWL_TRAP, "It is a decoy that Cloudflare lays for crawlers."))
        internal = self.scope.is_internal(url)
        if skip := self._skip_internal(url) if internal else self._skip_external(url):
            return skip
        refusal = self.actions.refusal(url, internal)
        return Skip(refusal) if refusal else None

    def _skip_internal(self, url: str) -> Skip | None:
        for pattern in self.drop_families:
            if is_in_family(url, pattern) and not self.actions.is_start(url):
                return _excluded("crawl.drop_families", pattern)
        if "redlink" in url and UNWRITTEN_PAGE.search(url):
            if OPTIONAL_WIKI_PAGE.search(url):
                return Skip(by_rule(Reason.TOOL_VIEW, "The wiki offers to create this page."))
            return Skip(by_rule(Reason.NOT_FOUND, "The wiki marks this page as not yet written."))
        return None

    def _skip_external(self, url: str) -> Skip | None:
        if not self.external:
            return _EXTERNAL
        return Skip(by_rule(Reason.EXAMPLE_DOMAIN)) if _RESERVED.search(host_of(url)) else None

    def _other_scheme(self, url: str) -> Skip:
        scheme = found[0] if (found := _SCHEME.match(url)) else ""
        is_listed = any(scheme == entry.lower() for entry in self.url_schemes)
        is_on_disk = scheme == "file" or len(scheme) == 1  # one letter is a Windows drive
        if self.on_web_pages and not is_listed and is_on_disk:
            return Skip(by_rule(Reason.LOCAL_PATH))
        if _MISSPELT_HTTP.fullmatch(scheme):
            rest = url.partition(":")[2].lstrip("/")
            message = f"No browser knows the scheme {scheme}."
            meant = f"{'https' if 's' in scheme else 'http'}://{rest}"
            return Skip(Finding(Verdict.BROKEN, Reason.INVALID_URL, message, suggestion=meant, stage="rule"))
        finding = by_rule(Reason.UNSUPPORTED_SCHEME, f"blink does not check {scheme}: links.")
        if scheme == "mailto" and not _is_well_formed_mailto(url):
            finding = finding.warn(WarningCode.MALFORMED_MAILTO)
        return Skip(finding, "crawl.ignore.url_schemes" if is_listed else "")

    def _ignored(self, url: str) -> Skip | None:
        scheme, path = url.partition(":")[0], path_of(url)
        for entry in self.url_schemes:
            if scheme == entry.lower():
                return _excluded("crawl.ignore.url_schemes", entry)
        for entry in self.netloc_contains:
            if entry.lower() in netloc_of(url):
                return _excluded("crawl.ignore.netloc_contains", entry)
        for entry in self.path_contains:
            if entry in path or entry in unquote(path):
                return _excluded("crawl.ignore.path_contains", entry)
        path = path.lower()
        for entry in self.path_extensions:
            if path.endswith(entry.lower()):
                return _excluded("crawl.ignore.path_extensions", entry)
        for entry in self.fragment_contains:
            if entry in unquote(fragment_of(url)):
                return _excluded("crawl.ignore.fragment_contains", entry)
        return None


_EXTERNAL = Skip(by_rule(Reason.EXTERNAL))


def _excluded(rule: str, entry: str) -> Skip:
    return Skip(by_rule(Reason.EXCLUDED, f"{rule}:{entry}"), rule)


def _is_well_formed_mailto(url: str) -> bool:
    recipients, _, fields = url.removeprefix("mailto:").partition("?")
    if not recipients:
        return bool(fields)  # a "share by e-mail" link leaves the address to the reader
    return all(_MAILBOX.fullmatch(mailbox.strip()) for mailbox in re.split("[,;]", unquote(recipients).strip(",; ")))
