"""`blink db`."""

import argparse
import os
from pathlib import Path

from blink.cli.command import add_subcommands
from blink.cli.job_options import job_from_args
from blink.cli.output import print_counts
from blink.cli.store_options import add_store_command
from blink.errors import BlinkError
from blink.job import paths
from blink.store.db.database import URL_VARIABLE, Database
from blink.store.db.job_store import JobStore
from blink.store.upkeep.whole_job import copy_job


def configure(parser: argparse.ArgumentParser) -> None:
    commands = add_subcommands(parser)
    summary = "copy a job from its SQLite file to the PostgreSQL database in $BLINK_DATABASE_URL"
    copy = add_store_command(commands, "copy", summary, _copy)
    copy.add_argument("--to-sqlite", action="store_true", help="copy the other way")


def _copy(args: argparse.Namespace) -> None:
    job = job_from_args(args)
    file = Path(args.db).expanduser() if args.db else paths.db_path(job)
    if not (address := os.environ.get(URL_VARIABLE)):
        raise BlinkError(f"set {URL_VARIABLE} to the PostgreSQL database, as postgresql://USER@HOST/DATABASE.")
    if not args.to_sqlite and not file.is_file():
        raise BlinkError(f"there is no {file} to copy. If the job's data is elsewhere, name it with --db.")
    with Database(address) as shared, Database(file) as own:
        source, target = (shared, own) if args.to_sqlite else (own, shared)
        rows = copy_job(JobStore(source, job.meta.job_id), JobStore(target, job.meta.job_id))
    print_counts(rows)
    print(f"\nCopied the job {job.meta.job_id} to {target.label}. {source.label} is unchanged.")
