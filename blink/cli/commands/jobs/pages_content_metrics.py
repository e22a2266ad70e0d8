"""`blink jobs pages-content-metrics`."""

import argparse

from blink.cli.job_options import job_from_args
from blink.cli.output import Row, fetch_limit, numbered, print_rows, truncate
from blink.cli.reading import NO_CRAWL, chosen_crawl, reading
from blink.cli.store_options import add_crawl_listing_options, add_store_options
from blink.store.db.listing import Listing
from blink.store.history.texts import TextSummary, text_summaries


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_crawl_listing_options(parser, 200)
    parser.add_argument("--only-significant", action="store_true", help="only changes from the job's threshold on")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    job = job_from_args(args)
    threshold = job.content.significant_change_threshold_percent
    listing, min_change = (
        Listing(args.search, "similarity", limit=fetch_limit(args)),
        threshold if args.only_significant else None,
    )
    with reading(args, job) as db:
        crawl = chosen_crawl(db, args)
        found = text_summaries(db, crawl.number, listing, min_change_percent=min_change) if crawl else []
    rows = [_metrics_row(summary, threshold) for summary in truncate(found, args.limit)]
    columns = {"#": "#", "text_change_percent_prev": "Change %", "text_significant_change": "Significant"}
    columns |= {"text_compared_to_run_id": "Since run", "url": "Page"}
    print_rows(args, numbered(rows), columns, "No such pages." if crawl else NO_CRAWL)


def _metrics_row(summary: TextSummary, threshold: float) -> Row:
    change = None if summary.similarity is None else round((1 - summary.similarity) * 100, 4)
    return {
        "url": summary.url,
        "text_similarity_prev": summary.similarity,
        "text_change_percent_prev": change,
        "text_compared_to_run_id": summary.compared_to,
        "text_significant_change": None if change is None else change >= threshold,
    }
