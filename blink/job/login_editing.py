"""Check and store the login that someone gives for a job's site. Only that there is one is recorded."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, get_args

from blink.job.change_log import record_change
from blink.job.editable import LOGIN, InvalidSettingsError
from blink.job.editing import EditConflictError, locked, revision_of
from blink.job.formats import FORMATS
from blink.job.model import Job
from blink.job.site_login import Kind, SiteLogin, read_login, write_login
from blink.links.redact import redact
from blink.links.urls import resolve, same_site
from blink.model.alerts import Actor
from blink.util.clock import now

_MAX_CHARACTERS = 8000


def change_login(job: Job, fields: Mapping[str, Any], actor: Actor) -> None:
    """Store a login for the site, or with `remove` delete it. If `seen` is given, it must be the stored one's `at`."""
    with locked(job.root):
        job = revision_of(job).job
        old = read_login(job)
        if old and fields.get("seen", old.at) != old.at:
            raise EditConflictError(f"Meanwhile {old.by} has given a login. Save again to replace it.")
        if fields.get("site", redact(job.target.base_url)) != redact(job.target.base_url):
            raise EditConflictError(
                "The site's address has changed meanwhile. Save again if the login is for the new one."
            )
        new = None if fields.get("remove") else _login_from(job, fields, actor)
        write_login(job, new)
        record_change(job.root, job.meta.job_id, actor, "changed", {LOGIN: bool(old)}, {LOGIN: bool(new)})


def _login_from(job: Job, fields: Mapping[str, Any], actor: Actor) -> SiteLogin:
    given = {key: fields.get(key, "") for key in ("kind", "name", "secret", "form_url")}
    wrong = {key: "Expected one line of text." for key, text in given.items() if not _is_line(text)}
    if not wrong:
        kind, site = given["kind"], job.target.base_url
        given["name"] = given["name"].strip()
        given["form_url"] = (resolve(given["form_url"].strip() or site, site) or "") if kind == "form" else ""
        wrong = {key: "This is needed." for key in ("name", "secret") if not given[key]}
        if kind not in get_args(Kind):
            wrong["kind"] = "Expected basic, form or header."
        elif kind == "form" and not _is_on_site(given["form_url"], site):
            wrong["form_url"] = "The form must be on the site itself, and not on plain HTTP if the site has HTTPS."
        elif kind == "basic" and ":" in given["name"]:
            wrong["name"] = "A user's name cannot have a colon."
        elif kind == "header" and not _is_header_name(given["name"]):
            wrong["name"] = "Expected a header's name, such as Cookie."
    if wrong:
        raise InvalidSettingsError(wrong)
    return SiteLogin(**given, site=job.target.base_url, by=actor.name, at=now().isoformat())


def _is_on_site(url: str, site: str) -> bool:
    return same_site(url, site) and (url.startswith("https:") or site.startswith("http:"))


def _is_line(text: object) -> bool:
    return isinstance(text, str) and len(text) <= _MAX_CHARACTERS and text.isprintable()


def _is_header_name(name: str) -> bool:
    with suppress(ValueError):
        FORMATS["header-name"](name)
        return name.lower() not in ("host", "content-length", "transfer-encoding", "connection")
    return False
