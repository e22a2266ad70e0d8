"""Redact a report before it is written."""

from blink.links.redact import redact, redact_finding
from blink.model.pages import redact_source
from blink.reports.model import Report


def redact_report(report: Report, keep_urls: bool = False) -> None:
    """Mask the secrets in a report. Links that differ only in a secret stay apart, each with its own verdict.

    `keep_urls` is for a caller who supplied the links, and finds the results by them.
    """
    report.subject, report.stats = redact(report.subject), report.stats.redacted()
    report.orphans = list(map(redact, report.orphans))
    for link in report.links:
        url = redact(link.url)
        link.finding = redact_finding(link.finding)
        if link.origins:
            link.origins = {redact_source(source, url): origin for source, origin in link.origins.items()}
        link.sources = [redact_source(source, url) for source in link.sources]
        link.source_views = {redact(page): views for page, views in link.source_views.items()}
        if not keep_urls:
            link.url = url
