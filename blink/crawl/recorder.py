"""Where a run's results go: to a report for a scan, to the store for a job."""

from collections.abc import Sequence
from typing import Protocol

from blink.links.pages import CheckedLink, CrawledPage, KnownPage, Tally


class Recorder(Protocol):
    """Every method runs on the reactor, and so must not block it."""

    async def known_page(self, url: str) -> KnownPage | None:
        """What an earlier run read at `url`."""

    async def add_page(self, page: CrawledPage) -> None:
        """Called once for each page. Waiting here slows the crawl down; raising ends the run."""

    def add_link(self, link: CheckedLink) -> None:
        """Called once for each distinct link, before or after the pages that hold it.

        Start URLs, and sitemap entries that no page links to, come here too. A link that a stopped run never
        came to is `not_checked`. A crawl that leaves its external links to a later check says `external` of them.
        """

    async def finish(self, tally: Tally, orphans: Sequence[str]) -> None:
        """Called once, last, however the run ends."""
