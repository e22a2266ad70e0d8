"""What a run is to do. A plan is made before Scrapy has loaded."""

from collections.abc import Callable, Collection, Container, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple, Protocol

from blink.control import RunControl
from blink.download.options import SessionOptions
from blink.items import LinkItem
from blink.job.model import Job
from blink.links.verdicts import Finding, WarningCode
from blink.model.runs import IncompleteReason, RunStats
from blink.runs.recorder import Recorder


class PageBatch(NamedTuple):
    pages: Sequence[str] = ()
    settled_links: Collection[str] = ()  # of those pages, which need no request


class Retest(Protocol):
    """Chooses the pages and links of a run that looks at a small part of a site."""

    def started(self, starts: list[Finding | None]) -> None:
        """Take the verdicts on the start URLs, which show whether the site is up."""

    async def next_pages(self) -> PageBatch:
        """Return the pages to read next, once those before them are recorded. An empty batch is the end."""

    async def links_left(self) -> Sequence[str]:
        """Return the links to check, whether or not a page that was read holds them."""


@dataclass
class RunPlan:
    """A job, where its results go, and what this run of it takes from earlier ones."""

    job: Job
    recorder: Recorder
    stats: RunStats = field(default_factory=RunStats)
    options: SessionOptions = field(default_factory=SessionOptions)
    links: Sequence[str] | None = None  # makes it a check of these links, with no crawl
    carried: Sequence[LinkItem] = ()  # the last verdicts on the links that a check must not request
    extra_links: Sequence[str] = ()  # to check though no page holds them
    warned: Mapping[str, Collection[WarningCode]] = field(default_factory=dict)  # by an earlier crawl
    retest: Retest | None = None  # limits a crawl to the pages and links that this names
    read_order: Sequence[str] = ()  # addresses to request first, for a crawl that goes on where the last one stopped
    check_external: bool = True
    cache_path: Path | None = None
    uncached: Container[str] = ()  # links to request even if the cache has a verdict
    views_of: Callable[[str], int] = lambda _: 0

    def __post_init__(self) -> None:
        self.control = RunControl(self.stats)

    @property
    def failure(self) -> str | None:
        """The reason why a job's run must exit with 2, if there is one."""
        return self.stats.message_for(IncompleteReason.INTERRUPTED, IncompleteReason.FAILED, IncompleteReason.ROBOTS)
