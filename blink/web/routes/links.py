"""The links of a site or a run, as a list and as CSV, and the page of one link."""

from itertools import groupby
from typing import NamedTuple

from blink.alerts.destinations import limits_of
from blink.errors import Refusal
from blink.links.redact import redact
from blink.links.verdicts import Verdict
from blink.model.pages import template_region
from blink.model.runs import RunKind, RunStats
from blink.reports.copies import mark_copies
from blink.reports.from_store import reported_links, shown_url
from blink.reports.model import Report
from blink.reports.ranking import editable_first, prioritize
from blink.reports.writers import csv
from blink.store.alerts.records import active_alerts, alerts_on
from blink.store.db.job_db import JobDb
from blink.store.history.runs import Status, StoredRun, find_run, run_history
from blink.store.queries.link_results import PastOutcome, link_history, results_on
from blink.store.queries.link_search import BROKEN, IGNORED, SKIPPED, LinkFilter, matching_links
from blink.store.queries.snapshots import RunSnapshot, SiteState, Snapshot, SomeLinks, latest_results
from blink.store.queries.sources import MAX_LISTED_PAGES, linking_pages, sources_of
from blink.store.server.users import Role
from blink.store.upkeep.whole_job import job_totals
from blink.web.context import RequestContext
from blink.web.paging import fetch_limit, paged
from blink.web.params import failed_pages, requested_filter, requested_results, search_text
from blink.web.routes.alerts import alert_panel
from blink.web.routing import CSV, Response, Routes, as_download
from blink.web.snapshot import Results

routes = Routes()

_FILTERS = {
    **dict.fromkeys(("broken", "new", "still"), BROKEN),
    "mended": LinkFilter(),
    "unverified": LinkFilter((Verdict.UNVERIFIED,)),
    "warnings": LinkFilter(warned=True),
    "ignored": IGNORED,
    "skipped": SKIPPED,
    "all": LinkFilter(),
}


class LinkListing(NamedTuple):
    show: str  # which links
    sort: str
    descending: bool
    snapshot: Snapshot  # which has these links
    numbers: list[int]


def listed_links(ctx: RequestContext, results: Results, limit: int | None) -> LinkListing:
    """Return the links that the request's `show`, filters and order choose."""
    show = ctx.query.get("show", "") if ctx.query.get("show") in _FILTERS else "broken"
    given, snapshot = requested_filter(ctx), results.snapshot
    wanted = _FILTERS[show]._replace(search=given.search, status=given.status, category=given.category)
    match show:
        case "new":
            wanted = wanted._replace(numbers=results.new)
        case "still":
            wanted = wanted._replace(numbers=results.still)
        case "mended":
            snapshot = SomeLinks(snapshot, results.fixed)
    ranked = wanted.verdicts == (Verdict.BROKEN,)
    sorts = ("priority", "pages", "url", "status") if ranked else ("found", "url", "status")
    sort = ctx.query.get("sort", "") if ctx.query.get("sort") in sorts else sorts[0]
    by_weight = sort in ("priority", "pages")
    descending = ctx.query.get("order", "desc" if by_weight else "asc") == "desc"
    if not by_weight:
        return LinkListing(show, sort, descending, snapshot, matching_links(snapshot, wanted, sort, descending, limit))
    matching = set(matching_links(snapshot, wanted))
    numbers = [number for number in results.ranking if number in matching]
    if sort == "pages":
        numbers.sort(key=lambda number: -results.ranking[number].pages)
    return LinkListing(show, sort, descending, snapshot, numbers if descending else numbers[::-1])


def compared_crawls(results: Results) -> list[Results]:
    """Return the results, followed by those of up to two earlier crawls to compare them with."""
    earlier = (run for run in run_history(results.db, RunKind.CRAWL) if run.number < results.crawl_number)
    counted = [run for run in earlier if run.has_results][:2]
    return [results, *(Results(results.job, latest_results(results.db, run)) for run in counted)]


@routes.of_run("")
def run_page(ctx: RequestContext, run_id: int | None = None) -> Response:
    with requested_results(ctx, run_id) as results:
        limit, wanted = fetch_limit(ctx), requested_filter(ctx)
        listed = listed_links(ctx, results, limit)
        paging = paged(ctx, listed.numbers, fetched=limit)
        rows = results.rows(paging.items, wanted.search)
        may_act = not results.run and ctx.viewer.can(Role.SOLVER, ctx.job.meta.job_id)
        alerts = alerts_on(results.db, [row.result.url for row in rows] if may_act else [])
        return ctx.page(
            "run.html",
            alerts={url: alert for url, alert in alerts.items() if alert.active},
            limits=limits_of(ctx.job),
            results=results,
            listed=listed,
            wanted=wanted,
            paging=paging,
            rows=rows,
            compared=compared_crawls(results),
            failed_pages=failed_pages(results, wanted.status),
        )


