"""The record of who changed what in a job's file: one line of JSON for each change. It outlasts the job."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from blink.job.paths import server_dir
from blink.model.alerts import Actor
from blink.util.clock import now
from blink.util.permissions import create_private_file


class JobChange(NamedTuple):
    at: datetime
    by: str
    via: str
    action: str  # "added", "changed" or "deleted"
    settings: Mapping[str, Mapping[str, Any]]  # the `old` and `new` value of each key


def change_log_path(jobs_root: Path, job_id: str) -> Path:
    return server_dir(jobs_root) / "changes" / f"{job_id}.jsonl"


def record_change(
    jobs_root: Path,
    job_id: str,
    actor: Actor,
    action: str,
    old: Mapping[str, Any],
    new: Mapping[str, Any],
    version: str = "",
) -> None:
    """Append a change. With the `version` that the file had, all of `old` is kept, for those who still see that."""
    settings = {key: {"old": old.get(key), "new": value} for key, value in new.items()}
    change = JobChange(moment := now(), actor.name, actor.via, action, settings)
    replaced = {"replaced": {version: old}} if version else {}
    path = change_log_path(jobs_root, job_id)
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    create_private_file(path)
    with path.open("a", encoding="utf-8") as file:
        file.write(json.dumps(change._asdict() | {"at": moment.isoformat()} | replaced) + "\n")


def changes_of(jobs_root: Path, job_id: str) -> list[JobChange]:
    """Return a job's changes, newest first."""
    changes = []
    for fields in _entries(jobs_root, job_id):
        with suppress(ValueError, TypeError, KeyError):
            changes.append(JobChange(datetime.fromisoformat(fields["at"]), *(fields[n] for n in JobChange._fields[1:])))
    return changes


def values_at(jobs_root: Path, job_id: str, version: str) -> dict[str, Any] | None:
    """Return the editable values that an earlier version of the file had, if a recorded change replaced it."""
    found = (fields.get("replaced", {}).get(version) for fields in _entries(jobs_root, job_id))
    return next(filter(None, found), None)


def _entries(jobs_root: Path, job_id: str) -> Iterator[dict[str, Any]]:
    path = change_log_path(jobs_root, job_id)
    for line in reversed(path.read_bytes().splitlines()) if path.exists() else ():
        with suppress(ValueError, TypeError):  # a line that a full disk cut short
            yield dict(json.loads(line))
