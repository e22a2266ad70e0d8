"""`blink health`."""

import argparse

from blink.cli.check_options import CheckOptions, add_check_options
from blink.cli.healthcheck import run_healthcheck
from blink.cli.option_table import ALL_OPTIONS, CRAWL_OPTIONS, HEALTHCHECK_OPTIONS
from blink.cli.scan_config import ScanConfig
from blink.errors import BlinkError
from blink.options import add_options

_FOR_PROBES = ("workers", "requests_per_minute", "ignore_robots", "headers", "basic_auth", "storage_state")
_SHORT_FLAGS = {"healthcheck_file": "--file", "healthcheck_interval": "--interval"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(**{option.key: None for option in ALL_OPTIONS})
    parser.add_argument("start_url", nargs="?", metavar="URL", help="the address to probe")
    own = [option._replace(flags=flag) for option in HEALTHCHECK_OPTIONS if (flag := _SHORT_FLAGS.get(option.key))]
    add_options(parser, "probing", [*own, *(option for option in CRAWL_OPTIONS if option.key in _FOR_PROBES)])
    add_check_options(parser, without=("cache_path", "archive", "find_moved", "allow_external"))
    parser.set_defaults(run=run, healthcheck=True, print_config=False)


def run(args: argparse.Namespace) -> int:
    if args.start_url and args.healthcheck_file:
        raise BlinkError("give either a URL or --file, not both.")
    if args.start_url:
        args.healthcheck_file = ""  # over one that the YAML file may name
    elif not any(map(CheckOptions.from_args(args).given.get, ("start_url", "healthcheck_file"))):
        raise BlinkError("give a URL or --file, as in: blink health https://example.org/")
    return run_healthcheck(ScanConfig.from_args(args))
