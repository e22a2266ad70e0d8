"""The report that every format is written from."""

from dataclasses import dataclass, field

from blink.links.pages import Source, Tally
from blink.links.verdicts import Finding


@dataclass(slots=True)
class ReportedLink:
    url: str
    finding: Finding
    internal: bool
    source_count: int
    sources: list[Source]  # the first `--max-sources`


@dataclass(slots=True)
class Report:
    subject: str  # the start URL, or the paths that were checked
    tally: Tally
    verdict_counts: dict[str, int]  # of all links, listed or not, by verdict
    links: list[ReportedLink]  # without `--all`, no `ok` link that has no warning
    seconds: float
    orphans: list[str] = field(default_factory=list)  # pages that only a sitemap names
