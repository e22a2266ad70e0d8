"""After a signed-in crawl, follow the site's public pages as a visitor would."""

import asyncio
from collections.abc import Iterable

from blink.check.checker import Checker
from blink.check.login import CLOSED
from blink.check.tracker import LinkTracker
from blink.links.action_rules import Access

_AT_ONCE = 32


async def visit_anonymously(checker: Checker, tracker: LinkTracker, starts: Iterable[str]) -> None:
    """Warn of each link on a public page that worked only with the credentials. Any such link proves the login."""
    session, due = checker.session, list(starts)
    seen, starts = set(due), set(due)
    while due:
        batch, due = due[:_AT_ONCE], due[_AT_ONCE:]
        for url, result in zip(batch, await asyncio.gather(*(checker.load(url, True) for url in batch)), strict=True):
            if result.finding.reason in CLOSED:
                checker.login.is_proven = True
                if url not in starts:
                    tracker.signed_in_only.add(url)
            elif result.page and not result.finding.reason and session.scope.is_crawled(result.http.url):
                targets = dict.fromkeys(map(session.targets.of_link, result.page.links))
                access = session.rules.actions.access
                new = [to for to in targets if to not in seen and access.get(to) is Access.CREDENTIALS]
                seen.update(new)
                due += filter(tracker.works, new)
