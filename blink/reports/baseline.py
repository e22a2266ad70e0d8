"""The faults of an earlier report, which no longer fail a run."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Self
from urllib.parse import unquote

from blink.errors import BlinkError
from blink.links.redact import is_redacted, redact, without_tags
from blink.links.verdicts import Verdict
from blink.reports.model import Report
from blink.util.files import parse_json, read_text

MAX_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Baseline:
    """The broken and unverified links of an earlier JSON report."""

    broken: dict[str, str]  # URLs, by what is left of them without the report's root
    unverified: frozenset[str]
    has_root: bool  # a list written by hand has none, and its URLs must match whole
    broken_counts: Counter[str]  # links that differ only in a secret share a URL

    @classmethod
    def read(cls, path: Path) -> Self:
        not_a_report = BlinkError(f"{path}: this is not a blink report. Write one with --format json --output FILE.")
        match parse_json(read_text(path, MAX_BYTES), path):
            case {"links": list(links), **rest}:
                root = redact(str(rest.get("root", "")))
            case _:
                raise not_a_report
        by_verdict: dict[str, dict[str, str]] = {Verdict.BROKEN: {}, Verdict.UNVERIFIED: {}}
        broken_counts: Counter[str] = Counter()
        for link in links:
            match link:
                case {"url": str(url), "verdict": str(verdict)}:
                    url = redact(url)
                    if root.startswith("file:") and url.startswith(root):  # as reports of files once named them
                        url = unquote(url.removeprefix(root))
                    by_verdict.get(verdict, {})[identity := without_tags(url.removeprefix(root))] = url
                    if verdict == Verdict.BROKEN:
                        broken_counts[identity] += 1
                case _:
                    raise not_a_report
        return cls(by_verdict[Verdict.BROKEN], frozenset(by_verdict[Verdict.UNVERIFIED]), bool(root), broken_counts)

    def apply(self, report: Report) -> None:
        """Mark the known links of a report that is redacted already."""
        root = root_of(report)
        not_working, unmatched = set(), self.broken_counts.copy()
        for link in report.links:
            identity, verdict = without_tags(link.url.removeprefix(root if self.has_root else "")), link.finding.verdict
            if verdict is not Verdict.OK:
                not_working.add(identity)
            if verdict in (Verdict.BROKEN, Verdict.UNVERIFIED):
                link.known = identity in self.broken or (verdict is Verdict.UNVERIFIED and identity in self.unverified)
            if verdict is Verdict.BROKEN and is_redacted(link.url):
                link.known = unmatched[identity] > 0
                unmatched[identity] -= 1
        # An incomplete run may just not have come to a link.
        gone = [] if report.stats.incomplete else self.broken.keys() - not_working
        report.fixed = sorted(self.broken[identity] for identity in gone)


def root_of(report: Report) -> str:
    """Return the part of internal URLs that differs between copies of a site. The paths of files have none."""
    if report.subject.startswith(("http://", "https://")):
        return "/".join(report.subject.split("/")[:3]) + "/"
    return ""
