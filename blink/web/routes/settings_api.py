"""Add a site, and change or delete its job, through the API."""

import asyncio
from collections.abc import Awaitable, Mapping
from typing import Any

from blink.errors import Refusal
from blink.job.change_log import changes_of
from blink.job.editable import EXCLUDE, InvalidSettingsError, editable_values
from blink.job.editing import TrafficUpload, edit_of, revision_of
from blink.job.site_login import read_login
from blink.store.server.users import Role
from blink.web import job_edits
from blink.web.context import RequestContext
from blink.web.exclusions import as_regex, coverage_of
from blink.web.job_edits import MAX_UPLOAD_BYTES
from blink.web.routing import Access, Response, Routes, as_json

routes = Routes()

_SETTINGS = "/api/results/jobs/<job_id>/settings"


@routes.get(_SETTINGS, Role.JOB_ADMIN)
def settings(ctx: RequestContext, status: int = 200, more: Mapping[str, object] = {}) -> Response:
    """Give the `settings` that a browser may change, by their job keys, and their `version`.

    `recipients` stands for `to` in the first e-mail destination. `login` tells of the site's login, without its secret.
    """
    job, version = revision_of(ctx.job)
    about = {"ok": True, "job_id": job.meta.job_id, "version": version, "has_traffic": bool(job.traffic.file)}
    login = (given := read_login(job)) and {"kind": given.kind, "by": given.by, "at": given.at}
    return as_json(about | dict(more) | {"login": login, "settings": editable_values(job)}, status)


async def settings_after(ctx: RequestContext, edit: Awaitable[object], status: int = 200) -> Response:
    try:
        result = await edit
    except job_edits.Clash as clash:
        return as_json({"ok": False, "error": "edit_conflict", "message": clash.message, "clashes": clash.clashes}, 409)
    except InvalidSettingsError as error:
        return as_json({"ok": False, "error": "invalid_settings", "mistakes": error.mistakes}, 400)
    return await asyncio.to_thread(settings, ctx, status, result if isinstance(result, dict) else {})


def _changes(ctx: RequestContext) -> dict[str, Any]:
    if not isinstance(changes := ctx.json.get("settings"), dict):
        raise Refusal(400, "missing_settings")
    return changes


async def _save(ctx: RequestContext, version: str, changes: dict[str, Any], traffic: TrafficUpload | None) -> None:
    if isinstance(patterns := changes.get(EXCLUDE), list):
        changes[EXCLUDE] = [as_regex(each) if isinstance(each, str) else each for each in patterns]
    with job_edits.as_refusals():
        edit = await asyncio.to_thread(edit_of, ctx.job, version, changes)
    await job_edits.save(ctx, edit, traffic)


def _version(given: object) -> str:
    if not given or not isinstance(given, str):
        raise Refusal(400, "missing_version")
    return given


@routes.post("/api/admin/jobs", Access.GLOBAL_ADMIN)
async def add_site(ctx: RequestContext) -> Response:
    """Add a site from `{"settings": {"target.base_url": …}}`, which may have other keys, and start its crawl."""
    return await settings_after(ctx, job_edits.add_site(ctx, _changes(ctx)), 201)


@routes.post(_SETTINGS, Role.JOB_ADMIN)
async def change(ctx: RequestContext) -> Response:
    """Change the keys in `{"version": …, "settings": {…}}`.

    What others have changed since that version stays, and lists are merged. If both changed one value, nothing is
    saved, and the 409 names the `clashes`.
    """
    return await settings_after(ctx, _save(ctx, _version(ctx.json.get("version")), _changes(ctx), None))


@routes.post(f"{_SETTINGS}/traffic", Role.JOB_ADMIN, MAX_UPLOAD_BYTES)
async def upload_traffic(ctx: RequestContext) -> Response:
    """Take the body as the traffic file, or with `remove=1` remove it. Needs `version`; gives `matched_pages`."""

    async def upload() -> dict[str, int | None]:
        version, traffic = _version(ctx.query.get("version")), TrafficUpload()
        if not ctx.switch("remove"):
            traffic = await asyncio.to_thread(job_edits.traffic_upload, ctx, ctx.body, "")
        await _save(ctx, version, {}, traffic)
        return {"matched_pages": traffic.pages}

    return await settings_after(ctx, upload())


@routes.post(f"{_SETTINGS}/delete", Role.JOB_ADMIN)
async def delete(ctx: RequestContext) -> Response:
    """Delete the job, given `{"version": …}`."""
    await job_edits.delete(ctx, _version(ctx.json.get("version")))
    return as_json({"ok": True})


@routes.get(f"{_SETTINGS}/exclusions", Role.JOB_ADMIN)
def preview_exclusions(ctx: RequestContext) -> Response:
    """For each `pattern`, count the `links` and the `broken` ones that it covers, with `examples`."""
    with ctx.read() as db:
        return as_json(
            {"exclusions": [each._asdict() for each in coverage_of(db, map(as_regex, ctx.query.getlist("pattern")))]}
        )


@routes.get(f"{_SETTINGS}/changes", Role.JOB_ADMIN)
def changes(ctx: RequestContext) -> Response:
    """List who changed which setting, newest first."""
    return as_json({"changes": [change._asdict() for change in changes_of(ctx.job.root, ctx.job.meta.job_id)]})
