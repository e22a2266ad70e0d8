"""`blink jobs external-link-sources`."""

import argparse

from blink.cli.output import fetch_limit, numbered, print_rows, truncate
from blink.cli.reading import NO_CRAWL, chosen_crawl, reading
from blink.cli.store_options import add_crawl_listing_options, add_store_options
from blink.store.db.listing import Listing
from blink.store.queries.sources import linking_since


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--target-url", required=True, metavar="URL", help="the link, exactly")
    add_crawl_listing_options(parser, 500)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    with reading(args) as db:
        crawl = chosen_crawl(db, args)
        listing = Listing(args.search, limit=fetch_limit(args))
        found = truncate(linking_since(db, crawl.number, args.target_url.strip(), listing), args.limit) if crawl else []
    rows = [{"source_page_url": url, "first_seen_at": since} for url, since in found]
    empty = "No page holds exactly this link. `blink jobs external-links --search TEXT` shows how it is stored."
    columns = {"#": "#", "first_seen_at": "First seen (UTC)", "source_page_url": "Page"}
    print_rows(args, numbered(rows), columns, empty if crawl else NO_CRAWL)
