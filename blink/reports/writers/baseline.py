"""The JSON report with only its faults, to keep as a baseline."""

from dataclasses import replace

from blink.links.verdicts import Verdict
from blink.reports.model import Report
from blink.reports.writers import json


def write(report: Report) -> str:
    faults = [link for link in report.links if link.finding.verdict in (Verdict.BROKEN, Verdict.UNVERIFIED)]
    # A baseline is matched by address alone, so one source is enough to show its reader where to look.
    links = [replace(link, sources=link.sources[:1]) for link in sorted(faults, key=lambda link: link.url)]
    return json.write(replace(report, links=links))
