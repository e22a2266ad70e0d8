"""The options that name the job on which a command works, the folder of jobs, and their variables."""

import argparse
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from blink.errors import BlinkError
from blink.job.load import jobs_root_from, load_job
from blink.job.model import Job


def add_jobs_root_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--jobs-root", metavar="DIR", help="the folder of job files (default: $BLINK_JOBS_ROOT, or else ./jobs)"
    )


def add_job_options(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("job_ref", nargs="?", metavar="JOB", help="a job file, or a job's id under the jobs root")
    choice.add_argument("--job", metavar="JOB", help="the same, as an option")
    add_jobs_root_option(parser)


def job_ref_from_args(args: argparse.Namespace) -> str:
    ref: str | None = args.job or args.job_ref
    if not ref:
        raise BlinkError("name a job: give its file, or its id under the jobs root.")
    return ref


def job_from_args(args: argparse.Namespace, overrides: Mapping[str, Any] | None = None) -> Job:
    return load_job(job_ref_from_args(args), args.jobs_root, overrides)


def add_env_file_option(parser: argparse.ArgumentParser, default: object = None) -> None:
    about = "read variables from this file, which overrides the shell (default: $BLINK_ENV_FILE)"
    parser.add_argument("--env-file", metavar="FILE", default=default, help=about)


def existing_jobs_root(args: argparse.Namespace) -> Path:
    root = jobs_root_from(args.jobs_root).absolute()
    if not root.is_dir():
        raise BlinkError(f"there is no folder {root}. Make it, or name the jobs' folder with --jobs-root.")
    return root
