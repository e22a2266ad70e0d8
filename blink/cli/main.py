"""The `blink` command."""

import argparse
import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from blink import __version__
from blink.cli import commands
from blink.cli.command import add_package
from blink.errors import BlinkError
from blink.links.redact import redact
from blink.util.log_records import redact_logs
from blink.util.subprocesses import report_error
from blink.util.system import IS_POSIX


class Parser(argparse.ArgumentParser):
    """An argument parser that also reports a usage error to the process that started this one."""

    def error(self, message: str) -> NoReturn:
        report_error(redact(message))
        super().error(message)


def build_parser(words: Sequence[str] | None = None) -> argparse.ArgumentParser:
    """Build the parser for the command line `words`, or with None for every command."""
    parser = Parser(prog="blink", description="Find broken links, and tell those who can fix them.")
    parser.add_argument("--version", action="version", version=f"blink {__version__}")
    parser.set_defaults(build_whole_parser=build_parser)  # for `blink completion`
    add_package(parser, commands, words)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    gc.set_threshold(50_000, 20, 50)  # imports make many objects and no garbage
    words = list(sys.argv[1:] if argv is None else argv)
    if not IS_POSIX and words and words[0] in commands.COMMANDS.keys() - {"files"}:
        return _fail(f"`blink {words[0]}` needs Linux or macOS: on Windows, run it in WSL.")
    return run_command(build_parser(words).parse_args(words or ["--help"]))


def run_command(args: argparse.Namespace) -> int:
    """Run a parsed command, and turn its errors into a message and an exit status."""
    redact_logs()
    try:
        status: int = args.run(args) or 0
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader left, as `head` does. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 2
    except (BlinkError, OSError) as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        return _fail("interrupted")
    except Exception as error:
        report_error(redact(f"{type(error).__name__}: {error}"))
        raise
    return status


def _fail(message: str) -> int:
    print(f"blink: {redact(message)}", file=sys.stderr)
    report_error(redact(message))
    return 2
