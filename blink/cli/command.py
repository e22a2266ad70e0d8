"""Build the tree of commands on argparse."""

import argparse
from collections.abc import Sequence
from importlib import import_module
from types import ModuleType
from typing import TypeAlias

Subcommands: TypeAlias = "argparse._SubParsersAction[argparse.ArgumentParser]"


def add_subcommands(parser: argparse.ArgumentParser) -> Subcommands:
    return parser.add_subparsers(title="commands", metavar="COMMAND", required=True)


def add_command(commands: Subcommands, name: str, summary: str) -> argparse.ArgumentParser:
    return commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")


def add_package(parser: argparse.ArgumentParser, package: ModuleType, words: Sequence[str] | None) -> None:
    """Add a package's commands. Only the one that `words` starts with gets its options, or with None, all do."""
    commands = add_subcommands(parser)
    for name, summary in package.COMMANDS.items():
        command = add_command(commands, name, summary)
        if words is None or name in words[:1]:
            module = import_module(f"{package.__name__}.{name.replace('-', '_')}")
            if hasattr(module, "COMMANDS"):
                add_package(command, module, words and words[1:])
            else:
                module.configure(command)
