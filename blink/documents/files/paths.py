"""Paths as plain strings, which is several times quicker than `pathlib` for the thousands of links of a run."""

import posixpath
from functools import cache
from pathlib import Path


def absolute(path: str | Path) -> str:
    """Make a path absolute without following symbolic links: a link is relative to where its file appears to be."""
    return posixpath.normpath(Path(path).absolute())


def joined(folder: str, path: str) -> str:
    """Return `path` taken from `folder`, even if it starts with a slash."""
    return posixpath.normpath(f"{folder.rstrip('/')}/{path.lstrip('/')}")


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def base_name(path: str) -> str:
    return path.rpartition("/")[2]


def extension(path: str) -> str:
    """Return the extension in lower case and with its dot, or nothing."""
    stem, dot, ending = base_name(path).rpartition(".")
    return dot + ending.lower() if stem else ""


def without_extension(path: str) -> str:
    return path[: len(path) - len(extension(path))]


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def as_folder(address: str) -> str:
    """Return an address with one slash at each end."""
    return "/" + "".join(f"{segment}/" for segment in address.split("/") if segment not in ("", "."))


@cache
def repository_of(folder: Path) -> Path | None:
    return next((top for top in (folder, *folder.parents) if (top / ".git").exists()), None)
