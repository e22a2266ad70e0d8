"""Keep a crawl out of endless series of addresses."""

from scrapy import Request

from blink.download.fetch import Fetch, Refused
from blink.links.traps import redirect_trap
from blink.links.verdicts import Reason, by_rule
from blink.middlewares.session import Middleware


class TrapsMiddleware(Middleware):
    """Refuses a request for an address of the site that is part of a crawl trap."""

    def process_request(self, request: Request) -> None:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch is None or fetch.is_retry or self.session.rules.actions.is_start(fetch.url):
            return
        trap = None
        if fetch.chain.redirects and self.session.scope.is_internal(request.url):
            trap = redirect_trap(fetch.chain.requested[-1], request.url)
        elif fetch.is_crawled and not fetch.chain.redirects:
            trap = self.session.traps.trap_at(request.url, fetch.trap_step)
        if trap:
            raise Refused(by_rule(Reason.CRAWL_TRAP, f"The crawl was cut off at {trap}."))
