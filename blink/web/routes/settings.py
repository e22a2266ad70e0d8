"""Add a site, and change or delete its job, on the dashboard."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from blink.alerts.backlog import backlogs, refusals
from blink.alerts.credentials import DestinationCheck
from blink.alerts.greeting import describe, send_greeting
from blink.errors import BlinkError, Refusal
from blink.job.change_log import changes_of
from blink.job.editable import (
    BASE_URL,
    EXCLUDE,
    FAMILIES,
    FOR_GLOBAL_ADMINS,
    LABELS,
    RECIPIENTS,
    InvalidSettingsError,
    editable_values,
    understood,
    with_changes,
)
from blink.job.editing import Edit, TrafficUpload, merge_into, revision_of, traffic_name, value_in_words
from blink.job.load import load_job, written_settings
from blink.job.notes import notes_on
from blink.job.schedule_words import time_zones
from blink.job.site_login import read_login
from blink.links.urls import is_web
from blink.model.runs import RunKind
from blink.store.server.users import Role
from blink.web import job_edits, settings_form
from blink.web.context import RequestContext
from blink.web.exclusions import coverage_of, host_pattern
from blink.web.flash import Flash
from blink.web.job_edits import MAX_UPLOAD_BYTES
from blink.web.paging import paged
from blink.web.routing import MAX_BODY_BYTES, Access, Response, Routes, redirect
from blink.web.settings_form import recipients_in, shown_in, typed_edit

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


def settings_page(
    ctx: RequestContext,
    edit: Edit | None = None,
    status: int = 200,
    mistakes: Mapping[str, str] = {},
    problem: str = "",
    tested: Sequence[DestinationCheck] | None = None,
) -> Response:
    """Show the job's settings as they are now, with the user's unsaved `edit` merged into them."""
    ctx.job, version = revision_of(ctx.job)
    job, saved = ctx.job, editable_values(ctx.job)
    changes, clashes = merge_into(job, edit) if edit else ({}, {})
    values = saved | changes
    new_patterns = [pattern for pattern in values[EXCLUDE] if pattern not in saved[EXCLUDE]]
    previewed = new_patterns or (values[EXCLUDE] if "preview" in ctx.form else [])
    with ctx.read() as db:
        coverage = coverage_of(db, previewed) if previewed else []
        undelivered, refused = backlogs(job, db), refusals(db)
    if tested is not None:
        refused = {result.recipient: result.problem or "" for result in tested if result.recipient}
    assert job.path
    return ctx.page(
        "settings.html",
        status,
        backlogs=undelivered,
        refused=refused,
        tested=tested and [describe(result) for result in tested if result.problem and not result.recipient],
        saved=saved,
        values=values,
        form=settings_form,
        labels=LABELS,
        in_words=value_in_words,
        file_version=version,
        mistakes=clashes | dict(mistakes),
        problem=problem,
        coverage=coverage,
        next_runs=_next_runs(ctx, values),
        time_zones=time_zones(),
        login=read_login(job),
        traffic_name=traffic_name(Path(job.traffic.file) if job.traffic.file else None),
        max_upload_bytes=MAX_UPLOAD_BYTES,
        notes=list(notes_on(job, written_settings(job.path))) if ctx.viewer.is_admin else [],
        history=paged(ctx, changes_of(job.root, job.meta.job_id), _CHANGES_ON_A_PAGE),
    )


def _next_runs(ctx: RequestContext, values: Mapping[str, Any]) -> dict[str, str]:
    """Return the next start of each kind of run with the form's values, in the job's time zone."""
    changes = {key: understood(key, values[key]) for key in values if key.startswith(("schedule.", "meta.enabled"))}
    try:
        job = load_job(ctx.job.path or "", ctx.job.root, with_changes({}, {}, changes))
    except BlinkError:
        return {}
    starts = {kind.label: ctx.server.scheduler.next_run(job, kind) for kind in RunKind}
    zone = ZoneInfo(job.schedule.timezone)
    return {
        label: f"{start.astimezone(zone):%A %Y-%m-%d at %H:%M} ({zone})" for label, start in starts.items() if start
    }


@routes.get(_SETTINGS, Role.JOB_ADMIN)
def settings(ctx: RequestContext) -> Response:
    url, saved = ctx.query.get("exclude_host_of", ""), editable_values(ctx.job)
    patterns = [*saved[EXCLUDE], *([host_pattern(url)] if is_web(url) else [])]
    return settings_page(ctx, Edit(saved, {EXCLUDE: list(dict.fromkeys(patterns))}))


def _traffic(ctx: RequestContext) -> TrafficUpload | None:
    if (file := ctx.files.get("traffic.file")) is not None and file.filename:
        return job_edits.traffic_upload(ctx, file.read(), file.filename)
    return TrafficUpload() if "remove_traffic" in ctx.form else None


@routes.post(_SETTINGS, Role.JOB_ADMIN, MAX_UPLOAD_BYTES + MAX_BODY_BYTES)
async def save(ctx: RequestContext) -> Response:
    edit = typed_edit(ctx, editable_values(ctx.job))
    if "preview" in ctx.form:
        return await asyncio.to_thread(settings_page, ctx, edit)
    try:
        said = await job_edits.save(ctx, edit, await asyncio.to_thread(_traffic, ctx))
    except InvalidSettingsError as error:
        return await asyncio.to_thread(settings_page, ctx, edit, 400, error.mistakes)
    except Refusal as refusal:
        advice = " The form has your value there, and their other changes. Save again to keep yours."
        problem = refusal.message + (advice if refusal.status == 409 else "")
        return await asyncio.to_thread(settings_page, ctx, edit, refusal.status, problem=problem)
    ctx.flash(Flash(said))
    return redirect(ctx.job_url("/settings"))


@routes.post(f"{_SETTINGS}/change", Role.JOB_ADMIN)
async def change_one(ctx: RequestContext) -> Response:
    """Change one setting, by a button on another page. A family goes into one list, and out of the others."""
    key, value, seen = ctx.form.get("key", ""), ctx.form.get("value", ""), editable_values(ctx.job)
    changes: dict[str, Any]
    if key in FAMILIES:
        changes = {
            each: [entry for entry in seen[each] if entry != value] + [value] * (each == key) for each in FAMILIES
        }
    elif key in FOR_GLOBAL_ADMINS:
        seen |= shown_in(ctx, {key: seen[key]})
        changes = {key: bool(value) if isinstance(seen[key], bool) else value}
    else:
        raise Refusal(400, "invalid_key", "That is changed in Settings.")
    try:
        ctx.flash(Flash(await job_edits.save(ctx, Edit(seen, changes))))
    except InvalidSettingsError as error:
        ctx.flash(Flash(f"Nothing was saved. {' '.join(error.mistakes.values())}", "bad"))
    except job_edits.Clash as clash:
        ctx.flash(Flash(f"Nothing was saved. {' '.join(clash.clashes.values()) or clash.message}", "bad"))
    return redirect(ctx.local_target(ctx.form.get("next", ""), f"/dashboard/results/{ctx.job.meta.job_id}"))


@routes.post(f"{_SETTINGS}/test-message", Role.JOB_ADMIN, MAX_UPLOAD_BYTES + MAX_BODY_BYTES)
def send_test_message(ctx: RequestContext) -> Response:
    edit = typed_edit(ctx, editable_values(ctx.job)) if "shown" in ctx.form else None
    return settings_page(ctx, edit, tested=send_greeting(ctx.job, ctx.store))


@routes.post(f"{_SETTINGS}/delete", Role.JOB_ADMIN)
async def delete(ctx: RequestContext) -> Response:
    if "confirmed" not in ctx.form:
        raise Refusal(400, "not_confirmed", "Tick the box to delete the job.")
    await job_edits.delete(ctx, ctx.form.get("version", ""))
    ctx.flash(Flash(f"Deleted {ctx.job.meta.name}."))
    return redirect(ctx.url("/dashboard"))
