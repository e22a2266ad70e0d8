"""`blink export`."""

import argparse
import sys
from pathlib import Path

from blink.cli.command import add_subcommands
from blink.cli.job_options import job_from_args
from blink.cli.output import print_note
from blink.cli.reading import NO_CRAWL, reading
from blink.cli.store_options import add_store_command
from blink.errors import BlinkError
from blink.reports.redirects import REDIRECT_FORMATS, suggested_redirects
from blink.reports.traffic import traffic_of
from blink.reports.work_list import work_list, work_list_csv
from blink.store.db.job_db import JobDb
from blink.store.queries.snapshots import SiteState


def configure(parser: argparse.ArgumentParser) -> None:
    commands = add_subcommands(parser)
    work = add_store_command(commands, "work-list", "write a CSV row for each page and broken link", _pages)
    work.add_argument("--owner", default="", metavar="EMAIL", help="only the links that this person owns")

    summary = "write redirects from the site's dead addresses to the pages that blink suggests"
    redirects = add_store_command(commands, "redirects", summary, _redirects)
    redirects.add_argument("--format", type=str.lower, choices=REDIRECT_FORMATS, default="nginx", help="default: nginx")
    redirects.add_argument("--host", default="", help="for a site with several (default: the one with most redirects)")

    for command in (work, redirects):
        command.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")


def _pages(args: argparse.Namespace) -> None:
    job = job_from_args(args)
    with reading(args, job) as db:
        found = work_list(job, _state(db), traffic_of(job), args.owner)
    _write(work_list_csv(found), args.output)


def _redirects(args: argparse.Namespace) -> None:
    with reading(args, job_from_args(args)) as db:
        by_host, left_out = suggested_redirects(_state(db))
    host = args.host or next(iter(by_host), "")
    _write(REDIRECT_FORMATS[args.format].write(by_host.get(host, [])), args.output)
    if others := [name for name in by_host if name != host]:
        print_note(f"There are redirects for {', '.join(others)} too. Choose one with --host.")
    if left_out:
        print_note(f"Dead addresses with no redirect: {len(left_out):,}")


def _state(db: JobDb) -> SiteState:
    if not (state := SiteState(db)).site:
        raise BlinkError(NO_CRAWL)
    return state


def _write(text: str, output: Path | None) -> None:
    """Write UTF-8 whatever the locale, since a server or a spreadsheet reads it."""
    if not output:
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()
        return
    try:
        output.write_bytes(text.encode())
    except OSError as error:
        raise BlinkError(f"cannot write {output}: {error.strerror}.") from None
