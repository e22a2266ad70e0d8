"""The report for a spreadsheet: one row for each link."""

import csv
import io
from collections.abc import Iterable, Sequence

from blink.reports import wording
from blink.reports.model import Report
from blink.reports.writers.json import document

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel does not read a file as UTF-8
_OF_LINK = "url verdict reason message http_status final_url internal warnings suggestion priority views known fails"
_OF_SOURCE = ("page", "line", "text")
_MAX_CELL_LENGTH = 32_000  # Excel spills a cell of over 32,767 characters into the next rows


def write(report: Report) -> str:
    """Write the table for a pipe, with no byte order mark."""
    return for_excel(*table(report)).removeprefix(BYTE_ORDER_MARK)


def table(report: Report) -> tuple[list[str], list[list[object]]]:
    """Return the header, and a row for each of the report's links."""
    names = [*_OF_LINK.split(), "source_count"]
    later = ("title", "region", "pdf_page", *(("file", "file_line") if report.has_origins else ()))
    rows: list[list[object]] = []
    for link, reported in zip(document(report)["links"], report.links, strict=True):
        first, *others = link["sources"] or [{}]
        pages = list(dict.fromkeys(source["page"] for source in others))
        lines = reported.sources[0].lines if first else ""
        rows.append([*map(link.get, names), *map(first.get, _OF_SOURCE), pages, *map(first.get, later), lines])
    return [*names, *_OF_SOURCE, "other_pages", *later, "lines"], rows


def for_excel(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Write a table for a file."""
    output = io.StringIO()
    csv.writer(output).writerows([header, *(map(_cell, row) for row in rows)])
    return BYTE_ORDER_MARK + output.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        value = " ".join(value)
    if not isinstance(value, str):
        return value
    text = wording.printable(value)[:_MAX_CELL_LENGTH]
    # A spreadsheet would run such text as a formula.
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
