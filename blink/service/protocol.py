"""A verdict in the words of the link-checker-service protocol."""

import json
import time
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from blink.links.verdicts import Finding, Reason, Verdict

NO_RESPONSE = 528
TIMEOUT = 502

quoted = json.encoder.encode_basestring_ascii


class ProtocolStatus(NamedTuple):
    """The status, HTTP status and error text that the protocol gives a URL."""

    status: str
    http_status: int
    error: str


def outcome_of(finding: Finding, url: str) -> ProtocolStatus:
    code = finding.http_status
    match finding.verdict, finding.reason:
        case Verdict.OK, _:
            return ProtocolStatus("ok", code if code and code < 300 else 200, "")
        case _, Reason.EXCLUDED:
            return ProtocolStatus("skipped", NO_RESPONSE, "url was blacklisted")
        case _, Reason.PRIVATE_ADDRESS:
            error = "The address is private. To permit it, list it in allowedPrivateTargets or --allow-address."
            return ProtocolStatus("skipped", NO_RESPONSE, error)
        case Verdict.SKIPPED, _:
            return ProtocolStatus("skipped", NO_RESPONSE, finding.message)
        case _, Reason.TIMEOUT:
            return ProtocolStatus("broken", TIMEOUT, finding.message)
        case Verdict.UNVERIFIED, Reason.LOGIN_REQUIRED | Reason.FRAGMENT_UNCHECKED if code and code < 300:
            return ProtocolStatus("ok", code, "")
        case Verdict.UNVERIFIED, reason if reason is not Reason.NETWORK_ERROR:
            return ProtocolStatus("skipped", code or 429, finding.message)
    if code is None or finding.reason in (Reason.REDIRECT_LOOP, Reason.INVALID_URL):
        return ProtocolStatus("broken", NO_RESPONSE, finding.message)
    return ProtocolStatus("broken", code, f"{code} status on url '{url}'" if code >= 300 else finding.message)


@dataclass
class ServiceResult:
    """The result of checking one URL for the service."""

    outcome: ProtocolStatus
    verdict: Verdict = Verdict.SKIPPED
    reason: Reason | None = Reason.NOT_CHECKED
    elapsed_ms: int = 0
    patterns: list[str] = field(default_factory=list)
    trace: list[dict[str, Any]] = field(default_factory=list)
    remote_addr: str = ""
    timestamp: int = field(default_factory=lambda: int(time.time()))

    @cached_property
    def packed(self) -> str:
        """The JSON object without its start, which holds the caller's `url` and `context`. The cache keeps this."""
        fields = {
            **self.outcome._asdict(),
            "timestamp": self.timestamp,
            "elapsed_ms": self.elapsed_ms,
            "body_patterns_found": self.patterns,
            "check_trace": self.trace,
            **({"remote_addr": self.remote_addr} if self.remote_addr else {}),
            "verdict": self.verdict,
            "reason": self.reason,
        }
        return json.dumps(fields, separators=(",", ":"))[1:]

    def for_the_shell(self) -> dict[str, Any]:
        return {
            "Status": self.outcome.status.title(),
            "Code": self.outcome.http_status,
            "Error": self.outcome.error or None,
            "FetchedAtEpochSeconds": self.timestamp,
            "BodyPatternsFound": self.patterns,
            "RemoteAddr": self.remote_addr,
            "CheckerTrace": [
                {
                    "Name": step["name"],
                    "Code": step["code"],
                    "ElapsedMs": step["elapsed_ms"],
                    "Error": step.get("error", ""),
                }
                for step in self.trace
            ],
            "ElapsedMs": self.elapsed_ms,
            "Verdict": self.verdict,
            "Reason": self.reason,
        }


def dropped(why: str) -> ServiceResult:
    return ServiceResult(ProtocolStatus("dropped", NO_RESPONSE, why))


def entry_json(url: str, context: str, packed: str) -> str:
    return f'{{"url":{quoted(url)},"context":{quoted(context)},{packed}'
