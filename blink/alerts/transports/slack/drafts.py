"""Turn notifications into drafts of Slack messages."""

from collections.abc import Sequence
from typing import Any

from blink.alerts.destinations import has_threads, job_page
from blink.alerts.notifications import Announcement, Changes, JobNotification, Notification
from blink.alerts.transports.slack.cards import help_for
from blink.alerts.transports.slack.markup import (
    bullets,
    context,
    escaped,
    link,
    mention,
    message,
    sections,
    text_message,
)
from blink.alerts.wording import describe_event
from blink.job.model import Job, SlackDestination
from blink.links.redact import redact
from blink.model.alerts import Alert, Event, EventType
from blink.store.alerts.outbox import Draft

# A card and its edits are written when they are sent, so they are never out of date.
CARD, EDIT = "card", "edit"
HELP, REPLY = "help", "reply"  # in a card's thread
COMMAND_REPLY, PLAIN = "answer", "plain"  # where someone typed a command; in the channel

_ICONS = {"job.failing": ":rotating_light:", "job.recovered": ":white_check_mark:", "test": ":wave:"}
_REMINDERS = (EventType.REMINDED, EventType.HOLD_ENDED, EventType.IGNORE_ENDED)
_MAX_LINKS = 10


def drafts_for(job: Job, destination: SlackDestination, notification: Notification) -> list[Draft]:
    threads = has_threads(destination)
    if isinstance(notification, Announcement):
        help_ = Draft(HELP, notification.notice, help_for(destination, notification.alerts[0].in_digest))
        card = Draft(CARD, notification.notice, {})
        return [card, help_] if threads else [card]
    if isinstance(notification, Changes):
        return _about_changes(notification, threads)
    return [Draft(PLAIN, None, _about_job(job, notification))] if isinstance(notification, JobNotification) else []


def _about_changes(notification: Changes, threads: bool) -> list[Draft]:
    """Draft thread replies and edits for changed alerts. Without threads, draft one message for each event type."""
    alike: dict[tuple[int | None, EventType], list[tuple[Alert, Event]]] = {}
    for alert, event, _ in notification.changes:
        if event and (threads or event.kind is not EventType.RETEST_ENQUEUED):
            alike.setdefault((alert.notice if threads else None, event.kind), []).append((alert, event))
    if not threads:
        return [Draft(PLAIN, None, summarize_events(events)) for events in alike.values()]
    unchanged = (EventType.REMINDED, EventType.RETEST_ENQUEUED)
    edited = dict.fromkeys(
        alert.notice for alert, event, _ in notification.changes if not event or event.kind not in unchanged
    )
    replies = [Draft(REPLY, notice, summarize_events(events)) for (notice, _), events in alike.items()]
    return replies + [Draft(EDIT, notice, {}) for notice in edited if notice]


def summarize_events(events: Sequence[tuple[Alert, Event]]) -> dict[str, Any]:
    """Build one message for events of the same type."""
    event = min((each for _, each in events), key=lambda each: each.is_about_replaced_page)
    one_note = len({each.note for _, each in events}) == 1
    opened = "It now leads to something else." if events[0][0].is_replaced else "More links to this host are broken."
    what = opened if event.kind is EventType.OPENED else describe_event(event, mention)
    headline = f"{what} {escaped(event.note, 600)}".strip() if one_note else what
    if event.kind in _REMINDERS:
        owners = list(dict.fromkeys(mention(alert.owner) for alert, _ in events if alert.owner))
        if owners:
            headline += f" Claimed by {', '.join(owners[:_MAX_LINKS])}."
    lines = (link(alert.evidence.shown_url) + ("" if one_note else f" {escaped(each.note)}") for alert, each in events)
    return text_message(headline, *bullets(lines, len(events), _MAX_LINKS))


def _about_job(job: Job, notification: JobNotification) -> dict[str, Any]:
    headline = (
        f"{_ICONS.get(notification.kind, ':mag:')} *{escaped(job.meta.name, 80)}:* {escaped(notification.headline)}"
    )
    page = job_page(job)
    footer = context(
        escaped(job.meta.job_id), link(redact(job.target.base_url)), link(page, "Open in blink") if page else ""
    )
    return message(
        headline,
        [*sections([headline, *(escaped(line, 1000) for line in notification.detail.splitlines()[:10])]), footer],
    )
