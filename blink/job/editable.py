"""The settings that the dashboard and the API may change. None names a variable or a path, or opens a network."""

from collections.abc import Mapping
from dataclasses import asdict
from functools import reduce
from typing import Any

from blink.errors import BlinkError
from blink.job.defaults import Settings, installed_defaults, overlay
from blink.job.model import EmailDestination, Job
from blink.job.schedule_words import expression_from, time_zone_from
from blink.job.start_url import start_url_from
from blink.links.redact import redact
from blink.links.urls import is_web, path_of, split_login

BASE_URL = "target.base_url"
EXCLUDE = "link_check.exclude"
RECIPIENTS = "recipients"  # stands for `to` of the first e-mail destination

ASSIGN, EDIT_URL = "editing.assign", "editing.edit_url"
FAMILIES = ("crawl.read_families", "crawl.drop_families", "crawl.copy_families")
TRAFFIC, LOGIN = "traffic.file", "login"  # these two are changed by calls of their own

FOR_GLOBAL_ADMINS = (BASE_URL, "target.follow_subdomains", "crawl.respect_robots")
LABELS = {
    "meta.name": "Name",
    "meta.description": "Description",
    "meta.tags": "Tags",
    "meta.enabled": "Active",
    BASE_URL: "Address",
    "target.follow_subdomains": "Crawl its subdomains too",
    "crawl.respect_robots": "Obey the site's robots.txt",
    "target.scope": "Scope",
    "link_check.external": "Check links to other sites",
    EXCLUDE: "Links to leave out",
    **dict(zip(FAMILIES, ("Families to read whole", "Families to drop", "Families that are copies"), strict=True)),
    "schedule.timezone": "Time zone",
    "schedule.crawl.enabled": "Crawl the site",
    "schedule.crawl.expression": "When to crawl",
    "schedule.link_check.enabled": "Check the known links between crawls",
    "schedule.link_check.expression": "When to check",
    RECIPIENTS: "Recipients",
    ASSIGN: "Sections",
    EDIT_URL: "Address of “Edit page”",
    TRAFFIC: "Page views",
    LOGIN: "The site's login",
}
KEYS = tuple(key for key in LABELS if key not in (TRAFFIC, LOGIN))
_CRON_FIELDS = 5


class InvalidSettingsError(BlinkError):
    """Changes that were not saved, with a message for each key that is wrong."""

    def __init__(self, mistakes: Mapping[str, str]) -> None:
        super().__init__(" ".join(f"{key}: {message}" for key, message in mistakes.items()))
        self.mistakes = dict(mistakes)


def editable_values(job: Job) -> dict[str, Any]:
    """Return the value of each of `KEYS`, as JSON has it."""
    values: dict[str, Any] = {key: reduce(getattr, key.split("."), job) for key in KEYS if key != RECIPIENTS}
    email = next((each for each in job.notifications.destinations if isinstance(each, EmailDestination)), None)
    values[RECIPIENTS] = email.to if email and email.enabled and job.notifications.enabled else ()
    values[BASE_URL] = redact(job.target.base_url)
    values[ASSIGN], values[EDIT_URL] = list(map(asdict, values[ASSIGN])), values[EDIT_URL] or ""
    return {key: list(value) if isinstance(value, tuple) else value for key, value in values.items()}


def site_address(typed: object) -> str:
    """Turn a typed address into a `target.base_url`."""
    try:
        url = start_url_from(typed if isinstance(typed, str) else "")
    except BlinkError as error:
        raise InvalidSettingsError({BASE_URL: str(error)}) from None
    if split_login(url)[1]:
        raise InvalidSettingsError({BASE_URL: "Leave the login out of the address, and give it in Settings."})
    return url


def is_like(value: object, current: object, key: str) -> bool:
    """Return whether a value has the type of a key's current one."""
    if not isinstance(value, list) or not isinstance(current, list):
        return type(value) is type(current)
    if key != ASSIGN:
        return all(isinstance(entry, str) for entry in value)
    rules = [each for each in value if isinstance(each, dict) and each.keys() == {"path", "to"}]
    return len(rules) == len(value) and all(isinstance(text, str) for rule in rules for text in rule.values())


def understood(key: str, value: Any) -> Any:
    """Return a value as the job's file writes it, from the way in which people type it."""
    if key == ASSIGN:
        paths = (path_of(rule["path"]) if is_web(rule["path"]) else rule["path"] for rule in value)
        return [
            {"path": f"/{path.removeprefix('/')}", "to": rule["to"]} for path, rule in zip(paths, value, strict=True)
        ]
    if key.endswith(".expression"):
        return expression_from(value)
    return time_zone_from(value) if key == "schedule.timezone" else value


def with_changes(written: Settings, merged: Settings, changes: Mapping[str, Any]) -> Settings:
    """Return a job file's settings with `changes` made. `merged` is the same with its defaults."""
    for key, value in changes.items():
        if key == RECIPIENTS:
            written = overlay(written, {"notifications": _with_recipients(merged["notifications"], value)})
            continue
        written = overlay(written, _nested(key, None if key == EDIT_URL and not value else value))
        if key.endswith(".expression"):
            is_cron = "*" in value or len(value.split()) == _CRON_FIELDS
            written = overlay(written, _nested(key.replace("expression", "mode"), "cron" if is_cron else "interval"))
    return written


def _nested(key: str, value: Any) -> Settings:
    first, _, rest = key.partition(".")
    return {first: _nested(rest, value) if rest else value}


def _with_recipients(notifications: Settings, recipients: list[str]) -> Settings:
    destinations = notifications["destinations"]
    if destinations == installed_defaults()["notifications"]["destinations"]:
        destinations = []
    if not notifications["enabled"]:  # turning e-mail on must not wake the others
        destinations = [each | {"enabled": False} for each in destinations]
    index = next((index for index, each in enumerate(destinations) if each["type"] == "email"), len(destinations))
    before, [email], after = destinations[:index], destinations[index : index + 1] or [{}], destinations[index + 1 :]
    if not recipients:  # it stays, since a destination's default id is its position
        return {"destinations": [*before, email | {"enabled": False}, *after]}
    email = {key: value for key, value in email.items() if key != "enabled"} | {"type": "email", "to": recipients}
    return {"enabled": True, "destinations": [*before, email, *after]}
