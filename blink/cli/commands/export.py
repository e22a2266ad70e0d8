"""`blink export`."""

import argparse
from pathlib import Path

from blink.cli.command import add_subcommands
from blink.cli.exports import write_export, write_redirects
from blink.cli.job_options import job_from_args
from blink.cli.output import print_note
from blink.cli.reading import reading, site_state
from blink.cli.store_options import add_store_command
from blink.reports.redirect_rules import REDIRECT_FORMATS, by_host
from blink.reports.redirects import rules_for, site_redirects
from blink.reports.traffic import traffic_of
from blink.reports.work_list import work_list, work_list_csv


def configure(parser: argparse.ArgumentParser) -> None:
    commands = add_subcommands(parser)
    work = add_store_command(commands, "work-list", "write a CSV row for each page and broken link", _pages)
    work.add_argument("--owner", default="", metavar="EMAIL", help="only the links that this person owns")

    summary = "write all redirects from the site's old addresses to where their pages went"
    redirects = add_store_command(commands, "redirects", summary, _redirects)
    redirects.add_argument("--format", type=str.lower, choices=REDIRECT_FORMATS, default="nginx", help="default: nginx")
    redirects.add_argument("--host", default="", help="for a site with several (default: the one with most redirects)")

    for command in (work, redirects):
        command.add_argument("-o", "--output", type=Path, metavar="FILE", help="default: standard output")


def _pages(args: argparse.Namespace) -> None:
    job = job_from_args(args)
    with reading(args, job) as db:
        found = work_list(job, site_state(db), traffic_of(job), args.owner)
    write_export(work_list_csv(found), args.output)


def _redirects(args: argparse.Namespace) -> None:
    with reading(args, job_from_args(args)) as db:
        found = site_redirects(site_state(db))
    write_redirects(by_host(rules_for(found.pairs)), args.host, args.format, args.output)
    if found.guesses:
        print_note(f"Guesses that are left out: {len(found.guesses):,}. See them with `blink redirects list`.")
    if found.unpaired:
        print_note(f"Dead addresses with no redirect: {len(found.unpaired):,}")
