"""Give or remove the login for a job's site. What is stored is never shown or returned."""

import asyncio
from collections.abc import Mapping
from typing import Any

from blink.errors import Refusal
from blink.job.editable import InvalidSettingsError
from blink.job.login_editing import change_login
from blink.store.server.users import Role
from blink.web import job_edits
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.routes.settings import settings_page
from blink.web.routes.settings_api import settings_after
from blink.web.routing import Response, Routes, redirect

routes = Routes()


async def _change(ctx: RequestContext, fields: Mapping[str, Any]) -> str:
    with job_edits.as_refusals():
        await asyncio.to_thread(change_login, ctx.job, fields, ctx.actor)
    return await job_edits.crawl_again(ctx, ctx.job)


@routes.post("/dashboard/results/<job_id>/settings/login", Role.JOB_ADMIN)
async def by_form(ctx: RequestContext) -> Response:
    try:
        said = await _change(ctx, {"seen": ""} | ctx.form.to_dict())
    except InvalidSettingsError as error:
        return await asyncio.to_thread(settings_page, ctx, status=400, mistakes=error.mistakes)
    except Refusal as refusal:
        return await asyncio.to_thread(settings_page, ctx, status=refusal.status, mistakes={"kind": refusal.message})
    ctx.flash(Flash(f"The login is {'removed' if 'remove' in ctx.form else 'saved'}. {said}".strip()))
    return redirect(ctx.job_url())


@routes.post("/api/results/jobs/<job_id>/settings/login", Role.JOB_ADMIN)
async def by_json(ctx: RequestContext) -> Response:
    """Give the site a login: `{"kind": "basic", "name": …, "secret": …}`, or `{"remove": true}`.

    The other kinds are `form`, with a `form_url`, and `header`. With `seen`, the stored login's `at` must be that.
    """
    return await settings_after(ctx, _change(ctx, ctx.json))
