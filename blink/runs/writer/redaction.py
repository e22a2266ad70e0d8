"""Redact the pages and links of a run before they are stored."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter

from blink.items import LinkItem, PageItem
from blink.links.redact import is_redacted, redact, redact_finding
from blink.links.verdicts import Finding, Reason, Verdict
from blink.model.pages import Source, redact_source
from blink.store.db.packing import pack, unpack


class RunRedactor:
    """Redacts a run's items, and merges those whose URLs differ only in a secret, which are one in the store."""

    def __init__(self) -> None:
        self._severities: dict[str, int] = {}
        self._page_links: dict[str, bytes] = {}  # packed: a site may put a session id in every URL

    def links(self, links: Sequence[LinkItem]) -> Iterator[LinkItem]:
        """Yield each link redacted, unless a result that is as bad has gone out under the same URL."""
        findings: dict[int, Finding] = {}  # by identity: most links share theirs with many others
        joined = "\n".join(link.url for link in links)
        has_none = redact(joined) == joined  # one search clears most batches
        for clear_url, finding, internal in links:
            url = clear_url if has_none else redact(clear_url)
            if is_redacted(url):
                if _severity(finding) <= self._severities.get(url, -1):
                    continue
                self._severities[url] = _severity(finding)
            if id(finding) not in findings:
                findings[id(finding)] = redact_finding(finding)
            yield LinkItem(url, findings[id(finding)], internal)

    def page(self, page: PageItem) -> PageItem | None:
        """Return the page redacted but for its body, or None if it failed and one with the same URL loaded."""
        url, script_links = redact(page.url), _redact_all(page.script_links)
        links = page.outline.links if page.body is None else _redact_all(page.outline.links)  # those are from the store
        if is_redacted(url):
            if earlier := self._page_links.get(url):
                if page.finding.verdict is not Verdict.OK:
                    return None
                links = tuple(dict.fromkeys((*links, *unpack(earlier))))
            if page.finding.verdict is Verdict.OK:
                self._page_links[url] = pack(links + script_links)
        marks = tuple((redact(link), mark) for link, mark in page.outline.marks)
        variants = tuple((redact(variant), redact(image)) for variant, image in page.outline.variants)
        outline = replace(
            page.outline, links=links, embedded=_redact_all(page.outline.embedded), marks=marks, variants=variants
        )
        return replace(page, url=url, finding=redact_finding(page.finding), outline=outline, script_links=script_links)


def _redact_all(urls: tuple[str, ...]) -> tuple[str, ...]:
    joined = "\n".join(urls)  # one search clears most pages
    return urls if redact(joined) == joined else tuple(dict.fromkeys(map(redact, urls)))


def _severity(finding: Finding) -> int:
    match finding.verdict:
        case Verdict.BROKEN:
            return 5
        case Verdict.UNVERIFIED:
            return 4
        case Verdict.OK:
            return 2 if finding.warnings else 1
    return 3 if finding.reason is Reason.NOT_CHECKED else 0


def redact_positions(positions: Mapping[str, Source]) -> Mapping[str, Source]:
    sources = positions.values()
    joined = "\n".join([*positions, *map(attrgetter("href"), sources), *map(attrgetter("text"), sources)])
    if redact(joined) == joined:
        return positions
    return {(url := redact(clear_url)): redact_source(source, url) for clear_url, source in positions.items()}
