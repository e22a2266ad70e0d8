"""`blink schedule show` and `status`."""

import argparse
import json
import os
from contextlib import closing
from datetime import UTC, datetime
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from blink.cli.job_options import add_job_options, add_jobs_root_option, job_from_args
from blink.cli.output import print_json, print_note, print_table
from blink.errors import BlinkError
from blink.job.catalog import Catalog
from blink.job.formats import check_http_url
from blink.job.load import Jobs, jobs_root_from
from blink.job.model import Job
from blink.links.redact import redact
from blink.model.runs import RunKind
from blink.reports.wording import printable
from blink.schedule.timetable import is_scheduled, timetable_of

_TOKEN_VARIABLE = "BLINK_API_TOKEN"
_COLUMNS = {
    "job": "Job",
    "task": "Task",
    "when": "When",
    "state": "State",
    "next": "Next (UTC)",
    "last": "Last (UTC)",
    "result": "Result",
}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    show = commands.add_parser("show", help="say when a job, or each job of the jobs root, is set to run")
    add_job_options(show)
    show.set_defaults(run=_show)

    status = commands.add_parser("status", help="list what is running, what ran last and what runs next")
    status.add_argument(
        "--url", help=f"query this `blink serve`, with the API token in ${_TOKEN_VARIABLE} if it needs one"
    )
    add_jobs_root_option(status)
    layouts = "one list by the next run, or one for crawls and one for link checks (default: timeline)"
    status.add_argument("--view", choices=("timeline", "separated"), default="timeline", help=layouts)
    status.add_argument(
        "--format", choices=("table", "json"), default="table", help="json is what /api/schedule returns"
    )
    status.set_defaults(run=_status)


def _jobs_under(root: Path) -> Jobs:
    jobs = Catalog(root).read()
    if not jobs.valid and not jobs.invalid:
        raise BlinkError(f"{root} holds no job. Write one with `blink jobs init URL`, or set --jobs-root.")
    return jobs


def _show(args: argparse.Namespace) -> int:
    if args.job or args.job_ref:
        print(_described(job_from_args(args)))
        return 0
    jobs = _jobs_under(jobs_root_from(args.jobs_root))
    print("\n\n".join(map(_described, jobs.valid.values())))
    if jobs.invalid:
        raise BlinkError("\n".join(dict.fromkeys(jobs.invalid.values())))
    return 0


def _when(mode: str, expression: str, timezone: str) -> str:
    return f"every {expression}" if mode == "interval" else f"{expression} ({timezone})"


def _described(job: Job) -> str:
    schedule, now = job.schedule, datetime.now(UTC)
    lines = [f"{job.meta.job_id}: {redact(job.target.base_url)}{'' if job.meta.enabled else ' (disabled)'}"]
    for kind in RunKind:
        timetable = timetable_of(job, kind)
        task = timetable.task
        if not is_scheduled(job, kind):
            lines.append(f"  {kind.task_type:<12}off")
            continue
        if task.mode == "interval":
            first = f"first {task.startup_delay_seconds + task.phase_offset_seconds} s after the server starts"
        else:
            due = timetable.next_due(now, now)
            first = f"next at {due:%Y-%m-%d %H:%M:%S} UTC" if due else "which never comes"
        lines.append(f"  {kind.task_type:<12}{_when(task.mode, task.expression, schedule.timezone)}, {first}")
        lines.append(f"  {'':<12}up to {task.jitter_seconds} s late, stopped after {task.max_runtime_seconds} s")
    lines.append(f"  {'overlap':<12}{schedule.overlap_policy}")
    for window in schedule.maintenance_windows:
        lines.append(f"  {'not during':<12}{window.name}: {_when('cron', window.cron, schedule.timezone)}")
    return "\n".join(map(printable, lines))


def _status(args: argparse.Namespace) -> int:
    status = _from_server(args.url) if args.url else _from_disk(jobs_root_from(args.jobs_root))
    if args.format == "json":
        print_json(status)
        return 0
    lists = {"": "tasks"} if args.view == "timeline" else {"Crawls": "crawl_tasks", "\nLink checks": "link_check_tasks"}
    for title, key in lists.items():
        if title:
            print(title)
        if status[key]:
            print_table(list(map(_row, status[key])), _COLUMNS)
        else:
            print("Nothing is scheduled.")
    for node in status["nodes"]:
        print(printable(node["error"] or f"{node['url']} has {node['load']} running or waiting."))
    for invalid in status["invalid_jobs"]:
        print_note(" ".join(invalid["error"].splitlines()))
    if args.url and not status["scheduler_running"]:
        print_note("This server's scheduler is off.")
    return 0


def _row(task: dict[str, Any]) -> dict[str, Any]:
    declared, runtime = task["declarative"], task["runtime"]
    states = {"running": "running", "queued": "queued", "awaits_crawl": "awaits a crawl"}
    state = next((name for key, name in states.items() if runtime[key]), "idle")
    return {
        "job": task["job_id"],
        "task": task["task_type"],
        "when": _when(declared["mode"], declared["expression"], task["timezone"]),
        "state": f"{state} on {runtime['node']}" if runtime["node"] else state,
        "next": runtime["next_run_at"] and datetime.fromisoformat(runtime["next_run_at"]),
        "last": runtime["last_start_at"] and datetime.fromisoformat(runtime["last_start_at"]),
        "result": _result(runtime["last_exit_code"], runtime["last_error"] or ""),
    }


def _result(code: int | None, error: str) -> str | None:
    if code or error:
        return f"failed: {' '.join(error.split())}"
    return "ok" if code == 0 else None


def _from_disk(root: Path) -> dict[str, Any]:
    from blink.schedule.status import ScheduleStatus, state_location, task_statuses
    from blink.store.db.database import Database
    from blink.store.db.pool import StorePool

    jobs, location = _jobs_under(root), state_location(root)
    with (
        Database(None if isinstance(location, Path) and not location.exists() else location) as database,
        closing(StorePool()) as stores,
    ):
        return ScheduleStatus(root, False, 0, task_statuses(jobs, database, stores), jobs.invalid, ()).as_json()


def _from_server(url: str) -> dict[str, Any]:
    try:
        check_http_url(url)
        request = Request(f"{url.rstrip('/')}/api/schedule", headers={"Accept": "application/json"})
        if token := os.environ.get(_TOKEN_VARIABLE, "").strip():
            request.add_unredirected_header("Authorization", f"Bearer {token}")
        with urlopen(request, timeout=15) as response:
            status = json.load(response)
    except HTTPError as error:
        advice = f" Set {_TOKEN_VARIABLE} to a token from `blink user`." if error.code in (401, 403) else ""
        raise BlinkError(f"--url: the server responds with status {error.code}.{advice}") from None
    except (OSError, ValueError, HTTPException) as error:
        raise BlinkError(f"--url: cannot get the schedule: {getattr(error, 'reason', error)}.") from None
    if not isinstance(status, dict) or "invalid_jobs" not in status:
        raise BlinkError("--url: that server is not `blink serve`.")
    return status
