"""Never request what a rule leaves out, such as a link that may change the site."""

from dataclasses import replace

from scrapy import Request

from blink.download.fetch import Fetch, Refused
from blink.links.actions import action_sign
from blink.links.challenges import is_login_url
from blink.middlewares.session import Middleware


class ActionsMiddleware(Middleware):
    """Refuses a hop that the rules skip, and takes the credentials off a chain at a hop that may act."""

    def process_request(self, request: Request) -> None:
        fetch: Fetch | None = request.meta.get("fetch")
        if fetch is None or fetch.is_probe:
            return
        url, rules = request.url, self.session.rules
        is_start = rules.actions.is_start(fetch.url)
        if fetch.chain.redirects:
            if is_start and not action_sign(url, tokens=False) and not is_login_url(url):
                rules.actions.add_start(url)
            if skip := rules.skip(url):
                raise Refused(replace(skip.finding, http_status=fetch.chain.redirects[-1].status, stage="http"))
        elif (rules.actions.acting or not fetch.is_screened) and (skip := rules.skip(url)):
            raise Refused(skip.finding)
        if not (is_start or fetch.is_sign_in) and self.session.credentials.has_credentials_for(url):
            fetch.chain.anonymous |= not rules.actions.trusts(url, fetch.url if fetch.chain.redirects else "")
