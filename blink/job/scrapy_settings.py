"""Turn the Scrapy settings that a user gives into job settings, and refuse those that cannot apply."""

import math
from collections.abc import Callable
from fnmatch import fnmatchcase
from typing import Any

from scrapy.settings import SETTINGS_PRIORITIES, BaseSettings, Settings, default_settings

from blink import settings as project
from blink.errors import BlinkError

# Each of these sets job keys.
JOB_KEYS = {
    "USER_AGENT": ("crawl.user_agent",),
    "CONCURRENT_REQUESTS_PER_DOMAIN": ("crawl.concurrency", "link_check.concurrency"),
    "DEPTH_LIMIT": ("crawl.max_depth",),
    "DOWNLOAD_TIMEOUT": ("crawl.timeouts.navigation_seconds", "link_check.request_timeout_seconds"),
    "DOWNLOAD_MAXSIZE": ("crawl.max_response_bytes",),
    "RETRY_TIMES": ("crawl.retry_count", "link_check.retry_count"),
    "ROBOTSTXT_OBEY": ("crawl.respect_robots",),
}
# The type and the lowest value of each number.
_NUMBERS: dict[str, tuple[Callable[[Any], float], float]] = {
    "CLOSESPIDER_ITEMCOUNT": (int, 0),
    "CLOSESPIDER_PAGECOUNT": (int, 0),
    "CLOSESPIDER_TIMEOUT": (float, 0),
    "CONCURRENT_REQUESTS": (int, 1),
    "CONCURRENT_REQUESTS_PER_DOMAIN": (int, 1),
    "DEPTH_LIMIT": (int, 0),
    "DOWNLOAD_DELAY": (float, 0),
    "DOWNLOAD_DELAY_JITTER": (float, 0),
    "DOWNLOAD_MAXSIZE": (int, 1),
    "DOWNLOAD_TIMEOUT": (float, 0.001),
    "REDIRECT_MAX_TIMES": (int, 0),
    "RETRY_TIMES": (int, 0),
}
_SWITCHES = ("ROBOTSTXT_OBEY", "RETRY_ENABLED")
_COMPONENTS = ("DOWNLOADER_MIDDLEWARES", "SPIDER_MIDDLEWARES", "ITEM_PIPELINES", "EXTENSIONS", "ADDONS")
# Scrapy applies these itself.
_NATIVE = (
    *_COMPONENTS,
    *("DOWNLOAD_SLOTS", "RANDOMIZE_DOWNLOAD_DELAY", "CONCURRENT_ITEMS", "DEFAULT_DROPITEM_LOG_LEVEL"),
    *("FEEDS", "FEED_*", "AWS_*", "GCS_*", "MAIL_*", "LOG_*", "STATS_*"),
    *("BOT_NAME", "EDITOR", "SPIDER_MODULES", "ASYNCIO_EVENT_LOOP"),
)


def accepted_settings() -> list[str]:
    """Return the names, or patterns of names, of the Scrapy settings that a user may set."""
    return [*JOB_KEYS, *_NUMBERS, *_SWITCHES, *_NATIVE]


def is_customised(settings: BaseSettings) -> bool:
    """Return whether a component or a setting of the user's acts on requests, which then take no short cut."""
    return any(map(settings.get, (*_COMPONENTS, "DOWNLOAD_SLOTS"))) or settings.getfloat("DOWNLOAD_DELAY") > 0


def user_settings(settings: BaseSettings) -> dict[str, Any]:
    """Return what the user set, with `-s` or in a settings module, that differs from blink's own settings."""
    own = Settings()
    own.setmodule(project)
    return {
        name: settings[name]
        for name in settings
        if isinstance(name, str)
        and (settings.getpriority(name) or 0) in (SETTINGS_PRIORITIES["project"], SETTINGS_PRIORITIES["cmdline"])
        and not (hasattr(project, name) and _plain(settings[name]) == _plain(own[name]))
    }


def job_overrides(settings: BaseSettings) -> dict[str, Any]:
    """Return the job settings that the user's Scrapy settings stand for. Raises `BlinkError` for a bad one."""
    values = {name: _checked(settings, name) for name in user_settings(settings)}
    if values.get("RETRY_ENABLED") is False:
        values["RETRY_TIMES"] = 0
    if values.get("DEPTH_LIMIT") == 0:
        del values["DEPTH_LIMIT"]  # to Scrapy, 0 means no limit
    overrides: dict[str, Any] = {}
    for name in values.keys() & JOB_KEYS.keys():
        for key in JOB_KEYS[name]:
            *parents, leaf = key.split(".")
            section = overrides
            for parent in parents:
                section = section.setdefault(parent, {})
            section[leaf] = values[name]
    return overrides


def _checked(settings: BaseSettings, name: str) -> Any:
    if name in _NUMBERS:
        return _number(name, settings[name])
    if name in _SWITCHES:
        try:
            return settings.getbool(name)
        except ValueError:
            raise BlinkError(f"the setting {name} must be True or False, not {settings[name]!r}.") from None
    is_scrapys = hasattr(default_settings, name) or name.startswith(("PLAYWRIGHT_", "CONCURRENT_", "CLOSESPIDER_"))
    if is_scrapys and name not in JOB_KEYS and not any(fnmatchcase(name, pattern) for pattern in _NATIVE):
        raise BlinkError(
            f"the Scrapy setting {name} does not apply to blink. docs/extend/scrapy.md lists those that do."
        )
    return settings[name]


def _number(name: str, given: Any) -> float:
    convert, lowest = _NUMBERS[name]
    try:
        if lowest <= (value := convert(given)) < math.inf:
            return value
    except (TypeError, ValueError):
        pass
    kind = "a whole number" if convert is int else "a number"
    raise BlinkError(f"the setting {name} must be {kind} of {lowest:g} or more, not {given!r}.")


def _plain(value: Any) -> Any:
    return value.copy_to_dict() if isinstance(value, BaseSettings) else value