@routes.get("/dashboard/results/<job_id>/totals", Role.WATCHER)
def totals(ctx: RequestContext) -> Response:
    """Show the job's totals. The run's page loads them separately, since they count every URL that the job has seen."""
    with ctx.read() as db:
        return ctx.page("totals.html", totals=job_totals(db))


@routes.of_run("/links.csv")
def links_as_csv(ctx: RequestContext, run_id: int | None = None) -> Response:
    with requested_results(ctx, run_id) as results:
        listed, traffic = listed_links(ctx, results, None), results.traffic
        rows = results.rows(listed.numbers, search_text(ctx))
        links = reported_links(results.snapshot, [row.result for row in rows], traffic, MAX_LISTED_PAGES)
        prioritize(links, traffic)
        alerts = {} if results.run else {alert.url: alert for alert in active_alerts(results.db)}
        for number, row, link in zip(listed.numbers, rows, links, strict=True):
            if row.source:  # the one that the list shows
                link.sources = [row.source, *(each for each in link.sources if each.page != row.source.page)]
            link.url = shown_url(ctx.job, link.url)
            link.priority = results.priorities.get(number)  # among all broken links, whatever the filter
            link.known, link.fails = results.compares and number in results.still, number in results.broken
    report = Report(
        redact(ctx.job.target.base_url), RunStats(), {}, links, 0, lists_all=True, has_traffic=bool(traffic)
    )
    of_run = f"-{results.run.kind}-{results.run.number}" if results.run else ""
    header, lines = csv.table(report)
    for row, line in zip(rows, lines, strict=True):
        since, alert = row.result.outcome.failing_since, alerts.get(row.result.url)
        line += [row.is_new, since and f"{since:%Y-%m-%d %H:%M}", alert and alert.state]
        line.append(alert.owner.name if alert and alert.owner else None)
    content = csv.for_excel([*header, "new", "first_failed", "alert", "owner"], lines)
    return as_download(content, f"{ctx.job.meta.job_id}{of_run}-{listed.show}.csv", CSV)


class VerdictSpan(NamedTuple):
    """Consecutive runs that gave a link the same verdict."""

    result: PastOutcome  # of the last
    first: StoredRun
    runs: int


def _verdict_spans(history: list[PastOutcome]) -> list[VerdictSpan]:
    def gist(result: PastOutcome) -> object:
        finding = result.outcome.finding
        return finding.verdict, finding.reason, finding.http_status, finding.final_url, finding.warnings

    alike = (list(results) for _, results in groupby(history, gist))
    return [VerdictSpan(results[0], results[-1].run, len(results)) for results in alike]


def _past_outcomes(db: JobDb, url: str) -> list[PastOutcome]:
    """Return what each run found, newest first. A crawl counts only where it requested the link and had no check."""
    checks, crawls = link_history(db, url), link_history(db, url, RunKind.CRAWL)
    checked = {past.run.crawl for past in checks}
    alone = [past for past in crawls if past.run.number not in checked and (past.outcome.internal or not checks)]
    return sorted((*checks, *alone), key=lambda past: past.run.as_of, reverse=True)


@routes.get("/dashboard/results/<job_id>/link", Role.WATCHER)
def link_page(ctx: RequestContext) -> Response:
    if not (url := ctx.query.get("url")):
        raise Refusal(400, "missing_url", "The address of this page names no link.")
    with ctx.read() as db:
        history, alerted = _past_outcomes(db, url), alert_panel(ctx.job, db, url)
        snapshot: Snapshot = SiteState(db)
        result, last = results_on(snapshot, [url]).get(url), history[0].run if history else None
        removed = not result and not (last and last.status is Status.RUNNING)
        if not result and last:
            snapshot = RunSnapshot(db, find_run(db, RunKind.CRAWL, last.crawl) or last)
            result = results_on(RunSnapshot(db, last), [url]).get(url)
        if not result and alerted:
            return ctx.page("alert.html", url=url, alerted=alerted)
        if not result:
            raise Refusal(404, "link_not_found", "No stored run of this job has seen that link.")
        results = Results(ctx.job, snapshot)
        traffic = results.traffic
        sources = sources_of(
            snapshot, [url], lambda _, pages: paged(ctx, traffic.pages_to_list(url, pages, len(pages))).items
        )
        mark_copies([sources[url].listed], lambda posts: linking_pages(snapshot, posts))
        return ctx.page(
            "link.html",
            url=url,
            alerted=alerted,
            result=result,
            checked_in=find_run(db, result.kind, result.run) if result.kind else None,
            history=history,
            spans=_verdict_spans(history),
            seen_in=results.run,
            removed=removed,
            paging=paged(ctx, sources[url].pages),
            sources=editable_first(sources[url].listed, traffic),
            template_region=template_region(sources[url].listed, len(sources[url].pages)),
            traffic=traffic,
        )
