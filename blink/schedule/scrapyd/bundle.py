"""A job's settings and the files that they name, packed for a run on another machine."""

import json
from base64 import b64decode, b64encode
from pathlib import Path
from typing import Any

from blink.job.load import SUFFIX, JobFile, load_job, merged_settings
from blink.job.model import Job
from blink.job.paths import login_path, public_url_path
from blink.store.db.packing import pack, unpack
from blink.util.files import write_atomic

_STATE_FILE = "browser-state.json"


def bundle_of(job: Job) -> bytes:
    assert job.path
    settings, files = merged_settings(JobFile(job.path, job.root)), {}
    traffic, browser = settings["traffic"], settings["crawl"]["browser"]
    traffic_name = f"traffic{Path(traffic['file'] or '').suffix}"
    for section, key, name in ((traffic, "file", traffic_name), (browser, "storage_state_path", _STATE_FILE)):
        # A file that is missing here is missing there too, and the run says so.
        if section[key] and Path(section[key]).is_file():
            files[name], section[key] = Path(section[key]).read_bytes(), name
    for name, path in _own_files(job).items():
        if path.is_file():
            files[name] = path.read_bytes()
    return _packed(files | {f"{job.meta.job_id}{SUFFIX}": json.dumps(settings).encode()})


def unpack_into(folder: Path, bundle: bytes) -> Path:
    """Write a bundle's files to a new folder, and return the job file."""
    folder.mkdir(mode=0o700, parents=True)
    for name, content in _unpacked(bundle).items():
        (folder / Path(name).name).write_bytes(content)
    file = next(folder.glob(f"*{SUFFIX}"))
    for name, path in _own_files(load_job(file, folder)).items():
        if (folder / name).exists():
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            (folder / name).rename(path)
    return file


def _own_files(job: Job) -> dict[str, Path]:
    """Return what the server keeps for a job beside its file, by its name in a bundle."""
    return {"login": login_path(job), "public-url": public_url_path(job.root)}


def return_bundle(folder: Path) -> bytes:
    """Pack what goes back to the server: the browser's state, which a run may have renewed."""
    return _packed({path.name: path.read_bytes() for path in folder.glob(_STATE_FILE)})


def restore_browser_state(job: Job, bundle: bytes) -> None:
    browser, state = job.crawl.browser, _unpacked(bundle).get(_STATE_FILE)
    if state and browser.persist_storage_state and browser.storage_state_path:
        write_atomic(Path(browser.storage_state_path), state)


def _packed(files: dict[str, bytes]) -> bytes:
    return pack({name: b64encode(content).decode() for name, content in files.items()})


def _unpacked(bundle: bytes) -> dict[str, bytes]:
    files: dict[str, Any] = unpack(bundle)
    return {name: b64decode(content) for name, content in files.items()}
