"""The types of notification, independent of any transport."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from blink.alerts.lifecycle import Change
from blink.model.alerts import Actor, Alert


class Announcement(NamedTuple):
    """One new message: a link, a dead host's links, or a digest."""

    notice: int
    alerts: Sequence[Alert]


class Changes(NamedTuple):
    """Changes to alerts that were announced earlier."""

    changes: Sequence[Change]


class JobNotification(NamedTuple):
    """A message about the job itself: an incident, a recovery, a crawl's summary, moved pages or a test."""

    kind: str  # "job.failing", "job.recovered", "crawl.finished", "pages.moved" or "test"
    headline: str
    detail: str
    facts: Mapping[str, object]


class Assignment(NamedTuple):
    """Alerts that one person has been given. Only that person is sent it."""

    assignee: str
    alerts: Sequence[Alert]
    actor: Actor | None  # None for a rule
    note: str


class Digest(NamedTuple):
    """The summary of a week."""

    since: datetime
    checked_at: datetime
    broke: int
    fixed: int
    active: Sequence[Alert]
    incidents: Sequence[tuple[str, str]]  # each headline and detail


Notification = Announcement | Changes | JobNotification | Assignment | Digest
