"""The ways by which a URL is tried, one after the other: with a proxy, without one, or as a PAC script says."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace

from blink.check.checker import Checker
from blink.check.fetch_result import FetchResult
from blink.download.fetch import BodyLimit, ProxyOverride
from blink.errors import BlinkError
from blink.links.urls import host_of, is_web
from blink.links.verdicts import Finding, Reason
from blink.service.downloads import download
from blink.service.settings import Settings

Plugin = Callable[[Checker, str, BodyLimit], Awaitable[FetchResult]]


def plugins_from(settings: Settings) -> list[tuple[str, Plugin]]:
    made = []
    for name in settings["urlCheckerPlugins"] or ("urlcheck",):
        if name == "urlcheck-noproxy" and not settings["proxy"]:
            raise BlinkError("urlCheckerPlugins: urlcheck-noproxy needs proxy to be set. Use urlcheck alone.")
        if name != "urlcheck-pac" and name not in _PLUGINS:
            raise BlinkError(f"urlCheckerPlugins: {name} is none of urlcheck, urlcheck-noproxy and urlcheck-pac.")
        made.append((name, _PLUGINS.get(name) or _by_script(settings["pacScriptURL"])))
    return made


def _by_script(script_url: str) -> Plugin:
    try:
        from pypac.parser import MalformedPacError, PACFile
    except ImportError:
        raise BlinkError(
            "urlCheckerPlugins: urlcheck-pac needs the pac extra. Install blink with `pip install '.[pac]'`."
        ) from None

    if not script_url:
        raise BlinkError("urlCheckerPlugins: urlcheck-pac needs pacScriptURL to be set.")
    try:
        script = PACFile(download("pacScriptURL", script_url).decode("utf-8-sig", errors="replace"))
    except MalformedPacError as error:
        raise BlinkError(f"pacScriptURL: that is not a PAC script: {error}") from None
    one_at_a_time = asyncio.Lock()

    async def check(checker: Checker, url: str, body_limit: BodyLimit) -> FetchResult:
        if not is_web(url) or checker.skip(url):
            return await checker.check(url)
        try:
            async with one_at_a_time:  # the script may wait for DNS, and has one interpreter
                choice = await asyncio.to_thread(script.find_proxy_for_url, url, host_of(url))
        except Exception as error:  # it is the operator's JavaScript, and may raise anything
            return FetchResult.without_request(
                url, Finding().because(Reason.NETWORK_ERROR, f"The PAC script failed: {error}")
            )
        kind, _, address = str(choice).split(";")[0].strip().partition(" ")
        scheme = {"PROXY": "http", "HTTP": "http", "HTTPS": "https"}.get(kind.upper())
        return await checker.check(url, body_limit, ProxyOverride(f"{scheme}://{address.strip()}" if scheme else None))

    return check


async def _usual(checker: Checker, url: str, body_limit: BodyLimit) -> FetchResult:
    return await checker.check(url, body_limit)


async def _direct(checker: Checker, url: str, body_limit: BodyLimit) -> FetchResult:
    return await checker.check(url, body_limit, ProxyOverride(None))


def _fixed_result(finding: Finding, slow_host: str | None = None) -> Plugin:
    async def check(_: Checker, url: str, __: BodyLimit) -> FetchResult:
        await asyncio.sleep(1 if slow_host and slow_host in host_of(url) else 0)
        return FetchResult.without_request(url, finding)

    return check


_FINE = Finding(http_status=200)
_PLUGINS: dict[str, Plugin] = {
    "urlcheck": _usual,
    "urlcheck-noproxy": _direct,
    # The protocol has these for its clients' own tests. They send no request.
    "_always_ok": _fixed_result(_FINE),
    "_always_bad": _fixed_result(replace(_FINE, http_status=500).because(Reason.SERVER_ERROR)),
    "_ok_after_1s_on_delay.com": _fixed_result(_FINE, slow_host="delay.com"),
}
