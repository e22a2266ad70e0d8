"""Merge traffic into a report, and put its links in the order in which to fix them."""

from collections import Counter
from collections.abc import Collection

from blink.links.scope import looks_like_listing
from blink.links.verdicts import Verdict
from blink.model.pages import Region, Source
from blink.reports.model import VISITOR, Report, ReportedLink
from blink.reports.priority import rank
from blink.reports.traffic import Traffic, page_key

_ORDER = [Verdict.BROKEN, Verdict.UNVERIFIED, Verdict.OK, Verdict.SKIPPED]


def rank_links(report: Report, traffic: Traffic) -> None:
    """Prioritize a report's links, and sort them with the most urgent first."""
    report.has_traffic = bool(traffic)
    prioritize(report.links, traffic)
    report.links.sort(
        key=lambda link: (
            _ORDER.index(link.finding.verdict),
            not link.finding.warnings and link.finding.verdict is not Verdict.BROKEN,
            -link.views,
            link.copies - link.source_count,
            link.url,
        )
    )


def prioritize(links: Collection[ReportedLink], traffic: Traffic) -> None:
    """Add visitors' hits to each link, and give each broken link its priority. Call it once for a link."""
    if traffic:
        for link in links:
            _merge_traffic(link, traffic)
    for link in links:
        if len(link.sources) > 1:
            link.sources[:] = editable_first(link.sources, traffic)
    broken = [link for link in links if link.finding.verdict is Verdict.BROKEN]
    priorities = rank({link.url: link.views if traffic else link.source_count - link.copies for link in broken})
    for link in broken:
        link.priority = priorities[link.url]


def editable_first(sources: list[Source], traffic: Traffic) -> list[Source]:
    """Put the pages on which a link can be edited before those that only repeat it."""
    return sorted(sources, key=lambda source: source.is_copy or (not traffic and _is_in_listing(source)))


def _is_in_listing(source: Source) -> bool:
    return source.region == Region.CONTENT and looks_like_listing(source.page)


def _merge_traffic(link: ReportedLink, traffic: Traffic) -> None:
    """Set the views of each source. Where visitors got the 404, their count replaces the views of the page."""
    link.source_views = {source.page: traffic.views_of(source.page) for source in link.sources}
    listed = {page_key(page): page for page in link.source_views}
    visitors: Counter[str] = Counter()
    for row in traffic.visitors_to(link.url):
        visitors[listed.setdefault(page_key(row.referrer), row.referrer)] += row.views
    for page, views in visitors.items():
        if page not in link.source_views:
            link.sources.append(Source(page, None, link.url, "", VISITOR))
            link.source_count += 1
        link.views += views - link.source_views.get(page, 0)
        link.source_views[page] = views
    link.sources.sort(key=lambda source: -link.source_views[source.page])
