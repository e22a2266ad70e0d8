"""The report that every format is written from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from blink.links.verdicts import Finding, Verdict
from blink.model.pages import Source, template_region
from blink.model.runs import RunStats
from blink.reports.priority import Priority

VISITOR = "visitor"  # the element of a source that only the traffic file knows


class Origin(NamedTuple):
    """The line of a source file from which a link in a built page came."""

    file: str
    line: int


@dataclass(slots=True)
class ReportedLink:
    """One distinct link, with its verdict and the pages that hold it."""

    url: str  # for a local link, the path of its target from the top of the repository
    finding: Finding
    internal: bool
    source_count: int
    sources: list[Source]  # the places that the report lists, which may be only the busiest
    views: int = 0  # the page views of all the pages that hold it, listed or not
    is_local: bool = False  # it leads to a file, and is shown as it is written
    pages: Sequence[str] = ()  # all that hold it, listed or not
    copies: int = 0  # how many of those only repeat another
    # The rest is filled in when the report is presented.
    origins: dict[Source, Origin] = field(default_factory=dict)  # with `--sources`
    source_views: dict[str, int] = field(default_factory=dict)  # by listed page
    priority: Priority | None = None  # of a broken link
    known: bool = False  # the baseline has this fault already
    fails: bool = False  # it fails the run

    @property
    def template_region(self) -> str | None:
        """The part of the site's template that holds the link, if it is on several pages and in none's content."""
        return template_region(self.sources, self.source_count)


class RecognisedSite(NamedTuple):
    """A site whose generator's rules were applied to its sources."""

    generator: str
    config: str
    files: int


@dataclass(slots=True)
class Report:
    """The results of one run."""

    subject: str  # the start URL, or the paths that were checked
    stats: RunStats
    verdict_counts: dict[str, int]  # of all links, listed or not, by verdict
    links: list[ReportedLink]  # those to list; a link that works and has no warning is here only with `--all`
    seconds: float
    orphans: list[str] = field(default_factory=list)  # pages that only a sitemap names
    page_noun: str = "page"  # what `stats.pages` counts: "page" or "file"
    sites: list[RecognisedSite] = field(default_factory=list)
    # The rest is filled in when the report is presented.
    lists_all: bool = False
    max_sources: int = 20
    has_traffic: bool = False
    has_origins: bool = False
    fixed: list[str] | None = None  # broken in the baseline, and no longer; None with no baseline

    def count(self, verdict: Verdict) -> int:
        return self.verdict_counts.get(verdict, 0)

    @property
    def link_count(self) -> int:
        return sum(self.verdict_counts.values())
