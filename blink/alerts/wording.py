"""The phrases that Slack, the dashboard and the shell share. `name` formats a person for the medium."""

from collections.abc import Callable
from datetime import datetime

from blink.model.alerts import FOREVER, Actor, Alert, Closure, Event, EventType
from blink.model.runs import RunKind

Namer = Callable[[Actor], str]

INCIDENT_TITLES = {
    "site": "The site is down",
    "blocked": "The site blocks blink",
    "withheld_pages": "Pages that worked can no longer be read",
    RunKind.CRAWL.task_type: "The crawl failed",
    RunKind.CHECK.task_type: "The link check failed",
    "job_file": "The job file is invalid, so the job does not run",
    "stale_pages": "Some pages have been unreadable for long",
}
RECOVERY_TITLES = {
    "site": "The site is back",
    "blocked": "The site lets blink through again",
    "withheld_pages": "No page is withheld any more",
    RunKind.CRAWL.task_type: "The crawl works again",
    RunKind.CHECK.task_type: "The link check works again",
    "job_file": "The job file is valid again",
    "stale_pages": "No page is stale any more",
}

_EVENT_TEXTS = {
    EventType.OPENED: "Found broken.",
    EventType.REOPENED: "Found broken again.",
    EventType.ASSIGNED: "Assigned to {assignee}{by}.",
    EventType.CLAIMED: "Claimed{by}.",
    EventType.ON_HOLD: "Put on hold {until}{by}.",
    EventType.IGNORED: "Ignored {until}{by}.",
    EventType.RELEASED: "Set back to open{by}.",
    EventType.RESOLVED: "Resolved{by}.",
    EventType.ACCEPTED: "The new content was accepted{by}.",
    EventType.HOLD_ENDED: "Reminder: the hold has ended, and this is still broken.",
    EventType.IGNORE_ENDED: "Reminder: this is no longer ignored, and is still broken.",
    EventType.REMINDED: "Reminder: this is still broken.",
    EventType.RETEST_ENQUEUED: "Retest requested{by}.",
    EventType.RETEST_COMPLETED: "Retested.",
}
_REPLACED_TEXTS = _EVENT_TEXTS | {
    EventType.OPENED: "Found to lead to something else.",
    EventType.REOPENED: "Found to lead to something else.",
    EventType.HOLD_ENDED: "Reminder: the hold has ended, and this still leads to something else.",
    EventType.IGNORE_ENDED: "Reminder: this is no longer ignored, and still leads to something else.",
    EventType.REMINDED: "Reminder: this still leads to something else.",
}


def plain_name(actor: Actor) -> str:
    return actor.name


def format_time(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M} UTC"


def _until(end: datetime) -> str:
    return "for good" if end == FOREVER else f"until {format_time(end)}"


def describe_state(alert: Alert, name: Namer = plain_name) -> str:
    """Describe an alert's state, as in "Claimed by Ann"."""
    if alert.resolved_at:
        return (
            f"{'Excluded' if alert.closed_as == Closure.EXCLUDED else 'Resolved'} on {format_time(alert.resolved_at)}"
        )
    if alert.ignore_until:
        return f"Ignored {_until(alert.ignore_until)}"
    if alert.hold_until:
        return f"On hold {_until(alert.hold_until)}" + (f", claimed by {name(alert.owner)}" if alert.owner else "")
    return f"Claimed by {name(alert.owner)}" if alert.owner else "Open"


def describe_event(event: Event, name: Namer = plain_name) -> str:
    """Describe an event, without its note."""
    by = f" by {name(event.actor)}" if event.actor else ""
    assignee = name(event.assignee) if event.assignee else ""
    texts = _REPLACED_TEXTS if event.is_about_replaced_page else _EVENT_TEXTS
    return texts[event.kind].format(by=by, assignee=assignee, until=_until(event.until) if event.until else "")
