"""Verdicts for a list of URLs."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from blink.crawl.run import Run
from blink.job.model import Job
from blink.links.pages import CheckedLink, CrawledPage, Tally
from blink.links.verdicts import Finding
from blink.runs.process import check_links


class _Findings(dict[str, Finding]):
    """A recorder for a run that crawls nothing."""

    async def known_page(self, url: str) -> None: ...

    async def add_page(self, page: CrawledPage) -> None: ...

    async def finish(self, tally: Tally, orphans: Sequence[str]) -> None: ...

    def add_link(self, link: CheckedLink) -> None:
        self[link.url] = link.finding


def check_urls(
    job: Job, urls: Iterable[str], cache_path: Path | None = None, tally: Tally | None = None
) -> dict[str, Finding]:
    """`urls` are as `resolve` returns them. This runs the reactor, which a process can do once."""
    findings = _Findings()
    check_links(Run(job, findings, cache_path=cache_path, links=list(urls), tally=tally))
    return findings
