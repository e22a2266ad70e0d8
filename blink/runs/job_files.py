"""List, read and remove a job's logs, reports and screenshots, whether this machine or another made them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path

from blink.job import paths
from blink.job.model import Job
from blink.links.redact import redact_bytes
from blink.store.db.job_store import JobStore
from blink.store.history.files import delete_files, stored_file, stored_files

FOLDERS = {"logs": paths.logs_dir, "reports": paths.reports_dir, "artifacts": paths.artifacts_dir}

_STAMP = re.compile(rb"^(?=\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ )", re.MULTILINE)
_STAMP_LENGTH = 20


def _on_disk(job: Job, folder: str) -> dict[str, Path]:
    """Return a folder's files by name. A name that is looked up here cannot lead out of the folder."""
    return {path.name: path for path in FOLDERS[folder](job).glob("[!.]*")}


def names(job: Job, store: JobStore, folder: str) -> list[str]:
    with store.read() as db:
        return sorted(stored_files(db, folder).keys() | _on_disk(job, folder))


def last_changes(job: Job, store: JobStore, folder: str) -> dict[str, datetime]:
    with store.read() as db:
        changes = stored_files(db, folder)
    for name, path in _on_disk(job, folder).items():
        changed = datetime.fromtimestamp(path.stat().st_mtime, UTC)
        changes[name] = max(changed, changes.get(name, changed))
    return changes


def read(job: Job, store: JobStore, folder: str, name: str) -> bytes | None:
    """Return a file's content, or None. Text is redacted again, since the file may be older than the rules."""
    content = _content(job, store, folder, name)
    return content if content is None or name.endswith(".png") else redact_bytes(content)


def _content(job: Job, store: JobStore, folder: str, name: str) -> bytes | None:
    path = _on_disk(job, folder).get(name)
    local = path.read_bytes() if path and path.is_file() else None
    with store.read() as db:
        remote = stored_file(db, folder, name)
    if folder == "logs" and remote:
        entries = _STAMP.split((local or b"") + remote)
        return b"".join(sorted(entries, key=lambda entry: entry[:_STAMP_LENGTH]))
    return remote if local is None else local


def log_between(log: bytes, start: datetime, end: datetime) -> bytes:
    """Return the entries of a log from the second of `start` to that of `end`."""
    first, last = (f"{moment.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}".encode() for moment in (start, end))
    return b"".join(entry for entry in _STAMP.split(log) if first <= entry[:_STAMP_LENGTH] <= last)


def remove(job: Job, store: JobStore, folder: str, unwanted: Iterable[str]) -> None:
    doomed = set(unwanted)
    for name, path in _on_disk(job, folder).items():
        if name in doomed:
            path.unlink(missing_ok=True)
    with store.write() as db:
        delete_files(db, folder, doomed)
