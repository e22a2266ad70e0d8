"""`blink redirects`: see and correct where a site's old addresses should lead."""

import argparse
import getpass
from collections.abc import Callable, Iterable

from blink.cli.command import add_subcommands
from blink.cli.job_options import job_from_args
from blink.cli.output import print_json, print_table, truncate
from blink.cli.reading import reading, site_state
from blink.cli.store_options import add_format_option, add_limit_option, add_search_option, add_store_command
from blink.errors import BlinkError
from blink.job.model import Job
from blink.model.moves import Move
from blink.reports.redirects import site_redirects
from blink.reports.wording import printable
from blink.runs.job_store import open_store
from blink.runs.moves.decisions import accept_guesses, drop_pairs, set_pair
from blink.store.db.job_db import JobDb

_COLUMNS = {"source": "Old address", "target": "New address", "confidence": "How sure", "status": "Now"}
_OLD = "the old address, as a path or a URL"


def configure(parser: argparse.ArgumentParser) -> None:
    commands = add_subcommands(parser)
    listing = add_store_command(commands, "list", "list the old addresses, with their targets and the evidence", _list)
    add_search_option(listing)
    add_limit_option(listing, 200)
    add_format_option(listing)

    setting = add_store_command(commands, "set", "add a redirect, or correct one", _set)
    setting.add_argument("source", metavar="OLD", help=_OLD)
    setting.add_argument("target", metavar="NEW", help="where it should lead")
    accepting = add_store_command(commands, "accept", "take a guess into the export", _accept)
    dropping = add_store_command(commands, "drop", "take a redirect or a guess out, for good", _drop)
    for command in (accepting, dropping):
        command.add_argument("source", metavar="OLD", help=_OLD)


def _list(args: argparse.Namespace) -> None:
    with reading(args) as db:
        found = site_redirects(site_state(db))
    moves = [move for some in found for move in some if args.search.lower() in f"{move.source} {move.target}".lower()]
    rows = [
        {
            "source": move.source,
            "target": move.target,
            "confidence": move.sureness or None,
            "evidence": move.evidence,
            "status": move.status,
            "exported": move.is_confirmed,
        }
        for move in truncate(moves, args.limit)
    ]
    if args.format == "json":
        print_json(rows)
    elif rows:
        print_table(rows, _COLUMNS | {"evidence": "Evidence"})
    else:
        print("No such address." if args.search else "No page has moved, and no address of the site is dead.")


def _set(args: argparse.Namespace) -> None:
    _decide(args, lambda job, db, who: [set_pair(job, db, args.source, args.target, who)])


def _accept(args: argparse.Namespace) -> None:
    _decide(args, lambda job, db, who: accept_guesses(job, db, [args.source], who))


def _drop(args: argparse.Namespace) -> None:
    _decide(args, lambda job, db, who: drop_pairs(job, db, [args.source], who))


def _decide(args: argparse.Namespace, change: Callable[[Job, JobDb, str], Iterable[Move]]) -> None:
    if not (args.job or args.job_ref):
        raise BlinkError("name the job first, as in: blink redirects set JOB /old /new")
    job = job_from_args(args)
    with open_store(job, args.db, create=False) as store:
        with store.read() as db:
            site_state(db)
        with store.write() as db:
            moves = change(job, db, getpass.getuser())
    for move in moves:
        print(printable(f"{move.source} goes to {move.target}" if move.target else f"{move.source} gets no redirect"))
