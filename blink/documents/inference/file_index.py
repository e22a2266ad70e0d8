"""Finds the files that an address may stand for, whichever way a generator makes addresses of paths."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import Flag, auto
from functools import cached_property, lru_cache

from blink.documents.files.paths import base_name, extension, parent
from blink.documents.formats.registry import EXTENSIONS

SOURCES = tuple(ending for name in ("markdown", "mdx", "rst", "notebook", "asciidoc") for ending in EXTENSIONS[name])
_TEMPLATES = r"html?|njk|liquid|webc|hbs|pug|ejs|erb|haml|php|astro|vue|svelte|svx|(?:11ty\.)?[cm]?[jt]sx?"
_PAGE_EXTENSION = re.compile(rf"(?i)\.(?:{'|'.join(ending[1:] for ending in SOURCES)}|{_TEMPLATES})$")
_INDEX = re.compile(r"(?i)/(?:_?index|readme|\+?page|route)$")
_ORDER = re.compile(r"^(?:\d{4}-\d\d-\d\d[-_. ]+(?=\w)|\d+[-_. ]+(?=[^\W\d_]))")
_MAX_NAMESAKES = 60


class Change(Flag):
    """What a generator does to a path, beyond dropping its extension."""

    NONE = 0
    CASE = auto()
    ORDER = auto()


class FileIndex:
    """The files of a repository by their keys. A key is a path without all that an address may lack."""

    def __init__(self, paths: Iterable[str]) -> None:
        self._paths = sorted(paths)

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for path in sorted(self._paths, key=lambda path: extension(path) not in SOURCES):
            found[key_of(bare(path))].append(path)
        return found

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict[str, list[str]](list)
        for key, paths in self._by_key.items():
            found[base_name(key)] += paths
        return found

    def below(self, folder: str) -> list[str]:
        # "0" is the character after the slash.
        return self._paths[bisect_left(self._paths, f"{folder}/") : bisect_left(self._paths, f"{folder}0")]

    def at(self, path: str) -> list[str]:
        return self._by_key.get(key_of(bare_address(path)), [])

    def folder_at(self, path: str) -> str:
        return self._folders.get(_folder_key(path), "")

    @cached_property
    def _folders(self) -> dict[str, str]:
        return {_folder_key(folder): folder for folder in dict.fromkeys(map(parent, self._paths))}

    def named(self, address: str) -> list[str]:
        """Return the files whose keys end as an address does, in any folder."""
        key = key_of(bare_address(f"/{address}"))
        namesakes = self._by_name.get(base_name(key), [])[:_MAX_NAMESAKES]
        return [path for path in namesakes if key_of(bare(path)).endswith(key)]

    def mounts_for(self, address: str) -> Iterator[tuple[str, str]]:
        """Yield each prefix and folder under which an address would name a file."""
        wanted = bare_address(address).split("/")[1:]
        for path in self._by_name.get(_segment_key(wanted[-1]), [])[:_MAX_NAMESAKES] if wanted else ():
            prefix, folder = list(wanted), bare(path)
            while prefix and folder and _segment_key(base_name(folder)) in (_segment_key(prefix[-1]), ""):
                if _segment_key(base_name(folder)):
                    prefix.pop()
                folder = parent(folder)
            while folder and not _segment_key(base_name(folder)):
                folder = parent(folder)
            yield "".join(f"/{segment}" for segment in prefix) + "/", folder


@lru_cache(maxsize=65536)
def bare(path: str) -> str:
    """Return the path of a page without its extension, and of an index without its name."""
    stem, count = _PAGE_EXTENSION.subn("", path)
    return _INDEX.sub("", stem) if count else path


@lru_cache(maxsize=65536)
def bare_address(address: str) -> str:
    return _INDEX.sub("", address.rstrip("/").removesuffix(".html"))


@lru_cache(maxsize=65536)
def is_page_address(address: str) -> bool:
    """Return whether an address names a page, and not a source or another file. `v1.2` has no extension."""
    return not re.search(r"\.(?!html$)[a-zA-Z][a-zA-Z0-9]{0,4}$", address)


def key_of(path: str) -> str:
    return _folder_key(parent(path)) + _with_slash(base_name(path))


def changes(address: str, path: str) -> tuple[Change, Change]:
    """Return what an address has changed of its file's path, and what it could have changed but has not."""
    made = kept = Change.NONE
    segments = (segment for segment in reversed(bare(path).split("/")) if _segment_key(segment))
    for written, real in zip(reversed(bare_address(address).split("/")), segments, strict=False):
        if _segment_key(written) != _segment_key(real):
            break
        if _ORDER.match(real) and _ORDER.match(written):
            kept |= Change.ORDER
        elif _ORDER.match(real):
            made |= Change.ORDER
        written, real = _ORDER.sub("", written), _ORDER.sub("", real)
        if written != real:
            made |= Change.CASE
        elif real != _segment_key(real):
            kept |= Change.CASE
    return made, kept


@lru_cache(maxsize=4096)
def _folder_key(folder: str) -> str:
    return "".join(map(_with_slash, folder.split("/")))


def _with_slash(segment: str) -> str:
    return f"/{key}" if (key := _segment_key(segment)) else ""


@lru_cache(maxsize=65536)
def _segment_key(segment: str) -> str:
    if segment.startswith("(") and segment.endswith(")"):  # a folder that only groups pages
        return ""
    return _ORDER.sub("", segment).casefold().replace(" ", "-")
