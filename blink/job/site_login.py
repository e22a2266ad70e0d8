"""The login that was given for a job's site on the dashboard. Its file is the server's user's alone."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from typing import Literal

from blink.errors import BlinkError
from blink.job.model import Job
from blink.job.paths import login_path
from blink.util.files import write_atomic

Kind = Literal["basic", "form", "header"]


@dataclass(frozen=True)
class SiteLogin:
    kind: Kind
    name: str = field(repr=False)  # of the user, or of the header
    secret: str = field(repr=False)
    form_url: str
    site: str  # the job's address when it was given
    by: str
    at: str


def read_login(job: Job) -> SiteLogin | None:
    """Return the job's login, unless the site's address has changed since it was given."""
    if job.path is None:
        return None
    try:
        login = SiteLogin(**json.loads(login_path(job).read_bytes()))
    except FileNotFoundError:
        return None
    except (ValueError, TypeError):
        raise BlinkError(f"{login_path(job)} is damaged. Delete it, and give the site's login again.") from None
    return login if login.site == job.target.base_url else None


def write_login(job: Job, login: SiteLogin | None) -> None:
    path = login_path(job)
    if login is None:
        with suppress(FileNotFoundError):
            path.unlink()
        return
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    write_atomic(path, json.dumps(asdict(login)).encode())
