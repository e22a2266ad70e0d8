"""List what appeared or disappeared between two crawls."""

import argparse
from collections.abc import Callable

from blink.cli.output import Row, numbered, print_note, print_rows, truncate
from blink.cli.reading import NO_CRAWL, chosen_crawl, reading
from blink.cli.store_options import add_crawl_listing_options, add_store_options
from blink.store.db.job_db import JobDb
from blink.store.history.runs import StoredRun
from blink.store.queries.diffs import Diff


def add_diff_options(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_crawl_listing_options(parser, 100)
    changes = ("appeared", "disappeared", "all")
    parser.add_argument("--change", choices=changes, default="appeared", help="default: appeared")


def print_diff(args: argparse.Namespace, changes: Callable[[JobDb, StoredRun], Diff], key: str, heading: str) -> None:
    rows: list[Row] = []
    with reading(args) as db:
        crawl = chosen_crawl(db, args)
        diff = changes(db, crawl) if crawl else Diff(None, [], [])
    empty = "No earlier crawl has finished, so there is nothing to compare with." if crawl else NO_CRAWL
    if crawl and diff.baseline:
        if args.change != "appeared" and not crawl.complete:
            print_note("What it did not reach does not count as disappeared.")
        about = {"run_id": crawl.number, "compared_to_run_id": diff.baseline.number, "created_at": crawl.started_at}
        for change, urls in (("appeared", diff.appeared), ("disappeared", diff.disappeared)):
            if args.change in (change, "all"):
                matching = [url for url in urls if args.search.lower() in url.lower()]
                rows += [{"change": change, key: url, **about} for url in truncate(matching, args.limit)]
        verb = "changed" if args.change == "all" else args.change
        empty = f"No {heading.lower()} {verb} between crawls {diff.baseline.number} and {crawl.number}."
    columns = {"#": "#", "change": "Change", "run_id": "In run", "compared_to_run_id": "Since run", key: heading}
    print_rows(args, numbered(rows), columns, empty)
