"""The files that git saw renamed, so that links to their old names can follow them."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from blink.documents.checking.changes import DiskWithOldFiles
from blink.documents.checking.findings import Result
from blink.documents.checking.local_checker import LocalChecker
from blink.documents.files.git import Git
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document
from blink.errors import BlinkError

_MAX_COMMITS = 2000
_RENAMES = ("-z", "--name-status", "--find-renames", "--diff-filter=R")


class _BeforeRenames(DiskWithOldFiles):
    """A disk on which each renamed file is also at its old paths."""

    def __init__(self, new_paths: dict[str, str]) -> None:
        super().__init__(new_paths)
        self._new_paths = new_paths

    def content(self, path: str) -> bytes:
        return super().content(self._new_paths.get(path, path))


class Renames:
    """Finds the file that a broken link led to before it, or the linking file, was moved."""

    def __init__(self, present: Checkout, checker: LocalChecker, inside: str) -> None:
        self._checker = checker
        self._new_paths: dict[str, str] = {}
        with suppress(BlinkError):  # with no repository, no git or no commit, nothing is known to be renamed
            self._new_paths = _new_paths(Git(inside, "--fix"))
        self._old_paths = {new: old for old, new in reversed(self._new_paths.items())}
        self._before = Checkout(_BeforeRenames(self._new_paths), present.publishing, present.top)
        self._checker_before = LocalChecker(self._before)

    def follow(self, document: Document, key: str, result: Result) -> Result:
        """Return a result with the link to the file's new name as its suggestion, if there is one."""
        if not self._new_paths or not result.finding:
            return result
        then = self._checker_before.check(document, key)
        target = then.path if then and then.path in self._new_paths else self._from_old_path(document, key)
        if suggestion := target and self._checker.link_to(self._new_paths.get(target, target), document, key):
            return result._replace(
                finding=replace(result.finding, suggestion=suggestion), is_clear=self._checker.knows_rules_of(document)
            )
        return result

    def _from_old_path(self, document: Document, key: str) -> str:
        if not (old_path := self._old_paths.get(document.file.path)):
            return ""
        old = self._before.read(document.file._replace(path=old_path))
        keys = (old_key for old_key, href in old.links.items() if href == document.links[key])
        results = filter(None, (self._checker_before.check(old, old_key) for old_key in keys))
        return next((result.path for result in results), "")


def _new_paths(git: Git) -> dict[str, str]:
    """Return where each file is now that was renamed, in the index or in history, the latest first."""
    words = git.words("diff", *_RENAMES, "HEAD", "--")
    words += git.words("log", *_RENAMES, "--format=", f"--max-count={_MAX_COMMITS}", "HEAD", "--")
    found: dict[str, str] = {}
    for old, new in zip(words[1::3], words[2::3], strict=True):
        found.setdefault(f"{git.top}/{old}", found.get(f"{git.top}/{new}", f"{git.top}/{new}"))
    return {old: new for old, new in found.items() if Path(new).is_file() and not Path(old).exists()}
