"""Add a site, and change or delete its job, on the dashboard."""

import asyncio
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

from blink.alerts.backlog import backlogs
from blink.alerts.greeting import describe, send_greeting
from blink.errors import Refusal
from blink.job.change_log import changes_of
from blink.job.editable import BASE_URL, EXCLUDE, RECIPIENTS, InvalidSettingsError, editable_values
from blink.job.editing import TrafficUpload, revision_of
from blink.job.load import written_settings
from blink.job.notes import notes_on
from blink.links.urls import is_web
from blink.store.server.users import Role
from blink.web import job_edits
from blink.web.context import RequestContext
from blink.web.exclusions import coverage_of, host_pattern
from blink.web.flash import Flash
from blink.web.job_edits import MAX_UPLOAD_BYTES
from blink.web.paging import paged
from blink.web.routing import MAX_BODY_BYTES, Access, Response, Routes, redirect
from blink.web.settings_form import field_text, recipients_in, typed_changes

routes = Routes()

_SETTINGS = "/dashboard/results/<job_id>/settings"
_ADD = "/dashboard/admin/add-site"
_CHANGES_ON_A_PAGE = 20


@routes.get(_ADD, Access.GLOBAL_ADMIN)
def add_site_form(ctx: RequestContext) -> Response:
    return ctx.page("add_site.html", mistakes={})


@routes.post(_ADD, Access.GLOBAL_ADMIN)
async def add_site(ctx: RequestContext) -> Response:
    changes: dict[str, Any] = {BASE_URL: ctx.form.get(BASE_URL, "")}
    if recipients := recipients_in(ctx.form.get(RECIPIENTS, "")):
        changes[RECIPIENTS] = recipients
    try:
        await job_edits.add_site(ctx, changes)
    except InvalidSettingsError as error:
        return ctx.page("add_site.html", 400, mistakes=error.mistakes)
    return redirect(ctx.job_url())


@cache
def _time_zones() -> list[str]:
    return sorted(name for name in available_timezones() if "/" in name or name == "UTC")


def _page(
    ctx: RequestContext,
    changes: Mapping[str, Any],
    status: int = 200,
    mistakes: Mapping[str, str] | None = None,
    problem: str = "",
    version: str = "",
) -> Response:
    """Show the job's settings as they are now, with the user's unsaved `changes` over them."""
    ctx.job, latest = revision_of(ctx.job)
    job, saved = ctx.job, editable_values(ctx.job)
    values = saved | dict(changes)
    new_patterns = [pattern for pattern in values[EXCLUDE] if pattern not in saved[EXCLUDE]]
    previewed = new_patterns or (values[EXCLUDE] if "preview" in ctx.form else [])
    with ctx.read() as db:
        coverage = coverage_of(db, previewed) if previewed else []
        undelivered = backlogs(job, db)
    assert job.path
    return ctx.page(
        "settings.html",
        status,
        backlogs=undelivered,
        saved=saved,
        values=values,
        field_text=field_text,
        file_version=version or latest,
        mistakes=mistakes or {},
        problem=problem,
        coverage=coverage,
        time_zones=_time_zones(),
        traffic_name=Path(job.traffic.file).name if job.traffic.file else "",
        max_upload_bytes=MAX_UPLOAD_BYTES,
        notes=list(notes_on(job, written_settings(job.path))) if ctx.viewer.is_admin else [],
        history=paged(ctx, changes_of(job.root, job.meta.job_id), _CHANGES_ON_A_PAGE),
    )


@routes.get(_SETTINGS, Role.JOB_ADMIN)
def settings(ctx: RequestContext) -> Response:
    url = ctx.query.get("exclude_host_of", "")
    patterns = [*ctx.job.link_check.exclude, *([host_pattern(url)] if is_web(url) else [])]
    return _page(ctx, {EXCLUDE: list(dict.fromkeys(patterns))})


def _traffic(ctx: RequestContext) -> TrafficUpload | None:
    if (file := ctx.files.get("traffic.file")) is not None and file.filename:
        return job_edits.traffic_upload(file.read(), file.filename, ctx.job.target.base_url)
    return TrafficUpload() if "remove_traffic" in ctx.form else None


@routes.post(_SETTINGS, Role.JOB_ADMIN, MAX_UPLOAD_BYTES + MAX_BODY_BYTES)
async def save(ctx: RequestContext) -> Response:
    changes, version = typed_changes(ctx, editable_values(ctx.job)), ctx.form.get("version", "")
    if "preview" in ctx.form:
        return await asyncio.to_thread(_page, ctx, changes, version=version)
    try:
        changed, crawls = await job_edits.save(ctx, version, changes, await asyncio.to_thread(_traffic, ctx))
    except InvalidSettingsError as error:
        return await asyncio.to_thread(_page, ctx, changes, 400, error.mistakes, version=version)
    except Refusal as refusal:
        advice = " The form now shows their changes with yours. Look it over, and save again."
        problem = refusal.message + (advice if refusal.status == 409 else "")
        return await asyncio.to_thread(_page, ctx, changes, refusal.status, problem=problem)
    said = "Saved. A crawl has started, to apply it." if crawls else "Saved." if changed else "Nothing was different."
    ctx.flash(Flash(said))
    return redirect(ctx.job_url("/settings"))


@routes.post(f"{_SETTINGS}/test-message", Role.JOB_ADMIN)
def send_test_message(ctx: RequestContext) -> Response:
    results = send_greeting(ctx.job, ctx.store)
    tone = "good" if results and not any(result.problem for result in results) else "bad"
    ctx.flash(Flash(" ".join(map(describe, results)) or "Nothing was sent. Save a recipient first.", tone))
    return redirect(ctx.job_url("/settings"))


@routes.post(f"{_SETTINGS}/delete", Role.JOB_ADMIN)
async def delete(ctx: RequestContext) -> Response:
    if "confirmed" not in ctx.form:
        raise Refusal(400, "not_confirmed", "Tick the box to delete the job.")
    await job_edits.delete(ctx, ctx.form.get("version", ""))
    ctx.flash(Flash(f"Deleted {ctx.job.meta.name}."))
    return redirect(ctx.url("/dashboard"))
