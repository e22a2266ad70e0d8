"""The state that one URL's requests carry through redirects and retries, and the errors that end them."""

import asyncio
import ssl
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

from scrapy import Request
from scrapy.exceptions import DownloadFailedError, IgnoreRequest
from scrapy.http import Headers, Response

from blink.download.cookies import Cookies
from blink.extract.html import HtmlPage
from blink.links.response import HttpResult
from blink.links.urls import origin_of, without_fragment
from blink.links.verdicts import Finding, Redirect
from blink.model.pages import KnownPage


class BodyLimit(Enum):
    """How much of a body to read."""

    PREFIX = auto()  # the start of an HTML page, and nothing of any other file
    PAGE = auto()  # all of a file that blink can extract links from
    ALL = auto()


class ProxyOverride(NamedTuple):
    """A proxy to use in place of the usual variables. None is a direct connection."""

    proxy: str | None


class NoResponse(DownloadFailedError):
    """A request got no HTTP response."""

    def __init__(self, result: HttpResult) -> None:
        super().__init__(f"{result.error and result.error.name.lower()} {result.detail}".strip())
        self.result = result


class Refused(IgnoreRequest):
    """A middleware gave the URL its verdict, so the request was not sent."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding.message)
        self.finding = finding


@dataclass(slots=True)
class Chain:
    """The progress of a fetch through its redirects."""

    redirects: list[Redirect] = field(default_factory=list)
    requested: list[str] = field(default_factory=list)  # the URLs that answered with a redirect
    headers: Headers | None = None  # the first request's own
    cookies: Cookies | None = None  # set by other hosts, and gone with the chain
    site_cookies: Cookies | None = None  # of the session in which the chain started
    anonymous: bool = False  # from a hop that may act on, the chain goes without the site's credentials
    shows_fragments: bool = True  # False once a redirect has named a fragment, which replaces the link's
    restarts: int = 0
    failed_with_open: int = 0  # how many requests its host had open when it first failed


@dataclass(slots=True)
class Hop:
    """The progress of the request for one address of a chain, with its retries."""

    started: float = 0
    delay: float = 0  # to wait before it is sent
    failures: int = 0
    rate_limits: int = 0
    was_rate_limited: bool = False
    tls: ssl.SSLContext | None = None  # in place of the usual trust
    known: KnownPage | None = None
    is_connected: bool = False  # the request has been sent
    abandon: Callable[[], None] | None = None  # frees its slot at the host, while it holds one
    abandoned: bool = False  # whoever wanted it has been cancelled
    transfer: asyncio.Task[Any] | None = None
    result: HttpResult | None = None
    refusal: Finding | None = None
    page: HtmlPage | None = None
    content: bytes | None = None  # of another format that holds links, as its extractor makes it
    is_damaged: bool = False  # the file cannot be opened


@dataclass(slots=True, eq=False)
class Fetch:
    """How to request one URL, and how far that has got. Each request for it holds the same one, as `meta["fetch"]`."""

    url: str  # with no fragment, unless that is a route
    body_limit: BodyLimit = BodyLimit.PREFIX
    proxy_override: ProxyOverride | None = None
    obeys_robots: bool = True
    is_probe: bool = False  # one request that only tests a host: no rules, redirects, retries or credentials
    is_link: bool = False  # a page holds it, so its failure must be told from an outage of the site
    is_urgent: bool = False  # other requests wait for it, so it goes first and is not retried
    is_crawled: bool = False  # the site spider made it, so it may be conditional
    needs_body: bool = False  # its text will be compared with others, so a 304 is of no use
    is_sign_in: bool = False  # a step of the sign-in, which needs its cookies whatever its address
    is_screened: bool = True  # False if no one has put `url` to the rules yet
    screen: Callable[[str], Awaitable[Finding | None]] | None = None  # is asked before each request, and may refuse it
    timeout: float | None = None
    max_bytes: int | None = None
    early: "asyncio.Task[Fetch | None] | None" = None  # a request for the same page, sent before a link led there

    chain: Chain = field(default_factory=Chain)
    hop: Hop = field(default_factory=Hop)

    @property
    def is_retry(self) -> bool:
        return bool(self.hop.failures or self.hop.rate_limits or self.hop.tls or self.chain.restarts)

    def request(self, meta: dict[str, Any] | None = None, **options: Any) -> Request:
        """Make the first request of the chain."""
        meta = {"verbatim_url": True, "fetch": self, **(meta or {})}
        return Request(without_fragment(self.url), meta=meta, dont_filter=True, **options)

    def retry(self, request: Request) -> Request:
        """Make a request for the same URL again."""
        return self._next_request(request, request.url)

    def redirect(self, request: Request, url: str) -> Request:
        """Make the request for the next URL of the chain."""
        self.hop.failures = self.hop.rate_limits = 0
        self.hop.tls = None
        if request.method != "GET" and self.hop.result and self.hop.result.status not in (307, 308):
            request, self.chain.headers = request.replace(method="GET", body=b""), None
        return self._next_request(request, url)

    def restart(self, request: Request) -> Request:
        """Make the first request of the chain again."""
        self.chain.restarts += 1
        self.chain.redirects, self.chain.requested, self.chain.shows_fragments = [], [], True
        return self.redirect(request, without_fragment(self.url))

    def _next_request(self, request: Request, url: str) -> Request:
        # The middlewares add their headers afresh, so that none reaches a host that it is not meant for.
        self.hop.result = self.hop.page = None
        headers = self.chain.headers if self.chain.headers and origin_of(url) == origin_of(self.url) else None
        return request.replace(url=url, headers=headers, meta=request.meta | {"verbatim_url": True}, dont_filter=True)

    def record_response(self, response: Response) -> HttpResult:
        """Return the result for a response, which a user's middleware may have made or changed."""
        result = self.hop.result
        if result is None or result.body is not response.body or result.status != response.status:
            headers = {str(name).lower(): value for name, value in response.headers.to_unicode_dict().items()}
            self.hop.result = result = HttpResult(response.url, response.status, headers, response.body)
            self.hop.page = None
        return result

    def record_error(self, url: str, error: BaseException | None) -> bool:
        """Take in the error that ended the chain at `url`. Return False if it is none of blink's."""
        if isinstance(error, NoResponse):
            self.hop.result = error.result
        elif isinstance(error, Refused):
            self.hop.result, self.hop.refusal = HttpResult(url), error.finding
        else:
            return False
        return True


Download = Callable[[Fetch], Awaitable[HttpResult]]
