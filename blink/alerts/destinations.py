"""A job's notification destinations, their credentials, and delivery errors."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from urllib.parse import quote

from blink.alerts.lifecycle import Limits
from blink.job.formats import check_http_url
from blink.job.model import Destination, EmailDestination, Job, SlackDestination
from blink.job.paths import public_url_path
from blink.store.alerts.outbox import Wait

# The queues of mails to people who are assigned an alert, and to those who get the report. Every job has them.
ASSIGNEES = EmailDestination(type="email", id="(assignees)", enabled=True, to=(), after_runs=False, weekly_digest=False)
REPORT_READERS = replace(ASSIGNEES, id="(readers of the report)")

TIMEOUT_SECONDS = 10
SEND_TIMEOUT_SECONDS = 60  # a destination that is left too soon may keep the message, and then gets it again
MAX_WAIT_SECONDS = 3600  # between two tries of a message


def error_code(error: str) -> str:
    """Return the code of a delivery error, which the outbox stores as `code` or `code:detail`."""
    return error.partition(":")[0]


class DeliveryError(Exception):
    """A message could not be sent. The text never holds a secret."""

    def __init__(self, error: str, retry_after: str | None = None, wait: Wait = Wait.BACKOFF) -> None:
        """Give `wait` if the destination works, but refuses this one message."""
        super().__init__(error)
        self.code = error_code(error)
        seconds = re.fullmatch("[0-9]{1,9}", retry_after or "")
        self.retry_after = min(int(seconds[0]), MAX_WAIT_SECONDS) if seconds else None
        self.wait = Wait.RETRY_AFTER if seconds else wait


class NotConfiguredError(DeliveryError):
    """This process lacks a credential. Another process, with the right environment, may have it."""


def named_destinations(job: Job) -> list[Destination]:
    """Return all the job's destinations. The outbox is keyed by id, so a repeated id gets its position added."""
    found: dict[str, Destination] = {}
    for position, destination in enumerate(job.notifications.destinations, 1):
        name = f"{destination.id}-{position}" if destination.id in found else destination.id
        found[name] = replace(destination, id=name)
    return list(found.values())


def destinations_of(job: Job) -> list[Destination]:
    """Return the enabled destinations."""
    return [each for each in named_destinations(job) if each.enabled and job.notifications.enabled]


def queues_of(job: Job) -> list[Destination]:
    """Return all that the job's outbox delivers to."""
    return [*destinations_of(job), ASSIGNEES, REPORT_READERS]


def has_threads(destination: SlackDestination) -> bool:
    return destination.lifecycle.enabled and destination.lifecycle.post_alerts_via_bot


def limits_of(job: Job, destination: SlackDestination | None = None) -> Limits:
    """Return the limits on holds and ignores. By default they are the first Slack destination's, enabled ones first."""
    slack = [each for each in job.notifications.destinations if isinstance(each, SlackDestination)]
    if not (chosen := destination or min(slack, key=lambda each: not each.enabled, default=None)):
        return Limits()
    own = chosen.lifecycle
    return Limits(own.on_hold_default_days, own.on_hold_max_days, own.ignore_default_days, own.ignore_allow_infinite)


def reminder_days(job: Job) -> dict[str, tuple[int, ...]]:
    """Return the days of each destination's reminders. E-mail has the weekly digest instead."""
    reminders = {each.id: each.reminders for each in destinations_of(job) if not isinstance(each, EmailDestination)}
    return {name: each.days_after_first_alert for name, each in reminders.items() if each.enabled}


def variable(name: str) -> str:
    """Return an environment variable, or "". Quotes are stripped, as some readers of env files leave them on."""
    return os.environ.get(name, "").strip().strip("\"'") if name.isidentifier() else ""


def secret_in(name: str) -> str:
    if not name.isidentifier():  # perhaps the secret itself
        raise NotConfiguredError("invalid_env: a key that ends in _env must name a variable")
    if not (value := variable(name)):
        raise NotConfiguredError(f"missing_env:{name}")
    return value


def token_in(name: str) -> str:
    if not re.fullmatch("[!-~]+", token := secret_in(name)):
        raise NotConfiguredError(f"invalid_env:{name}")
    return token


def url_in(name: str) -> str:
    url = token_in(name)
    try:
        check_http_url(url)
    except ValueError:
        raise NotConfiguredError(f"invalid_env:{name}") from None
    return url


def unreachable(error: Exception) -> DeliveryError:
    """Turn a network error into a `DeliveryError`, without its text, which may quote a secret URL."""
    cause = getattr(error, "reason", error)
    return DeliveryError(f"unreachable: {getattr(cause, 'strerror', None) or type(cause).__name__}")


def public_url(job: Job) -> str:
    """Return the server's address, or "" if no server has run and no address is set."""
    base = variable("BLINK_PUBLIC_BASE_URL").rstrip("/")
    with suppress(OSError):
        base = base or public_url_path(job.root).read_text()
    return base


def dashboard_page(job: Job, path: str) -> str | None:
    """Return the URL of a page of the dashboard, if the server's address is known."""
    return f"{base}/dashboard{path}" if (base := public_url(job)) else None


def job_page(job: Job, path: str = "") -> str | None:
    return dashboard_page(job, f"/results/{job.meta.job_id}{path}")


def link_page(job: Job, url: str) -> str | None:
    return job_page(job, f"/link?url={quote(url, safe='')}")
