"""A site's report on a period: its tab, its PDF, its settings, and the links that show it with no sign-in."""

import logging
from typing import Any

from markupsafe import Markup

from blink.alerts.backlog import backlogs
from blink.alerts.destinations import REPORT_READERS
from blink.alerts.report_mail import SHARED_PATH, change_report_settings, next_mail_after, queue_report, shared_url
from blink.auth.accounts import normalize_email, validate_email
from blink.download.browser.printing import PrintError, to_pdf
from blink.errors import BlinkError, Refusal
from blink.job.merge import merge
from blink.job.model import Job
from blink.job.start_url import is_loopback
from blink.links.urls import host_of
from blink.reports.periodic.content import PeriodReport, may_have_private_pages, period_report
from blink.reports.periodic.period import DEFAULT, ROLLING, period_named
from blink.reports.periodic.render import CONTENT_POLICY, file_name, render
from blink.reports.periodic.team import read_team
from blink.store.db.job_db import JobDb
from blink.store.periodic_reports import (
    Naming,
    add_report_link,
    list_report_links,
    new_token,
    report_settings,
    revoke_report_link,
)
from blink.store.server.users import Role
from blink.util.clock import now
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.routing import Access, Response, Routes, as_download, redirect
from blink.web.settings_form import recipients_in, shown_in

logger = logging.getLogger(__name__)

routes = Routes()

_PAGE = "/dashboard/results/<job_id>/report"
_MAX_RECIPIENTS, _MAX_LABEL = 20, 100
_NAMINGS = {
    Naming.PUBLIC: "Name them, unless the site is read with a login",
    Naming.NEVER: "Give only the figures",
    Naming.ALWAYS: "Name them even then: no page is private",
}


def _period_name(ctx: RequestContext) -> str:
    """Return the period that the address names. The page's forms carry it in their own addresses."""
    if "from" in ctx.query or "to" in ctx.query:
        return f"{ctx.query.get('from', '')}..{ctx.query.get('to', '')}"
    return ctx.query.get("period", DEFAULT)


def _editable(db: JobDb) -> dict[str, Any]:
    settings = report_settings(db)
    return {"naming": settings.naming, "recipients": settings.recipients}


def _page(ctx: RequestContext, changes: dict[str, Any], mistakes: dict[str, str], status: int = 200) -> Response:
    job, name, team = ctx.job, _period_name(ctx), read_team(ctx.job.root)
    try:
        period = period_named(job, name)
    except Refusal as refusal:
        name, period, mistakes, status = DEFAULT, period_named(job, DEFAULT), {"period": refusal.message}, 400
    with ctx.read() as db:
        report, saved = period_report(job, db, period), _editable(db)
        links = list_report_links(db, host_of(job.target.base_url))
        return ctx.page(
            "periodic_report.html",
            status,
            report=report,
            article=Markup(render("article.html", report, team)),
            period_name=name if name in ROLLING else period.name,
            rolling=ROLLING,
            namings=_NAMINGS,
            team=team,
            saved=saved,
            values=saved | changes,
            mistakes=mistakes,
            links=[(link, ROLLING.get(link.period) or link.period.replace("..", " to ")) for link in links],
            may_be_private=may_have_private_pages(job, db),
            is_local=is_loopback(host_of(ctx.server.sign_in.public_url)),
            next_mail=next_mail_after(job, now()),
            backlogs=[each for each in backlogs(job, db) if each.destination == REPORT_READERS.id],
        )


def _back(ctx: RequestContext, message: Flash) -> Response:
    ctx.flash(message)
    return redirect(ctx.job_url("/report", period=ctx.query.get("period")))


def _pdf(job: Job, report: PeriodReport) -> Response:
    try:
        content = to_pdf(render("document.html", report, read_team(job.root)))
    except PrintError as error:
        logger.error("No PDF was made of a report: %s", error)
        raise Refusal(
            503, "no_pdf", "The server cannot make a PDF. Print the report, and choose Save as PDF."
        ) from None
    return as_download(content, f"{file_name(job.meta.job_id, report)}.pdf", "application/pdf")


@routes.get(_PAGE, Role.WATCHER)
def report_page(ctx: RequestContext) -> Response:
    return _page(ctx, {}, {})


@routes.get(f"{_PAGE}.pdf", Role.WATCHER)
def report_as_pdf(ctx: RequestContext) -> Response:
    with ctx.read() as db:
        report = period_report(ctx.job, db, period_named(ctx.job, _period_name(ctx)))
    return _pdf(ctx.job, report)


