"""Paths as plain strings, which is several times quicker than `pathlib` for the thousands of links of a run.

They start with a slash and have no backslash, on Windows too.
"""

import os
import posixpath
from functools import cache
from pathlib import Path

from blink.errors import BlinkError


def absolute(path: str | Path) -> str:
    """Make a path absolute without following symbolic links: a link is relative to where its file appears to be."""
    if os.path.sep == "/":
        return posixpath.normpath(Path(path).absolute())
    # Windows takes a path with slashes and no drive to be on the working drive. The real one has the right letter case.
    working = os.path.splitdrive(os.getcwd())[0]  # noqa: PTH109
    for drive, rest in map(os.path.splitdrive, (os.path.realpath(path), os.path.abspath(path))):  # noqa: PTH100
        if drive.lower() == working.lower():
            return rest.replace("\\", "/") or "/"
    raise BlinkError(f"{path} is not on the drive of the working folder. Run blink from its own drive.")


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


def at_and_above(folder: str) -> list[str]:
    """Return a folder, then each that holds it."""
    return [path.as_posix() for path in (Path(folder or "/"), *Path(folder).parents)]


@cache
def repository_of(folder: str) -> str:
    """Return the top of the repository that holds a folder, or ""."""
    return next((top for top in at_and_above(folder) if Path(top, ".git").exists()), "")
