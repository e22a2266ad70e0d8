"""`blink db`."""

import argparse

from blink.cli.store_options import add_store_command


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    summary = "copy a job from its SQLite file to the PostgreSQL database in $BLINK_DATABASE_URL"
    copy = add_store_command(commands, "copy", summary, "upkeep.copy")
    copy.add_argument("--to-sqlite", action="store_true", help="copy the other way")
