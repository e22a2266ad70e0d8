"""The redirect rules that static hosts read: `_redirects`, `netlify.toml` and `vercel.json`."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from blink.documents.config.settings import read_settings
from blink.documents.files.disk import Disk

MAX_REDIRECTS = 10

_PARAMETER = re.compile(r":(\w+)(?:\([^)]*\))?([*+?]?)")


class PathPattern:
    """A path with `:name` for one segment, and `:name*` or `*` for several."""

    def __init__(self, pattern: str) -> None:
        self._segments = unquote(pattern).replace("/*/", "/:splat+/").strip("/").split("/")

    def rewrite(self, path: str, replacement: str) -> str | None:
        """Return the replacement with its parameters filled in, if the path matches."""
        values = self._match(path.strip("/").split("/"))
        if values is None:
            return None
        filled = _PARAMETER.sub(lambda found: values.get(found[1], found[0]), replacement)
        return re.sub(r"(?<=[^:])//+", "/", filled)

    def _match(self, names: list[str]) -> dict[str, str] | None:
        values, at = dict[str, str](), 0
        for index, segment in enumerate(self._segments):
            parameter = _PARAMETER.search(segment)
            if segment.endswith("*") and not parameter and index == len(self._segments) - 1:
                rest = "/".join(names[at:])
                return values | {"splat": rest[len(segment) - 1 :]} if rest.startswith(segment[:-1]) else None
            takes_many = parameter and (parameter[2] in ("*", "+") or re.search(r"\.[*+]", parameter[0]))
            count = max(0, len(names) - at - (len(self._segments) - index - 1)) if takes_many else 1
            text, at = "/".join(names[at : at + count]), at + count
            start, end = (segment[: parameter.start()], segment[parameter.end() :]) if parameter else (segment, "")
            if at > len(names) or not (text.startswith(start) and text.endswith(end) if parameter else text == segment):
                return None
            if parameter:
                values[parameter[1]] = text[len(start) : len(text) - len(end)]
        return values if at == len(names) else None


class Rule(NamedTuple):
    source: PathPattern
    destination: str
    is_fallback: bool  # it serves one page for every unknown address, as a single-page app needs


class HostRedirects:
    """The rules in some folders. They apply to the addresses at which there is no file."""

    def __init__(self, disk: Disk, folders: Iterable[str]) -> None:
        self._rules = [
            Rule(PathPattern(source), destination, status == "200" and source.endswith("*") and ":" not in destination)
            for folder in dict.fromkeys(folders)
            for source, destination, status in _entries(disk, folder)
            if source.startswith("/") and destination and status.startswith(("2", "3"))
        ]

    def match(self, address: str) -> Rule | None:
        """Return the first rule for an address, with its destination filled in."""
        for rule in self._rules:
            if (destination := rule.source.rewrite(address, rule.destination)) is not None:
                return rule._replace(destination=destination)
        return None


def _entries(disk: Disk, folder: str) -> Iterator[tuple[str, str, str]]:
    for line in disk.text(f"{folder}/_redirects").split("\n"):
        words = re.split(r"(?:^|\s)#", line)[0].split()
        # A rule with a condition, such as a language or a query, is not for every visitor.
        if len(words) in (2, 3) and words[1].startswith(("/", "http")):
            yield words[0], words[1], words[2].rstrip("!") if words[2:] else "301"
    for rule in read_settings(disk, f"{folder}/netlify.toml")["redirects"]:
        if not rule["conditions"] and not rule["query"]:
            yield rule["from"].text(), rule["to"].text(), rule["status"].text("301")
    vercel = read_settings(disk, f"{folder}/vercel.json")
    for rule in vercel["redirects"]:
        if not rule["has"]:
            yield rule["source"].text(), rule["destination"].text(), "301"
