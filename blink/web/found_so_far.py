"""The broken links that a run has found while it is still running."""

from collections.abc import Container
from typing import NamedTuple

from blink.model.pages import Source
from blink.store.queries.link_results import results_by_number
from blink.store.queries.page_links import positions_on
from blink.web.snapshot import Results

_SHOWN = 20


class FoundLink(NamedTuple):
    number: int
    url: str
    message: str
    source: Source | None


def found_so_far(run: Results, known: Container[int]) -> list[FoundLink]:
    """Return the latest of a run's broken links that are not `known`.

    The site's own dead pages get their verdicts only when the crawl ends, so they are taken from its failed requests.
    """
    dead = (page for page in run.unread_pages if page.http_status in (404, 410) and page.number not in known)
    found = {page.number: (page.url, page.message) for page in dead}
    latest = sorted(link for link in run.broken if link not in known)[-_SHOWN:]
    for link, result in results_by_number(run.snapshot, latest).items():
        found[link] = result.url, result.outcome.finding.message
    weights = run.weights(sorted(found, reverse=True)[:_SHOWN])
    positions = positions_on(run.snapshot, {weight.first_page for weight in weights.values()}, weights)
    return [
        FoundLink(link, *found[link], positions.get(weight.first_page, {}).get(link))
        for link, weight in weights.items()
    ]
