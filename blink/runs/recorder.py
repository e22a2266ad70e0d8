"""The interface that takes a run's results: a report does so for a scan, and the store for a job."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol

from blink.items import CheckedPage, LinkItem, PageItem
from blink.links.action_rules import Access
from blink.model.runs import RunStats

if TYPE_CHECKING:
    from blink.check.checker import Checker
    from blink.check.tracker import LinkTracker


@dataclass(slots=True)
class SiteSummary:
    """What a crawl knows of the site only at its end."""

    orphans: Sequence[str] = ()  # the pages that a sitemap lists and no page links to
    sitemap_of: Mapping[str, str] = field(default_factory=dict)  # for each address that only a sitemap led to
    listed: Collection[str] = ()  # every page that the sitemaps list
    read_all_sitemaps: bool = False  # so that a page which is not listed has left them
    access: Mapping[str, Access] = field(default_factory=dict)  # what each address may be sent, where that matters


class Listener(Protocol):
    """Is told of a job's results as they come, for a terminal to show."""

    def page_read(self, page: PageItem, stats: RunStats) -> None: ...

    def link_checked(self, link: LinkItem, is_failure: bool) -> None:
        """Take a verdict. With `is_failure`, the link is broken or unverified, and no ignore rule covers it."""

    def run_ended(self, summary_lines: Sequence[str]) -> None: ...


class Recorder:
    """Takes a run's results. Every method runs on the reactor, and so must not block it."""

    async def add_page(self, page: PageItem) -> None:
        """Take one page. Waiting here slows the crawl down; raising ends the run."""

    def add_link(self, link: LinkItem) -> None:
        """Take one distinct link, before or after the pages that hold it.

        Start URLs, and sitemap entries that no page links to, come here too. A link that a stopped run never
        came to is `not_checked`. A crawl that leaves its external links to a later check says `external` of them.
        """

    async def add_checked_page(self, page: CheckedPage) -> None:
        """Take an external page, before the links to it. Waiting here slows the check down."""

    async def look_for_moves(self, checker: "Checker", tracker: "LinkTracker") -> None:
        """Make the requests that show where lost pages went, once every link has a verdict. A stop cancels it."""

    async def finish(self, stats: RunStats, summary: SiteSummary) -> None:
        """End the run. This is called once, last, however it ends."""
