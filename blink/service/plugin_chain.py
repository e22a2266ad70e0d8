"""Check one URL for the service, with each of its plugins in turn."""

import fnmatch
import time
from typing import Any

import re2

from blink.check.checker import Checker
from blink.compat.globs import url_pattern
from blink.download.fetch import BodyLimit
from blink.download.http import PREFIX_BYTES
from blink.download.options import MAX_EXTERNAL_BYTES, SessionOptions
from blink.errors import BlinkError
from blink.job.load import job_from
from blink.job.model import Job
from blink.links.redact import redact, redact_finding
from blink.links.urls import resolve
from blink.links.verdicts import Reason, Verdict
from blink.service.plugins import plugins_from
from blink.service.protocol import ServiceResult, outcome_of
from blink.service.settings import Settings
from blink.service.stats import Stats

_TRY_NEXT_PLUGIN = (403, 404, 405, 408, 502, 503, 504, 528)
_MIN_BODY_BYTES = 8 * PREFIX_BYTES  # a verdict needs this much, however little is searched for patterns
_DEFAULT_OPEN_REQUESTS = 256


def job_of(settings: Settings) -> Job:
    if settings["render"] not in ("auto", "never"):
        raise BlinkError(f"render: expected auto or never, not {settings['render']!r}.")
    if not settings["timeoutSeconds"]:
        raise BlinkError("timeoutSeconds: expected more than 0.")
    accept, pace = settings["acceptHeader"], settings["requestsPerSecondPerDomain"]
    every_host = {"match": "*", "headers": {"Accept": accept} if accept else {}, "requests_per_second": pace or None}
    agent = {"user_agent": settings["userAgent"]} if settings["userAgent"] else {}
    link_check = {
        "request_timeout_seconds": settings["timeoutSeconds"],
        "allow_addresses": list(settings["allowedPrivateTargets"]),
        "allow_actions": [f"^{fnmatch.translate(glob)}" for glob in settings["allowedActionGlobs"]],
        "exclude": [url_pattern(glob) for glob in settings["domainBlacklistGlobs"]],
        "hosts": [every_host] if accept or pace else [],
    }
    return job_from(
        {
            "crawl": {"render_mode": settings["render"], **agent},
            "link_check": link_check,
        }
    )


def session_options(settings: Settings) -> SessionOptions:
    """Return the service's settings for which a job has no key."""
    max_bytes = MAX_EXTERNAL_BYTES
    if settings["searchForBodyPatterns"] and settings["bodyPatterns"] and (limit := settings["limitBodyToNBytes"]):
        max_bytes = min(max(limit, _MIN_BODY_BYTES), max_bytes)
    return SessionOptions(
        max_redirects=settings["maxRedirectsCount"],
        max_open_requests=settings["maxConcurrentHTTPRequests"] or _DEFAULT_OPEN_REQUESTS,
        max_external_bytes=max_bytes,
        proxy=settings["proxy"] or None,
        verifies_tls=not settings["skipCertificateCheck"],
    )


class PluginChain:
    """Tries a URL with each plugin, until one gets a result that another route would not change."""

    def __init__(self, settings: Settings, stats: Stats) -> None:
        self._settings, self._stats = settings, stats
        self._plugins = plugins_from(settings)
        wanted = settings["bodyPatterns"] if settings["searchForBodyPatterns"] else ()
        self._patterns = [(name, _compiled(name, regex)) for name, regex in wanted]

    async def check(self, checker: Checker, written: str) -> ServiceResult:
        url = resolve(written) or written
        started, trace = time.monotonic(), []
        for name, plugin in self._plugins:
            began = time.monotonic()
            result = await plugin(checker, url, BodyLimit.ALL if self._patterns else BodyLimit.PREFIX)
            finding, outcome = result.finding, outcome_of(redact_finding(result.finding), redact(written))
            self._stats.note(written, outcome, finding.reason)
            if finding.reason is Reason.EXCLUDED:
                break
            self._stats.counts["OutgoingRequests"] += finding.stage != "rule"
            step = {"name": name, "code": outcome.http_status, "elapsed_ms": _ms_since(began)}
            trace.append(step | ({"error": outcome.error} if outcome.error else {}))
            if outcome.http_status not in _TRY_NEXT_PLUGIN or finding.verdict is Verdict.SKIPPED:
                break
        body = result.http.body[: self._settings["limitBodyToNBytes"] or None]
        found = [name for name, pattern in self._patterns if pattern.search(body)]
        address = result.http.address if self._settings["enableRequestTracing"] else ""
        return ServiceResult(outcome, finding.verdict, finding.reason, _ms_since(started), found, trace, address)


def _ms_since(start: float) -> int:
    return round((time.monotonic() - start) * 1000)


def _compiled(name: str, regex: str) -> Any:
    """Compile a pattern with RE2, which has Go's syntax and takes linear time on any body."""
    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(regex.encode(), options)
    except re2.error as error:
        raise BlinkError(f"bodyPatterns: the regex of {name} is not valid: {error}.") from None
