"""The options of the commands that work on what a job has stored."""

import argparse
from collections.abc import Callable, Sequence
from typing import Any

from blink.cli.command import Subcommands, add_command
from blink.cli.job_options import add_job_options
from blink.model.runs import KINDS_BY_TASK_TYPE
from blink.options import whole_number

TASK_TYPES = {name.replace("_", "-"): kind for name, kind in KINDS_BY_TASK_TYPE.items()}

_MAX_INTEGER = 2**31 - 1


def _stored_number(lowest: int) -> Callable[[str], int]:
    """Build a parser of numbers that fit a database's integer. Its message names that limit only when it is passed."""
    return lambda text: whole_number(lowest, _MAX_INTEGER)(str(whole_number(lowest)(text)))


count = _stored_number(0)
number = _stored_number(1)


def add_store_options(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser)
    parser.add_argument("--db", metavar="FILE", help="use this SQLite file, not the job's own or $BLINK_DATABASE_URL")


def add_store_command(
    commands: Subcommands, name: str, summary: str, run: Callable[[argparse.Namespace], int | None]
) -> argparse.ArgumentParser:
    """Add a command that works on a job's database."""
    parser = add_command(commands, name, summary)
    add_store_options(parser)
    parser.set_defaults(run=run)
    return parser


def add_format_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--format", type=str.lower, choices=("table", "json"), default="table", help="default: table")


def add_limit_option(parser: argparse.ArgumentParser, default: int) -> None:
    parser.add_argument(
        "--limit", type=count, default=default, metavar="N", help="list this many; 0 lists all (default: %(default)s)"
    )


def add_search_option(parser: argparse.ArgumentParser, within: str = "URL") -> None:
    parser.add_argument("--search", "--search-by", default="", metavar="TEXT", help=f"only where the {within} has this")


def add_crawl_option(parser: argparse.ArgumentParser, default: str = "the latest") -> None:
    parser.add_argument("--run-id", type=number, metavar="N", help=f"the crawl's id (default: {default})")


def add_crawl_listing_options(parser: argparse.ArgumentParser, limit: int) -> None:
    add_crawl_option(parser)
    add_search_option(parser)
    add_limit_option(parser, limit)
    add_format_option(parser)


def add_sorting_options(parser: argparse.ArgumentParser, keys: Sequence[str]) -> None:
    parser.add_argument("--sort-by", choices=keys, default=keys[0], help="default: %(default)s")
    parser.add_argument("--sort-order", type=str.lower, choices=("asc", "desc"), default="desc", help="default: desc")


def add_task_type_option(parser: argparse.ArgumentParser, **how: Any) -> None:
    # The API spells it link_check.
    parser.add_argument("--task-type", type=lambda text: text.lower().replace("_", "-"), choices=TASK_TYPES, **how)
