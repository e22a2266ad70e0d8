"""What the scheduler plans and does, for the dashboard, the API and the shell."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from blink.errors import BlinkError
from blink.job.load import Jobs
from blink.job.model import Job, Task
from blink.job.paths import server_dir
from blink.links.redact import redact
from blink.model.runs import RunKind
from blink.schedule.task_table import TIMED_OUT
from blink.schedule.timetable import Timetable, is_scheduled, timetable_of
from blink.store.db.database import Database, location_of
from blink.store.db.owners import is_alive
from blink.store.db.pool import StorePool
from blink.store.history.runs import Status, StoredRun, last_ended
from blink.store.server.tasks import TaskState, task_states
from blink.store.server.tickets import open_tickets
from blink.util.clock import now

_NEVER = datetime.max.replace(tzinfo=UTC)


def state_location(jobs_root: Path) -> Path | str:
    return location_of(server_dir(jobs_root) / "scheduler.sqlite")


@dataclass(frozen=True)
class NodeStatus:
    url: str  # without its credentials
    load: int | None  # runs that are going or waiting there; None if it does not respond
    error: str | None = None


@dataclass(frozen=True)
class Runtime:
    running: bool
    queued: bool
    awaits_crawl: bool  # a check that starts once the job's first crawl has finished
    next_run_at: datetime | None
    last_start_at: datetime | None
    last_end_at: datetime | None
    last_exit_code: int | None  # or TIMED_OUT, or COULD_NOT_RUN
    last_error: str | None
    failed: bool  # the last run; a crawl of a site that is down fails with status 0
    pid: int | None
    node: str | None

    @property
    def timed_out(self) -> bool:
        return self.last_exit_code == TIMED_OUT


@dataclass(frozen=True)
class TaskStatus:
    job: Job
    kind: RunKind
    declarative: Task
    runtime: Runtime

    @property
    def job_id(self) -> str:
        return self.job.meta.job_id

    def as_json(self) -> dict[str, Any]:
        schedule = self.job.schedule
        return {
            "job_id": self.job_id,
            "slug": self.job.slug,
            "job_file": str(self.job.path),
            "task_type": self.kind.task_type,
            "timezone": schedule.timezone,
            "overlap_policy": schedule.overlap_policy,
            "maintenance_windows": [asdict(window) for window in schedule.maintenance_windows],
            "apscheduler_job_id": f"blink_sched:{self.job_id}:{self.kind.task_type}",
            "declarative": asdict(self.declarative),
            "runtime": {
                name: f"{value:%Y-%m-%dT%H:%M:%SZ}" if isinstance(value, datetime) else value
                for name, value in asdict(self.runtime).items()
            },
        }


@dataclass(frozen=True)
class ScheduleStatus:
    jobs_root: Path
    scheduler_running: bool
    max_concurrent_tasks: int  # 0 is no limit
    tasks: Sequence[TaskStatus]  # by their next run
    invalid: Mapping[Path, str]
    nodes: Sequence[NodeStatus]

    def as_json(self, job_ids: Collection[str] | None = None) -> dict[str, Any]:
        """Return the status as JSON data. With `job_ids`, it shows nothing but those jobs."""
        tasks = [task.as_json() for task in self.tasks if job_ids is None or task.job_id in job_ids]
        invalid, nodes = (self.invalid, self.nodes) if job_ids is None else ({}, ())
        for task in tasks if job_ids is not None else ():
            task["runtime"]["node"] = None
        return {
            "jobs_root": str(self.jobs_root),
            "scheduler_running": self.scheduler_running,
            "scheduler": {
                "max_concurrent_tasks": self.max_concurrent_tasks,
                "queued_tasks": sum(task["runtime"]["queued"] for task in tasks),
            },
            "tasks": tasks,
            "crawl_tasks": [task for task in tasks if task["task_type"] == RunKind.CRAWL.task_type],
            "link_check_tasks": [task for task in tasks if task["task_type"] == RunKind.CHECK.task_type],
            "invalid_jobs": [{"job_file": str(path), "error": error} for path, error in invalid.items()],
            "nodes": [asdict(node) for node in nodes],
        }


def task_statuses(jobs: Jobs, database: Database, stores: StorePool) -> list[TaskStatus]:
    """Return the tasks that are scheduled, queued or running, or whose last run failed."""
    with database.read() as connection:
        states, tickets = task_states(connection), open_tickets(connection)
    tasks = []
    for job_id, job in jobs.valid.items():
        last_runs = _last_runs(job, stores)
        for kind in RunKind:
            state = states.get((job_id, kind)) or TaskState(job_id, kind)
            ticket, timetable = tickets.get(state.token or ""), timetable_of(job, kind)
            runtime = _runtime(_with_last_run(state, last_runs.get(kind)), timetable, ticket.node if ticket else None)
            if is_scheduled(job, kind) or state.token or state.queued_at or (runtime.failed and job.meta.enabled):
                tasks.append(TaskStatus(job, kind, timetable.task, runtime))
    return sorted(tasks, key=lambda task: task.runtime.next_run_at or _NEVER)


def next_run(job: Job, kind: RunKind, database: Database) -> datetime | None:
    """Return when a task will start with these settings, whether or not they are saved."""
    with database.read() as connection:
        state = task_states(connection).get((job.meta.job_id, kind)) or TaskState(job.meta.job_id, kind)
    timetable = timetable_of(job, kind)
    if state.plan != timetable.plan:
        state.due_at = state.next_run_at = timetable.first_due(now(), state.last_end_at, None)
    return _next_start(state, timetable) if is_scheduled(job, kind) else None


def _last_runs(job: Job, stores: StorePool) -> dict[RunKind, StoredRun]:
    with suppress(BlinkError), stores.of(job).read() as db:
        return {kind: run for kind in RunKind if (run := last_ended(db, kind))}
    return {}


def _with_last_run(state: TaskState, run: StoredRun | None) -> TaskState:
    """Take the last result from a later run that the task did not start, as from a shell or as part of a crawl."""
    if not run or run.status is Status.INTERRUPTED or (state.last_end_at and run.started_at <= state.last_end_at):
        return state
    times = replace(state, last_start_at=run.started_at, last_end_at=run.finished_at)
    return replace(times, last_exit_code=2 if run.status is Status.FAILED else 0, last_error=run.failure)


def _next_start(state: TaskState, timetable: Timetable) -> datetime | None:
    due = (
        state.due_at
        and state.next_run_at
        and timetable.first_outside_windows(state.due_at, state.next_run_at - state.due_at)
    )
    retry = state.retry_at and timetable.end_of_windows(state.retry_at)
    return min(filter(None, (due, retry)), default=None)


def _runtime(state: TaskState, timetable: Timetable, node: str | None) -> Runtime:
    followed = state.heartbeat_at is not None and is_alive(state.machine, state.pid, state.heartbeat_at)
    running = bool(state.token and (node or followed))
    return Runtime(
        running=running,
        queued=state.queued_at is not None,
        awaits_crawl=state.awaits_crawl_at is not None,
        next_run_at=_next_start(state, timetable),
        last_start_at=state.started_at or state.last_start_at,
        last_end_at=state.last_end_at,
        last_exit_code=state.last_exit_code,
        last_error=state.last_error and redact(state.last_error),
        failed=bool(state.last_exit_code or state.last_error),
        pid=state.run_pid if running else None,
        node=node,
    )
