"""Plan a job's crawl or link check, for a command or from a spider's arguments."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from blink.download.credentials import Credentials
from blink.errors import BlinkError
from blink.job.address_policy import address_policy
from blink.job.defaults import overlay
from blink.job.load import load_job
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.reports.traffic import traffic_of
from blink.runs.job_failure import announce_failure
from blink.runs.job_start import start_job_check, start_job_crawl
from blink.runs.plan import RunPlan
from blink.runs.recorder import Listener
from blink.runs.writer.client import WriterClient
from blink.util.files import SWITCHES

_MAX_NUMBER = 2**31 - 1


def plan_crawl(
    job: Job, db: str | Path | None, *, check: bool, resume: bool, use_cache: bool, listener: Listener | None = None
) -> RunPlan:
    """Start a crawl in the store, and return its plan."""
    with _new_writer() as writer:
        with _notifying_of_failure(job, db, RunKind.CRAWL):
            traffic = traffic_of(job)
            _read_credentials(job)
        check = check and job.link_check.enabled
        return start_job_crawl(
            job, writer, db, traffic, check=check, resume=resume, use_cache=use_cache, listener=listener
        )


def plan_check(
    job: Job, db: str | Path | None, *, run_id: int | None, limit: int | None, listener: Listener | None = None
) -> RunPlan:
    """Start a link check in the store, and return its plan."""
    with _new_writer() as writer:
        with _notifying_of_failure(job, db, RunKind.CHECK):
            has_credentials = _read_credentials(job)
        return start_job_check(
            job, writer, db, has_credentials=has_credentials, run_id=run_id, limit=limit, listener=listener
        )


def plan_crawl_from_arguments(job: str, arguments: dict[str, str], overrides: dict[str, Any]) -> RunPlan:
    """Return the plan for `scrapy crawl site -a job=JOB`."""
    given = _SpiderArguments("site", arguments, ("db", "jobs_root", "max_pages", "resume", "check", "cache"))
    if (max_pages := given.number("max_pages", lowest=0)) is not None:
        overrides = overlay(overrides, {"crawl": {"max_pages_per_run": max_pages}})
    check, resume = given.switch("check", default=True), given.switch("resume", default=False)
    loaded = load_job(job, arguments.get("jobs_root"), overrides)
    return plan_crawl(
        loaded, arguments.get("db"), check=check, resume=resume, use_cache=given.switch("cache", default=True)
    )


def plan_check_from_arguments(job: str, arguments: dict[str, str], overrides: dict[str, Any]) -> RunPlan:
    """Return the plan for `scrapy crawl links -a job=JOB`."""
    given = _SpiderArguments("links", arguments, ("db", "jobs_root", "run_id", "limit"))
    run_id, limit = given.number("run_id", lowest=1), given.number("limit", lowest=0)
    loaded = load_job(job, arguments.get("jobs_root"), overrides)
    return plan_check(loaded, arguments.get("db"), run_id=run_id, limit=limit)


@contextmanager
def _new_writer() -> Iterator[WriterClient]:
    """Start the writer process, and end it if the block fails."""
    writer = WriterClient()
    try:
        yield writer
    except BaseException:
        writer.discard()
        raise


@contextmanager
def _notifying_of_failure(job: Job, db: str | Path | None, kind: RunKind) -> Iterator[None]:
    """Send a notification if the block fails. Under cron or scrapyd, nobody reads the error."""
    try:
        yield
    except (BlinkError, OSError) as error:
        if job.notifications.enabled:
            announce_failure(job, db, kind, error)
        raise


def _read_credentials(job: Job) -> bool:
    """Return whether the job has credentials. Raises `BlinkError` if they, or its allowed addresses, are not valid."""
    address_policy(job)
    return Credentials(job).has_credentials


class _SpiderArguments:
    def __init__(self, spider: str, given: dict[str, str], known: tuple[str, ...]) -> None:
        self._given = given
        # scrapyd adds its own, which start with an underscore.
        if unknown := [name for name in given if name not in known and not name.startswith("_")]:
            raise BlinkError(f"the {spider} spider takes no -a {unknown[0]}. It takes job, {', '.join(known)}.")

    def number(self, name: str, lowest: int) -> int | None:
        text = self._given.get(name)
        if text is None:
            return None
        if not (text.isdecimal() and len(text) <= 10 and lowest <= int(text) <= _MAX_NUMBER):
            raise BlinkError(f"-a {name}: expected a whole number of {lowest} or more, not {text!r}.")
        return int(text)

    def switch(self, name: str, default: bool) -> bool:
        text = self._given.get(name, str(default))
        if text.lower() not in SWITCHES:
            raise BlinkError(f"-a {name}: expected true or false, not {text!r}.")
        return SWITCHES[text.lower()]
