"""What a run and its writer process tell each other. None of it needs SQLAlchemy, which is slow to load."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from blink.items import CheckedPage, LinkItem, PageItem
from blink.links.action_rules import Access
from blink.links.verdicts import WarningCode
from blink.model.runs import RunStats
from blink.runs.recorder import SiteSummary
from blink.store.history.outlines import PackedPage
from blink.store.state.ignore_matching import IgnoreRule


class SiteMemory(NamedTuple):
    """What any run takes from earlier ones."""

    worked: set[str]  # the site's addresses that worked when they were last requested
    broken: set[str]  # pages, whether the site's or not, to which a link is broken
    sizes: Mapping[str, int | None]  # as in `KnownSite`
    access: Mapping[str, Access]
    robots_copies: dict[str, str]
    rules: list[IgnoreRule]


class StartedCrawl(NamedTuple):
    """A crawl that has been started in the store."""

    number: int
    is_resumed: bool
    memory: SiteMemory
    # They come at once, and stay packed: a query for each page would cost more than the request that it saves.
    known: dict[str, PackedPage]
    failing: set[str]
    read_order: Sequence[str]
    concurrency: int | None


class StartedCheck(NamedTuple):
    """A link check that has been started in the store."""

    number: int
    crawl: int
    memory: SiteMemory
    links: list[str]  # the most urgent first
    carried: list[LinkItem]  # this and the next as in `RunPlan`
    warned: Mapping[str, Collection[WarningCode]]


class WriteBatch(NamedTuple):
    """Results to store."""

    pages: Sequence[PageItem]
    links: Sequence[LinkItem]
    stats: RunStats
    last: bool = False
    summary: SiteSummary | None = None  # of a crawl, in the last batch
    checked_pages: Sequence[CheckedPage] = ()


class LogLine(NamedTuple):
    """A log record of the writer's, for the run to log as its own."""

    logger: str
    level: int
    message: str
