"""Finds the documents at and below the paths that the user names."""

import os
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from blink.documents.files.globs import gitignore_spec
from blink.documents.files.paths import absolute, is_within, repository_of
from blink.documents.formats.registry import EXTENSIONS, PUBLISHED_FORMATS, format_of
from blink.errors import BlinkError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

OTHER_RST = (".txt", ".rest")  # Sphinx can be set to read these
_NEVER_WALKED = frozenset((".git", ".hg", ".svn", ".ipynb_checkpoints", "node_modules"))

Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]  # each with its folder, the outermost first


class File(NamedTuple):
    """A document to read."""

    path: str  # absolute
    shown: str  # from the top of the repository
    root: str  # where its links that start with a slash lead
    start: str  # the folder that the user named, or that of the named file


class Top:
    """The folder from which a run names its files: the top of their repository, or else the working folder."""

    def __init__(self, folder: str, holds_all: bool) -> None:
        self.folder = folder
        self._prefix, self._holds_all = folder.rstrip("/") + "/", holds_all

    @classmethod
    def of(cls, paths: Sequence[str]) -> Self:
        named = [absolute(path) for path in paths]
        for folder in (repository_of(Path.cwd()), repository_of(Path(named[0])), Path.cwd()):
            if folder and all(is_within(path, str(folder)) for path in named):
                return cls(str(folder), holds_all=True)
        return cls(str(Path.cwd()), holds_all=False)

    def shown(self, path: str) -> str:
        if path.startswith(self._prefix):
            return path[len(self._prefix) :]
        return os.path.relpath(path or "/", self.folder) if self._holds_all else path


def find_files(
    paths: Sequence[str],
    formats: Collection[str],
    root: str | None,
    top: Top,
    unread: list[str],
    is_rst: Callable[[str], bool],
) -> list[File]:
    """Return the documents. A named file is one whatever .gitignore says. Folders that fail are added to `unread`.

    `is_rst` tells which text files are reStructuredText all the same.
    """
    found: dict[str, File] = {}
    for typed in paths:
        named = Path(absolute(typed))
        if named.is_dir():
            folder, candidates = named, _walk(named, unread)
        elif not named.is_file():
            raise BlinkError(f"{typed}: there is no such file or folder.")
        elif format_of(typed) or is_rst(str(named)):
            folder, candidates = named.parent, iter([str(named)])
        else:
            known = " ".join(extension for extensions in EXTENSIONS.values() for extension in extensions)
            raise BlinkError(f"{typed}: blink does not read this kind of file. It reads {known}")
        for path in candidates:
            if (format_name := format_of(path) or ("rst" if is_rst(path) else "")) in formats and path not in found:
                # A folder of HTML is a site. Other documents are read on a forge, whose root is the repository.
                is_site = format_name in PUBLISHED_FORMATS and folder is named
                own_root = root or (None if is_site else repository_of(folder)) or folder
                found[path] = File(path, top.shown(path), absolute(own_root), str(folder))
    return list(found.values())


def is_git_ignored(path: str) -> bool:
    """Return whether git would ignore a file, which need not exist."""
    folder = next(filter(os.path.isdir, Path(path).parents), Path("/"))
    return _is_ignored(path, _rules_above(folder) + _rules_in(folder, ".gitignore"))


def _walk(top: Path, unread: list[str]) -> Iterator[str]:
    pending = [(str(top), _inherited_rules(top))]
    while pending:
        folder, rules = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError as error:
            unread.append(f"{folder}: {error.strerror}")
            continue
        if "pyvenv.cfg" in entries and folder != str(top):
            continue
        if ".gitignore" in entries:
            rules += _rules_in(Path(folder), ".gitignore")
        below = []
        for name, entry in sorted(entries.items()):
            if entry.is_dir(follow_symlinks=False):
                if name not in _NEVER_WALKED and not _is_ignored(f"{entry.path}/", rules):
                    below.append((entry.path, rules))
            elif (
                (format_of(name) or name.endswith(OTHER_RST)) and entry.is_file() and not _is_ignored(entry.path, rules)
            ):
                yield entry.path
        pending += reversed(below)


def _rules_above(folder: Path) -> Rules:
    repository = repository_of(folder)
    if repository is None:
        return ()
    rules = _rules_in(repository, ".git/info/exclude")
    for parent in reversed(folder.parents):
        if parent.is_relative_to(repository):
            rules += _rules_in(parent, ".gitignore")
    return rules


def _inherited_rules(folder: Path) -> Rules:
    rules = _rules_above(folder)
    # If the user names an ignored folder, such as a built site, its files are checked.
    is_unwanted = _is_ignored(f"{folder}/", rules) or _is_ignored(f"{folder}/\0", rules)
    return () if is_unwanted else rules


def _rules_in(folder: Path, name: str) -> Rules:
    if not (folder / name).is_file():
        return ()
    return ((str(folder).rstrip("/") + "/", _compiled((folder / name).read_text("utf-8-sig", "surrogateescape"))),)


@cache
def _compiled(text: str) -> "GitIgnoreSpec":
    return gitignore_spec(text.splitlines())


def _is_ignored(path: str, rules: Rules) -> bool:
    for folder, spec in reversed(rules):
        if (ignored := spec.check_file(path.removeprefix(folder)).include) is not None:
            return ignored
    return False
