"""A module for each format, whose `write(report)` returns the text."""

from collections.abc import Callable

from blink.reports.model import Report
from blink.reports.writers import baseline, csv, github, html, json, junit, markdown, sarif, text

_WRITERS: dict[str, Callable[[Report], str]] = {
    "text": text.write,
    "json": json.write,
    "baseline": baseline.write,
    "csv": csv.write,
    "markdown": markdown.write,
    "html": html.write,
    "junit": junit.write,
    "sarif": sarif.write,
    "github": github.write,
}
# Each format, with the extensions of an output file that choose it.
FORMATS = {
    "text": (".txt",),
    "json": (".json",),
    "baseline": ("baseline.json",),
    "csv": (".csv",),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm"),
    "junit": (".xml",),
    "sarif": (".sarif", ".sarif.json"),
    "github": (),
}


def write(report: Report, format_name: str) -> str:
    return _WRITERS[format_name](report)


def write_for_file(report: Report, format_name: str) -> str:
    return csv.for_excel(*csv.table(report)) if format_name == "csv" else write(report, format_name)


def format_for(file_name: str) -> str:
    endings = {ending: name for name, known in FORMATS.items() for ending in known}
    return endings.get(max(filter(file_name.lower().endswith, endings), key=len, default=""), "text")
