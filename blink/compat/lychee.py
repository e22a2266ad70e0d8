"""Read lychee's files, `lychee.toml` and `.lycheeignore`, as options of `blink files`."""

import re
from argparse import ArgumentTypeError
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from blink.errors import BlinkError
from blink.job.formats import FORMATS
from blink.options import duration, positive_duration
from blink.util.files import read_text, stays_inside

CONFIG_NAME, IGNORE_NAME = "lychee.toml", ".lycheeignore"
MAX_BYTES = 1_000_000

_STATUSES = re.compile(r"(\d{3})?(?:(\.\.=?|-)(\d{3})?)?")
_FLAGS = re.compile(r"\(\?([imsx]+)\)")
_POSIX_CLASSES = {"alpha": "a-zA-Z", "digit": "0-9", "alnum": "a-zA-Z0-9", "lower": "a-z", "upper": "A-Z"}
_MAX_FOR_ONE_HOST = 256


@dataclass
class LycheeFiles:
    """What lychee's files ask for, in blink's terms."""

    options: dict[str, Any] = field(default_factory=dict)  # by blink's keys
    exclude: list[str] = field(default_factory=list)
    exclude_paths: list[str] = field(default_factory=list)  # regular expressions
    hosts: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_lychee_files(folder: Path, named: Path | None = None) -> LycheeFiles:
    """Read the files in a folder. Unless the configuration is `named`, it may not choose a host or leave the folder."""
    files, config, ignore = LycheeFiles(), named or folder / CONFIG_NAME, folder / IGNORE_NAME
    for path in (ignore,) if named else (ignore, config):
        if path.is_file() and not stays_inside(path, folder):
            raise BlinkError(f"{path} is a link that leads out of this folder. To go without it: --lychee-config ''")
    if ignore.is_file():
        for number, line in enumerate(map(str.strip, read_text(ignore, MAX_BYTES).split("\n")), 1):
            if line and not line.startswith("#"):
                files.exclude.append(_checked(f"{ignore}: line {number}", _pattern, line))
        files.notes.append(f"Read {ignore}.")
    if named or config.is_file():
        unused = _Config(config, files, is_trusted=bool(named)).apply()
        files.notes.append(f"Read {config}." + (f" Keys not used: {', '.join(unused)}." if unused else ""))
    return files


class _Config:
    """Takes the keys of `lychee.toml` out one by one, so that those which are left can be named."""

    def __init__(self, path: Path, files: LycheeFiles, is_trusted: bool) -> None:
        import tomllib

        self._path, self._files, self._is_trusted = path, files, is_trusted
        try:
            table = tomllib.loads(read_text(path, MAX_BYTES))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise BlinkError(f"{path}: not valid TOML: {error}.") from None
        self._left = {key.lower().replace("-", "_"): value for key, value in table.items()}

    def apply(self) -> list[str]:
        files, options = self._files, self._files.options
        files.exclude += self._take("exclude", _pattern)
        if (included := self._take("include", _pattern)) and not files.exclude:
            files.exclude.append("")  # with nothing else to go by, lychee checks only what is included
        if included:
            files.exclude = [f"^(?!.*(?:{'|'.join(included)})).*?(?:{pattern})" for pattern in files.exclude]
        files.exclude_paths += self._take("exclude_path", _path_pattern)
        options.update(("timeout", seconds) for seconds in self._take("timeout", positive_duration))
        options.update(("user_agent", text) for text in self._take("user_agent", _header_value))
        options.update(("allow_external", False) for text in self._take("offline", str) if text == "True")
        self._take_hosts()
        root = self._path.parent / str(self._left.get("root_dir", "\0"))
        if "root_dir" in self._left and (self._is_trusted or stays_inside(root, self._path.parent)) and root.is_dir():
            options["root"] = str(root.absolute())
            del self._left["root_dir"]
        remaps = [
            str(rule).replace("\\.", ".").removeprefix("^").split() for rule in _listed(self._left.get("remap", []))
        ]
        if self._is_trusted and remaps and all(map(_is_of_prefixes, remaps)):
            options["remap"] = remaps
            del self._left["remap"]
        return sorted(self._left)

    def _take(self, key: str, parse: Callable[[str], Any]) -> list[Any]:
        values = _listed(self._left.pop(key, []))
        if any(isinstance(value, dict | list) for value in values):
            raise BlinkError(f"{self._path}: {key}: expected text, a number or a list of those.")
        return [_checked(f"{self._path}: {key}", parse, str(value)) for value in values]

    def _take_hosts(self) -> None:
        accepted = sorted({status for statuses in self._take("accept", _statuses) for status in statuses})
        for_all = ({"accept_status": accepted} if accepted else {}) | self._pace("host_")
        for host, table in hosts.items() if isinstance(hosts := self._left.get("hosts"), dict) else ():
            self._left.pop("hosts", None)
            self._left |= {
                f"hosts.{host}.{key}": value for key, value in (table.items() if isinstance(table, dict) else ())
            }
            if pace := self._pace(f"hosts.{host}."):
                self._files.hosts.append({"match": host} | for_all | pace)
        if for_all:
            self._files.hosts.append({"match": "*"} | for_all)

    def _pace(self, prefix: str) -> dict[str, Any]:
        pace: dict[str, Any] = {}
        for count in self._take(f"{prefix}concurrency", int):
            pace["concurrency"] = min(max(count, 1), _MAX_FOR_ONE_HOST)
        for seconds in filter(None, self._take(f"{prefix}request_interval", duration)):
            pace["requests_per_second"] = 1 / seconds
        return pace


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _checked(where: str, parse: Callable[[str], Any], text: str) -> Any:
    try:
        return parse(text)
    except (ValueError, ArgumentTypeError) as error:
        raise BlinkError(f"{where}: {str(error).rstrip('.')}. To go without this file: --lychee-config ''") from None


def _pattern(text: str) -> str:
    """Return one of Rust's regular expressions as Python writes it, fit to be a part of another."""
    text = re.sub(r"\[:(\w+):\]", lambda found: _POSIX_CLASSES.get(found[1], found[0]), text)
    text = re.sub(r"\(\?P?<\w+>", "(", text).replace(r"\z", r"\Z")
    if flags := _FLAGS.search(text):
        text = f"{text[: flags.start()]}(?{flags[1]}:{text[flags.end() :]})"
    FORMATS["regex"](text)
    return text


def _path_pattern(text: str) -> str:
    """Older versions took paths, in which people wrote globs."""
    return _pattern(
        re.escape(text).replace(r"\*\*/", "").replace(r"\*", "[^/]*") if text.startswith("*") or "**" in text else text
    )


def _header_value(text: str) -> str:
    FORMATS["header-value"](text)
    return text


def _statuses(text: str) -> Iterator[int]:
    """Return the failing statuses among `200..=204, 429`."""
    found = [_STATUSES.fullmatch(part.strip()) for part in text.split(",") if part.strip()]
    if not all(found):
        raise ValueError("expected statuses or ranges, such as 429 or 500..=504")
    ranges = (
        range(int(first or 100), int(last) + (dots != "..") if last else 600 if dots else int(first) + 1)
        for first, dots, last in (each.groups() for each in filter(None, found))
    )
    return (status for statuses in ranges for status in statuses if 400 <= status < 600)


def _is_of_prefixes(rule: list[str]) -> bool:
    return len(rule) == 2 and all(re.fullmatch(r"https?://[\w.:/~%-]+", url) for url in rule)
