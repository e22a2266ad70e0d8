"""The alert and its parts. `blink.alerts.lifecycle` defines how it changes."""

from dataclasses import dataclass
from datetime import UTC, datetime
from enum import StrEnum
from hashlib import sha256
from typing import NamedTuple

from blink.links.verdicts import Reason, WarningCode
from blink.model.pages import Source

FOREVER = datetime(9999, 1, 1, tzinfo=UTC)


class State(StrEnum):
    OPEN = "open"
    CLAIMED = "claimed"
    ON_HOLD = "on_hold"
    IGNORED = "ignored"
    RESOLVED = "resolved"


class EventType(StrEnum):
    """The kinds of entry in the audit trail."""

    OPENED = "opened"
    REOPENED = "reopened"
    ASSIGNED = "assigned"
    CLAIMED = "claimed"
    ON_HOLD = "on_hold"
    IGNORED = "ignored"
    RELEASED = "released"
    RESOLVED = "resolved"
    ACCEPTED = "accepted"
    HOLD_ENDED = "hold_ended"
    IGNORE_ENDED = "ignore_ended"
    REMINDED = "reminded"
    RETEST_ENQUEUED = "retest_enqueued"
    RETEST_COMPLETED = "retest_completed"


class Closure(StrEnum):
    """Why blink closed an alert."""

    WORKS = "works"
    REMOVED = "removed"  # from the pages that blink knew to hold the link
    EXCLUDED = "excluded"  # a rule leaves the link or its pages out, so it may still be broken


class Actor(NamedTuple):
    """The person who acted on an alert."""

    name: str
    via: str  # "slack", "dashboard", "api" or "shell"
    slack_id: str = ""


class Event(NamedTuple):
    """One entry in an alert's audit trail."""

    kind: EventType
    at: datetime
    actor: Actor | None = None  # None is blink itself
    note: str = ""  # a person's remark, or what blink found
    until: datetime | None = None  # of a hold or an ignore
    assignee: Actor | None = None

    @property
    def is_about_replaced_page(self) -> bool:
        return not self.actor and self.note.startswith(WarningCode.CONTENT_REPLACED.sentence)


class Triage(NamedTuple):
    """What people have decided about an alert."""

    owner: str = ""
    hold_until: datetime | None = None
    ignore_until: datetime | None = None

    @property
    def version(self) -> str:
        """A value that changes with the decisions. An action names the one that its user saw."""
        ends = (end and int(end.timestamp()) for end in (self.hold_until, self.ignore_until))
        return sha256(repr((self.owner, *ends)).encode()).hexdigest()[:12]


@dataclass(frozen=True, slots=True)
class Evidence:
    """Why a link is broken, and which pages hold it. An alert keeps a copy, which outlives purged runs."""

    shown_url: str
    reason: Reason | WarningCode  # the one warning that opens an alert is `content_replaced`
    message: str
    http_status: int | None = None
    suggestion: str | None = None
    internal: bool = False
    dead_host: str = ""  # set if the fault is the whole host's
    priority: str = "low"
    views: int = 0
    source_count: int = 0
    sources: tuple[Source, ...] = ()  # the first few


@dataclass(frozen=True, slots=True)
class Alert:
    """One period in which a link is broken. A link that breaks again gets a new alert."""

    url: str
    evidence: Evidence
    failing_since: datetime
    opened_at: datetime
    as_of: datetime  # from `next_update`: a run that started before this cannot open the link's next alert
    reopened: bool = False
    owner: Actor | None = None
    hold_until: datetime | None = None
    ignore_until: datetime | None = None
    resolved_at: datetime | None = None
    resolution: str = ""
    closed_as: str | None = None  # a `Closure`; None if a person closed it
    retest_asked_at: datetime | None = None
    notice: int | None = None  # the number of the message that announced it, which several alerts may share
    in_digest: bool = False
    announced_at: datetime | None = None
    reminded_at: datetime | None = None
    id: int = 0  # until it is stored

    @property
    def active(self) -> bool:
        return self.resolved_at is None

    @property
    def is_replaced(self) -> bool:
        """Whether the link works, and leads to something else than before."""
        return self.evidence.reason is WarningCode.CONTENT_REPLACED

    @property
    def state(self) -> State:
        if self.resolved_at:
            return State.RESOLVED
        if self.ignore_until:
            return State.IGNORED
        if self.hold_until:
            return State.ON_HOLD
        return State.CLAIMED if self.owner else State.OPEN

    @property
    def triage(self) -> Triage:
        return Triage(self.owner.name if self.owner else "", self.hold_until, self.ignore_until)

    @property
    def version(self) -> str:
        return self.triage.version if self.active else State.RESOLVED.value

    @property
    def urgency(self) -> tuple[int, int, str]:
        """A sort key that puts the alert to fix first at the front."""
        return -self.evidence.views, -self.evidence.source_count, self.url
