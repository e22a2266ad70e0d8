"""Recheck one page, from the dashboard or the API."""

import asyncio
from typing import TYPE_CHECKING

from blink.errors import Refusal
from blink.links.redact import redact
from blink.store.db.urls import url_number
from blink.store.queries.page_links import page_rows
from blink.store.queries.snapshots import SiteState
from blink.store.server.users import Role
from blink.web.context import RequestContext
from blink.web.routing import Response, Routes, as_json, redirect

if TYPE_CHECKING:
    from blink.spiders.retests import PageRecheck

routes = Routes()

_MAX_WAIT_SECONDS = 25  # within a proxy's usual limit


def _has_page(ctx: RequestContext, url: str) -> bool:
    with ctx.read() as db:
        return bool(page_rows(SiteState(db, with_ignores=False), [url_number(db, url)]))


async def _recheck(ctx: RequestContext, url: str, confirm: bool) -> "PageRecheck | None":
    """Recheck a page, or join the recheck that is going. Returns None if it is slow, and lets it go on."""
    from blink.spiders.retests import recheck_page  # it loads Scrapy, which an idle server does not need

    if not await asyncio.to_thread(_has_page, ctx, url):
        raise Refusal(404, "page_not_found", "The site has no such page now.")
    server, key, store = ctx.server, (ctx.job.meta.job_id, url), await asyncio.to_thread(lambda: ctx.store)
    if not (task := server.rechecks.get(key)):
        server.rechecks[key] = task = asyncio.create_task(recheck_page(ctx.job, store, url, confirm))
        task.add_done_callback(lambda _: server.rechecks.pop(key))
        task.add_done_callback(lambda _: server.alerts.wake())
    await asyncio.wait([task], timeout=_MAX_WAIT_SECONDS)
    return task.result() if task.done() else None


@routes.post("/dashboard/results/<job_id>/recheck", Role.SOLVER)
async def recheck_by_form(ctx: RequestContext) -> Response:
    found = await _recheck(ctx, url := redact(ctx.form.get("url", "").replace("\0", "")), "confirm" in ctx.form)
    if not await asyncio.to_thread(_has_page, ctx, url):
        return redirect(ctx.job_url("/link", url=url))
    if found is None:
        return redirect(ctx.run_url(None, "/page", url=url))
    told = {"unread": 1} if found.problem else {"fixed": found.fixed, "broke": found.newly_broken}
    return redirect(ctx.run_url(None, "/page", url=url, **told))


@routes.post("/api/results/jobs/<job_id>/recheck", Role.SOLVER)
async def recheck_by_script(ctx: RequestContext) -> Response:
    """Recheck the page at `url`, and count its `fixed`, `broken` and `newly_broken` links, or give the `problem`.

    With `confirm=1`, a page that has shrunk to almost nothing is believed.
    After 25 seconds it answers 202, and goes on.
    """
    found = await _recheck(ctx, ctx.query.get("url", ""), ctx.switch("confirm", default=False))
    return (
        as_json({"ok": True, "done": True, **found._asdict()}) if found else as_json({"ok": True, "done": False}, 202)
    )
