"""What the dashboard and the API both do to add, change and delete a job."""

import asyncio
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any

from blink.alerts.from_state import sync_alerts
from blink.errors import BlinkError, Refusal
from blink.job import editing
from blink.job.change_log import changes_of
from blink.job.editable import (
    ASSIGN,
    EXCLUDE,
    FAMILIES,
    FOR_GLOBAL_ADMINS,
    LOGIN,
    TRAFFIC,
    InvalidSettingsError,
)
from blink.job.editing import CannotWriteError, Edit, EditConflictError, TrafficUpload
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.reports.traffic import Traffic, page_key, read_traffic
from blink.reports.wording import counted
from blink.store.history.runs import find_run
from blink.store.queries.page_links import page_rows
from blink.store.queries.snapshots import SiteState
from blink.store.server import users
from blink.util.clock import now
from blink.web.context import RequestContext

MAX_UPLOAD_BYTES = 20_000_000

_NEED_A_CRAWL = {*FOR_GLOBAL_ADMINS, "target.scope", "link_check.external", EXCLUDE, *FAMILIES, LOGIN}
_NOT_TABLES = (b"%PDF", b"\x89PNG", b"\xff\xd8\xff", b"GIF8")


class Clash(Refusal):
    """A change that was not saved because of someone else's."""

    def __init__(self, error: EditConflictError) -> None:
        super().__init__(409, "edit_conflict", str(error))
        self.clashes = error.clashes


@contextmanager
def as_refusals() -> Iterator[None]:
    try:
        yield
    except EditConflictError as error:
        raise Clash(error) from None
    except CannotWriteError as error:
        raise Refusal(503, "cannot_write", str(error)) from None


async def add_site(ctx: RequestContext, changes: Mapping[str, Any]) -> None:
    """Add a job, make it `ctx.job`, and start its first crawl."""
    with as_refusals():
        ctx.job = await asyncio.to_thread(editing.add_job, ctx.server.options.jobs_root, changes, ctx.actor)
    if ctx.job.meta.enabled:
        await ctx.server.scheduler.run_now(ctx.job.meta.job_id, RunKind.CRAWL)


async def save(ctx: RequestContext, edit: Edit, traffic: TrafficUpload | None = None) -> str:
    """Change the job, see to it that the change takes effect, and return what to tell the user."""
    if not ctx.viewer.is_admin and any(
        edit.changes.get(key, edit.seen[key]) != edit.seen[key] for key in FOR_GLOBAL_ADMINS
    ):
        raise Refusal(403, "forbidden", "Only a global admin can change the site's address, its hosts or robots.txt.")
    with as_refusals():
        changed, job = await asyncio.to_thread(_change, ctx, edit, traffic)
    said = ["Saved." if changed else "Nothing was different."]
    if traffic and traffic.content:
        said.append(f"The file has the views of {counted(traffic.pages, 'page')} of the site." if traffic.pages else "")
    is_resumed = changed.get("meta.enabled") and await asyncio.to_thread(_has_unapplied_change, ctx)
    if is_resumed or _NEED_A_CRAWL & changed.keys():
        said.append(await crawl_again(ctx, job))
    return " ".join(filter(None, said))


def _change(ctx: RequestContext, edit: Edit, traffic: TrafficUpload | None) -> tuple[dict[str, Any], Job]:
    rules = editing.checked(edit.changes, edit.seen).get(ASSIGN, ())
    new_owners = {rule["to"].lower() for rule in rules if rule not in edit.seen[ASSIGN]}
    if ctx.server.sign_in.enabled and (unable := new_owners - ctx.solvers().keys()):
        raise InvalidSettingsError({ASSIGN: f"{min(unable) or 'The owner'} is not a user with the solver role here."})
    changed = editing.change_job(ctx.job, edit, ctx.actor, traffic)
    job = editing.revision_of(ctx.job).job
    if changed.keys() & {ASSIGN, TRAFFIC, "editing.edit_url"}:  # the alerts get their owners and priorities at once
        with ctx.store.write() as db:
            sync_alerts(job, db, now())
        ctx.server.alerts.wake()
    return changed, job


async def crawl_again(ctx: RequestContext, job: Job) -> str:
    """Have a crawl apply a change, and return a sentence that says when."""
    if not job.meta.enabled:
        return "The job is paused, so the change is applied when you resume it."
    has_run = await asyncio.to_thread(_last_start, ctx) is not None
    if await ctx.server.scheduler.crawl_again(job.meta.job_id, only_if_running=not has_run):
        return "When the running crawl has ended, another will apply it."
    return "A crawl has started, to apply it." if has_run else ""


def _last_start(ctx: RequestContext) -> datetime | None:
    with ctx.read() as db:
        crawl = find_run(db, RunKind.CRAWL)
    return crawl.started_at if crawl else None


def _has_unapplied_change(ctx: RequestContext) -> bool:
    since, changes = _last_start(ctx), changes_of(ctx.job.root, ctx.job.meta.job_id)
    return since is not None and any(each.at >= since and _NEED_A_CRAWL & each.settings.keys() for each in changes)


async def delete(ctx: RequestContext, version: str) -> None:
    """Delete the job, stop its runs, and take away the roles on it."""
    job_id = ctx.job.meta.job_id

    def remove() -> None:
        editing.delete_job(ctx.job, version, ctx.actor)
        with ctx.server.accounts.database.write() as db:
            for user in users.all_users(db):
                users.set_role(db, user, job_id, None)

    with as_refusals():
        await asyncio.to_thread(remove)
    await ctx.server.scheduler.cancel(job_id)


def traffic_upload(ctx: RequestContext, content: bytes, name: str) -> TrafficUpload:
    """Check an analytics export, and count the site's pages in it."""
    given, label = PurePosixPath(name.replace("\\", "/")), name[:100] or "The file"
    suffix = given.suffix.lower()
    if content.startswith(_NOT_TABLES):
        raise InvalidSettingsError({TRAFFIC: f"{label} is a picture or a PDF. Export the report as CSV or JSON."})
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"upload{suffix if suffix[1:].isalnum() and len(suffix) < 6 else ''}")
        path.write_bytes(content)
        try:
            traffic = read_traffic(path, ctx.job.target.base_url)
        except BlinkError as error:
            raise InvalidSettingsError({TRAFFIC: str(error).replace(str(path), label)}) from None
    if (pages := _pages_in(ctx, traffic)) == 0:
        advice = "Export a report by page path or URL. The file that was in use stays."
        raise InvalidSettingsError({TRAFFIC: f"None of the rows in {label} is a page of this site. {advice}"})
    stem = re.sub(r"[^\w -]+", "-", given.stem)[:50]
    return TrafficUpload(content, stem + (".json" if suffix == ".json" else ".csv"), pages)


def _pages_in(ctx: RequestContext, traffic: Traffic) -> int | None:
    """Return how many of the site's pages an export names, or None if it cannot be told."""
    with ctx.read() as db:
        state = SiteState(db, with_ignores=False)
        known = {page_key(page.url) for page in page_rows(state) if page.is_page} if state.site else set()
    named = set(map(page_key, (*traffic.views, *(row.referrer for row in traffic.not_found))))
    matched = len(known & named)
    return matched if matched or (known and not traffic.not_found) else None
