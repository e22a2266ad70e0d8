"""A cookie jar that sends each value back exactly as it was set, as a browser does."""

import re
from collections.abc import Iterable, Mapping
from email.message import Message
from http.cookiejar import CookieJar, DefaultCookiePolicy
from types import SimpleNamespace
from typing import Any
from urllib.request import Request

from blink.links.urls import split_login

_UNSENDABLE = re.compile("[\0-\x08\n-\x1f\x7f\ud800-\udfff]")


class Cookies:
    """Cookies by domain and path. aiohttp's jar would rewrite quoted values, and drop a cookie that has no name."""

    def __init__(self) -> None:
        self._jar = CookieJar(DefaultCookiePolicy(strict_ns_domain=DefaultCookiePolicy.DomainStrictNonDomain))
        self._is_used = False  # most sites set no cookie, and a look-up takes time

    def keep(self, url: str, set_cookie_headers: Iterable[str]) -> None:
        """Store the cookies that a response from `url` sets."""
        headers, self._is_used = Message(), True
        for header in set_cookie_headers:
            if not _UNSENDABLE.search(header):
                headers["Set-Cookie"] = header.removeprefix("=")
        response: Any = SimpleNamespace(info=lambda: headers)
        self._jar.extract_cookies(response, _request(url))

    def keep_from_browser(self, cookies: Iterable[Mapping[str, Any]]) -> None:
        """Store the cookies of a browser's state, as Playwright saves them."""
        for cookie in cookies:
            domain = cookie["domain"]
            parts = [f"{cookie['name']}={cookie['value']}", f"Path={cookie.get('path', '/')}"]
            parts += [f"Domain={domain}"] * domain.startswith(".") + ["Secure"] * bool(cookie.get("secure"))
            self.keep(f"https://{domain.lstrip('.')}/", ["; ".join(parts)])

    def for_browser(self) -> list[Any]:
        """Return the cookies as Playwright takes them."""
        return [
            {
                "name": cookie.name,
                "value": cookie.value or "",
                "domain": cookie.domain
                if cookie.domain_specified
                else cookie.domain.replace("localhost.local", "localhost"),
                "path": cookie.path,
                "secure": cookie.secure,
            }
            for cookie in self._jar
        ]

    def header(self, url: str, given: str = "") -> str:
        """Return the Cookie header for `url`. The cookies in `given` come first, and win over those of their names."""
        if not self._is_used:
            return given
        self._jar.add_cookie_header(request := _request(url))
        stored = request.get_header("Cookie", "").split("; ")
        taken = {pair.partition("=")[0].strip() for pair in given.split(";")}
        return "; ".join(filter(None, (given, *(pair for pair in stored if pair.partition("=")[0] not in taken))))


def _request(url: str) -> Request:
    return Request(split_login(url)[0])
