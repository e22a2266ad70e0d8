"""Add, change and delete job files for the dashboard and the API. Each write is atomic, and is recorded."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from blink.errors import BlinkError
from blink.job import load, paths
from blink.job.catalog import intended_job_id
from blink.job.change_log import change_log_path, changes_of, record_change, values_at
from blink.job.defaults import DEFAULTS_FILE, Settings, installed_defaults, overlay
from blink.job.editable import (
    ASSIGN,
    BASE_URL,
    KEYS,
    LABELS,
    LOGIN,
    RECIPIENTS,
    TRAFFIC,
    InvalidSettingsError,
    editable_values,
    is_like,
    site_address,
    understood,
    with_changes,
)
from blink.job.merge import merge
from blink.job.model import Job
from blink.job.site_login import write_login
from blink.job.validation import mistakes
from blink.links.urls import netloc_of, path_of
from blink.model.alerts import Actor
from blink.util.clock import now
from blink.util.files import write_atomic

_LOCK_SECONDS = 10
_MAX_TEXT, _MAX_ITEMS, _MAX_ID = 2000, 500, 60
_UPLOAD_NAME = re.compile(r"traffic-[0-9a-f]{12}-?(.*\.(?:csv|json))")
_KINDS = {bool: "true or false", str: "text", list: "a list of texts"}


class EditConflictError(BlinkError):
    """The job is no longer as its editor saw it. `clashes` says so for each key that both have changed."""

    def __init__(self, message: str, clashes: Mapping[str, str] = {}) -> None:
        super().__init__(message)
        self.clashes = dict(clashes)


class CannotWriteError(BlinkError):
    """The jobs root cannot be written to."""


class Revision(NamedTuple):
    """A job, and a value that changes whenever its file does."""

    job: Job
    version: str


class Edit(NamedTuple):
    """The editable values that someone saw, and those that they want in their place."""

    seen: Mapping[str, Any]
    changes: Mapping[str, Any]


class TrafficUpload(NamedTuple):
    """An analytics export that has been read without error. Empty content removes the job's."""

    content: bytes = b""
    name: str = ".csv"  # safe as a file's name
    pages: int | None = None  # how many of the site's it names; None before the first crawl


def revision_of(job: Job) -> Revision:
    """Load a job again, with the version of the file that it came from."""
    assert job.path
    while True:
        version = _version_of(job.path)
        loaded = load.load_job(job.path, job.root)
        if _version_of(job.path) == version:  # or else someone saved the file meanwhile
            return Revision(loaded, version)


def _version_of(path: Path) -> str:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()[:16]
    except FileNotFoundError:
        raise EditConflictError("The job has been deleted.") from None


def add_job(jobs_root: Path, changes: Mapping[str, Any], actor: Actor) -> Job:
    """Write a job for the site at `target.base_url`, with an id that no job has had."""
    url = site_address(changes.get(BASE_URL))
    with locked(jobs_root):
        _check_unwatched(jobs_root, url)
        job_id = _free_id(jobs_root, load.job_id_from(netloc_of(url))[:_MAX_ID])
        changes = {"meta.name": _name_for(url), **changes, BASE_URL: url}
        if path_of(url) != "/":
            changes = {"target.scope": "folder", **changes}
        changes = checked(changes, editable_values(load.job_from({})))
        path = jobs_root / f"{job_id}{load.SUFFIX}"
        _write(path, _edited(jobs_root, {"meta": {"job_id": job_id}}, changes))
        record_change(jobs_root, job_id, actor, "added", {}, changes)
        return load.load_job(path, jobs_root)


def edit_of(job: Job, version: str, changes: Mapping[str, Any]) -> Edit:
    """Return the edit of someone who saw that version of the job's file."""
    with locked(job.root):  # a save writes the file first, and its record after that
        job, latest = revision_of(job)
        current = editable_values(job)
        seen = current if version == latest else values_at(job.root, job.meta.job_id, version)
    if seen is None:
        raise EditConflictError("The job's file has changed since you loaded these settings.")
    return Edit(current | seen, changes)


