"""Reads salted's INI file, and the values that its flags take."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from blink.errors import BlinkError
from blink.job.formats import guess
from blink.links.urls import resolve
from blink.util.files import read_text, stays_inside

CONFIG_NAME = "salted-linkcheck.ini"
BUILT_IN_TEMPLATES = {"default.cli.jinja": "text", "default.md.jinja": "markdown"}
PATH_KEYS = ("searchpath", "cache_file", "template_searchpath", "template_name", "write_to")
_SECTIONS = ("FILES", "BEHAVIOR", "CACHE", "TEMPLATE")


def url_patterns(text: str) -> list[str]:
    urls = filter(None, (url.strip("\"' ") for url in re.split(r",\s*(?=[\"']?\w+:|$)|,?\s+", text)))
    return [f"^{re.escape(resolve(url) or url)}(?:#|$)" for url in urls]


def cache_path_for(path: Path) -> str:
    """Return the file for blink's cache. salted's own database is left as it is."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(6) == b"SQLite":
                return f"{path}.json"
    return str(path)


def check_inside(key: str, path: Path, folder: Path) -> None:
    """Refuse a path that leaves the folder: a file that came with a checkout must not reach beyond it."""
    if not stays_inside(path, folder):
        remedy = f"If you trust this file, name it: --salted-config {CONFIG_NAME}"
        raise BlinkError(f"{CONFIG_NAME}: {key} leads out of this folder. {remedy}")


def read_settings(path: Path, parsers: Mapping[str, Callable[[str], Any]]) -> Iterator[tuple[str, Any]]:
    """Yield each key of the file with its parsed value."""
    for key, text in _entries_in(path):
        if key not in parsers:
            raise BlinkError(f"{path}: {key!r} is not a setting.{guess(key, list(parsers))}")
        try:
            yield key, parsers[key](text)
        except ArgumentTypeError as error:
            raise BlinkError(f"{path}: {key}: {error}.") from None


def _entries_in(path: Path) -> Iterator[tuple[str, str]]:
    import configparser

    parser = configparser.ConfigParser(interpolation=None, inline_comment_prefixes=("#", ";"))
    try:
        parser.read_string(re.sub(r"\r\n?", "\n", read_text(path)), str(path))
    except configparser.Error as error:
        raise BlinkError(f"{path}: not a valid INI file: {' '.join(error.message.split())}") from None
    for section in parser.sections():
        if section.strip().upper().replace("IOUR", "IOR") not in _SECTIONS:
            raise BlinkError(f"{path}: [{section}] is not a section. There are {', '.join(_SECTIONS)}.")
        for key, value in parser[section].items():
            text = value[1:-1] if re.fullmatch(r"\"[^\"]*\"|'[^']*'", value) else value
            if text and text != "None":
                yield key.replace("-", "_"), text.replace("%%", "%")
