"""A job's logs, reports and screenshots."""

import json
import re
from contextlib import suppress
from datetime import timedelta

from blink.errors import Refusal
from blink.runs import job_files
from blink.store.history.runs import StoredRun
from blink.store.server.users import Role
from blink.util.clock import now
from blink.web.context import RequestContext
from blink.web.paging import paged
from blink.web.params import requested_results, search_text
from blink.web.routing import Response, Routes, as_download

routes = Routes()

_JOB = "/dashboard/results/<job_id>"
_LINES_ON_A_PAGE = 1000
_AFTER_A_RUN = timedelta(seconds=5)  # in which its summary is logged
_MAX_REPORT_TO_SHOW = 300_000
_FILES_AT_ONCE = 24  # it fills rows of 2, 3, 4 or 6 screenshots


def _is_served(ctx: RequestContext, folder: str, name: str) -> bool:
    patterns = {
        "logs": r"\d{4}-\d\d-\d\d\.log",
        "reports": rf"report_{re.escape(ctx.job.meta.job_id)}_[\w.-]*\.json",
        "artifacts": r"[\w.-]+\.(png|html)",
    }
    return bool(re.fullmatch(patterns[folder], name, re.ASCII))


def _names(ctx: RequestContext, folder: str) -> list[str]:
    return [name for name in job_files.names(ctx.job, ctx.store, folder) if _is_served(ctx, folder, name)]


def _read(ctx: RequestContext, folder: str, name: str) -> bytes:
    content = job_files.read(ctx.job, ctx.store, folder, name) if _is_served(ctx, folder, name) else None
    if content is None:
        raise Refusal(404, "not_found", "There is no such file.")
    return content


@routes.get(f"{_JOB}/files", Role.WATCHER)
def file_list(ctx: RequestContext) -> Response:
    folder = ctx.query.get("show", "") if ctx.query.get("show") in job_files.FOLDERS else "logs"
    names = _names(ctx, folder)
    if folder == "artifacts":
        names.sort(key=lambda name: name.rpartition("-")[2])  # their names end in the time
    return ctx.page("files.html", folder=folder, paging=paged(ctx, names[::-1], _FILES_AT_ONCE))


def _log_page(ctx: RequestContext, days: list[str], title: str, run: StoredRun | None = None) -> Response:
    content = b"".join(_read(ctx, "logs", f"{day}.log") for day in days)
    if run:
        content = job_files.log_between(content, run.started_at, (run.finished_at or now()) + _AFTER_A_RUN)
    if ctx.switch("download"):
        return as_download(content, f"{ctx.job.meta.job_id}-{'-'.join(days[:1])}.log")
    lines = content.decode(errors="replace").splitlines()
    if search := search_text(ctx).lower():
        lines = [line for line in lines if search in line.lower()]
    return ctx.page("log.html", title=title, days=days if run else [], paging=paged(ctx, lines, _LINES_ON_A_PAGE))


@routes.get(f"{_JOB}/logs/<day>", Role.WATCHER)
def log_of_day(ctx: RequestContext, day: str) -> Response:
    return _log_page(ctx, [day.removesuffix(".log")], f"Log of {day}")


@routes.of_run("/logs")
def log_of_run(ctx: RequestContext, run_id: int | None = None) -> Response:
    with requested_results(ctx, run_id) as results:
        run = results.run or results.crawl
    if run is None:
        raise Refusal(404, "run_not_found", "The last crawl has been purged.")
    first, end = f"{run.started_at:%F}", f"{(run.finished_at or now()) + timedelta(1):%F}"
    days = [name.removesuffix(".log") for name in _names(ctx, "logs") if first <= name < end]
    return _log_page(ctx, days, f"Log of {run.kind.label} {run.number}", run)


@routes.get(f"{_JOB}/reports/<name>", Role.WATCHER)
def report(ctx: RequestContext, name: str) -> Response:
    content = _read(ctx, "reports", name)
    if ctx.switch("download"):
        return as_download(content, name, "application/json")
    text = content[:_MAX_REPORT_TO_SHOW].decode(errors="replace")
    with suppress(ValueError, RecursionError):
        text = json.dumps(json.loads(text), indent=2, ensure_ascii=False)
    return ctx.page("report.html", name=name, text=text, cut=len(content) > _MAX_REPORT_TO_SHOW)


@routes.get(f"{_JOB}/artifacts/<name>", Role.WATCHER)
def artifact(ctx: RequestContext, name: str) -> Response:
    """Serve a screenshot or a saved page. The page is sent as plain text, as it must never run here."""
    content = _read(ctx, "artifacts", name)
    return Response(content, "image/png") if name.endswith(".png") else Response(content)
