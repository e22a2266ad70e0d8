"""Verdicts, their reasons and warnings, and the finding that holds them."""

from dataclasses import dataclass, replace
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Self


class Verdict(StrEnum):
    """What a visitor with a browser would find."""

    OK = "ok"
    BROKEN = "broken"
    UNVERIFIED = "unverified"
    SKIPPED = "skipped"


FAILING = (Verdict.BROKEN, Verdict.UNVERIFIED)


class Reason(StrEnum):
    """Why a link is not `ok`. The codes are stable; the docs' list is made from this class."""

    verdict: Verdict
    sentence: str
    advice: str

    def __new__(cls, code: str, verdict: str = "", sentence: str = "", advice: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.verdict, member.sentence, member.advice = Verdict(verdict), sentence, advice
        return member

    NOT_FOUND = "not_found", "broken", "The server has no such page.", "Correct the link or remove it."
    GONE = "gone", "broken", "The server says that the page is gone for good.", "Remove the link."
    CLIENT_ERROR = (
        "client_error",
        "broken",
        "The server rejects this address.",
        "Open it in a browser and correct it.",
    )
    SERVER_ERROR = (
        "server_error",
        "broken",
        "The server failed on every try.",
        "Tell its owner, or link elsewhere if it lasts.",
    )
    DNS_FAILURE = (
        "dns_failure",
        "broken",
        "The host name does not exist.",
        "Look for a typo; the domain may have lapsed.",
    )
    CONNECTION_FAILED = (
        "connection_failed",
        "broken",
        "The host takes no connection.",
        "Check the scheme, the host and the port.",
    )
    BAD_RESPONSE = (
        "bad_response",
        "broken",
        "The server hung up or sent no valid HTTP on every try.",
        "Check the scheme and the port, or tell the server's owner.",
    )
    TLS_ERROR = (
        "tls_error",
        "broken",
        "A browser would stop at a certificate or TLS error.",
        "Tell the site's owner. For a private authority, name its certificate in `SSL_CERT_FILE`.",
    )
    REDIRECT_LOOP = ("redirect_loop", "broken", "The redirects never end.", "Fix the redirect rule, or link elsewhere.")
    INVALID_URL = "invalid_url", "broken", "This is not a valid URL.", "Correct the link."
    MISSING_FRAGMENT = (
        "missing_fragment",
        "broken",
        "The page has no such anchor.",
        "Use the suggested anchor, or drop the fragment.",
    )
    SOFT_404 = (
        "soft_404",
        "broken",
        "It shows the same page as an address that does not exist.",
        "Correct the link or remove it.",
    )
    REDIRECTED_HOME = (
        "redirected_home",
        "broken",
        "It leads to the home page, as any unknown address on this host does.",
        "Find where the page went, or remove the link.",
    )
    WRONG_TYPE = (
        "wrong_type",
        "broken",
        "The server sends a web page in the file's place.",
        "Correct the address, or upload the file again.",
    )
    DAMAGED_FILE = "damaged_file", "broken", "The PDF is damaged or cut short.", "Upload the file again."
    PARKED_DOMAIN = (
        "parked_domain",
        "broken",
        "The domain is parked or for sale.",
        "Remove the link, or use an archived copy.",
    )
    STAYS_SILENT = (
        "stays_silent",
        "broken",
        "The server has not responded in several runs in a row.",
        "Remove the link, or ignore it if the host only shuts blink out.",
    )
    LOCAL_PATH = (
        "local_path",
        "broken",
        "It names a file on one computer, which no visitor can open.",
        "Upload the file, and link to that.",
    )
    WRONG_PAGE = (
        "wrong_page",
        "broken",
        "The old address leads to another page than it should.",
        "Redirect it to the page that took its place.",
    )
    MISSING_FILE = "missing_file", "broken", "There is no such file.", "Correct the path, or add the file."
    WRONG_CASE = (
        "wrong_case",
        "broken",
        "The path works only on a disk that ignores letter case.",
        "Write it as the file is named.",
    )

    LOGIN_REQUIRED = (
        "login_required",
        "unverified",
        "The page is behind a login.",
        "Give blink credentials, or look by hand.",
    )
    FORBIDDEN = (
        "forbidden",
        "unverified",
        "The server refuses blink, and may serve a visitor.",
        "Look by hand, or accept the status in a host rule.",
    )
    BOT_WALL = (
        "bot_wall",
        "unverified",
        "A bot wall or challenge stands before the page.",
        "Look by hand. On your own site, send a secret `--header`, and let it through the firewall.",
    )
    RATE_LIMITED = (
        "rate_limited",
        "unverified",
        "The server asks blink to come back later.",
        "Set a lower request rate or a token in a host rule.",
    )
    SITE_UNAVAILABLE = (
        "site_unavailable",
        "unverified",
        "Much of the site failed at once, or a notice stands in the page's place.",
        "Run again when the site is back.",
    )
    TIMEOUT = "timeout", "unverified", "The server did not respond in time.", "Try again, or raise the timeout."
    NETWORK_ERROR = (
        "network_error",
        "unverified",
        "The fault may lie with blink's own network, resolver or proxy.",
        "Check this machine's connection and try again.",
    )
    HOST_UNREACHABLE = (
        "host_unreachable",
        "unverified",
        "The host's name servers do not respond, or the proxy cannot reach it.",
        "Try again. If it lasts, the host is gone.",
    )
    FRAGMENT_UNCHECKED = (
        "fragment_unchecked",
        "unverified",
        "The page works, but blink could not tell whether it has the anchor.",
        "Install Chromium and leave rendering on. For a site's sources, check the built site.",
    )
    NEEDS_BUILD = (
        "needs_build",
        "unverified",
        "It is not in the sources, but a plugin or a computed setting may provide it.",
        "Check the built site, with `--sources`.",
    )
    UNKNOWN_SITE = (
        "unknown_site",
        "unverified",
        "It leads out of these files, and blink does not know where they are published.",
        "Give `--site-url`, or look by hand.",
    )

    EXCLUDED = "excluded", "skipped", "A rule leaves it out.", "Change the rule that the message names."
    EXTERNAL = "external", "skipped", "External links are turned off.", "Run without `--no-external`."
    ROBOTS = (
        "robots",
        "skipped",
        "The site's robots.txt forbids it.",
        "Allow `blink` in robots.txt, or use `--ignore-robots`.",
    )
    UNSUPPORTED_SCHEME = "unsupported_scheme", "skipped", "blink checks only http and https links.", "Nothing."
    EXAMPLE_DOMAIN = "example_domain", "skipped", "The name is reserved for examples.", "Nothing."
    PRIVATE_ADDRESS = (
        "private_address",
        "skipped",
        "It leads to a private, loopback or link-local address.",
        "If you trust it, name it with `--allow-address`.",
    )
    CRAWL_TRAP = (
        "crawl_trap",
        "skipped",
        "It is part of an endless series of addresses.",
        "To read it all the same, use `--read-family`. `--drop-family` leaves it out.",
    )
    TOOL_VIEW = (
        "tool_view",
        "skipped",
        "It is one of many other views of a page, such as a print view. A sample was checked.",
        "To read it all the same, use `--read-family`.",
    )
    SAME_MISTAKE = (
        "same_mistake",
        "skipped",
        "It is another size of an image that is reported as broken.",
        "Fix that image.",
    )
    ONLY_IN_HISTORY = (
        "only_in_history",
        "skipped",
        "Only old revisions of a page hold it.",
        "Nothing. If they are pages of their own, name them with `--read-family`.",
    )
    ONLY_IN_COPIES = "only_in_copies", "skipped", "Only pages that are marked as copies hold it.", "Nothing."
    SIGN_OUT = "sign_out", "skipped", "Following it could end the session.", "Nothing."
    ACTION_LINK = (
        "action_link",
        "skipped",
        "Requesting it may change something on the site.",
        "If it is safe, allow it with `--allow-action`.",
    )
    REMOVED = "removed", "skipped", "No page of the site holds the link any more.", "Nothing."
    TEMPLATE_KEYWORD = (
        "template_keyword",
        "skipped",
        "It is no address, but a word that a template of the site replaces.",
        "Nothing.",
    )
    NOT_CHECKED = (
        "not_checked",
        "skipped",
        "The run stopped before it came to this link.",
        "Raise the cap, or run to the end.",
    )


class WarningCode(StrEnum):
    """A problem with a link that does not fail a run."""

    sentence: str
    advice: str  # of one that opens an alert

    def __new__(cls, code: str, sentence: str = "", advice: str = "") -> Self:
        member = str.__new__(cls, code)
        member._value_ = code
        member.sentence, member.advice = sentence, advice
        return member

    PERMANENT_REDIRECT = "permanent_redirect", "The page has moved for good."
    HTTPS_TO_HTTP = "https_to_http", "A redirect leads from HTTPS to plain HTTP."
    LEAVES_SITE = "leaves_site", "An internal link redirects off the site."
    CERTIFICATE_EXPIRING = "certificate_expiring", "The certificate ends within 14 days."
    INCOMPLETE_CHAIN = "incomplete_chain", "The server omits an intermediate certificate, which browsers forgive."
    MIXED_CONTENT = "mixed_content", "An HTTPS page loads this over plain HTTP."
    MALFORMED_MAILTO = "malformed_mailto", "The e-mail address is malformed."
    UNDEFINED_REFERENCE = "undefined_reference", "The reference has no definition, so it is shown as plain text."
    EMPTY_HREF = "empty_href", "The link has an empty address, so it only reloads its page."
    NO_ADDRESS = "no_address", "The link or image has no address. What it led to may have been deleted."
    SIGNED_IN_ONLY = "signed_in_only", "A public page links to it, and only a signed-in user gets it."
    MAYBE_DEAD = "maybe_dead", "The server says 200, but the page may be gone."
    CONTENT_REPLACED = (
        "content_replaced",
        "The page no longer resembles what the job saw there before.",
        "Look at the page. Remove the link, or accept the new content.",
    )
    TEMPORARY_REDIRECT = "temporary_redirect", "A relaunch's redirect is temporary, so the old address stays indexed."
    REDIRECT_CHAIN = "redirect_chain", "An old address takes more than one redirect to its page."


class Redirect(NamedTuple):
    status: int  # 200 for a redirect by a refresh tag or a script
    url: str  # where it leads


@dataclass(frozen=True, slots=True)
class Finding:
    """The verdict on one URL, with its evidence."""

    verdict: Verdict = Verdict.OK
    reason: Reason | None = None
    message: str = ""
    http_status: int | None = None
    final_url: str | None = None  # None when no redirect was followed
    redirects: tuple[Redirect, ...] = ()
    warnings: tuple[WarningCode, ...] = ()
    suggestion: str | None = None
    stage: str = "http"  # what decided: "http", "playwright", "cache", "file" or "rule"
    screenshot: str | None = None  # a file name in the job's artifacts folder
    checked_at: datetime | None = None  # if it is older than the run that gives it, as one from the cache is

    @property
    def noteworthy(self) -> bool:
        """Whether the link fails or has a warning, so that its position in the page is worth finding."""
        return self.verdict in FAILING or bool(self.warnings)

    def because(self, reason: Reason, message: str = "") -> "Finding":
        """Return a copy with `reason`, and the verdict that goes with it."""
        return replace(self, verdict=reason.verdict, reason=reason, message=message or reason.sentence)

    def warn(self, warning: WarningCode) -> "Finding":
        return self if warning in self.warnings else replace(self, warnings=(*self.warnings, warning))


def by_rule(reason: Reason, message: str = "") -> Finding:
    """Return the finding for a link that a rule decided without a request."""
    return Finding(reason.verdict, reason, message or reason.sentence, stage="rule")
