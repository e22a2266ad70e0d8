"""What all the requests of one run share, and the way to send one from outside a spider."""

import re
from collections.abc import Mapping
from typing import Any
from weakref import WeakKeyDictionary

from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from blink.control import RunControl, Stopped
from blink.download.browser.browser import Browser
from blink.download.browser.memory import BrowserMemory
from blink.download.credentials import Credentials
from blink.download.fetch import Fetch
from blink.download.guard import Guard
from blink.download.hosts import Hosts
from blink.download.memory import BodyBudget
from blink.download.network import NetworkMonitor
from blink.download.options import SessionOptions
from blink.download.outages import OutageMonitor
from blink.download.parsing import BodyParser
from blink.download.robots import Robots
from blink.download.targets import Targets
from blink.download.tls import Certificates
from blink.job.address_policy import address_policy
from blink.job.load import job_from
from blink.job.model import Job
from blink.job.scrapy_settings import job_overrides
from blink.job.start_url import start_addresses
from blink.links.action_rules import Access, ActionRules
from blink.links.response import HttpResult
from blink.links.rules import LinkRules
from blink.links.scope import Scope
from blink.links.urls import host_of, origin_of, same_site, without_fragment
from blink.links.verdicts import Reason, by_rule
from blink.model.runs import RunStats

_DROPPED = by_rule(Reason.NOT_CHECKED, "A middleware dropped the request.")


class Session:
    """The rules, credentials, throttles and browser of one run. Middlewares and handlers get it from `session_of`."""

    def __init__(
        self, crawler: Crawler, job: Job, scope: Scope, stats: RunStats, control: RunControl, options: SessionOptions
    ) -> None:
        self._crawler = crawler
        self.job, self.scope, self.stats, self.control, self.options = job, scope, stats, control, options
        self.credentials = Credentials(job, options.proxy)
        self.rules = _link_rules(job, scope, self.credentials.has_credentials, options.access)
        self.guard = Guard(address_policy(job), job.site_is_trusted)
        self.targets = Targets(job, scope.is_internal)
        self.hosts = Hosts(job, scope, self.credentials, options)
        self.certificates = Certificates(self.download)
        self.network = NetworkMonitor(self.download, scope.is_internal)
        self.robots = (
            Robots(self.download, self.hosts, stats, options.robots_copies) if job.crawl.respect_robots else None
        )
        parts = (self.rules, self.credentials, self.guard, self.hosts, self.certificates, self.robots)
        self.browser = Browser(self.send, job, *parts, stats, BrowserMemory(self.download, options.memory))
        self.budget = BodyBudget()
        self.bodies = BodyParser(scope, stats, self.budget, options, self.credentials.has_credentials)
        self.assets: set[str] = set()  # the addresses that the run's pages load as images, scripts and the like
        self._outage_monitors: dict[str, OutageMonitor] = {}

    async def open(self) -> None:
        for host in {host_of(url) for url, _ in start_addresses(self.job)}:
            await self.guard.trust_site(host)

    async def add_site(self, url: str) -> None:
        """Take a URL that the user named for part of the site."""
        self.scope.add_start(url, url)
        self.rules.actions.add_start(url)
        await self.guard.trust_site(host_of(url))

    def use_stored_access(self, url: str) -> None:
        """Let an address that no page of this run holds have the credentials only if an earlier crawl sent them."""
        actions = self.rules.actions
        if access := self.options.access.get(url):
            actions.access.setdefault(url, access)
        elif actions.signed_in and self.scope.is_internal(url):
            actions.access.setdefault(url, Access.ANONYMOUS)

    async def send(self, request: Request) -> Response:
        """Send a request through the middlewares, past the scheduler."""
        return await self._crawler.engine.download_async(request)

    async def download(self, fetch: Fetch, **request: Any) -> HttpResult:
        """Request a URL through the middlewares, and return the result at the end of its redirects."""
        try:
            return fetch.record_response(await self.send(fetch.request(**request)))
        except Exception as error:
            last = self.targets.of_redirect(fetch.chain.redirects[-1].url) if fetch.chain.redirects else fetch.url
            if not fetch.record_error(last, error):
                if self.control.stopped:
                    raise Stopped from None
                if not isinstance(error, IgnoreRequest):
                    raise
                fetch.hop.result, fetch.hop.refusal = HttpResult(last), _DROPPED
        assert fetch.hop.result
        return fetch.hop.result

    def outage_monitor(self, url: str) -> OutageMonitor:
        origin = origin_of(url)
        if origin not in self._outage_monitors:
            starts = (without_fragment(start) for start, _ in start_addresses(self.job))
            host = self.hosts.get(url, self.credentials.proxy_for(url))
            start = next((start for start in starts if same_site(start, url)), None)
            self._outage_monitors[origin] = OutageMonitor(
                self.download, host, start, self.options.worked_before, self.stats
            )
        return self._outage_monitors[origin]

    def proxy_for(self, request: Request) -> str | None:
        override = request.meta["fetch"].proxy_override
        return request.meta.get("proxy") or (override.proxy if override else self.credentials.proxy_for(request.url))

    def timeout_for(self, request: Request) -> float:
        if timeout := request.meta.get("download_timeout") or request.meta["fetch"].timeout:
            return float(timeout)
        if self.scope.is_internal(request.url):
            return self.job.crawl.timeouts.navigation_seconds
        return self.job.link_check.request_timeout_seconds

    def forget(self) -> None:
        """Forget dead hosts and robots.txt files, as a process that lives long must."""
        self.hosts.revive()
        if self.robots:
            self.robots.forget()

    def close(self) -> None:
        if self.robots:
            self.robots.close()
        for monitor in self._outage_monitors.values():
            monitor.close()
        self.hosts.close()
        self.browser.close()
        self.bodies.close()


_plain_sessions: WeakKeyDictionary[Crawler, Session] = WeakKeyDictionary()


def session_of(crawler: Crawler) -> Session:
    """Return the session of a crawler's spider. `scrapy fetch` and `scrapy shell` get one with default settings."""
    if isinstance(session := getattr(crawler.spider, "session", None), Session):
        return session
    if crawler not in _plain_sessions:
        job, stats = job_from(job_overrides(crawler.settings)), RunStats()
        options = SessionOptions(crawler.settings.getint("REDIRECT_MAX_TIMES"))
        _plain_sessions[crawler] = Session(crawler, job, Scope(), stats, RunControl(stats), options)
    return _plain_sessions[crawler]


def _link_rules(job: Job, scope: Scope, has_credentials: bool, access: Mapping[str, Access]) -> LinkRules:
    ignore, settings = job.crawl.ignore, job.link_check
    # Each run looks at the markup afresh. Only what has answered as an action stays forbidden.
    acting = {url: each for url, each in access.items() if each is Access.NONE}
    actions = ActionRules(settings.allow_actions, has_credentials, acting)
    for url, _ in start_addresses(job):
        actions.add_start(url)
    return LinkRules(
        scope,
        settings.external,
        tuple(map(re.compile, settings.exclude)),
        ignore.url_schemes,
        ignore.netloc_contains,
        ignore.path_contains,
        ignore.path_extensions,
        ignore.fragment_contains,
        job.crawl.drop_families,
        actions,
        on_web_pages=bool(job.target.base_url),
    )
