"""Build reports from what a job has stored."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace

from blink.job.model import Job
from blink.links.redact import redact
from blink.links.verdicts import Verdict
from blink.model.runs import IncompleteReason, RunStats
from blink.reports.copies import blame_posts, pages_to_compare
from blink.reports.model import Report, ReportedLink
from blink.reports.traffic import Traffic
from blink.reports.wording import counted
from blink.store.db.listing import Listing
from blink.store.history.runs import Status, StoredRun, orphans_of
from blink.store.queries.link_results import LinkResult, link_results, verdict_counts
from blink.store.queries.link_search import count_unchecked
from blink.store.queries.page_links import page_counts, page_rows
from blink.store.queries.snapshots import ALL_VERDICTS, Snapshot
from blink.store.queries.sources import LinkingPages, linking_pages, sources_of


def shown_url(job: Job, url: str) -> str:
    """Return a link's URL for display, without its fragment if the job hides fragments."""
    return url if job.link_check.target_url_policy.reporting.show_fragment else url.partition("#")[0]


def reported_links(
    snapshot: Snapshot,
    results: Collection[LinkResult],
    traffic: Traffic,
    max_sources: int,
    *,
    with_positions: bool = True,
) -> list[ReportedLink]:
    """Join stored results with their source pages and those pages' views, ready for `prioritize`.

    The links keep the order of `results`. Positions cost one read for each listed page.
    """
    # The links of a footer have the same pages, which are ranked and summed once.
    busiest: dict[Hashable, Sequence[str]] = {}
    views: dict[Hashable, int] = {}
    noteworthy = {result.url for result in results if with_positions and result.outcome.finding.noteworthy}

    def pages_to_list(link: str, pages: LinkingPages) -> Sequence[str]:
        if pages.key not in busiest:
            busiest[pages.key] = traffic.pages_to_list("", pages, max_sources)
            views[pages.key] = traffic.total_views(pages)
        listed = traffic.pages_to_list(link, pages, max_sources) if traffic.visitors_to(link) else busiest[pages.key]
        return pages_to_compare(pages, listed) if link in noteworthy else listed

    sources = sources_of(
        snapshot,
        [result.url for result in results],
        pages_to_list,
        with_positions=with_positions,
    )
    links = []
    for url, outcome, *_ in results:
        pages, listed = sources[url]
        links.append(
            ReportedLink(url, outcome.finding, outcome.internal, len(pages), listed, views[pages.key], pages=pages)
        )
    compared = (link for link in links if link.url in noteworthy)
    blame_posts(compared, lambda posts: linking_pages(snapshot, posts), traffic, max_sources)
    return links


def stored_report(
    job: Job,
    snapshot: Snapshot,
    crawl: StoredRun | None,
    traffic: Traffic,
    *,
    max_sources: int,
    with_ok: bool = False,
    among: Collection[Verdict] = ALL_VERDICTS,
    search: str = "",
) -> Report:
    """Build a report, not yet ranked, of a snapshot. `crawl` is the last one in it, unless that has been purged."""
    results = link_results(snapshot, Listing(search), among=among, without_plain_ok=not with_ok)
    links = reported_links(snapshot, results, traffic, max_sources)
    for link in links:
        link.url = shown_url(job, link.url)
    stats = crawl.stats if crawl else RunStats()
    pages, notes = page_counts(snapshot).read, [*stats.notes, *_notes(job, snapshot)]
    stats = replace(
        stats, pages=pages, pages_failed=0, incomplete=list(stats.incomplete), notes=notes, oldest_cached=None
    )
    if crawl and crawl.status is Status.RUNNING:
        stats.mark_incomplete(IncompleteReason.RUNNING, "The crawl is still running.")
    seconds, orphans = (crawl.seconds, orphans_of(snapshot.db, crawl.number)) if crawl else (0, [])
    return Report(redact(job.target.base_url), stats, verdict_counts(snapshot), links, seconds, orphans)


def _notes(job: Job, snapshot: Snapshot) -> list[str]:
    notes = []
    if job.link_check.external and count_unchecked(snapshot):
        notes.append("Some links are not checked yet. `blink check run` does that.")
    if stale := sum(page.is_stale for page in page_rows(snapshot, only_unread=True)):
        notes.append(f"The links of {counted(stale, 'page')} are stale: they were last read long ago.")
    return notes
