"""`blink completion`."""

import argparse

import shtab


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "tcsh"), help="the shell to write for")
    parser.set_defaults(run=_print_script)


def _print_script(args: argparse.Namespace) -> int:
    parser = args.build_whole_parser()
    _offer_values(parser)
    print(shtab.complete(parser, shell=args.shell))
    return 0


def _offer_values(parser: argparse.ArgumentParser) -> None:
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            for command in action.choices.values():
                _offer_values(command)
        elif action.metavar in ("JOB", "FILE", "PATH", "DIR"):
            vars(action)["complete"] = shtab.DIRECTORY if action.metavar == "DIR" else shtab.FILE
        elif isinstance(action.metavar, str) and "|" in action.metavar:
            action.choices = action.metavar.split("|")
