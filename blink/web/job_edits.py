"""What the dashboard and the API both do to add, change and delete a job."""

import asyncio
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import Any

from blink.errors import BlinkError, Refusal
from blink.job import editing
from blink.job.editable import BASE_URL, EXCLUDE, FOR_GLOBAL_ADMINS, InvalidSettingsError, editable_values
from blink.job.editing import TRAFFIC, CannotWriteError, EditConflictError, TrafficUpload
from blink.model.runs import RunKind
from blink.reports.traffic import read_traffic
from blink.store.server import users
from blink.store.state.site import find_site
from blink.web.context import RequestContext

MAX_UPLOAD_BYTES = 20_000_000

_NEED_A_CRAWL = {BASE_URL, "target.scope", "target.follow_subdomains", "link_check.external", EXCLUDE}


@contextmanager
def _as_refusals() -> Iterator[None]:
    try:
        yield
    except EditConflictError as error:
        raise Refusal(409, "edit_conflict", str(error)) from None
    except CannotWriteError as error:
        raise Refusal(503, "cannot_write", str(error)) from None


async def add_site(ctx: RequestContext, changes: Mapping[str, Any]) -> None:
    """Add a job, make it `ctx.job`, and start its first crawl."""
    with _as_refusals():
        ctx.job = await asyncio.to_thread(editing.add_job, ctx.server.options.jobs_root, changes, ctx.actor)
    if ctx.job.meta.enabled:
        await ctx.server.scheduler.run_now(ctx.job.meta.job_id, RunKind.CRAWL)


async def save(
    ctx: RequestContext, version: str, changes: Mapping[str, Any], traffic: TrafficUpload | None = None
) -> tuple[dict[str, Any], bool]:
    """Change the job. Returns the keys that changed, and whether a crawl was started to apply them."""
    current = editable_values(ctx.job)
    if not ctx.viewer.is_admin:
        if any(changes.get(key, current[key]) != current[key] for key in FOR_GLOBAL_ADMINS):
            raise Refusal(403, "forbidden", "Only a global admin can change the site's address or its hosts.")
        changes = {key: value for key, value in changes.items() if key not in FOR_GLOBAL_ADMINS}
    with _as_refusals():
        changed = await asyncio.to_thread(editing.change_job, ctx.job, version, changes, ctx.actor, traffic)
    is_due = _NEED_A_CRAWL & changed.keys() and changed.get("meta.enabled", ctx.job.meta.enabled)
    if is_due and await asyncio.to_thread(_has_run, ctx):
        return changed, await ctx.server.scheduler.run_now(ctx.job.meta.job_id, RunKind.CRAWL)
    return changed, False


def _has_run(ctx: RequestContext) -> bool:
    with ctx.read() as db:
        return find_site(db) is not None


async def delete(ctx: RequestContext, version: str) -> None:
    """Delete the job, stop its runs, and take away the roles on it."""
    job_id = ctx.job.meta.job_id

    def remove() -> None:
        editing.delete_job(ctx.job, version, ctx.actor)
        with ctx.server.accounts.database.write() as db:
            for user in users.all_users(db):
                users.set_role(db, user, job_id, None)

    with _as_refusals():
        await asyncio.to_thread(remove)
    await ctx.server.scheduler.cancel(job_id)


def traffic_upload(content: bytes, name: str, base_url: str) -> TrafficUpload:
    """Check an analytics export. Of its name, only the ending counts."""
    suffix = PurePosixPath(name).suffix.lower()
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"upload{suffix if suffix[1:].isalnum() and len(suffix) < 6 else ''}")
        path.write_bytes(content)
        try:
            read_traffic(path, base_url)
        except BlinkError as error:
            raise InvalidSettingsError({TRAFFIC: str(error).replace(str(path), name[:100] or "The file")}) from None
    return TrafficUpload(content, ".json" if suffix == ".json" else ".csv")
