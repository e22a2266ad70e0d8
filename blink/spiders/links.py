"""The spider that checks links and crawls nothing."""

from collections.abc import AsyncIterator
from typing import Any

from scrapy.http import Response

from blink.check.fetch import Read
from blink.check.visit import landing_of
from blink.crawl.errand import Errand
from blink.crawl.run import Run
from blink.spiders.base import RunSpider


class LinksSpider(RunSpider):
    name = "links"

    def open_job(self, job: str, arguments: dict[str, str]) -> Run:
        from blink.recording.runs import open_check

        return open_check(job, **arguments)

    async def errands(self) -> AsyncIterator[Errand]:
        if self.leads:
            await self.run.offer_own_links()
            self.run.outside.no_more()
        async for target in self.run.outside:
            yield Errand(target, Read.PAGE if self.run.ledger.wants_anchors(target) else Read.GLIMPSE)

    def parse(self, response: Response, **_: Any) -> None:
        errand: Errand = response.meta["errand"]
        try:
            visit = response.meta.pop("visit")
            whole = errand.read is Read.PAGE or (
                visit.answer.cut is None and self.run.ledger.wants_anchors(errand.target)
            )
            if not self.run.ledger.land(errand.target, landing_of(visit, whole)):
                self.run.outside.offer(errand.target)
            self.run.outside.done(errand.target)
        except Exception as error:
            self.run.fail(error)
