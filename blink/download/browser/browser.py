"""The run's one browser, as the checker and the crawl see it. Nothing starts until a page is opened."""

import asyncio
import json
import logging
import os
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from typing import Any

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from blink.download.browser.memory import BrowserMemory
from blink.download.browser.proxy import BrowserProxy
from blink.download.browser.render import BrowserSetup, NoBrowser, PageLoad
from blink.download.cookies import Cookies
from blink.download.credentials import Credentials
from blink.download.guard import Guard
from blink.download.hosts import Hosts
from blink.download.robots import Robots
from blink.download.tls import Certificates
from blink.job.model import Job
from blink.links.products import LINK_FREE_SCRIPTS
from blink.links.redact import redact_bytes
from blink.links.rules import LinkRules
from blink.links.script_requests import only_reads
from blink.links.urls import is_web, netloc_of, origin_of, path_of, without_query
from blink.model.runs import RunStats
from blink.util.files import write_atomic

logger = logging.getLogger(__name__)

TABS = max(4, min(8, 2 * (os.cpu_count() or 1)))
_IDLE_SCRIPT_SAMPLES = 2
_MAX_NOTES = 5


class Browser:
    """Loads pages in Chromium, under the run's rules and throttles."""

    def __init__(
        self,
        send: Callable[[Request], Awaitable[Response]],
        job: Job,
        rules: LinkRules,
        credentials: Credentials,
        guard: Guard,
        hosts: Hosts,
        certificates: Certificates,
        robots: Robots | None,
        stats: RunStats,
        memory: BrowserMemory,
    ) -> None:
        self.memory = memory
        self._send, self._job, self._rules, self._credentials = send, job, rules, credentials
        self._hosts, self._certificates, self._robots, self._stats = hosts, certificates, robots, stats
        self._proxy = BrowserProxy(guard, credentials, self._refuses)
        self._tabs = asyncio.Semaphore(TABS)
        self._preparing = asyncio.Lock()
        self._setup: BrowserSetup | None = None
        self._since_start = 0
        self._stayed: Counter[tuple[str, str]] = Counter()
        self._redirecting: set[tuple[str, str]] = set()
        self._refused: set[str] = set()
        self._cookies: Cookies | None = None  # of the sign-in that the browser has
        self.missing: str | None = None  # why there is no browser, once that is known
        self.blocked_external = False
        self.signed_in = credentials.has_credentials

    @property
    def has_started(self) -> bool:
        return self._setup is not None

    def may_decide(self, url: str) -> bool:
        """Return whether the settings let the browser have a say in the verdict on `url`."""
        implementation = self._job.link_check.implementation
        if not self.may_open(url):
            return False
        if self._job.crawl.render_mode == "never":
            return implementation == "playwright" and not self._rules.scope.is_internal(url)
        return implementation != "http" or self._rules.scope.is_internal(url)

    def blocks(self, url: str) -> bool:
        """Return whether a page may not load anything from this URL's host."""
        if self._rules.scope.is_internal(url):
            return False
        blocked = self._job.crawl.browser.block_request_netloc_contains
        return not self._rules.external or any(entry.lower() in netloc_of(url) for entry in blocked)

    def _refuses(self, url: str) -> bool:
        refused = self.blocks(url)
        self.blocked_external |= refused and not self._rules.external
        return refused

    async def remembers(self, url: str) -> bool:
        return await self.memory.recall(f"load {url}") is not None

    async def render(self, url: str) -> PageLoad | None:
        """Load a page, unless an earlier run has and nothing that it loaded has changed. None means no browser."""
        if recalled := await self.memory.recall(key := f"load {url}"):
            past = PageLoad(url, await self._make_setup(), 0, 0, 0)
            (past.landed, past.status, past.html, past.navigations, blocked, past.location), past.dependencies = (
                recalled
            )
            self.blocked_external |= blocked
            return past
        load = await self.open(url)
        if load and not load.html and not load.timed_out:  # the tab may have crashed
            load = await self.open(url)
        if load and (load.error or load.timed_out or load.lacks_data or not load.html):
            load.dependencies = None
        if load and load.dependencies:
            load.dependencies = {each for each in load.dependencies if self._may_shape_page(each[0])}
            if self._rules.scope.is_internal(url) and self.memory.is_on and redact_bytes(load.html) == load.html:
                seen = (load.landed, load.status, load.html, load.navigations, self.blocked_external, load.location)
                self.memory.remember(key, seen, load.dependencies)
        return load

    def _may_shape_page(self, url: str) -> bool:
        return is_web(url) and not self.blocks(url) and not LINK_FREE_SCRIPTS.search(path_of(url))

    async def open(self, url: str, screenshot: Path | None = None) -> PageLoad | None:
        """Load a page. Return None if there is no browser."""
        async with self._tabs:
            load = await self._prepare(url, screenshot)
            if load and not load.restart_first:
                load = await self._load(load)
                if not load or "ERR_CERT_AUTHORITY_INVALID" not in load.error or not self._trust(url):
                    return load
        if load is None:
            return None
        # A restart needs the browser to itself.
        async with self._preparing:
            held = 0
            try:
                while held < TABS:
                    await self._tabs.acquire()
                    held += 1
                return await self._load(replace(load, restart_first=True, error="", landed="", navigations=[]))
            finally:
                for _ in range(held):
                    self._tabs.release()

    async def gets_response(self, url: str, seconds: float) -> bool:
        """Return whether a host that has not responded to blink responds to the browser."""
        async with self._tabs:
            if load := await self._prepare(url, None):
                load.navigation_seconds, load.idle_seconds, load.is_probe = seconds, 0, True
                load = await self._load(replace(load, restart_first=False))
        return load is not None and load.status is not None

    async def _prepare(self, url: str, screenshot: Path | None) -> PageLoad | None:
        if self.missing:
            return None
        if self._setup is None:
            setup = await self._make_setup()
            self._setup = self._setup or setup
            self._trust(url)
        if self._rules.scope.is_internal(url):
            limits = self._job.crawl.timeouts
            load = PageLoad(
                url, self._setup, limits.navigation_seconds, limits.network_idle_seconds, limits.playwright_wait_seconds
            )
        else:
            check = self._job.link_check.playwright
            load = PageLoad(
                url,
                self._setup,
                check.navigation_timeout_seconds,
                check.network_idle_seconds,
                check.settle_wait_seconds,
                check.wait_until,
            )
        load.screenshot = screenshot
        if self._credentials.form and self._cookies is not self._credentials.site_cookies:
            self._cookies = self._credentials.site_cookies
            self._setup.cookies[:] = self._cookies.for_browser()
        self._since_start += 1
        if 0 < self._job.link_check.playwright.restart_browser_every_n_checks < self._since_start:
            load.restart_first, self._since_start = True, 1
        return load

    def _trust(self, url: str) -> bool:
        """Tell Chromium, which does not read SSL_CERT_FILE, the key that blink verified. Return whether it is new."""
        key = self._certificates.verified_key(url)
        if self._setup is None or key is None or key in self._setup.trusted_keys:
            return False
        self._setup.trusted_keys.add(key)
        return True

    async def _load(self, load: PageLoad) -> PageLoad | None:
        meta = {"verbatim_url": True, "download_handler": "browser", "page_load": load}
        try:
            host = self._hosts.get(load.url, self._credentials.proxy_for(load.url))
            async with host.probing() if load.is_probe else host.browsing():
                await self._send(Request(load.url, meta=meta))
        except NoBrowser as error:
            self.missing = str(error)
            return None
        except IgnoreRequest:
            load.error = "a middleware dropped the request"
        self._stats.requests += 1
        self._stats.request_failures += load.request_failures
        return load

    async def _make_setup(self) -> BrowserSetup:
        settings, watch = self._job.crawl.browser, self._job.crawl.observability
        context: dict[str, Any] = {
            "viewport": {"width": settings.viewport.width, "height": settings.viewport.height},
            "locale": settings.locale,
            "timezone_id": settings.timezone_id,
            "storage_state": self._credentials.own_state,
            "proxy": {"server": await self._proxy.address(), "bypass": "<-loopback>"},
            "service_workers": "block",
            "accept_downloads": False,
        }
        logs = watch.log_console, watch.log_request_failures
        # Chromium shows no message of a WebSocket before it is sent, so a script in the page holds them back.
        allowed = json.dumps(list(self._job.link_check.allow_actions))
        script = files(__package__).joinpath("sockets.js").read_text().replace("ALLOWED", allowed) * self.signed_in
        return BrowserSetup(
            settings.headless, context, set(), self._permits, self._credentials.private_headers, *logs, script
        )

    async def _permits(self, request: Mapping[str, Any], resource_type: str) -> bool:
        """Return whether a page may make this request. The browser holds the session, and always sends it."""
        url, actions, signed_in = request["url"], self._rules.actions, self._credentials.has_credentials
        if self._credentials.shares_cookies_with(url):
            return False
        if resource_type != "Document":
            is_allowed = actions.is_allowed(url) and not actions.is_start(url)
            if is_allowed or only_reads(request, signed_in or self._credentials.has_credentials_for(url)):
                return True
            if self._rules.scope.is_internal(url) and resource_type != "Ping" and signed_in:
                self._note_refusal(f"{request['method']} {without_query(url)}")
            return False
        internal = self._rules.scope.is_internal(url)
        if actions.refusal(url, internal) or not self.may_open(url):
            return False
        if request["method"] != "GET":
            return not self._credentials.has_credentials_for(url)
        return not (internal and self._robots and await self._robots.refusal(url, actions.is_start(url)))

    def _note_refusal(self, request: str) -> None:
        if len(self._refused) < _MAX_NOTES and request not in self._refused:
            self._refused.add(request)
            self._stats.notes.append(
                f"A script's {request} was not sent, as it may change something, so its page may lack links. "
                "If it only reads, allow it with --allow-action."
            )

    def may_open(self, url: str) -> bool:
        if self._credentials.shares_cookies_with(url):
            return False
        return not self._credentials.has_credentials_for(url) or self._rules.actions.trusts(url)

    async def script_redirect(self, url: str, template: str) -> str | None:
        """Return where the page's scripts send a visitor. A template whose samples stay put is not loaded again."""
        kind = origin_of(url), template
        if not self.may_decide(url) or (self._stayed[kind] >= _IDLE_SCRIPT_SAMPLES and kind not in self._redirecting):
            return None
        load = await self.render(url)
        if load and load.navigations:
            self._redirecting.add(kind)
            return load.navigations[0]
        self._stayed[kind] += 1
        return None

    def close(self) -> None:
        self._proxy.close()

    async def persist_state(self) -> None:
        """Save the browser's cookies and storage, if the job asks for that."""
        settings = self._job.crawl.browser
        if self._setup and not self.missing and settings.persist_storage_state and settings.storage_state_path:
            request = Request("about:state", meta={"download_handler": "browser", "page_load": None})
            with suppress(IgnoreRequest):
                await self._send(request)
            if state := request.meta.get("storage_state"):
                self._save_state(Path(settings.storage_state_path), state)

    def _save_state(self, path: Path, state: dict[str, list[Any]]) -> None:
        stored, own = self._credentials.state, self._credentials.own_state
        # What the file held for other sites never reached the browser, and stays as it was.
        merged = {key: [entry for entry in stored[key] if entry not in own[key]] + state[key] for key in stored}
        write_atomic(path, json.dumps(merged, indent=2).encode())
