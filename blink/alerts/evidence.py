"""Collect what an alert shows about a broken link: its pages, its priority, and whether its host is dead."""

import logging
from collections import defaultdict
from collections.abc import Sequence

from blink.errors import BlinkError
from blink.job.model import Job
from blink.links.urls import host_of, is_web, netloc_of, origin_of
from blink.links.verdicts import Reason, Verdict, WarningCode
from blink.model.alerts import Evidence
from blink.reports.from_store import reported_links, shown_url
from blink.reports.priority import Priority
from blink.reports.ranking import prioritize
from blink.reports.traffic import Traffic, traffic_of
from blink.store.db.listing import Listing
from blink.store.queries.link_results import LinkResult, link_results
from blink.store.queries.snapshots import SiteState

log = logging.getLogger(__name__)

_MAX_SOURCES = 5
_REPLACED = WarningCode.CONTENT_REPLACED
_HOST_FAULTS = (Reason.CONNECTION_FAILED, Reason.TLS_ERROR, Reason.PARKED_DOMAIN)
_PAGE_OR_HOST_FAULTS = (Reason.SERVER_ERROR, Reason.BAD_RESPONSE, Reason.STAYS_SILENT)


def evidence_on(job: Job, state: SiteState, broken: Sequence[LinkResult]) -> dict[str, Evidence]:
    """Return the evidence for each of the state's broken or replaced links, by URL."""
    if not broken:
        return {}
    traffic, hosts = _traffic(job), _dead_hosts(state, broken)
    links = reported_links(state, broken, traffic, _MAX_SOURCES)
    prioritize(links, traffic)
    return {
        link.url: Evidence(
            shown_url=shown_url(job, link.url),
            reason=link.finding.reason or _REPLACED,
            message=link.finding.message if link.finding.reason else f"{_REPLACED.sentence} {link.finding.message}",
            http_status=link.finding.http_status,
            suggestion=link.finding.suggestion,
            internal=link.internal,
            dead_host=hosts.get(link.url, ""),
            priority=str(link.priority or Priority.HIGH),
            views=link.views,
            source_count=link.source_count,
            sources=tuple(link.sources[:_MAX_SOURCES]),
        )
        for link in links
    }


def _traffic(job: Job) -> Traffic:
    try:
        return traffic_of(job)
    except (BlinkError, OSError) as error:
        log.warning("Alerts are ranked without traffic: %s", error)
        return Traffic()


def _dead_hosts(state: SiteState, broken: Sequence[LinkResult]) -> dict[str, str]:
    """Map each link on a dead host to that host. A host that returns errors is dead only if no link on it works."""
    hosts: dict[str, str] = {}
    failing: dict[str, list[str]] = defaultdict(list)
    for url, outcome, *_ in broken:
        reason, end = outcome.finding.reason, outcome.finding.final_url or url
        if not is_web(end):
            continue
        if reason is Reason.DNS_FAILURE:
            hosts[url] = host_of(end)
        elif reason in _HOST_FAULTS:
            hosts[url] = netloc_of(end)
        elif reason in _PAGE_OR_HOST_FAULTS:
            failing[origin_of(end)].append(url)
    for origin, urls in failing.items():
        if len(urls) > 1 and not link_results(state, Listing(f"{origin}/", limit=1), among=[Verdict.OK]):
            hosts |= dict.fromkeys(urls, netloc_of(f"{origin}/"))
    return hosts
