"""An option that can be a flag or a key of a file, and the parsers of its value. Each parser says what it expected."""

import argparse
from argparse import ArgumentTypeError
from collections.abc import Callable, Collection, Iterable
from typing import Any, Literal, NamedTuple

from blink.job.durations import parse_duration
from blink.util.files import SWITCHES

_SWITCHES = SWITCHES | {"t": True, "f": False}


class Option(NamedTuple):
    """One setting. Whether its value comes from a flag, a file or a variable, `parse` reads it."""

    key: str  # its name in the file
    flags: str  # with spaces between them; "" for a key that only a file can set
    metavar: str
    help: str
    parse: Callable[[str], Any] = str
    kind: Literal["value", "switch", "list", "pairs"] = "value"  # a switch with a metavar may be given a value
    off: tuple[str, Any, str] | None = None  # a flag that turns it off, the value which that sets, and its help
    default: Any = None


def add_options(parser: argparse.ArgumentParser, title: str, options: Iterable[Option]) -> argparse._ArgumentGroup:
    """Add a group of flags. One that is not given stays None, so that the file's value can stand."""
    group = parser.add_argument_group(title)
    for option in options:
        if not option.flags:
            continue
        how: dict[str, Any] = {"metavar": option.metavar, "type": option.parse}
        match option.kind:
            case "switch" if option.metavar:
                how |= {"nargs": "?", "const": True, "type": switch}
            case "switch":
                how = {"action": "store_const", "const": True}
            case "list":
                how |= {"action": "append"}
            case "pairs":
                how = {"action": "append", "nargs": 2, "metavar": tuple(option.metavar.split())}
        group.add_argument(*option.flags.split(), dest=option.key, help=option.help, **how)
        if option.off:
            flag, value, meaning = option.off
            group.add_argument(flag, dest=option.key, action="store_const", const=value, help=meaning)
    return group


def switch(text: str) -> bool:
    if (value := _SWITCHES.get(text.strip().lower())) is None:
        raise ArgumentTypeError(f"expected true or false, not {text!r}")
    return value


def one_of(names: Collection[str]) -> Callable[[str], str]:
    def parse(text: str) -> str:
        if text.lower() not in names:
            raise ArgumentTypeError(f"expected one of {', '.join(names)}, not {text!r}")
        return text.lower()

    return parse


def whole_number(lowest: int, highest: int | None = None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        try:
            number = int(text)
        except ValueError:
            number = lowest - 1
        if number < lowest or (highest is not None and number > highest):
            span = f"of {lowest} or more" if highest is None else f"from {lowest} to {highest}"
            raise ArgumentTypeError(f"expected a whole number {span}, not {text!r}")
        return number

    return parse


def duration(text: str) -> float:
    try:
        return parse_duration(text)
    except ValueError as error:
        raise ArgumentTypeError(f"{error}, not {text!r}") from None


def positive_duration(text: str) -> float:
    if seconds := duration(text):
        return seconds
    raise ArgumentTypeError(f"expected a duration above zero, not {text!r}")


def checked_by(check: Callable[[str], None]) -> Callable[[str], str]:
    """Build a parser from one of the checks in `blink.job.formats`."""

    def parse(text: str) -> str:
        try:
            check(text)
        except ValueError as error:
            raise ArgumentTypeError(f"{error}, not {text!r}") from None
        return text

    return parse
