"""`blink jobs external-links`."""

import argparse

from blink.cli.output import numbered, print_rows, truncate
from blink.cli.reading import NO_CRAWL, chosen_crawl, reading, sorted_listing
from blink.cli.store_options import add_crawl_listing_options, add_sorting_options, add_store_options
from blink.store.queries.link_results import external_links
from blink.store.queries.snapshots import RunSnapshot


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_crawl_listing_options(parser, 100)
    add_sorting_options(parser, ("seen_count", "target_url", "url", "first_seen_at", "created_at"))
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    with reading(args) as db:
        crawl = chosen_crawl(db, args)
        found = truncate(external_links(RunSnapshot(db, crawl), sorted_listing(args)), args.limit) if crawl else []
    rows = [{"target_url": url, "first_seen_at": since, "seen_count": count} for url, since, count in found]
    columns = {"#": "#", "seen_count": "Pages", "first_seen_at": "First seen (UTC)", "target_url": "Link"}
    print_rows(args, numbered(rows), columns, "No such links." if crawl else NO_CRAWL)
