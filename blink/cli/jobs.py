"""`blink jobs`."""

import argparse

from blink.cli import job_files, job_history

SUBCOMMAND_MODULES = (job_files, job_history)


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in SUBCOMMAND_MODULES:
        module.add_commands(commands)
