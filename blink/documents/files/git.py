"""Runs git in a repository."""

import os
import subprocess
from pathlib import Path

from blink.documents.files.paths import repository_of
from blink.errors import BlinkError


class Git:
    """Reads from the repository that holds a folder. Its errors name the flag that needs it."""

    def __init__(self, inside: Path, flag: str) -> None:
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
