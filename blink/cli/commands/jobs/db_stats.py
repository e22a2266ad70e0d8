"""`blink jobs db-stats`."""

import argparse

from blink.cli.job_options import job_from_args
from blink.cli.output import print_counts, print_json
from blink.cli.store_options import add_format_option, add_store_options
from blink.reports.wording import counted
from blink.runs.job_store import open_store
from blink.store.upkeep.whole_job import job_totals, row_counts

_UNITS = " KMGT"


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_format_option(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    with open_store(job_from_args(args), args.db, create=False) as store:
        size = store.database.size()
        with store.read() as db:
            rows, totals = row_counts(db), job_totals(db)
    if args.format == "json":
        distinct = {"external_urls_distinct": totals.external_links, "internal_urls_distinct": totals.pages}
        sizes = {"db_file_size_bytes": size, "db_file_size_human": _human_size(size)}
        print_json({"table_row_counts": rows, **distinct, **sizes})
    else:
        print_counts(rows)
        print(
            f"\n{counted(totals.pages, 'distinct page')}, {counted(totals.external_links, 'distinct external link')}."
        )
        print(f"{store.database.label}: {_human_size(size)}" if size else "The job has no database yet.")


def _human_size(size: int) -> str:
    power = min(max(size.bit_length() - 1, 0) // 10, len(_UNITS) - 1)
    return f"{size / 1024**power:.1f} {_UNITS[power]}iB" if power else f"{size} B"
