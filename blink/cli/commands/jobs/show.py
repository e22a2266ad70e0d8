"""`blink jobs show`."""

import argparse
import json

from blink.cli.job_options import add_job_options, job_ref_from_args
from blink.job import load
from blink.links.redact import redact_settings


def configure(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    settings = load.merged_settings(load.find_job(job_ref_from_args(args), args.jobs_root))
    print(json.dumps(redact_settings(settings), indent=2))
    return 0
