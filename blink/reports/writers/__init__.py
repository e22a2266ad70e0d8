"""A module for each format, whose `write(report)` returns the text."""

from importlib import import_module

from blink.reports.model import Report

# Each format, with the extensions of an output file that choose it.
FORMATS = {
    "text": (".txt",),
    "json": (".json",),
    "csv": (".csv",),
    "markdown": (".md", ".markdown"),
    "html": (".html", ".htm"),
    "junit": (".xml",),
    "sarif": (".sarif", ".sarif.json"),
    "github": (),
}


def write(report: Report, format_name: str) -> str:
    text: str = import_module(f"{__name__}.{format_name}").write(report)
    return text


def format_for(file_name: str) -> str:
    endings = {ending: name for name, known in FORMATS.items() for ending in known}
    return endings.get(max(filter(file_name.lower().endswith, endings), key=len, default=""), "text")
