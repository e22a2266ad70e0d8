"""Runs git in a repository."""

import os
import subprocess
from unicodedata import normalize

from blink.documents.files.disk import Disk
from blink.documents.files.paths import parent, repository_of
from blink.errors import BlinkError


class Git:
    """Reads from the repository that holds a folder. Its errors name the flag that needs it."""

    def __init__(self, inside: str, flag: str) -> None:
        if not (top := repository_of(inside)):
            raise BlinkError(f"{flag}: {inside} is not in a git repository.")
        self.top, self._flag = top, flag

    def output(self, *words: str) -> bytes:
        try:
            done = subprocess.run(["git", *words], cwd=self.top, capture_output=True, check=False)
        except FileNotFoundError:
            raise BlinkError(f"{self._flag} needs git. Install it.") from None
        if done.returncode:
            said = done.stderr.decode(errors="replace").strip().partition("\n")[0] or "no common commit"
            raise BlinkError(f"{self._flag}: git says: {said.removeprefix('fatal: ').rstrip('.')}.")
        return done.stdout

    def words(self, *command: str) -> list[str]:
        """Run a git command that has `-z`, and return the fields of its output."""
        return os.fsdecode(self.output(*command)).split("\0")[:-1]

    def paths(self, *command: str) -> set[str]:
        return {f"{self.top}/{name}" for name in self.words(*command)}


class TrackedDisk(Disk):
    """The files that a clone would have after the next commit."""

    def __init__(self, inside: str) -> None:
        super().__init__()
        git = Git(inside, "--tracked")
        tracked = git.paths("ls-files", "-z")
        self._kept, self._filtered = {f"{git.top}/.git", *tracked}, {git.top}
        for path in tracked:
            while (path := parent(path)) not in self._filtered:
                self._filtered.add(path)
        self._kept |= self._filtered

    def _list(self, folder: str) -> dict[str, bool] | None:
        names = super()._list(folder)
        if not names or folder not in self._filtered:  # such as a submodule
            return names
        return {name: is_folder for name, is_folder in names.items() if self.has(f"{folder}/{name}")}

    def has(self, path: str) -> bool:
        return path in self._kept or normalize("NFC", path) in self._kept  # as git names the files of a Mac
