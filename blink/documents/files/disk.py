"""List and read files. All reading goes through `Disk`, so that a past commit can stand in for it."""

import json
import os
import re
from collections.abc import Callable, Iterator
from pathlib import Path

MAX_BYTES = 50_000_000
_NEVER_WALKED = frozenset((".git", "node_modules", "__pycache__", ".venv"))


class Disk:
    """Lists folders and reads files. Paths are absolute, and their letter case must match on every kind of disk."""

    def __init__(self) -> None:
        self.given: dict[str, bytes] = {}  # the content of files that are not on the disk, such as standard input
        self._listings: dict[str, dict[str, bool] | None] = {}
        self._folders = {"": True, "/": True}

    def listing(self, folder: str) -> dict[str, bool] | None:
        """Return each name in the folder, and whether it is a folder itself. None if blink may not list it."""
        if folder not in self._listings:
            self._listings[folder] = self._list(folder)
        return self._listings[folder]

    def _list(self, folder: str) -> dict[str, bool] | None:
        try:
            with os.scandir(folder) as entries:
                there = (entry for entry in entries if not entry.is_symlink() or os.access(entry, os.F_OK))
                return {entry.name: entry.is_dir() for entry in there}
        except PermissionError:
            return None
        except (OSError, ValueError):
            return {}

    def names(self, folder: str) -> dict[str, bool]:
        return self.listing(folder or "/") or {}

    def is_folder(self, path: str) -> bool:
        if path not in self._folders:
            parent, _, name = path.rpartition("/")
            listing = self.listing(parent or "/")
            self._folders[path] = os.access(f"{path}/", 0) if listing is None else listing.get(name) is True
            self._folders[path] = self._folders[path] and self.is_folder(parent)
        return self._folders[path]

    def is_file(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return self.is_folder(folder) and self.names(folder).get(name) is False

    def first_file(self, *paths: str) -> str:
        return next(filter(self.is_file, paths), "")

    def walk(self, top: str, skips: Callable[[str], bool] = lambda _: False) -> Iterator[str]:
        """Yield the files below a folder, less the folders that `skips` is true of."""
        pending = [top]
        for folder in pending:
            for name, is_folder in sorted(self.names(folder).items()):
                path = f"{folder}/{name}"
                if not is_folder:
                    yield path
                elif name not in _NEVER_WALKED and not skips(path) and not _leads_back(path):
                    pending.append(path)

    def content(self, path: str) -> bytes:
        if path in self.given:
            return self.given[path]
        file = Path(path)
        if not file.is_file():  # reading a pipe or a device might never end
            raise OSError(0, "it is not a regular file")
        if file.stat().st_size > MAX_BYTES:
            raise OSError(0, f"it is larger than the limit of {MAX_BYTES // 1_000_000} MB")
        return file.read_bytes()

    def text(self, path: str) -> str:
        """Return the text of a file, or nothing if it cannot be read."""
        try:
            return decoded(self.content(path)) if self.is_file(path) else ""
        except OSError:
            return ""


def decoded(content: bytes) -> str:
    text = content.decode(json.detect_encoding(content), "replace")
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text


def _leads_back(path: str) -> bool:
    """Return whether a folder is a symbolic link to one that the walk has come through."""
    folder = Path(path)
    return folder.is_symlink() and any(above.resolve().is_relative_to(folder.resolve()) for above in folder.parents)
