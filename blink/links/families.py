"""Name the family of an address: a pattern such as `/shop/*?colour=red`, in which `*` stands for any text."""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from urllib.parse import unquote

from blink.links.urls import as_path, is_web, path_of, query_of

COMMAND_PARAMETERS = frozenset(
    "a act action cmd command do fn func function method _method mode op operation r route task".split()  # noqa: SIM905
)
_MAX_SEGMENTS = 4  # deeper paths are one family, so that nesting without end stays in it
_MIN_NAME_CHARACTERS = 3  # a shorter value, like a number, may be the same by chance
_IS_WORD = re.compile(r"[^\W\d][^\d/*?=&]{0,30}|").fullmatch
_IS_PROGRAM = re.compile(r"[^\d]+\.(?!html?$)\w+").fullmatch


def parameters_of(url: str) -> list[tuple[str, str]]:
    """Return the names and values in a query, decoded."""
    pairs = (pair.partition("=") for pair in query_of(url).replace(";", "&").split("&") if pair)
    return [(unquote(name), unquote(value)) for name, _, value in pairs]


def family_of(url: str, holder: str, is_tool: bool, is_option: Callable[[str, str], bool]) -> tuple[str, bool]:
    """Return the family of a link on the page `holder`, and whether the link looks like another view of that page.

    A link to the holder's own path is named by what it changes, so every combination of a filter is one family.
    `is_option` says whether a parameter's value is one of a few, each of which is a family of its own.
    """
    url, holder = as_path(url), as_path(holder)
    path, own_path = path_of(url), path_of(holder)
    if not (parameters := parameters_of(url) if "?" in url else []):
        return _family_by_path(path, own_path, is_tool)
    own = parameters_of(holder)
    added = [each for each in parameters if each not in own] if path == own_path else parameters
    keeps_page = path == own_path and (not own or len(added) < len(parameters))
    is_view, pairs = is_tool, set()
    for name, value in added or parameters:
        is_echo = _names_holder(value, own_path, own)
        is_word = bool(added) and not is_echo and bool(_IS_WORD(value)) and is_option(name, value)
        pairs.add(f"{name}={value if is_word else '*'}")
        is_view |= is_echo or (keeps_page and (is_word or not added or name not in dict(own)))
    segments = path.split("/")[1:]
    is_named = path != own_path or bool(_IS_PROGRAM(segments[-1]))
    return f"{_path_pattern(segments, True, is_named)}?{'&'.join(sorted(pairs))}", is_view


def _family_by_path(path: str, own_path: str, is_tool: bool) -> tuple[str, bool]:
    """Do the work of `family_of` for a link that has no query."""
    segments, own_segments = path.split("/")[1:], own_path.split("/")[1:]
    is_below = path.startswith(own_path) and not path[len(own_path) - 1 : len(own_path) + 1].isalnum()
    tail = path[len(own_path) :].strip("/") if is_below and own_path != "/" else ""
    repeats = bool(tail) and tail.rpartition("/")[2] in own_segments
    is_view = repeats or (is_tool and bool(tail))
    return _path_pattern(segments, segments[0] == own_segments[0], is_view and not repeats), is_view


def _names_holder(value: str, own_path: str, own: list[tuple[str, str]]) -> bool:
    """Return whether a parameter's value repeats the path or a value of the page that holds the link."""
    if len(value) < _MIN_NAME_CHARACTERS or value.isdigit():
        return False
    echoes = (own_path.strip("/"), own_path.rpartition("/")[2], *(each for _, each in own))
    return value in echoes or (own_path != "/" and own_path in value)


def record_pattern(url: str, names_last: bool = True) -> str:
    """Return the pattern of the addresses that do the same as `url` to other records."""
    if not is_web(url):
        return url
    parameters = parameters_of(url := as_path(url))
    values = [value if _IS_WORD(value) else "*" for _, value in parameters]
    names_record = [index for index, (name, _) in enumerate(parameters) if name not in COMMAND_PARAMETERS]
    if names_record and "*" not in values:
        values[names_record[-1]] = "*"
    query = "&".join(sorted({f"{name}={value}" for (name, _), value in zip(parameters, values, strict=True)}))
    return _path_pattern(path_of(url).split("/")[1:], True, names_last) + (query and f"?{query}")


def is_in_family(url: str, pattern: str) -> bool:
    """Return whether the address has the pattern's path, and at least its parameters."""
    path, _, query = pattern.replace("[", "[[]").partition("?")
    pairs = [f"{name}={value}" for name, value in parameters_of(as_path(url))]
    own_path = path_of(as_path(url))
    has_path = fnmatchcase(own_path, path) or fnmatchcase(unquote(own_path), path)
    return has_path and all(any(fnmatchcase(pair, wanted) for pair in pairs) for wanted in query.split("&") if wanted)


def _path_pattern(segments: list[str], names_first: bool, names_last: bool) -> str:
    slash = "/" if len(segments) > 1 and not segments[-1] else ""
    segments = segments[:-1] if slash else segments
    pattern = ["*"] * min(len(segments), _MAX_SEGMENTS)
    if names_first and len(segments) > 1 and _IS_WORD(segments[0]):
        pattern[0] = segments[0]
    if (names_last or not segments[-1]) and _IS_WORD(segments[-1]):
        pattern[-1] = segments[-1]
    return "/" + "/".join(pattern) + slash
