"""Search for the pages behind a run's dead links, and put what is found into their findings."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from blink.items import CheckedPage
from blink.links.fingerprints import MAX_BYTES
from blink.links.matching import LostPage
from blink.links.scope import looks_like_page
from blink.links.suggestions import with_fragment
from blink.links.urls import is_route, is_web, without_fragment
from blink.links.verdicts import Finding, Reason, Verdict
from blink.model.state import PAGE_IS_GONE

if TYPE_CHECKING:
    from blink.check.checker import Checker
    from blink.check.fetch_result import FetchResult
    from blink.check.tracker import LinkTracker

SEARCH_SECONDS = 300

LinkTexts = Callable[[Collection[str]], Mapping[str, str]]


def checked_page(checker: "Checker", links: list[str], result: "FetchResult") -> CheckedPage | None:
    """Return the page in a result, if it is one of another site and works."""
    links = [url for url in links if not is_route(url)]  # all routes of an app have one address
    if not result.page or result.finding.reason or not result.http.succeeded or not links:
        return None
    is_own = checker.scope.is_internal(checker.targets.of_link(links[0]))
    return None if is_own else CheckedPage(links, result.page.body[:MAX_BYTES])


def lost_address(url: str, finding: Finding) -> str | None:
    """Return what a link has lost: its page, or with the fragment its anchor. It is None if it has lost neither."""
    if is_route(url):
        return None
    if finding.reason is Reason.MISSING_FRAGMENT:
        return url
    return without_fragment(url) if finding.reason in PAGE_IS_GONE else None


def with_target(url: str, finding: Finding, targets: Mapping[str, str | None]) -> Finding:
    """Return a link's finding with the suggestion that `targets` have for what it has lost, if they name that."""
    if finding.verdict is not Verdict.BROKEN or (lost := lost_address(url, finding)) not in targets:
        return finding
    target = targets[lost or ""]
    return replace(finding, suggestion=target and with_fragment(target, url))


def to_search_for(checker: "Checker", tracker: "LinkTracker") -> dict[str, str]:
    """Return the lost pages of other sites and the lost anchors of any, each with one link that leads to it."""
    found: dict[str, str] = {}
    for url, finding in sorted(tracker.dead.items()):
        is_own = checker.scope.is_internal(checker.targets.of_link(url))
        if (
            (lost := lost_address(url, finding))
            and is_web(url)
            and looks_like_page(url)
            and ("#" in lost or not is_own)
        ):
            found.setdefault(lost, url)
    return found


async def search_by_link_text(checker: "Checker", tracker: "LinkTracker", texts_of: LinkTexts) -> dict[str, str]:
    """Return the new address of each lost page that can be found with no fingerprint, if the job asks for that."""
    if checker.job.link_check.find_moved != "all" or not (links := to_search_for(checker, tracker)):
        return {}
    from blink.check.page_search import PageSearch

    texts = texts_of(list(links.values()))
    lost = (LostPage(address, link_text=texts.get(url, "")) for address, url in links.items())
    result = await PageSearch(checker, tracker.redirects()).run(lost, SEARCH_SECONDS)
    if result.unfinished:
        note = f"The search for moved pages was cut short for {len(result.unfinished):,} of the dead links."
        checker.session.stats.notes.append(note)
    return {url: match.target for url, match in result.matches.items()}
