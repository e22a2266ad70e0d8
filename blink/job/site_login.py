"""The login that was given for a job's site on the dashboard. Its file is the server's user's alone."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from fnmatch import fnmatch
from typing import Literal

from blink.errors import BlinkError
from blink.job.model import Job
from blink.job.paths import login_path
from blink.links.redact import HARMLESS_HEADERS, has_secret
from blink.links.urls import host_of, netloc_of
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


def has_login(job: Job) -> bool:
    """Return whether a crawl may carry anything that lets it see more of the site than a visitor does."""
    auth, browser, starts = job.target.auth, job.crawl.browser, (job.target.base_url, *job.target.start_urls)
    headers = {name.lower() for name in browser.extra_http_headers}
    for rule in job.link_check.hosts:
        pattern = rule.match.lower().rpartition("://")[2]
        if any(fnmatch(name(url), pattern) for url in starts for name in (host_of, netloc_of)):
            headers.update(map(str.lower, (*rule.headers, *rule.headers_env)))
    given = (auth.basic_env, auth.headers_env, auth.form_url, browser.storage_state_path, read_login(job))
    return any(given) or any(map(has_secret, starts)) or not headers.issubset(HARMLESS_HEADERS)


def write_login(job: Job, login: SiteLogin | None) -> None:
    path = login_path(job)
    if login is None:
        with suppress(FileNotFoundError):
            path.unlink()
        return
    path.parent.mkdir(0o700, parents=True, exist_ok=True)
    write_atomic(path, json.dumps(asdict(login)).encode())
