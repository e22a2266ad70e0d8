"""The pages about all jobs: the overview, the schedule, and the server itself."""

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

from blink.job.catalog import intended_job_id
from blink.job.model import SlackDestination
from blink.schedule.status import ScheduleStatus, TaskStatus
from blink.store.server.users import Role
from blink.web.context import RequestContext
from blink.web.routing import Access, Response, Routes
from blink.web.summary import summaries_of

routes = Routes()

_RUNS_IN_A_STRIP = 30


def visible_tasks(ctx: RequestContext, status: ScheduleStatus) -> list[TaskStatus]:
    return [task for task in status.tasks if ctx.viewer.can(Role.WATCHER, task.job_id)]


def _may_see_file(ctx: RequestContext, role: Role, path: Path) -> bool:
    """Return whether the viewer has a role on the job of a file that does not load."""
    return ctx.viewer.is_admin or ctx.viewer.can(role, intended_job_id(path))


def invalid_files(ctx: RequestContext, errors: Mapping[Path, str]) -> dict[Path, str | None]:
    """Return the invalid job files of the viewer's jobs. Only those who may correct one get its error."""
    visible = (path for path in errors if _may_see_file(ctx, Role.WATCHER, path))
    return {path: errors[path] if _may_see_file(ctx, Role.JOB_ADMIN, path) else None for path in visible}


@routes.get("/dashboard", Access.SIGNED_IN)
@routes.get("/dashboard/results", Access.SIGNED_IN)
async def overview(ctx: RequestContext) -> Response:
    status = await ctx.server.scheduler.status()

    def page() -> Response:
        summaries = summaries_of(ctx.server, ctx.visible_jobs(), _RUNS_IN_A_STRIP)
        summaries.sort(key=lambda summary: summary.urgency)
        tasks, invalid = visible_tasks(ctx, status), invalid_files(ctx, status.invalid)
        if ctx.viewer.administers and not summaries and not invalid:
            return ctx.page("add_site.html", mistakes={})
        return ctx.page("overview.html", summaries=summaries, schedule=status, tasks=tasks, invalid=invalid)

    return await asyncio.to_thread(page)


@routes.get("/dashboard/schedule", Access.SIGNED_IN)
async def schedule(ctx: RequestContext) -> Response:
    status = await ctx.server.scheduler.status()

    def page() -> Response:
        tasks, invalid = visible_tasks(ctx, status), invalid_files(ctx, status.invalid)
        busy = {task.job_id for task in tasks}
        idle = [job for job in ctx.visible_jobs() if job.meta.job_id not in busy]
        return ctx.page("schedule.html", schedule=status, tasks=tasks, invalid=invalid, idle=idle)

    return await asyncio.to_thread(page)


@routes.get("/dashboard/admin/runtime", Access.GLOBAL_ADMIN)
async def runtime(ctx: RequestContext) -> Response:
    status = await ctx.server.scheduler.status()
    channels, variables = set(), set()
    for job in (await asyncio.to_thread(ctx.server.jobs)).valid.values():
        for destination in job.notifications.destinations if job.meta.enabled and job.notifications.enabled else ():
            if isinstance(destination, SlackDestination) and destination.enabled:
                channels.add(destination.channel_id)
                variables |= {
                    job.notifications.slack_signing_secret_env,
                    destination.webhook_env,
                    destination.bot_token_env,
                }
    are_set = {name: bool(os.environ.get(name)) for name in sorted(variables - {""})}
    return ctx.page("runtime.html", schedule=status, channels=len(channels - {""}), variables=are_set)
