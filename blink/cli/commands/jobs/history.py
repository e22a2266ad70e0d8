"""`blink jobs history`."""

import argparse

from blink.cli.output import fetch_limit, print_rows, truncate
from blink.cli.reading import NO_CRAWL, reading
from blink.cli.run_rows import RUN_COLUMNS, run_row
from blink.cli.store_options import (
    TASK_TYPES,
    add_format_option,
    add_limit_option,
    add_store_options,
    add_task_type_option,
)
from blink.model.runs import RunKind
from blink.store.history.runs import run_history

_FIGURES = {
    RunKind.CRAWL: {
        "pages_visited": "Pages",
        "pages_failed": "Failed",
        "links_discovered": "Links",
        "broken": "Broken",
    },
    RunKind.CHECK: {"based_on_crawl_run_id": "Crawl", "checked_total": "Checked", "passed_total": "Passed"}
    | {"failed_total": "Failed", "errored_total": "Errored", "ignored_total": "Ignored", "broken": "Broken"},
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_task_type_option(parser, default="crawl", help="default: crawl")
    add_limit_option(parser, 20)
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    kind = TASK_TYPES[args.task_type]
    with reading(args) as db:
        rows = [run_row(each) for each in truncate(run_history(db, kind, fetch_limit(args)), args.limit)]
    empty = NO_CRAWL if kind is RunKind.CRAWL else "No link check is stored yet. Start one with `blink check run`."
    print_rows(args, rows, RUN_COLUMNS | _FIGURES[kind] | {"gaps": "Incomplete"}, empty)