def merge_into(job: Job, edit: Edit) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the new value of each key that an edit changes, and a sentence for each that someone else changed too."""
    changes, clashes = merge(edit.seen, edit.changes, editable_values(job))
    log = changes_of(job.root, job.meta.job_id) if clashes else []

    def sentence(key: str, value: Any) -> str:
        who = next((change.by for change in log if key in change.settings), "Someone else")
        return f"Meanwhile {who} changed this to {value_in_words(value)}."

    return changes, {key: sentence(key, value) for key, value in clashes.items()}


def value_in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "on" if value else "off"
    if isinstance(value, dict):
        return ": ".join(value.values())
    return (", ".join(map(value_in_words, value)) if isinstance(value, list) else value) or "nothing"


def change_job(job: Job, edit: Edit, actor: Actor, traffic: TrafficUpload | None = None) -> dict[str, Any]:
    """Merge an edit into the job's file, and keep the rest. Returns the keys that changed. A clash saves nothing."""
    path = job.path
    assert path
    with locked(job.root):
        job, version = revision_of(job)
        old = editable_values(job)
        changes, clashes = merge_into(job, edit._replace(changes=checked(edit.changes, edit.seen)))
        if clashes:
            names = ", ".join(f"“{LABELS[key]}”" for key in clashes)
            raise EditConflictError(f"Someone else has also changed {names}.", clashes)
        if changes.get(BASE_URL, old[BASE_URL]) != old[BASE_URL]:
            changes = _with_address(job, changes)
        changes = {key: value for key, value in changes.items() if value != old[key]}
        written = _edited(job.root, load.written_settings(path), changes)
        earlier = Path(job.traffic.file) if job.traffic.file else None
        if traffic and (stored := _store_traffic(job, traffic)) != earlier:
            written = overlay(written, {"traffic": {"file": stored and os.path.relpath(stored, path.parent)}})
            old[TRAFFIC], changes[TRAFFIC] = traffic_name(earlier), traffic_name(stored)
        if changes:
            _write(path, written)
            if BASE_URL in changes and paths.login_path(job).exists():
                write_login(job, None)
                old[LOGIN], changes[LOGIN] = True, False
            record_change(job.root, job.meta.job_id, actor, "changed", old, changes, version)
        is_upload = earlier and earlier.parent == paths.data_dir(job) and _UPLOAD_NAME.fullmatch(earlier.name)
        if TRAFFIC in changes and earlier and is_upload:
            earlier.unlink(missing_ok=True)
        return changes


def traffic_name(path: Path | None) -> str | None:
    """Return the name under which a traffic file was given."""
    if path is None:
        return None
    found = _UPLOAD_NAME.fullmatch(path.name)
    return found[1] if found and found[1][0] != "." else path.name


def _name_for(url: str) -> str:
    return netloc_of(url) + path_of(url).rstrip("/")


def _check_unwatched(jobs_root: Path, url: str) -> None:
    if same := next((job for job in load.list_jobs(jobs_root).valid.values() if job.target.base_url == url), None):
        raise InvalidSettingsError({BASE_URL: f"The job {same.meta.name} watches that address already."})


def _with_address(job: Job, changes: Mapping[str, Any]) -> dict[str, Any]:
    """Check a new address. A name that was made from the old one follows it."""
    url = site_address(changes[BASE_URL])
    if url != job.target.base_url:
        _check_unwatched(job.root, url)
    follows = {"meta.name": _name_for(url)} if job.meta.name == _name_for(job.target.base_url) else {}
    return {**follows, **changes, BASE_URL: url}


