"""Print lists as a table for people or as JSON for scripts. Notes go to standard error."""

import argparse
import json
import sys
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, TypeVar

from blink.reports.wording import printable
from blink.util.clock import iso

Row = Mapping[str, Any]
T = TypeVar("T")

_MAX_PADDING = 80  # one long URL must not push every row apart


def print_note(text: str) -> None:
    print(printable(text), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, default=iso))


def fetch_limit(args: argparse.Namespace) -> int | None:
    """Return one more than `--limit`, which tells `truncate` whether there are more."""
    return args.limit + 1 if args.limit else None


def truncate(items: Sequence[T], limit: int) -> Sequence[T]:
    if limit and len(items) > limit:
        print_note(f"Only the first {limit} are listed; --limit 0 lists all.")
        return items[:limit]
    return items


def numbered(rows: Sequence[Row]) -> list[Row]:
    return [{"#": number, **row} for number, row in enumerate(rows, 1)]


def print_rows(args: argparse.Namespace, rows: Sequence[Row], columns: Mapping[str, str], empty: str) -> None:
    """Print rows in the chosen format. `columns` maps each key that the table shows to its heading."""
    if args.format == "json":
        print_json(rows)
    elif rows:
        print_table(rows, columns)
    else:
        print(printable(empty))


def print_table(rows: Sequence[Row], columns: Mapping[str, str]) -> None:
    cells = [list(columns.values()), *([_cell(row[key]) for key in columns] for row in rows)]
    widths = [min(_MAX_PADDING, max(map(len, column))) for column in zip(*cells, strict=True)]
    figures = [any(type(row[key]) in (int, float) for row in rows) for key in columns]
    for line in cells:
        padded = zip(line, widths, figures, strict=True)
        print("  ".join(cell.rjust(width) if right else cell.ljust(width) for cell, width, right in padded).rstrip())


def _cell(value: Any) -> str:
    match value:
        case None:
            return "-"
        case bool():
            return "yes" if value else "no"
        case float():
            return f"{value:.1f}"
        case datetime():
            return f"{value:%Y-%m-%d %H:%M:%S}"
        case list():
            return ", ".join(map(_cell, value))
    return printable(str(value))


def print_counts(rows: dict[str, int]) -> None:
    print_table([{"table": name, "rows": count} for name, count in rows.items()], {"table": "Table", "rows": "Rows"})
