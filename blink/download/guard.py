"""The address guard. It stands between a name and the socket, so it sees the address that is really used."""

import asyncio
import errno
import socket
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from ipaddress import ip_address
from typing import Any

from aiohttp.abc import AbstractResolver, ResolveResult

from blink.job.start_url import is_loopback
from blink.links.addresses import AddressPolicy, is_private

_REMEMBER_SECONDS = 60
_MAX_NAMES = 10_000


class BlockedAddress(OSError):
    """The host has no address that blink may connect to."""


@lru_cache(maxsize=1024)
def is_literal(host: str) -> bool:
    if not host[-1:].isdigit() and ":" not in host:
        return False
    with suppress(ValueError):
        return bool(ip_address(host).version)
    return False


class Guard(AbstractResolver):
    """Resolves names, and returns only the addresses that the policy permits."""

    def __init__(self, policy: AddressPolicy, site_is_trusted: bool = True) -> None:
        self.policy, self._site_is_trusted = policy, site_is_trusted
        self._lookups: dict[str, tuple[float, asyncio.Future[list[str]]]] = {}

    async def trust_site(self, host: str) -> None:
        """Let a site that is itself on a private network link within it. An untrusted one reaches only loopback."""
        if not self._site_is_trusted:
            self.policy.site_is_local |= is_loopback(host)
            return
        with suppress(OSError):
            self.policy.site_is_private |= all(map(is_private, await self.look_up(host)))

    async def addresses(self, host: str) -> list[str]:
        found = await self.look_up(host)
        permitted = [address for address in found if self.policy.permits(host, address)]
        if not permitted:
            raise BlockedAddress(0, f"allow {found[0]} with --allow-address")
        return permitted

    async def check_for_proxy(self, host: str) -> None:
        """Refuse a host that is known to be private. A proxy picks the address itself, and may know other names."""
        with suppress(socket.gaierror):
            await self.addresses(host)

    async def look_up(self, host: str) -> list[str]:
        if is_literal(host):
            return [host]
        if host.rstrip(".").endswith(".localhost"):
            return ["127.0.0.1"]  # as in browsers, whatever the system's resolver says
        started, lookup = self._lookups.get(host) or (0, None)
        if lookup is None or time.monotonic() - started > _REMEMBER_SECONDS or (lookup.done() and lookup.exception()):
            if len(self._lookups) > _MAX_NAMES:
                self._lookups.clear()
            lookup = _in_own_thread(host)
            self._lookups[host] = time.monotonic(), lookup
        return await asyncio.shield(lookup)

    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_UNSPEC) -> list[ResolveResult]:
        return [
            ResolveResult(
                hostname=host,
                host=address,
                port=port,
                family=socket.AF_INET6 if ":" in address else socket.AF_INET,
                proto=0,
                flags=socket.AI_NUMERICHOST,
            )
            for address in await self.addresses(host)
        ]

    async def close(self) -> None:
        self._lookups.clear()


def _getaddrinfo(host: str) -> Sequence[tuple[Any, ...]]:
    try:
        return socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)
    except socket.gaierror:
        # A resolver that cannot open a file says that the name does not exist. This raises the true cause.
        socket.socket().close()
        raise


def _in_own_thread(host: str) -> asyncio.Future[list[str]]:
    """Resolve a name in a new thread. In a pool, a few slow names would hold up every new host."""
    loop = asyncio.get_running_loop()
    lookup: asyncio.Future[list[str]] = loop.create_future()
    lookup.add_done_callback(lambda done: done.exception())  # whoever asked may have timed out and left

    def work() -> None:
        with suppress(RuntimeError):  # the loop has closed
            try:
                found = _getaddrinfo(host)
            except (OSError, UnicodeError) as error:
                unusable = socket.gaierror(socket.EAI_NONAME, "not a valid host name")
                loop.call_soon_threadsafe(lookup.set_exception, error if isinstance(error, OSError) else unusable)
            else:
                loop.call_soon_threadsafe(lookup.set_result, list(dict.fromkeys(str(entry[4][0]) for entry in found)))

    try:
        threading.Thread(target=work, daemon=True).start()
    except RuntimeError:
        lookup.set_exception(OSError(errno.EAGAIN, "no thread can be started"))
    return lookup
