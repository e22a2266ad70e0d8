"""Run the spiders for blink's own commands. Each function but `run_plan` starts the reactor, as a process can once."""

from collections.abc import Iterable
from pathlib import Path

from blink.check.checker import Checker
from blink.check.tracker import LinkTracker
from blink.items import LinkItem
from blink.job.model import Job
from blink.links.verdicts import Finding
from blink.model.runs import RunStats
from blink.runs.dead_links import LinkTexts, search_by_link_text, with_target
from blink.runs.plan import RunPlan
from blink.runs.process import crawler_for, on_reactor
from blink.runs.recorder import Recorder
from blink.spiders.links import LinksSpider
from blink.spiders.site import SiteSpider


async def run_plan(plan: RunPlan) -> None:
    """Carry out a plan on the reactor that is running already."""
    await crawler_for(SiteSpider if plan.links is None else LinksSpider).crawl_async(plan=plan)
    if plan.control.error:
        raise plan.control.error


def run_to_end(plan: RunPlan) -> None:
    on_reactor(lambda: run_plan(plan), plan.control.interrupt)


class _Findings(Recorder):
    def __init__(self, link_texts: LinkTexts) -> None:
        self._link_texts = link_texts
        self.by_url: dict[str, Finding] = {}
        self.moved: dict[str, str] = {}

    async def look_for_moves(self, checker: Checker, tracker: LinkTracker) -> None:
        self.moved = await search_by_link_text(checker, tracker, self._link_texts)

    def add_link(self, link: LinkItem) -> None:
        self.by_url[link.url] = link.finding


def check_urls(
    job: Job,
    urls: Iterable[str],
    cache_path: Path | None = None,
    stats: RunStats | None = None,
    link_texts: LinkTexts = lambda _: {},
) -> dict[str, Finding]:
    """Return the verdict on each URL. They are as `resolve` returns them."""
    findings = _Findings(link_texts)
    run_to_end(RunPlan(job, findings, stats or RunStats(), links=list(urls), cache_path=cache_path))
    return {url: with_target(url, finding, findings.moved) for url, finding in findings.by_url.items()}
