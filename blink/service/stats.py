"""Count the service's requests and results since it started."""

import time
import uuid
from collections import Counter
from typing import Any

from blink.links.urls import host_of, resolve
from blink.links.verdicts import Reason
from blink.service.protocol import ProtocolStatus

_MAX_DOMAINS = 10_000
_COUNTS = (
    "IncomingRequests",
    "IncomingStreamRequests",
    "OutgoingRequests",
    "DNSResolutionsFailed",
    "LinkChecksOk",
    "LinkChecksBroken",
    "LinkChecksErrored",
    "LinkChecksDropped",
    "LinkChecksSkipped",
    "CacheHits",
    "CacheMisses",
)
_MAX_HOST_LENGTH = 255  # as in DNS


class Stats:
    """The counters behind `/stats` and `/stats/domains`."""

    def __init__(self) -> None:
        self.instance, self.since = str(uuid.uuid4()), int(time.time())
        self.counts = dict.fromkeys(_COUNTS, 0)
        self._domains: dict[str, Counter[str]] = {}

    def note(self, url: str, outcome: ProtocolStatus, reason: Reason | None = None) -> None:
        status = "errored" if reason is Reason.NETWORK_ERROR else outcome.status
        self.counts[f"LinkChecks{status.title()}"] += 1
        self.counts["DNSResolutionsFailed"] += reason is Reason.DNS_FAILURE
        resolved = resolve(url)
        domain = (host_of(resolved) if resolved else "<bad url>" if "://" in url else "") or "<no domain or protocol>"
        if domain not in self._domains and len(self._domains) >= _MAX_DOMAINS:
            domain = "<others>"
        cause = str(outcome.http_status) if status == "broken" else status
        self._domains.setdefault(domain[:_MAX_HOST_LENGTH], Counter())[
            "dns_resolution_failed" if reason is Reason.DNS_FAILURE else cause
        ] += 1

    def by_domain(self) -> dict[str, Any]:
        return {
            "DomainStats": {
                domain: {
                    "Ok": causes["ok"],
                    "BrokenBecause": {cause: n for cause, n in causes.items() if cause != "ok"},
                }
                for domain, causes in self._domains.items()
            }
        }
