"""The result of one request."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from enum import Enum, auto
from typing import Protocol

HTML_TYPES = ("text/html", "application/xhtml+xml")
PDF_TYPE = "application/pdf"
_BINARY_TYPES = ("application/octet-stream", "binary/octet-stream", "application/x-pdf")
REDIRECT_STATUSES = (301, 302, 303, 307, 308)


class NetworkError(Enum):
    """Why there is no HTTP response."""

    NO_SUCH_HOST = auto()
    REFUSED = auto()
    DROPPED = auto()
    MALFORMED = auto()  # the bytes are not HTTP to a strict parser
    NO_DNS_RESPONSE = auto()
    PROXY_GAVE_UP = auto()
    TIMEOUT = auto()
    CERTIFICATE = auto()
    UNKNOWN_ISSUER = auto()
    HANDSHAKE = auto()
    OWN_NETWORK = auto()
    OWN_RESOURCES = auto()  # no file, memory or thread was left
    BLOCKED_ADDRESS = auto()
    INVALID_URL = auto()
    RATE_LIMITED = auto()  # not requested, as the host wants a longer pause than a run can make


class Truncation(Enum):
    """Why a body is not whole."""

    ENOUGH = "the verdict needs no more"
    TOO_LARGE = "it is larger than crawl.max_response_bytes"
    STALLED = "it came too slowly"
    DROPPED = "it broke off"


@dataclass(slots=True)
class HttpResult:
    """A response, or the error that came in its place, in a form that needs no Scrapy."""

    url: str
    status: int | None = None
    headers: Mapping[str, str] = field(default_factory=dict)  # names in lower case
    body: bytes = b""
    truncation: Truncation | None = None
    error: NetworkError | None = None
    detail: str = ""  # of the error
    cookies: tuple[str, ...] = ()  # the Set-Cookie headers
    address: str = ""  # `ip:port` of the peer
    certificate: bytes = b""  # DER
    certificate_ends: float | None = None
    chain_completed: bool = False  # the certificate held only with an intermediate that blink fetched
    by_browser: bool = False
    seconds: float = 0  # from sending the request to its headers
    lag: float = 0  # how much of that may have been blink's own work
    digest: str = ""  # of a page that a later crawl may compare with its own
    content_type: str = field(init=False)  # in lower case, without parameters

    def __post_init__(self) -> None:
        named = self.headers.get("content-type", "").partition(";")[0].strip().lower()
        is_pdf = named in _BINARY_TYPES and self.url.partition("?")[0].lower().endswith(".pdf")
        self.content_type = PDF_TYPE if is_pdf else named

    @property
    def charset(self) -> str | None:
        return self.headers.get("content-type", "").lower().partition("charset=")[2].split(";")[0].strip("\"' ") or None

    @property
    def is_html(self) -> bool:
        if self.content_type:
            return self.content_type in HTML_TYPES
        # Browsers sniff only when the server names no type.
        return self.body[:512].lstrip().lower().startswith((b"<!doctype html", b"<html", b"<head", b"<body", b"<a "))

    @property
    def is_text(self) -> bool:
        return self.content_type.startswith("text/") or self.content_type.endswith(("xml", "json"))

    @property
    def succeeded(self) -> bool:
        if self.status in REDIRECT_STATUSES:  # a browser shows the page of a redirect that leads nowhere
            is_page = self.content_type in HTML_TYPES and self.headers.get("content-length") != "0"
            return is_page and "location" not in self.headers
        return self.status is not None and (200 <= self.status <= 300 or self.status == 304)

    @property
    def location(self) -> str | None:
        return self.headers.get("location") if self.status in REDIRECT_STATUSES else None

    @property
    def retry_after(self) -> float | None:
        """Return the delay in seconds, whether the header gives those or a date."""
        value = self.headers.get("retry-after", "").strip()
        if value.replace(".", "", 1).isdecimal():
            return float(value)
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date and 1970 < date[0] < 10000 else None

    @property
    def is_rate_limit(self) -> bool:
        return self.status == 429 or (self.status in (403, 503) and bool(self.retry_after))


class PageText(Protocol):
    """What a visitor sees of an HTML page. Each property may be costly: read them in order of need."""

    @property
    def headline(self) -> str:
        """The title and the first heading, on a line each."""

    @property
    def text(self) -> str: ...

    @property
    def brief_text(self) -> str | None:
        """The text, if there is no more of it than an error or sign-in page has."""

    @property
    def looks_dead(self) -> bool:
        """Whether its own words speak of a missing page, or of a domain for sale."""

    @property
    def has_challenge_markup(self) -> bool: ...

    @property
    def asks_for_password(self) -> bool: ...
