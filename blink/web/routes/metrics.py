"""Prometheus metrics for the jobs that the caller may see."""

import asyncio

from prometheus_client import CollectorRegistry, Gauge, generate_latest

from blink.links.verdicts import Verdict
from blink.model.state import SiteStatus
from blink.schedule.status import ScheduleStatus
from blink.store.history.runs import Status
from blink.web.context import RequestContext
from blink.web.routes.overview import visible_tasks
from blink.web.routing import Access, Response, Routes
from blink.web.summary import summaries_of

routes = Routes()

# The label is `job_id`, since Prometheus keeps `job` for itself.
_OF_JOB, _OF_TASK = ("job_id",), ("job_id", "task_type")
GAUGES = {
    "job_enabled": ("Whether the job is enabled", _OF_JOB),
    "job_readable": ("Whether the job's database can be read", _OF_JOB),
    "links": ("Links that are not ok, as the dashboard counts them", ("job_id", "verdict")),
    "links_found": ("Distinct links on the site", _OF_JOB),
    "links_ignored": ("Failing links that are ignored, which count as skipped", _OF_JOB),
    "pages": ("Pages whose links are known", _OF_JOB),
    "pages_failed": ("Pages that did not load, and are not gone", _OF_JOB),
    "pages_stale": ("Pages that have not been read for long", _OF_JOB),
    "site_up": ("Whether the start page loads", _OF_JOB),
    "running": ("Whether a run is going", _OF_TASK),
    "last_run_success": ("Whether the last run came to its end, and did not fail", _OF_TASK),
    "last_run_complete": ("Whether the last run saw all that there was", _OF_TASK),
    "last_run_duration_seconds": ("How long the last run took", _OF_TASK),
    "last_run_timestamp_seconds": ("When the last run ended", _OF_TASK),
    "next_run_timestamp_seconds": ("When the next run is due", _OF_TASK),
    "task_queued": ("Whether the task waits for its turn", _OF_TASK),
    "task_last_exit_code": ("The exit status of the scheduler's last attempt", _OF_TASK),
    "invalid_job_files": ("Job files that cannot be loaded", ()),
}


@routes.get("/metrics", Access.SIGNED_IN)
async def metrics(ctx: RequestContext) -> Response:
    status = await ctx.server.scheduler.status()
    return Response(await asyncio.to_thread(_exposition, ctx, status), "text/plain; version=0.0.4; charset=utf-8")


def _exposition(ctx: RequestContext, status: ScheduleStatus) -> bytes:
    registry, gauges = CollectorRegistry(), dict[str, Gauge]()

    def put(name: str, value: float | None, *labels: str) -> None:
        if value is not None:
            if name not in gauges:
                gauges[name] = Gauge(f"blink_{name}", *GAUGES[name], registry=registry)
            (gauges[name].labels(*labels) if labels else gauges[name]).set(value)

    for summary in summaries_of(ctx.server, ctx.visible_jobs(), 3):
        job = summary.job.meta.job_id
        put("job_enabled", summary.job.meta.enabled, job)
        put("job_readable", not summary.unreadable, job)
        if summary.pages:
            for verdict, count in summary.counts.items():
                put("links", None if verdict == Verdict.OK else count, job, verdict)
            put("links_found", sum(summary.counts.values()), job)
            put("links_ignored", summary.ignored, job)
            put("pages", summary.pages.read, job)
            put("pages_failed", summary.pages.failed, job)
            put("pages_stale", summary.stale_pages, job)
            put("site_up", summary.status is not SiteStatus.DOWN, job)
        for runs in filter(None, (summary.crawls, summary.checks)):
            task = job, runs[0].kind.task_type
            put("running", any(run.status is Status.RUNNING for run in runs), *task)
            if last := next((run for run in runs if run.finished_at), None):
                put("last_run_success", last.status is Status.FINISHED and not last.failure, *task)
                put("last_run_complete", last.complete, *task)
                put("last_run_duration_seconds", last.seconds, *task)
                put("last_run_timestamp_seconds", last.started_at.timestamp() + last.seconds, *task)
    for planned in visible_tasks(ctx, status):
        task, runtime = (planned.job_id, planned.kind.task_type), planned.runtime
        put("next_run_timestamp_seconds", runtime.next_run_at.timestamp() if runtime.next_run_at else None, *task)
        put("task_queued", runtime.queued, *task)
        put("task_last_exit_code", runtime.last_exit_code, *task)
    put("invalid_job_files", len(status.invalid) if ctx.viewer.is_admin else None)
    return generate_latest(registry)
