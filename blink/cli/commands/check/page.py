"""`blink check page`."""

import argparse

from blink.alerts.delivery import deliver
from blink.cli.job_options import job_from_args
from blink.cli.store_options import add_store_options
from blink.errors import BlinkError
from blink.links.redact import redact
from blink.links.urls import resolve, without_fragment
from blink.reports.wording import counted
from blink.runs.job_store import open_store
from blink.runs.process import on_reactor
from blink.spiders.retests import recheck_page


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    parser.add_argument("--url", required=True, help="the page's address")
    parser.add_argument(
        "--confirm", action="store_true", help="believe the page, though it has shrunk to almost nothing"
    )
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    """Recheck one page, and return 1 if it still has broken links."""

    job, url = job_from_args(args), redact(without_fragment(resolve(args.url) or args.url))
    with open_store(job, args.db, create=False) as store:
        found = on_reactor(lambda: recheck_page(job, store, url, args.confirm))
        deliver(job, store)
    if found.problem:
        raise BlinkError(f"the page could not be read. {found.problem}")
    new = f" ({found.newly_broken:,} new)" if found.newly_broken else ""
    print(f"{counted(found.fixed, 'link')} fixed, {found.broken:,} broken{new}.")
    return int(found.broken > 0)
