"""Where a job keeps its data: under `<jobs root>/data/<job_id>/`. Nothing here makes a folder."""

from pathlib import Path

from blink.job.model import Job


def server_dir(jobs_root: Path) -> Path:
    """Return the folder for data that belongs to no one job."""
    return jobs_root / ".blink"


def data_dir(job: Job) -> Path:
    return job.root / "data" / job.meta.job_id


def db_path(job: Job) -> Path:
    return data_dir(job) / "db" / f"{job.meta.job_id}.sqlite3"


def logs_dir(job: Job) -> Path:
    return data_dir(job) / "logs"


def artifacts_dir(job: Job) -> Path:
    return data_dir(job) / "artifacts"


def reports_dir(job: Job) -> Path:
    return data_dir(job) / "reports"


def login_path(job: Job) -> Path:
    return data_dir(job) / "login.json"


def public_url_path(jobs_root: Path) -> Path:
    """Return the file with the address that this root's server last had."""
    return server_dir(jobs_root) / "public-url"


def cache_path(job: Job) -> Path:
    return data_dir(job) / "cache" / "verdicts.json"