def delete_job(job: Job, version: str, actor: Actor) -> None:
    """Move a job's file to `.blink/deleted/`. Its data stays, so moving the file back restores it."""
    assert job.path
    with locked(job.root):
        _unchanged(job, version)
        folder = paths.server_dir(job.root) / "deleted" / f"{now():%Y%m%dT%H%M%S}"
        folder.mkdir(0o700, parents=True, exist_ok=True)
        write_atomic(folder / job.path.name, job.path.read_bytes())
        job.path.unlink()
        write_login(job, None)
        record_change(job.root, job.meta.job_id, actor, "deleted", {}, {})


@contextmanager
def locked(jobs_root: Path) -> Iterator[None]:
    try:
        paths.server_dir(jobs_root).mkdir(0o700, exist_ok=True)
        with FileLock(paths.server_dir(jobs_root) / "jobs.lock", _LOCK_SECONDS, mode=0o600):
            yield
    except OSError as error:
        raise CannotWriteError(f"The server cannot write to its jobs folder: {error.strerror or 'busy'}.") from None


def _unchanged(job: Job, version: str) -> Job:
    current = revision_of(job)
    if current.version != version:
        raise EditConflictError("Someone else has changed these settings since you loaded them.")
    return current.job


def _free_id(jobs_root: Path, wanted: str) -> str:
    """Return an id of which no file, data or record is left, so that a new job inherits nothing."""
    files = load.job_files(jobs_root)
    taken = {*map(intended_job_id, files), *map(load.slug_of, files), *(p.name for p in jobs_root.glob("data/*"))}
    ids = (wanted if number == 1 else f"{wanted}-{number}" for number in count(1))
    return next(each for each in ids if each not in taken and not change_log_path(jobs_root, each).exists())


def checked(changes: Mapping[str, Any], current: Mapping[str, Any]) -> dict[str, Any]:
    """Return changes as the job's file writes them. Raises `InvalidSettingsError` for a wrong key, type or size."""
    wrong = {}
    for key, value in changes.items():
        items = list(map(str, value)) if isinstance(value, list) else [value] if isinstance(value, str) else []
        if key not in KEYS:
            wrong[key] = "This setting can be changed only in the job's file."
        elif not is_like(value, current[key], key):
            wrong[key] = (
                f"Expected {'a list of rules with path and to' if key == ASSIGN else _KINDS[type(current[key])]}."
            )
        elif value != current[key] and (len(items) > _MAX_ITEMS or any(len(item) > _MAX_TEXT for item in items)):
            wrong[key] = f"The limits are {_MAX_TEXT:,} characters for a text, and {_MAX_ITEMS} entries for a list."
        elif isinstance(value, list) and "" in value:
            wrong[key] = "An entry is empty."
    if wrong:
        raise InvalidSettingsError(wrong)
    return {key: value if value == current[key] else understood(key, value) for key, value in changes.items()}


def _edited(jobs_root: Path, written: Settings, changes: Mapping[str, Any]) -> Settings:
    shared = jobs_root / DEFAULTS_FILE
    defaults = overlay(installed_defaults(), load.written_settings(shared) if shared.is_file() else {})
    edited = with_changes(written, overlay(defaults, written), changes)
    wrong: dict[str, list[str]] = {}
    for mistake in mistakes(overlay(defaults, edited)):
        place, _, message = mistake.partition(": ")
        key = RECIPIENTS if place.startswith("notifications.") else place.partition("[")[0]
        wrong.setdefault(key, []).append(message[:1].upper() + re.sub(r" \(mode is \w+\)", "", message[1:]))
    if wrong:
        raise InvalidSettingsError({key: " ".join(messages) for key, messages in wrong.items()})
    return edited


def _store_traffic(job: Job, upload: TrafficUpload) -> Path | None:
    if not upload.content:
        return None
    # Named by its content, so that the job file's one write switches to it.
    path = paths.data_dir(job) / f"traffic-{hashlib.sha256(upload.content).hexdigest()[:12]}-{upload.name}"
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    write_atomic(path, upload.content)
    return path


def _write(path: Path, settings: Settings) -> None:
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else 0o644
    text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
    write_atomic(path.resolve(), text.encode(errors="backslashreplace"), mode)
