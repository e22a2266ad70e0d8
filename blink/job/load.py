"""Find a job, lay it over the defaults, validate it and freeze it."""

import os
import re
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args, get_origin

from ada_url import URL

from blink import __version__
from blink.errors import BlinkError
from blink.job.defaults import DEFAULTS_FILE, Settings, installed_defaults, job_schema, overlay, with_item_defaults
from blink.job.model import Job
from blink.job.schema import options_of, type_tag
from blink.util.files import check_shape, parse_json, read_text

SUFFIX = ".job.json"

Location = str | os.PathLike[str]


class JobFile(NamedTuple):
    path: Path
    root: Path


class Jobs(NamedTuple):
    valid: dict[str, Job]  # by job id
    invalid: dict[Path, str]  # each file's error message


def jobs_root_from(given: Location | None = None, fallback: Path = Path("jobs")) -> Path:
    return Path(given or os.environ.get("BLINK_JOBS_ROOT") or fallback).expanduser()


def slug_of(path: Path) -> str:
    return re.sub(r"(?i)(\.job)?\.json$", "", path.name)


def job_id_from(name: str) -> str:
    return re.sub(r"[^a-z0-9._-]+", "-", name.lower()).lstrip("._-").rstrip("-") or "job"


def job_files(root: Path) -> list[Path]:
    return sorted(path for path in root.glob(f"[!.]*{SUFFIX}") if path.name != DEFAULTS_FILE)


def find_job(ref: Location, jobs_root: Location | None = None) -> JobFile:
    """Locate a job's file. `ref` is a path, or else a slug or a job id under the jobs root."""
    name = os.fspath(ref)
    path = Path(name).expanduser()
    if path.is_file() or os.sep in name:
        return JobFile(path, jobs_root_from(jobs_root, path.parent))
    root = jobs_root_from(jobs_root)
    if (by_slug := root / f"{name.removesuffix(SUFFIX)}{SUFFIX}").is_file():
        return JobFile(by_slug, root)
    by_id = list_jobs(root).valid
    if (found := by_id.get(name)) and found.path:
        return JobFile(found.path, root)
    from blink.job.formats import guess

    hint = guess(name, [*by_id, *map(slug_of, job_files(root))]) or " Give a job file's path, or set --jobs-root."
    raise BlinkError(f"{name} is neither a file nor a job in {root}.{hint}")


def written_settings(path: Path) -> Settings:
    """Read one file's settings, with no defaults."""
    content: Settings = parse_json(read_text(path), path)
    check_shape(content, path)
    return content


def merged_settings(file: JobFile, overrides: Mapping[str, Any] | None = None) -> Settings:
    """Merge and validate the installed defaults, the jobs root's, the file's settings, then `overrides`."""
    shared_file = file.root / DEFAULTS_FILE
    shared = written_settings(shared_file) if shared_file.is_file() else {}
    settings = overlay(installed_defaults(), shared, written_settings(file.path), overrides or {})
    if shared:
        _validate(overlay(installed_defaults(), shared), shared_file, whole_job=False)
    _validate(settings, file.path)
    return _complete(settings, slug_of(file.path), file.path.parent)


def load_job(ref: Location, jobs_root: Location | None = None, overrides: Mapping[str, Any] | None = None) -> Job:
    """Find, validate and load a job. `overrides` are nested as in a job file."""
    file = find_job(ref, jobs_root)
    return _frozen(merged_settings(file, overrides), file)


def job_from(settings: Mapping[str, Any]) -> Job:
    """Build a job from trusted settings, without validation. With no `target.base_url`, no host is internal."""
    return _frozen(_complete(overlay(installed_defaults(), settings), None, Path()), None)


def validated_job(settings: Mapping[str, Any], origin_label: str) -> Job:
    """Build a job from settings that a user wrote. `origin_label` names their source in error messages."""
    _validate(overlay(installed_defaults(), settings), origin_label)
    return job_from(settings)


def job_or_error(file: JobFile) -> Job | str:
    try:
        return _frozen(merged_settings(file), file)
    except BlinkError as error:
        return str(error)


def partition_jobs(loaded: Mapping[Path, Job | str]) -> Jobs:
    """Split loaded files into valid and invalid. Of two files with one job id, the first counts."""
    jobs = Jobs({}, {})
    for path, job in loaded.items():
        if isinstance(job, str):
            jobs.invalid[path] = job
        elif (owner := jobs.valid.setdefault(job.meta.job_id, job).path) and owner != job.path:
            jobs.invalid[path] = f"{path}: meta.job_id: {owner.name} has the id {job.meta.job_id} too. Change one."
    return jobs


def list_jobs(root: Location) -> Jobs:
    return partition_jobs({path: job_or_error(JobFile(path, Path(root))) for path in job_files(Path(root))})


def _validate(settings: Settings, origin: object, whole_job: bool = True) -> None:
    from blink.job.validation import mistakes

    found = mistakes(settings)
    if whole_job and isinstance(settings["target"], dict) and "base_url" not in settings["target"]:
        found = sorted([*found, "target.base_url: is required. Give the site's address, such as https://example.org/."])
    if found:
        raise BlinkError("\n- ".join([f"{origin} is not valid:", *found]))


def _complete(merged: Settings, slug: str | None, folder: Path) -> Settings:
    """Add the defaults that depend on other settings."""
    settings = with_item_defaults(merged, job_schema())
    meta, target, crawl = settings["meta"], settings["target"], settings["crawl"]
    base_url = target.setdefault("base_url", "")
    hosts = target.setdefault("allowed_domains", [URL(base_url).host] if base_url else [])
    meta.setdefault("job_id", job_id_from(slug or "".join(hosts[:1])))
    meta.setdefault("name", meta["job_id"])
    crawl["user_agent"] = crawl["user_agent"].replace("{version}", __version__)
    for position, destination in enumerate(settings["notifications"]["destinations"], 1):
        destination.setdefault("id", f"{destination['type']}-{position}")
    for section, key in ((crawl["browser"], "storage_state_path"), (settings["traffic"], "file")):
        section[key] = str((folder / Path(section[key]).expanduser()).absolute()) if section[key] else None
    return settings


def _frozen(settings: Settings, file: JobFile | None) -> Job:
    origin = {
        "path": file.path.absolute() if file else None,
        "slug": slug_of(file.path) if file else settings["meta"]["job_id"],
        "site_is_trusted": True,
        "root": (file.root if file else jobs_root_from()).absolute(),
    }
    job: Job = freeze(Job, settings | origin)
    return job


def freeze(kind: Any, value: Any) -> Any:
    """Convert complete, valid settings to the model's frozen type `kind`."""
    if value is None:
        return None
    if get_origin(kind) is Annotated:
        return freeze(get_args(kind)[0], value)
    if options := options_of(kind):
        return freeze(next(each for each in options if len(options) == 1 or type_tag(each) == value["type"]), value)
    if isinstance(kind, type) and is_dataclass(kind):
        return kind(**{field.name: freeze(field.type, value[field.name]) for field in fields(kind)})
    if get_origin(kind) is tuple:
        return tuple(freeze(get_args(kind)[0], item) for item in value)
    # JSON Schema takes 5.0 for a whole number.
    return int(value) if kind is int else value
