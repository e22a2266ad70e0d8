"""Check from the dashboard that a site's old addresses lead to the right pages."""

import asyncio
from dataclasses import replace
from datetime import datetime

from blink.errors import BlinkError, Refusal
from blink.job.start_url import start_url_from
from blink.links.redact import redact
from blink.links.urls import is_web, origin_of, resolve
from blink.links.verdicts import Verdict
from blink.model.relaunch import RelaunchResult
from blink.reports import writers
from blink.reports.address_list import AddressList, read_address_list
from blink.reports.gate import mark_failures
from blink.reports.model import Report, ReportedLink
from blink.reports.ranking import rank_links
from blink.reports.redirect_rules import REDIRECT_FORMATS, by_host
from blink.reports.relaunch import missing_redirects, pages_of_job, relaunch_report
from blink.store.queries.snapshots import SiteState
from blink.store.server.users import Role
from blink.store.state.relaunch_checks import last_relaunch_check
from blink.store.state.site import find_site
from blink.util.folding import fold_url
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.paging import paged
from blink.web.params import search_text
from blink.web.relaunch_tasks import RelaunchTask
from blink.web.routes.redirects import redirects_download
from blink.web.routing import Response, Routes, as_download, redirect
from blink.web.snapshot import Results

routes = Routes()

_PAGE = "/dashboard/results/<job_id>/relaunch"
_MAX_UPLOAD_BYTES = 10_000_000
_GROUPS = ("broken", "warning", "unverified", "skipped", "ok")
_REPORT_FORMATS = {"html": "HTML", "csv": "CSV", "json": "JSON", "markdown": "Markdown"}


@routes.get(_PAGE, Role.WATCHER)
def relaunch(ctx: RequestContext) -> Response:
    return _page(ctx)


def _page(ctx: RequestContext, error: str = "") -> Response:
    with ctx.read() as db:
        site = find_site(db)
    form = {"site": site, "task": ctx.server.relaunches.get(ctx.job.meta.job_id), "error": error}
    if not (last := _last_check(ctx)):
        return ctx.page("relaunch.html", 400 if error else 200, report=None, **form)
    checked_at, result, report = last
    groups = {name: links for name in _GROUPS if (links := [each for each in report.links if _group(each) == name])}
    show, search = ctx.query.get("show", ""), fold_url(search_text(ctx))
    links = [link for link in groups.get(show, report.links) if search in fold_url(link.url)]
    return ctx.page(
        "relaunch.html",
        400 if error else 200,
        report=report,
        result=result,
        checked_at=checked_at,
        groups=groups,
        show=show if show in groups else "",
        paging=paged(ctx, links),
        landings={landing.url: landing for landing in result.landings},
        hosts=by_host(missing_redirects(result)),
        formats=REDIRECT_FORMATS,
        report_formats=_REPORT_FORMATS,
        **form,
    )


def _group(link: ReportedLink) -> str:
    return "warning" if link.finding.verdict is Verdict.OK and link.finding.warnings else link.finding.verdict.value


def _last_check(ctx: RequestContext) -> tuple[datetime, RelaunchResult, Report] | None:
    with ctx.read() as db:
        if not (last := last_relaunch_check(db)):
            return None
        traffic = Results(ctx.job, SiteState(db)).traffic
    report = relaunch_report(last[1], traffic)
    rank_links(report, traffic)
    mark_failures(report, strict=False, fail_on="any")
    return *last, report


def _stored_check(ctx: RequestContext) -> tuple[datetime, RelaunchResult, Report]:
    if not (last := _last_check(ctx)):
        raise Refusal(404, "not_found", "No relaunch check has been made.")
    return last


@routes.get(f"{_PAGE}/report", Role.WATCHER)
def relaunch_as_report(ctx: RequestContext) -> Response:
    name = ctx.query.get("format", "html")
    if name not in writers.FORMATS:
        raise Refusal(400, "invalid_format", f"The format is one of {', '.join(writers.FORMATS)}.")
    extension = next(iter(writers.FORMATS[name]), ".txt")
    content = writers.write_for_file(_stored_check(ctx)[2], name)
    return as_download(content, f"{ctx.job.meta.job_id}-relaunch{extension}", "application/octet-stream")


@routes.get(f"{_PAGE}/redirects", Role.WATCHER)
def relaunch_redirects(ctx: RequestContext) -> Response:
    return redirects_download(ctx, by_host(missing_redirects(_stored_check(ctx)[1])))


@routes.post(_PAGE, Role.SOLVER, _MAX_UPLOAD_BYTES)
async def start_relaunch_check(ctx: RequestContext) -> Response:
    """Check the uploaded `file`, or else the `addresses`, or else the last crawl's pages. `staging` is optional."""
    typed = (await asyncio.to_thread(lambda: ctx.form)).get("staging", "").strip()
    if typed and not ctx.viewer.administers:
        raise Refusal(403, "forbidden", "Only a global admin may name a staging host, as it may be any machine.")
    try:
        staging = start_url_from(typed) if typed else ""
        listed, store = await asyncio.to_thread(lambda: (_chosen_list(ctx), ctx.store))
    except BlinkError as error:
        return await asyncio.to_thread(_page, ctx, redact(str(error)))
    running = ctx.server.relaunches.get(ctx.job.meta.job_id)
    if running and running.is_running:
        ctx.flash(Flash("A check is running already. Start yours when it has ended.", "warn"))
    else:
        ctx.server.relaunches[ctx.job.meta.job_id] = task = RelaunchTask()
        quiet = replace(ctx.job.crawl.observability, save_failure_screenshot=False)
        task.start(replace(ctx.job, crawl=replace(ctx.job.crawl, observability=quiet)), store, listed, staging)
    return redirect(ctx.job_url("/relaunch"))


def _chosen_list(ctx: RequestContext) -> AddressList:
    site, upload = f"{origin_of(ctx.job.target.base_url)}/", ctx.files.get("file")
    typed = ctx.form.get("addresses", "").strip()
    if upload and upload.filename:
        return read_address_list(upload.read(), upload.filename[:100], site)
    if is_web(typed) and typed.endswith((".xml", ".xml.gz")) and typed.split() == [typed]:
        return AddressList(redact(typed), sitemaps=[resolve(typed) or typed])
    if typed:
        return read_address_list(typed.encode(), "the pasted list", site)
    with ctx.read() as db:
        return pages_of_job(ctx.job, db)
