"""Choose the headers, cookies and proxy for a URL."""

import base64
import json
import os
import re
from collections.abc import Mapping
from fnmatch import fnmatch
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.request import getproxies

from blink.download.cookies import Cookies
from blink.errors import BlinkError
from blink.job.model import Auth, HostRule, Job
from blink.job.site_login import SiteLogin, read_login
from blink.job.start_url import is_loopback, start_addresses
from blink.links.response import HttpResult
from blink.links.urls import host_of, netloc_of, origin_of, resolve, split_login
from blink.util.proxies import proxy_for

if TYPE_CHECKING:  # a job's credentials are checked before Scrapy has loaded
    from blink.download.fetch import Chain, Fetch

_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,*/*;q=0.8"
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HARMLESS_HEADERS = {"Accept", "Accept-Encoding", "Accept-Language", "Cache-Control", "Referer", "User-Agent"}
USER_FIELD, PASSWORD_FIELD = "(user)", "(password)"  # in place of the names, which the form itself then gives
_SIGNS_IN = re.compile("auth|cookie|token|key|secret|session", re.IGNORECASE)


def basic_authorization(login: str) -> str:
    return "Basic " + base64.b64encode((login if ":" in login else f"{login}:").encode()).decode()


def _variable(name: str) -> str:
    if not (value := os.environ.get(name, "").strip()):
        raise BlinkError(f"The variable {name} is not set, and the settings take a credential from it.")
    return value


def _with_contact(user_agent: str) -> str:
    """Add the address in BLINK_CONTACT, so that a site's owner can reach whoever runs blink."""
    contact = os.environ.get("BLINK_CONTACT", "").strip()
    if contact and not re.fullmatch("[!-'*-~]+", contact):
        raise BlinkError("BLINK_CONTACT must be one URL or e-mail address, in ASCII.")
    return f"{user_agent} (+{contact})" if contact else user_agent


def _headers(given: Mapping[str, str], from_variables: Mapping[str, str]) -> dict[str, str]:
    headers = {**given, **{name: _variable(variable) for name, variable in from_variables.items()}}
    for name, value in headers.items():
        if not _HEADER_NAME.fullmatch(name) or re.search(r"[\r\n\0]", value):
            raise BlinkError(f"The header {name!r} has a line break in its value, or a name that HTTP does not allow.")
    return {name.title(): value for name, value in headers.items()}


def _own_hosts(start_urls: list[str], allowed_domains: tuple[str, ...]) -> set[str]:
    """Return each `host:port` that gets the site's credentials, with and without `www.`."""
    starts = set(map(netloc_of, start_urls))
    named = starts | {name.lower() for name in allowed_domains}
    return named | {f"www.{name}" for name in named} | {name.removeprefix("www.") for name in starts}


class Credentials:
    """A job's credentials and host rules. The site's own go only to its hosts."""

    def __init__(self, job: Job, proxy: str | None = None) -> None:
        locale = job.crawl.browser.locale
        self.default_headers = {
            "User-Agent": _with_contact(job.crawl.user_agent),
            "Accept": _ACCEPT,
            "Accept-Language": f"{locale},*;q=0.5",
        }
        self._for_site = _headers(job.crawl.browser.extra_http_headers, job.target.auth.headers_env)
        starts = start_addresses(job)
        basic = job.target.auth.basic_env
        if login := _variable(basic) if basic else next((login for _, login in starts if login), ""):
            self._for_site["Authorization"] = basic_authorization(login)
        given = read_login(job)
        if given and given.kind == "basic":
            self._for_site["Authorization"] = basic_authorization(f"{given.name}:{given.secret}")
        elif given and given.kind == "header":
            self._for_site[given.name.title()] = given.secret
        self._rules = [(rule, _headers(rule.headers, rule.headers_env)) for rule in job.link_check.hosts]
        self._own_hosts = _own_hosts([url for url, _ in starts], job.target.allowed_domains)
        self._plain_http = any(url.startswith("http:") for url, _ in starts)
        self._has_site = bool(starts)
        self._proxies = {"all": proxy} if proxy else getproxies()
        self.state = _read_state(job.crawl.browser.storage_state_path)
        self.own_state = self._own_part_of(self.state)
        self._visitor_cookies = Cookies()  # without them, the site would start a session for each request
        self.site_cookies = Cookies()  # sent only where `is_own` allows, so they stay with the site's ports
        self.site_cookies.keep_from_browser(self.own_state["cookies"])
        self.adds_headers = bool(self._for_site) or any(headers for _, headers in self._rules)
        self._cached_rule = lru_cache(maxsize=4096)(self._rule_for)
        self.form = self._form_of(job.target.auth, given)
        self._has_session = bool(self.form) or any(self.own_state.values())
        self._names = {name for url, _ in starts for name in self.private_headers(url)} - _HARMLESS_HEADERS
        self.has_login = self._has_session or not self._names.isdisjoint(("Authorization", "Cookie"))
        self.signed_in = self.has_login or any(map(_SIGNS_IN.search, self._names))
        # Any header of the user's own may be what lets a request change the site.
        self.has_credentials = self.signed_in or bool(self._names)
        self.has_gate = self.is_only_gate = False

    def _own_part_of(self, state: dict[str, Any]) -> dict[str, Any]:
        """Return the cookies and the storage in a browser's state that belong to the site."""
        return {
            "cookies": [cookie for cookie in state["cookies"] if self._is_own_cookie(cookie)],
            "origins": [entry for entry in state["origins"] if self.is_own(entry["origin"])],
        }

    def _form_of(self, auth: Auth, given: SiteLogin | None) -> tuple[str, dict[str, str]] | None:
        """Return the address of the sign-in form, and the value for each of its fields."""
        if given and given.kind == "form":
            return given.form_url, {USER_FIELD: given.name, PASSWORD_FIELD: given.secret}
        if bool(auth.form_url) != bool(auth.form_fields_env):
            raise BlinkError("To sign in, give both the form's address (--login-url) and its fields (--login-field).")
        if not auth.form_url:
            return None
        if not self.is_own(url := resolve(auth.form_url) or ""):
            raise BlinkError(f"The sign-in form {auth.form_url} is not on the site. Use --storage-state for it.")
        return url, {name: _variable(variable) for name, variable in auth.form_fields_env.items()}

    def use_as_gate(self) -> bool:
        """Take basic auth for a gate before the whole site, and not for a user. Return False if there is none."""
        self.has_gate = self._for_site.get("Authorization", "").startswith("Basic ")
        self.is_only_gate = self.has_gate and not self._has_session and self._names == {"Authorization"}
        return self.has_gate

    def is_own(self, url: str) -> bool:
        """Return whether the site's credentials may go there: its own hosts, and never down from HTTPS to HTTP."""
        return self._has_site and netloc_of(url) in self._own_hosts and (self._plain_http or url.startswith("https:"))

    def _is_own_cookie(self, cookie: dict[str, Any]) -> bool:
        domain = "." + cookie["domain"].lstrip(".")
        return any(f".{host_of(f'http://{netloc}')}".endswith(domain) for netloc in self._own_hosts)

    def _rule_for(self, origin: str) -> tuple[HostRule, dict[str, str]] | None:
        """Return the first rule that matches, with the headers that it may send there."""
        for rule, headers in self._rules:
            pattern = rule.match.lower().removeprefix("http://")
            if not any(fnmatch(name, pattern) for name in (host_of(origin), netloc_of(origin))):
                continue
            may_be_plain = rule.match.lower() != pattern or is_loopback(host_of(origin)) or self.is_own(origin + "/")
            if origin.startswith("http:") and not may_be_plain:
                return rule, {name: value for name, value in headers.items() if name in _HARMLESS_HEADERS}
            return rule, headers
        return None

    def private_headers(self, url: str) -> dict[str, str]:
        """Return the headers that only this URL's host may see."""
        rule = self._cached_rule(origin_of(url))
        return {**(self._for_site if self.is_own(url) else {}), **(rule[1] if rule else {})}

    def has_credentials_for(self, url: str) -> bool:
        if self.has_credentials and self.is_own(url):
            return True
        rule = self._cached_rule(origin_of(url)) if self._rules else None
        return rule is not None and not rule[1].keys() <= _HARMLESS_HEADERS

    def host_rule(self, url: str) -> HostRule | None:
        found = self._cached_rule(origin_of(url))
        return found[0] if found else None

    def headers(self, url: str, fetch: "Fetch") -> dict[str, str]:
        """Return the headers that a request has beside the default ones, or in their place."""
        headers: dict[str, str] = {}
        if self.adds_headers:
            for_anyone = (
                _HARMLESS_HEADERS | {"Authorization"} if self.has_gate and self.is_own(url) else _HARMLESS_HEADERS
            )
            private = self.private_headers(url).items()
            headers.update(item for item in private if not fetch.chain.anonymous or item[0] in for_anyone)
            if split_login(url)[1]:
                headers.pop("Authorization", None)  # the link brings its own
        if (jar := self._jar_for(url, fetch.chain)) and (cookies := jar.header(url, headers.get("Cookie", ""))):
            headers["Cookie"] = cookies
        return headers

    def keep_cookies(self, result: HttpResult, fetch: "Fetch") -> None:
        if result.cookies:
            fetch.chain.cookies = fetch.chain.cookies or Cookies()
            (self._jar_for(result.url, fetch.chain) or fetch.chain.cookies).keep(result.url, result.cookies)

    def _jar_for(self, url: str, chain: "Chain") -> Cookies | None:
        if not self.is_own(url):
            return chain.cookies
        if chain.anonymous:
            return self._visitor_cookies
        # A late response must not write the cookies of an ended session over those of the next.
        chain.site_cookies = chain.site_cookies or self.site_cookies
        return chain.site_cookies

    def shares_cookies_with(self, url: str) -> bool:
        """Return whether a browser would send the site's cookies to this other port or scheme of its host."""
        if not self.has_credentials or self.is_own(url):
            return False
        return any(host_of(url) == host_of(f"http://{netloc}") for netloc in self._own_hosts)

    def proxy_for(self, url: str) -> str | None:
        return proxy_for(url, self._proxies) if self._proxies else None


def _read_state(path: str | None) -> dict[str, list[dict[str, Any]]]:
    if not path or not Path(path).exists():
        return {"cookies": [], "origins": []}
    try:
        state = json.loads(Path(path).read_bytes())
        cookies, origins = list(state.get("cookies", [])), list(state.get("origins", []))
        if all(isinstance(c[key], str) for c in cookies for key in ("name", "value", "domain")) and all(
            isinstance(entry["origin"], str) for entry in origins
        ):
            return {"cookies": cookies, "origins": origins}
    except (ValueError, LookupError, TypeError, AttributeError):
        pass
    raise BlinkError(
        f"{path} is not a browser state as Playwright saves it (`playwright open --save-storage FILE URL`)."
    )
