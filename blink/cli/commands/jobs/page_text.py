"""`blink jobs page-text`."""

import argparse
import sys
from collections.abc import Sequence

from blink.cli.job_options import job_from_args
from blink.cli.output import Row, fetch_limit, print_json, print_rows, truncate
from blink.cli.reading import NO_CRAWL, chosen_crawl, reading
from blink.cli.store_options import add_crawl_listing_options, add_store_options
from blink.errors import BlinkError
from blink.reports.wording import printable
from blink.store.db.job_db import JobDb
from blink.store.db.listing import Listing
from blink.store.history.runs import StoredRun
from blink.store.history.texts import has_text, page_html, page_text, text_summaries


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--url", default="", help="the page's URL, or a part of it")
    parser.add_argument("--html", action="store_true", help="print the HTML that content.store_rendered_html kept")
    add_crawl_listing_options(parser, 100)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    job, rows = job_from_args(args), list[Row]()
    extractor = job.content.main_text_extractor
    with reading(args, job) as db:
        if crawl := chosen_crawl(db, args):
            if args.url and has_text(db, crawl.number, args.url):
                return _print_text(args, db, crawl, args.url, extractor)
            listing = Listing(args.url or args.search, limit=fetch_limit(args))
            for index, found in enumerate(truncate(text_summaries(db, crawl.number, listing), args.limit), 1):
                length = len(page_text(db, crawl.number, found.url, extractor) or "")
                rows.append({"index": index, "url": found.url, "text_len": length, "created_at": crawl.started_at})
    empty = "No such page has a stored text." if crawl else NO_CRAWL
    print_rows(args, rows, {"index": "#", "text_len": "Characters", "url": "Page"}, empty)
    if crawl and rows and args.format == "table" and (url := _prompt_for_page(rows)):
        with reading(args, job) as db:
            _print_text(args, db, crawl, url, extractor)
    return None


def _prompt_for_page(rows: Sequence[Row]) -> str | None:
    print("Show which one? (its number, or nothing) ", end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline().strip()
    if not sys.stdin.isatty():
        print(file=sys.stderr)
    urls: dict[str, str] = {str(row["index"]): row["url"] for row in rows}
    if answer and answer not in urls:
        raise BlinkError(f"expected a number from 1 to {len(rows)}, not {answer!r}.")
    return urls.get(answer)


def _print_text(args: argparse.Namespace, db: JobDb, crawl: StoredRun, url: str, extractor: str) -> None:
    text = page_html(db, crawl.number, url) if args.html else page_text(db, crawl.number, url, extractor)
    if text is None:
        settings = "content.store_rendered_html and content.history_keep" if args.html else "content.history_keep"
        raise BlinkError(f"crawl {crawl.number}'s copy of this page is not kept. See {settings}.")
    if args.format == "json":
        about = {"run_id": crawl.number, "url": url, "created_at": crawl.started_at, "text_len": len(text)}
        print_json({**about, "html" if args.html else "main_text": text})
    else:
        print(*(printable(line.expandtabs()) for line in text.splitlines()), sep="\n")
