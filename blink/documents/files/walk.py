"""Finds the documents at and below the paths that the user names."""

import os
import posixpath
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from glob import escape
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Self

from blink.documents.files.globs import Globs, gitignore_spec
from blink.documents.files.paths import absolute, at_and_above, is_within, parent, repository_of
from blink.documents.formats.registry import PUBLISHED_FORMATS, UNREAD_EXTENSIONS, format_of
from blink.errors import BlinkError

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

OTHER_RST = (".txt", ".rest")  # Sphinx can be set to read these
# These are read in the repository even where a site covers all of it.
FOR_THE_FORGE = re.compile(r"(?i)/(?:\.github/.*|(?:readme|contributing|changelog|security|code.of.conduct)\.\w+)$")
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
        here = absolute(".")
        for folder in (repository_of(here), repository_of(named[0]), here):
            if folder and all(is_within(path, folder) for path in named):
                return cls(folder, holds_all=True)
        return cls(here, holds_all=False)

    def shown(self, path: str) -> str:
        if path.startswith(self._prefix):
            return path[len(self._prefix) :]
        return posixpath.relpath(path or "/", self.folder) if self._holds_all or path == self.folder else path


class Unread(NamedTuple):
    """What a walk passed over."""

    folders: list[str]  # each with why it could not be listed
    documents: list[str]  # in a format that blink cannot read


def expanded(paths: Sequence[str]) -> list[str]:
    """Replace each pattern with the paths that it matches, for callers with no shell that would."""
    found = []
    for typed in paths:
        if not re.search(r"[*?[{]", typed) or Path(typed).exists():
            found.append(typed)
            continue
        written = typed.replace(os.sep, "/")
        start = absolute(folder := re.split(r"[^/]*[*?[{]", written)[0])
        pattern = Globs([f"{escape(start)}/{written[len(folder) :]}"])
        # `*.py` names text files, but `docs/*` only the documents among them.
        wanted = (lambda _: True) if re.search(r"\.(?:\w+|\{[\w,]+\})$", typed) else format_of
        matches = [path for path in _walk(start, Unread([], []), wanted) if pattern.match(path)]
        if not matches:
            raise BlinkError(f"{typed}: no file matches this pattern.")
        found += (posixpath.relpath(path, absolute(".")) for path in matches)
    return found


def find_files(
    paths: Sequence[str],
    formats: Collection[str],
    root: str | None,
    top: Top,
    unread: Unread,
    is_rst: Callable[[str], bool],
) -> list[File]:
    """Return the documents. A named file is one whatever .gitignore says, and is plain text if nothing else.

    `is_rst` tells which text files are reStructuredText all the same.
    """
    found: dict[str, File] = {}

    def format_name_of(path: str) -> str:
        return format_of(path) or ("rst" if is_rst(path) else "")

    for typed in paths:
        named = absolute(typed)
        if Path(named).is_dir():
            folder, candidates = named, _walk(named, unread, format_name_of)
        elif Path(named).is_file():
            folder, candidates = parent(named) or "/", iter([named])
        else:
            raise BlinkError(f"{typed}: there is no such file or folder.")
        for path in candidates:
            if (format_name := format_name_of(path)) in (*formats, "") and path not in found:
                # A folder of HTML is a site. Other documents are read on a forge, whose root is the repository.
                is_site = format_name in PUBLISHED_FORMATS and folder == named
                own_root = absolute(root) if root else ("" if is_site else repository_of(folder)) or folder
                found[path] = File(path, top.shown(path), own_root, folder)
    return list(found.values())


def is_git_ignored(path: str) -> bool:
    """Return whether git would ignore a file, which need not exist."""
    folder = next(filter(os.path.isdir, at_and_above(parent(path.rstrip("/")))), "/")
    return _is_ignored(path, _rules_above(folder) + _rules_in(folder, ".gitignore"))


def _walk(top: str, unread: Unread, is_wanted: Callable[[str], object]) -> Iterator[str]:
    pending = [(top, _inherited_rules(top))]
    while pending:
        folder, rules = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError as error:
            unread.folders.append(f"{folder}: {error.strerror}")
            continue
        if "pyvenv.cfg" in entries and folder != top:
            continue
        if ".gitignore" in entries:
            rules += _rules_in(folder, ".gitignore")
        below = []
        for name, entry in sorted(entries.items()):
            path = f"{folder.rstrip('/')}/{name}"
            if entry.is_dir(follow_symlinks=False):
                if name not in _NEVER_WALKED and not _is_ignored(f"{path}/", rules):
                    below.append((path, rules))
            elif is_wanted(path):
                if entry.is_file() and not _is_ignored(path, rules):
                    yield path
            elif name.lower().endswith(UNREAD_EXTENSIONS) and not _is_ignored(path, rules):
                unread.documents.append(path)
        pending += reversed(below)


def _rules_above(folder: str) -> Rules:
    if not (repository := repository_of(folder)):
        return ()
    rules = _rules_in(repository, ".git/info/exclude")
    for above in reversed(at_and_above(folder)[1:]):
        if is_within(above, repository):
            rules += _rules_in(above, ".gitignore")
    return rules


def _inherited_rules(folder: str) -> Rules:
    rules = _rules_above(folder)
    # If the user names an ignored folder, such as a built site, its files are checked.
    is_unwanted = _is_ignored(f"{folder}/", rules) or _is_ignored(f"{folder}/\0", rules)
    return () if is_unwanted else rules


def _rules_in(folder: str, name: str) -> Rules:
    if not Path(folder, name).is_file():
        return ()
    return ((folder.rstrip("/") + "/", _compiled(Path(folder, name).read_text("utf-8-sig", "surrogateescape"))),)


@cache
def _compiled(text: str) -> "GitIgnoreSpec":
    return gitignore_spec(text.splitlines())


def _is_ignored(path: str, rules: Rules) -> bool:
    for folder, spec in reversed(rules):
        if (ignored := spec.check_file(path.removeprefix(folder)).include) is not None:
            return ignored
    return False
