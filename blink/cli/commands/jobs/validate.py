"""`blink jobs validate`."""

import argparse

from blink.cli.job_options import add_job_options, job_from_args
from blink.errors import BlinkError
from blink.job import load
from blink.job.notes import notes_on


def configure(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.job or args.job_ref:
        job = job_from_args(args)
        listing = load.Jobs({job.meta.job_id: job}, {})
    else:
        root = load.jobs_root_from(args.jobs_root)
        listing = load.list_jobs(root)
        if not listing.valid and not listing.invalid:
            raise BlinkError(f"{root} holds no *{load.SUFFIX} file. Write one with `blink jobs init URL`.")
    for job in listing.valid.values():
        assert job.path
        print(f"{job.path.name} is valid (job {job.meta.job_id}).")
        for note in notes_on(job, load.written_settings(job.path)):
            print(f"  note: {note}")
    if listing.invalid:
        raise BlinkError("\n".join(dict.fromkeys(listing.invalid.values())))
    return 0
