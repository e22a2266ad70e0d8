"""The settings of other programs, in YAML, TOML, JSON, JavaScript or Python. None of it is run."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from blink.documents.config.javascript import SPREAD, Call, Computed, Module
from blink.documents.files.disk import Disk
from blink.documents.files.paths import extension, joined, parent, without_extension
from blink.util.files import SWITCHES

SCRIPTS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".cts")

_MAX_CHARACTERS = 2_000_000
_MAX_VALUES = 20_000


class Located(str):
    """A text from a YAML file, with its line."""

    line = 0


class Settings:
    """A value of any shape. Asking it for what it does not hold gives a default, never an error."""

    def __init__(self, value: object = None, problem: str = "") -> None:
        self.value = value
        self.problem = problem  # why the file could not be read

    def __bool__(self) -> bool:
        return self.value is not None

    def __getitem__(self, key: str) -> "Settings":
        """Look up a key, in any letter case. It may lie in the argument of a call, such as `defineConfig`."""
        if self.value is None:
            return self
        found = [table[name] for table in self._tables() for name in table if name.lower() == key.lower()]
        if len(found) > 1 and isinstance(self.value, Computed):
            return Settings(Computed(tuple(found)))
        return Settings(found[0] if found else None)

    def __iter__(self) -> Iterator["Settings"]:
        """Yield the items of a list, or a single value as the only item."""
        for option in self._options():
            if option is not None and not isinstance(option, bool):
                yield from map(Settings, option if isinstance(option, list) else [option])

    def items(self) -> Iterator[tuple[str, "Settings"]]:
        return ((key, Settings(value)) for table in self._tables() for key, value in table.items() if key != SPREAD)

    def text(self, default: str = "") -> str:
        """Return the value as text. Of a computed one, return the last that it may have, which is its fallback."""
        texts = [option for option in self._options() if not isinstance(option, dict | list | Call | bool | None)]
        return default if not texts else texts[-1] if isinstance(texts[-1], str) else str(texts[-1])

    def texts(self) -> list[str]:
        return [text for item in self if (text := item.text())]

    def flag(self, default: bool = False) -> bool:
        return self.value if isinstance(self.value, bool) else SWITCHES.get(self.text().lower(), default)

    @property
    def is_computed(self) -> bool:
        return isinstance(self.value, Computed | Call)

    @property
    def is_partial(self) -> bool:
        """Whether it may have keys that cannot be read."""
        tables = list(self._tables())
        return any(SPREAD in table for table in tables) or (self.is_computed and not tables)

    def _options(self, into_calls: bool = False) -> Iterator[object]:
        pending = [self.value]
        for _ in range(_MAX_VALUES):
            if not pending:
                return
            value = pending.pop()
            if isinstance(value, Computed):
                pending += reversed(value.options)
            elif isinstance(value, Call) and into_calls:
                pending += reversed(value.arguments)
            else:
                yield value

    def _tables(self) -> Iterator[dict[str, object]]:
        if not self.is_computed:
            return iter([self.value] if isinstance(self.value, dict) else [])
        return (option for option in self._options(into_calls=True) if isinstance(option, dict))

    def leaves(self) -> Iterator[tuple[str, str]]:
        """Yield every text at any depth, with the key that holds it."""
        pending = [("", self)]
        for key, settings in pending:
            if len(pending) < _MAX_VALUES:  # a YAML alias may hold itself
                pending += settings.items()
                pending += ((key, item) for item in settings) if isinstance(settings.value, list) else ()
            if isinstance(settings.value, str):
                yield key, settings.value


def read_settings(disk: Disk, path: str) -> Settings:
    """Read a file by its extension. One that is not there gives empty settings."""
    if not (text := disk.text(path)):
        return Settings()
    if extension(path) not in SCRIPTS:
        return parse_settings(text, extension(path))
    try:
        module = _import(disk, {}, parent(path), f"./{path.rpartition('/')[2]}")
        return Settings(module.value_of() if isinstance(module, Module) else Computed())
    except RecursionError:
        return Settings(problem="it is nested too deeply")


def parse_settings(text: str, kind: str) -> Settings:
    if len(text) > _MAX_CHARACTERS:
        return Settings(problem=f"it is longer than the limit of {_MAX_CHARACTERS:,} characters")
    try:
        if kind == ".toml":
            import tomllib

            return Settings(tomllib.loads(text))
        if kind == ".py":
            from blink.documents.config.python_settings import literal_settings

            return Settings(literal_settings(text))
        return Settings(json.loads(text)) if kind == ".json" else _parse_yaml(text)
    except SyntaxError as error:
        return Settings(problem=f"line {error.lineno} is not valid Python")
    except ValueError as error:
        return Settings(problem=f"it is not valid {kind[1:].upper()}: {error}")
    except (RecursionError, MemoryError):
        return Settings(problem="it is nested too deeply")


def overlaid(base: object, added: object) -> object:
    """Merge two tables, and the tables in them."""
    if not (isinstance(base, dict) and isinstance(added, dict)):
        return base if added is None else added
    return base | {key: overlaid(base.get(key), value) for key, value in added.items()}


def _parse_yaml(text: str) -> Settings:
    import yaml

    if re.search(r"[\[{]{200}|(?:- ){200}", text):  # the C parser has no limit of its own
        raise RecursionError
    try:
        return Settings(_plain(yaml.compose(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)), {}))
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        return Settings(problem=f"line {mark.line + 1 if mark else 1} is not valid YAML")


def _plain(node: Any, known: dict[int, object]) -> object:
    """Turn a YAML node into texts, lists and tables. No tag is obeyed: `!!python/name:` would import a module."""
    if node is None or node.tag.endswith(":null"):
        return None
    if id(node) in known:
        return known[id(node)]
    known[id(node)] = None
    value: object
    if node.id == "scalar":
        value = Located(node.value)
        value.line = node.start_mark.line + 1
    elif node.id == "sequence":
        value = [_plain(item, known) for item in node.value]
    else:
        value = {str(key.value): _plain(item, known) for key, item in node.value if key.id == "scalar"}
        value = overlaid(value.pop("<<", None), value)
    if node.tag == "!ENV":
        value = Computed((value[-1],) if isinstance(value, list) and len(value) > 1 else ())
    elif ":python/" in node.tag:
        value = Call(node.tag.rpartition(":")[2], (value,))
    known[id(node)] = value
    return value


def _import(disk: Disk, modules: dict[str, object], folder: str, source: str) -> object:
    if not source.startswith("."):
        return None
    stem = joined(folder, source)
    stems = (stem, without_extension(stem), f"{stem}/index")  # TypeScript is imported by the name of its output
    path = disk.first_file(stem, *(each + ending for each in stems for ending in SCRIPTS))
    if path not in modules:
        text = disk.text(path)[:_MAX_CHARACTERS]
        if extension(path) in SCRIPTS:
            modules[path] = Module(text, partial(_import, disk, modules, parent(path)))
        else:
            modules[path] = (extension(path) == ".json" and parse_settings(text, ".json").value) or Computed()
    return modules[path]
