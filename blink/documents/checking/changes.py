"""What a branch changed: the files as they were where it forked, to tell its faults from older ones."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from blink.documents.checking.findings import Result
from blink.documents.checking.local_checker import LocalChecker
from blink.documents.files.disk import Disk
from blink.documents.files.git import Git
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document
from blink.errors import BlinkError
from blink.links.verdicts import Reason


class DiskWithOldFiles(Disk):
    """A disk whose listings also have some files that are gone."""

    def __init__(self, old_paths: Iterable[str]) -> None:
        super().__init__()
        self._old_names: dict[str, dict[str, bool]] = defaultdict(dict)
        for path in old_paths:
            for depth, part in enumerate((Path(path), *Path(path).parents[:-1])):
                self._old_names[part.parent.as_posix()][part.name] = depth > 0

    def _list(self, folder: str) -> dict[str, bool] | None:
        now = super()._list(folder)
        return None if now is None else now | self._old_names.get(folder, {})


class Past(DiskWithOldFiles):
    """The disk as it was at the last commit that HEAD shares with `ref`."""

    def __init__(self, inside: str, ref: str) -> None:
        self._git = git = Git(inside, "--changed-since")
        try:
            self._commit = git.output("merge-base", "--end-of-options", ref, "HEAD").decode().strip()
        except BlinkError as error:
            raise BlinkError(f"{error} Fetch {ref}, with the history that it shares with HEAD.") from None
        self.tracked = git.paths("ls-tree", "-rz", "--name-only", self._commit)
        self._added = git.paths("ls-files", "-z", "--others", "--exclude-standard")
        self.edited: set[str] = set()
        self.old_paths: dict[str, str] = {}
        words = iter(git.words("diff", "-z", "--name-status", "--find-renames", self._commit, "--"))
        for status in words:
            path = f"{git.top}/{next(words)}"
            (self._added if status == "A" else self.edited).add(path)
            if status.startswith("R"):
                self._added.add(new_path := f"{git.top}/{next(words)}")
                self.old_paths[new_path] = path
        self._added -= self.edited
        self._contents: dict[str, bytes] = {}
        super().__init__(self.edited)

    def _list(self, folder: str) -> dict[str, bool] | None:
        names = super()._list(folder)
        return names and {name: is_folder for name, is_folder in names.items() if f"{folder}/{name}" not in self._added}

    def content(self, path: str) -> bytes:
        if path not in self.edited:
            return super().content(path)
        if path not in self._contents:
            name = Path(path).relative_to(self._git.top).as_posix()
            self._contents[path] = self._git.output("cat-file", "blob", f"{self._commit}:{name}")
        return self._contents[path]


class Changes:
    """Compares each document with what it was."""

    def __init__(self, present: Checkout, inside: str, ref: str) -> None:
        self._past = Past(inside, ref)
        self._present = present
        self._checkout = Checkout(self._past, present.publishing, present.top)
        self._checker = LocalChecker(self._checkout)

    def keep_what_is_worse(self, document: Document, results: dict[str, Result]) -> int:
        """Drop the links that a document had before, unless they now fare worse. Return how many are dropped."""
        old_path = self._past.old_paths.get(document.file.path, document.file.path)
        if old_path not in self._past.tracked:
            return 0
        is_same = old_path not in self._past.edited and not any(result.severity for result in results.values())
        old = document if is_same else self._checkout.read(document.file._replace(path=old_path))
        by_href = {href: key for key, href in old.links.items()}  # in a file that moved, the same link leads elsewhere
        before = len(document.links)
        for key, href in list(document.links.items()):
            if not (old_key := key if key in old.links else by_href.get(href)):
                continue
            now = results.get(key)
            then = self._checker.check(old, old_key) if now and now.severity else None
            if not now or not then or now.severity <= then.severity:
                del document.links[key]
            elif then.path and not then.severity:
                results[key] = _as_removed(now)
        return before - len(document.links)


def _as_removed(result: Result) -> Result:
    """Turn "a build may provide it" into broken, for a link whose target the branch has removed."""
    finding = result.finding
    if not finding or not (result.is_absent or finding.reason is Reason.NEEDS_BUILD):
        return result
    reason = Reason.MISSING_FILE if finding.reason is Reason.NEEDS_BUILD else Reason.MISSING_FRAGMENT
    return result._replace(finding=finding.because(reason, "Its target was in the sources, and is no longer."))
