"""Choose the proxy for a URL, by the usual variables."""

from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network
from urllib.request import getproxies, proxy_bypass

from blink.links.urls import host_of, netloc_of


def proxy_for(url: str, proxies: Mapping[str, str]) -> str | None:
    """Return the proxy for a web URL, or None for a direct connection. `proxies` is by scheme, as `getproxies` is."""
    proxy = proxies.get(url.partition(":")[0]) or proxies.get("all")
    if not proxy or proxy_bypass(netloc_of(url)):
        return None
    host = host_of(url)
    if any(_covers(entry, host) for entry in getproxies().get("no", "").replace(",", " ").split()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _covers(entry: str, host: str) -> bool:
    """Match the `no_proxy` entries that urllib does not: `*.corp.example`, `10.0.0.0/8` and `::1`."""
    if entry.startswith("*"):
        return host.endswith(entry[1:].lower())
    with suppress(ValueError):
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    return False
