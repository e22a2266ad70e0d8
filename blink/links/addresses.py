"""Which network addresses a link may lead blink to."""

from collections.abc import Iterable
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_address, ip_network

from blink.errors import BlinkError

Address = IPv4Address | IPv6Address

_NAT64 = ip_network("64:ff9b::/96")
# Cloud metadata services that lie outside the link-local ranges.
_METADATA = (ip_address("fd00:ec2::254"), ip_address("100.100.100.200"), ip_address("192.0.0.192"))


@lru_cache(maxsize=1024)
def _unwrapped(text: str) -> Address:
    """Return the IPv4 address that an IPv6 one embeds, or else the address itself."""
    address = ip_address(text.partition("%")[0])
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(int(address) & 0xFFFFFFFF)
    return address.ipv4_mapped or address.sixtofour or address


def is_private(address: str) -> bool:
    return not _unwrapped(address).is_global


@lru_cache(maxsize=1024)
def _is_never_a_site(address: str) -> bool:
    target = _unwrapped(address)
    return target.is_link_local or target.is_multicast or target in _METADATA


class AddressPolicy:
    """Permits public addresses, and the private ones that the user allowed."""

    def __init__(self, allowed: Iterable[str] = ()) -> None:
        """Permit the host names, addresses and CIDR ranges in `allowed`, though they are private."""
        self.site_is_private = self.site_is_local = False
        self._hosts: set[str] = set()
        self._networks: list[IPv4Network | IPv6Network] = []
        for entry in allowed:
            try:
                self._networks.append(ip_network(entry.strip("[]"), strict=False))
            except ValueError:
                if "/" in entry or ":" in entry:
                    raise BlinkError(f"{entry} is neither a host name nor a range such as 10.0.0.0/8.") from None
                self._hosts.add(entry.lower().rstrip("."))

    def permits(self, host: str, address: str) -> bool:
        target = _unwrapped(address)
        if host.rstrip(".") in self._hosts or any(target in network for network in self._networks):
            return True
        if _is_never_a_site(address):
            return False
        return self.site_is_private or target.is_global or (self.site_is_local and target.is_loopback)