@routes.post(f"{_PAGE}/settings", Role.JOB_ADMIN)
def save_settings(ctx: RequestContext) -> Response:
    with ctx.server.stores.of(ctx.job, create=True).write() as db:
        current = _editable(db)
        recipients = dict.fromkeys(map(normalize_email, recipients_in(ctx.form.get("recipients", ""))))
        typed = {"naming": ctx.form.get("naming", ""), "recipients": list(recipients)}
        changes, clashes = merge(shown_in(ctx, current), typed, current)
        mistakes = {key: f"Someone else has chosen “{_NAMINGS[value]}” meanwhile." for key, value in clashes.items()}
        if not (mistakes := mistakes or _mistakes_in(**current | changes)):
            change_report_settings(db, **current | changes)
    return _page(ctx, changes, mistakes, 409 if clashes else 400) if mistakes else _back(ctx, Flash("Saved."))


def _mistakes_in(naming: str, recipients: list[str]) -> dict[str, str]:
    if naming not in _NAMINGS:
        return {"naming": "Choose one of these."}
    if len(recipients) > _MAX_RECIPIENTS:
        return {"recipients": f"A report can go to {_MAX_RECIPIENTS} addresses."}
    for address in recipients:
        try:
            validate_email(address)
        except BlinkError:
            return {"recipients": f"“{address[:100]}” is not an e-mail address."}
    return {}


@routes.post(f"{_PAGE}/send", Role.JOB_ADMIN)
def send_now(ctx: RequestContext) -> Response:
    period = period_named(ctx.job, _period_name(ctx))
    with ctx.server.stores.of(ctx.job, create=True).write() as db:
        if set(shown_in(ctx, current := _editable(db))["recipients"]) != set(current["recipients"]):
            return _back(ctx, Flash("Nothing was sent: someone has changed the recipients. Look at them first.", "bad"))
        recipients = queue_report(ctx.job, db, period, ctx.actor.name)
    ctx.server.alerts.wake()
    told = Flash(f"The report is on its way to {', '.join(recipients)}.")
    return _back(ctx, told if recipients else Flash("Save a recipient first.", "bad"))


@routes.post(f"{_PAGE}/links", Role.JOB_ADMIN)
def share(ctx: RequestContext) -> Response:
    job, name, token = ctx.job, _period_name(ctx), new_token()
    period, label = period_named(job, name), " ".join(ctx.form.get("label", "").split())[:_MAX_LABEL]
    with ctx.server.stores.of(job, create=True).write() as db:
        shared = name if name in ROLLING else period.name
        add_report_link(db, token, host_of(job.target.base_url), shared, label, ctx.actor.name)
    url = shared_url(ctx.server.sign_in.public_url, job, token)
    return _back(
        ctx, Flash("Copy the link now: it is not shown again. Anyone who has it can read the report.", secret=url)
    )


@routes.post(f"{_PAGE}/links/<int:number>/revoke", Role.JOB_ADMIN)
def revoke(ctx: RequestContext, number: int) -> Response:
    with ctx.server.stores.of(ctx.job, create=True).write() as db:
        revoked = revoke_report_link(db, number)
    return _back(ctx, Flash("The link no longer works." if revoked else "That link was revoked already."))


def _shared(ctx: RequestContext) -> tuple[Job, PeriodReport]:
    """Return the report that the request's token opens. A wrong site and a wrong token look the same."""
    if job := ctx.server.jobs().valid.get(ctx.query.get("site", "")):
        with ctx.server.stores.of(job).read() as db:
            for link in list_report_links(db, host_of(job.target.base_url), ctx.query.get("token", "")):
                return job, period_report(job, db, period_named(job, link.period))
    raise Refusal(404, "link_not_found", "This link is incomplete, or has been revoked. Ask its sender for a new one.")


@routes.get(SHARED_PATH, Access.PUBLIC)
def shared_report(ctx: RequestContext) -> Response:
    job, report = _shared(ctx)
    pdf_url = ctx.url(f"{SHARED_PATH}.pdf", site=job.meta.job_id, token=ctx.query["token"])
    html = render("document.html", report, read_team(job.root), pdf_url=pdf_url)
    policy = f"{CONTENT_POLICY}; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    return Response(html, "text/html; charset=utf-8", headers=[("Content-Security-Policy", policy)])


@routes.get(f"{SHARED_PATH}.pdf", Access.PUBLIC)
def shared_report_as_pdf(ctx: RequestContext) -> Response:
    return _pdf(*_shared(ctx))
