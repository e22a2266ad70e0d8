"""Tell whether hosts that did not respond are down, or blink's own network is."""

import asyncio
import time
from collections.abc import Callable

from blink.download.fetch import Download, Fetch, ProxyOverride
from blink.links.response import HttpResult, NetworkError
from blink.links.urls import host_of, origin_of

_OWN_ERRORS = (NetworkError.OWN_NETWORK, NetworkError.NO_DNS_RESPONSE)
UNREACHED = (
    *_OWN_ERRORS,
    NetworkError.PROXY_GAVE_UP,
    NetworkError.NO_SUCH_HOST,
    NetworkError.REFUSED,
    NetworkError.TIMEOUT,
)
_REFERENCE_HOSTS = 3
_TOO_MANY_TO_BE_CHANCE = 5
_MAX_UNREACHED = 1000  # hosts that are remembered, which bounds the memory that a long outage takes


class NetworkMonitor:
    """Watches which hosts respond. In doubt, it requests again from those that responded last."""

    def __init__(self, download: Download, is_internal: Callable[[str], bool]) -> None:
        self._download, self._is_internal = download, is_internal
        self._reference_hosts: dict[str, tuple[str, str | None]] = {}  # a URL of each, and its proxy
        self._responded_at = 0.0
        self._site_responded = False
        self._unreached: dict[str, NetworkError] = {}  # since the last response

    def record(self, result: HttpResult, proxy: str | None, started: float) -> None:
        if result.error in UNREACHED:
            if started > self._responded_at and len(self._unreached) < _MAX_UNREACHED:
                self._unreached[origin_of(result.url)] = result.error
        elif result.status is None:
            return
        elif result.address.startswith(("127.", "[::1]")) and self._is_internal(result.url):
            self._site_responded = True  # which says nothing of the network
        else:
            self._responded_at = time.monotonic()
            self._unreached.clear()
            origin = origin_of(result.url)
            self._reference_hosts.pop(origin, None)
            self._reference_hosts[origin] = result.url, proxy
            if len(self._reference_hosts) > _REFERENCE_HOSTS:
                del self._reference_hosts[next(iter(self._reference_hosts))]

    @property
    def has_reached_a_host(self) -> bool:
        return bool(self._reference_hosts)

    async def is_down(self) -> bool:
        if not self._unreached:
            return False
        if references := [entry for origin, entry in self._reference_hosts.items() if origin not in self._unreached]:
            probes = (Fetch(url, proxy_override=ProxyOverride(proxy), is_probe=True) for url, proxy in references)
            requests = [asyncio.ensure_future(self._download(probe)) for probe in probes]
            try:
                for result in asyncio.as_completed(requests):
                    if (await result).status is not None:
                        return False
            finally:
                for task in requests:
                    task.cancel()
            return True
        own = sum(error in _OWN_ERRORS for error in self._unreached.values())
        if own == len(self._unreached) or own > 1:
            return True
        # A refusal comes from the other end, so the way there is open, unless nothing at all responds.
        hosts = {
            host_of(o)
            for o, error in self._unreached.items()
            if error is not NetworkError.REFUSED or not self._site_responded
        }
        return len(hosts) >= (_TOO_MANY_TO_BE_CHANCE if self._site_responded else 3)
