"""One job: its summary, its history, and starting a run."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from blink.alerts.backlog import backlogs
from blink.errors import Refusal
from blink.model.runs import KINDS_BY_TASK_TYPE, RunKind
from blink.store.history.runs import StoredRun, run_history
from blink.store.queries.snapshots import RunSnapshot
from blink.store.server.users import Role
from blink.store.state.moves import count_without_redirect
from blink.web.context import RequestContext
from blink.web.dead_ends import dead_end_of
from blink.web.found_so_far import found_so_far
from blink.web.paging import paged
from blink.web.routing import Response, Routes, as_json, redirect
from blink.web.snapshot import Results
from blink.web.summary import summary_of

routes = Routes()

_JOB = "/dashboard/results/<job_id>"
_RUNS_IN_THE_CHART = 100
_LINKS_TO_FIX_FIRST = 6
_RECENT_RUNS = 10
_CRAWLS_AT_ONCE = 25


def newest_first(crawls: Sequence[StoredRun], checks: Sequence[StoredRun]) -> list[StoredRun]:
    return sorted((*checks, *crawls), key=lambda run: run.as_of, reverse=True)


@routes.get(_JOB, Role.WATCHER)
async def job_page(ctx: RequestContext) -> Response:
    status = await ctx.server.scheduler.status()
    tasks = [task for task in status.tasks if task.job_id == ctx.job.meta.job_id]

    def page() -> Response:
        with ctx.read() as db:
            summary = summary_of(ctx.job, db, _RUNS_IN_THE_CHART)
            results = summary.results
            first = results.rows(list(results.ranking)[:_LINKS_TO_FIX_FIRST]) if results else []
            crawls = summary.crawls if ctx.switch("show_crawl", default=True) else []
            checks = summary.checks if ctx.switch("show_link_check", default=True) else []
            runs = paged(ctx, newest_first(crawls, checks), _RECENT_RUNS)
            known = results.broken | results.ignored if results else frozenset()
            found = found_so_far(Results(ctx.job, RunSnapshot(db, summary.live[0])), known) if summary.live else []
            was_read = bool(summary.pages and summary.pages.read)
            shown: dict[str, Any] = {"first": first, "runs": runs, "tasks": tasks, "found": found, "was_read": was_read}
            shown["dead_end"] = dead_end_of(ctx.job, db, was_read)
            shown["moved"] = count_without_redirect(db)
            return ctx.page("job.html", summary=summary, results=results, backlogs=backlogs(ctx.job, db), **shown)

    return await asyncio.to_thread(page)


@routes.get(f"{_JOB}/history", Role.WATCHER)
def history(ctx: RequestContext) -> Response:
    with ctx.read() as db:
        paging, checks = paged(ctx, run_history(db, RunKind.CRAWL), _CRAWLS_AT_ONCE), defaultdict(list)
        for check in run_history(db, RunKind.CHECK):
            checks[check.crawl].append(check)
    runs = [run for crawl in paging.items for run in (crawl, *checks[crawl.number])]
    return ctx.page("history.html", shown="history", paging=paging, runs=runs)


@routes.get(f"{_JOB}/<any(crawls, 'link-checks'):shown>", Role.WATCHER)
def runs_of_one_kind(ctx: RequestContext, shown: str) -> Response:
    with ctx.read() as db:
        paging = paged(ctx, run_history(db, RunKind.CRAWL if shown == "crawls" else RunKind.CHECK))
    return ctx.page("history.html", shown=shown, paging=paging, runs=paging.items)


async def _request_run(ctx: RequestContext, task_type: str) -> bool:
    if task_type not in KINDS_BY_TASK_TYPE:
        raise Refusal(400, "invalid_task_type", "The task type is crawl or link_check.")
    return await ctx.server.scheduler.run_now(ctx.job.meta.job_id, KINDS_BY_TASK_TYPE[task_type])


@routes.post(f"{_JOB}/run", Role.JOB_ADMIN)
async def run_from_page(ctx: RequestContext) -> Response:
    await _request_run(ctx, ctx.form.get("task_type", "crawl"))
    return redirect(ctx.job_url())


@routes.post("/api/results/jobs/<job_id>/runs", Role.JOB_ADMIN)
async def run_from_script(ctx: RequestContext) -> Response:
    """Queue a run of `task_type`: 202, or 409 if one is queued or running. A crawl also checks its links."""
    task_type = ctx.query.get("task_type", "crawl")
    if not await _request_run(ctx, task_type):
        raise Refusal(409, "already_running")
    return as_json({"ok": True, "job_id": ctx.job.meta.job_id, "task_type": task_type}, 202)
