"""`blink jobs pages`."""

import argparse

from blink.cli.output import Row, numbered, print_rows, truncate
from blink.cli.reading import NO_CRAWL, chosen_crawl, reading, sorted_listing
from blink.cli.store_options import add_crawl_listing_options, add_sorting_options, add_store_options, count, number
from blink.store.history.pages import crawled_pages


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_crawl_listing_options(parser, 100)
    parser.add_argument("--only-failed", action="store_true", help="only the pages that did not load")
    parser.add_argument("--max-depth", type=count, metavar="N", help="only pages at most N links from the start")
    parser.add_argument("--status-code", type=number, metavar="N", help="only pages with this HTTP status")
    add_sorting_options(parser, ("created_at", "url", "depth", "status_code", "run_id"))
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    rows: list[Row] = []
    with reading(args) as db:
        if crawl := chosen_crawl(db, args):
            filters = {"only_failed": args.only_failed, "max_depth": args.max_depth, "http_status": args.status_code}
            for page in truncate(crawled_pages(db, crawl.number, sorted_listing(args), **filters), args.limit):
                where = {"run_id": crawl.number, "url": page.url, "depth": page.depth, "status_code": page.http_status}
                rows.append({**where, "ok": page.loaded, "created_at": crawl.started_at, "error_message": page.message})
    columns = {"#": "#", "depth": "Depth", "status_code": "Status", "url": "Page", "error_message": "Error"}
    print_rows(args, numbered(rows), columns, "No such pages." if crawl else NO_CRAWL)
