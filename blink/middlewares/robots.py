"""Answers for an address that robots.txt forbids, so that it is never requested."""

from scrapy import Request
from scrapy.exceptions import IgnoreRequest
from scrapy.http import Response

from blink.check.visit import Visit
from blink.crawl.run import Stopped
from blink.links.verdicts import Reason, by_rule
from blink.middlewares.site_policy import SitePolicy
from blink.middlewares.visit import answered


class ObeyRobots(SitePolicy):
    async def process_request(self, request: Request) -> Response | None:
        try:
            with self.site.run.stoppable():
                allowed = await self.site.robots.allows(request.url)
        except Stopped:
            raise IgnoreRequest from None
        return None if allowed else answered(request, Visit.without_request(request.url, by_rule(Reason.ROBOTS)))
