"""Obey the site's robots.txt."""

import logging

from scrapy import Request

from blink.download.fetch import Fetch, Refused
from blink.middlewares.session import Middleware

logger = logging.getLogger(__name__)


class RobotsMiddleware(Middleware):
    """Refuses a request to the site that its robots.txt forbids. Other hosts' links are checked, not crawled."""

    async def process_request(self, request: Request) -> None:
        session = self.session
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch and fetch.screen and (refusal := await fetch.screen(request.url)):
            raise Refused(refusal)
        if fetch is None or fetch.is_probe or not fetch.obeys_robots:
            return
        if session.robots is None or not session.scope.is_internal(request.url):
            return
        if refusal := await session.robots.refusal(request.url, session.rules.actions.is_start(fetch.url)):
            if not fetch.is_screened:  # no report will say it
                logger.warning("robots.txt forbids %s. To request it, add -s ROBOTSTXT_OBEY=False.", request.url)
            raise Refused(refusal)
