"""`blink jobs`."""

import argparse

from blink.cli import job_files

SUBCOMMAND_MODULES = (job_files,)


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in SUBCOMMAND_MODULES:
        module.add_commands(commands)
