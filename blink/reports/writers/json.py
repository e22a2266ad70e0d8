"""The report for scripts. It is also what a baseline is read from, and what a template is given."""

import json
from typing import Any

from blink import __version__
from blink.links.verdicts import Verdict
from blink.reports import wording
from blink.reports.baseline import root_of
from blink.reports.model import Report, ReportedLink
from blink.util.clock import iso


def write(report: Report) -> str:
    """Write one link on each line: it diffs well, and an indented dump would lose the fast encoder."""
    content = document(report)
    links = ",".join(f"\n    {json.dumps(link)}" for link in content.pop("links"))
    head = json.dumps(content, indent=2).removesuffix("\n}")
    return f'{head},\n  "links": [{links}\n  ]\n}}\n'


def document(report: Report) -> dict[str, Any]:
    stats = report.stats
    return {
        "version": __version__,
        "subject": report.subject,
        "root": root_of(report),
        "summary": {
            "pages": stats.pages,
            "links": report.link_count,
            **{verdict.value: report.count(verdict) for verdict in Verdict},
            "complete": not stats.incomplete,
            "incomplete": [entry._asdict() for entry in stats.incomplete],
            "failing": sum(link.fails for link in report.links),
            "seconds": round(report.seconds, 3),
            "link_instances": stats.link_instances,
            "requests": stats.requests,
            "cache_hits": stats.cache_hits,
            "pages_rendered": stats.pages_rendered,
            "ignored": stats.ignored,
            "notes": wording.notes(report),
        },
        "sites": [site._asdict() for site in report.sites],
        "unread": [family._asdict() for family in stats.unread],
        "orphans": report.orphans,
        "mended": report.fixed or [],
        "links": [_link(link, report) for link in report.links],
    }


def _link(link: ReportedLink, report: Report) -> dict[str, Any]:
    finding = link.finding
    sources = [source.as_json() for source in link.sources]
    if report.has_origins:
        for source, entry in zip(link.sources, sources, strict=True):
            entry["file"], entry["file_line"] = link.origins.get(source, (None, None))
    if report.has_traffic:
        for entry in sources:
            entry["views"] = link.source_views.get(entry["page"], 0)
    return {
        "url": link.url,
        "verdict": finding.verdict.value,
        "reason": finding.reason and finding.reason.value,
        "message": finding.message,
        "http_status": finding.http_status,
        "final_url": finding.final_url or link.url,
        "internal": link.internal,
        "redirects": [redirect._asdict() for redirect in finding.redirects],
        "warnings": [warning.value for warning in finding.warnings],
        "suggestion": finding.suggestion,
        "cached_at": iso(finding.checked_at),
        "priority": link.priority and link.priority.value,
        "views": link.views if report.has_traffic else None,
        "known": link.known,
        "fails": link.fails,
        "template": link.template_region,
        "source_count": link.source_count,
        "sources": sources,
    }
