"""Which links fail a run, and the exit status that follows."""

from blink.links.verdicts import Verdict
from blink.reports.model import Report

FAIL_ON = ("any", "internal", "never")


def mark_failures(report: Report, strict: bool, fail_on: str) -> None:
    failing = (Verdict.BROKEN, Verdict.UNVERIFIED) if strict else (Verdict.BROKEN,)
    for link in report.links:
        in_scope = fail_on == "any" or (fail_on == "internal" and link.internal)
        link.fails = link.finding.verdict in failing and in_scope and not link.known


def exit_status(report: Report) -> int:
    gaps = report.tally.gaps
    if any(gap.code == "network_down" for gap in gaps):
        return 2
    if any(link.fails for link in report.links):
        return 1
    return 0 if all(gap.chosen for gap in gaps) else 2
