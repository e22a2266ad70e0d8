"""The state machine of an alert. It has no I/O and no clock: each step takes the time, and returns the new alert."""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from enum import Enum, StrEnum, auto
from typing import NamedTuple

from blink.errors import BlinkError
from blink.links.redact import redact
from blink.model.alerts import FOREVER, Actor, Alert, Closure, Event, EventType, Evidence, State

_MAX_DAYS = 36_500
_MAX_NOTE_LENGTH = 500
_MOVED_WITHIN = timedelta(days=8)  # long enough for a weekly crawl
DAYS = r"([0-9]{1,9})\s*(?:d|days?)"
ENDLESS = ("infinite", "forever")


class Action(StrEnum):
    """What a person can do to an alert."""

    CLAIM = "claim"
    ON_HOLD = "on_hold"
    IGNORE = "ignore"
    RELEASE = "release"
    RESOLVE = "resolve"
    ACCEPT = "accept"
    RETEST = "retest"


class ActionError(BlinkError):
    """An action that was not applied. `code` is for programs."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Limits(NamedTuple):
    """The default and maximum lengths of holds and ignores."""

    hold_days: int = 7
    max_hold_days: int = 90
    ignore_days: int = 30
    ignore_for_ever: bool = True


class ActionRequest(NamedTuple):
    """An action, with who requests it and for how long."""

    action: Action
    actor: Actor
    length: int | timedelta | datetime | None = None  # a number is days, and a time the end; None is the default
    note: str = ""


class LinkState(Enum):
    """What an observation means for an alert."""

    BROKEN = auto()  # and past its tolerance
    CLEARED = auto()  # it works, a rule covers it, or no page holds it any more
    UNSURE = auto()  # unverified, or failing within its tolerance


class Observation(NamedTuple):
    """What a run or a retest found out about one link."""

    seen: LinkState
    as_of: datetime  # when the run or the retest started
    remark: str
    evidence: Evidence | None = None  # if broken
    failing_since: datetime | None = None
    closure: Closure | None = None  # if cleared


class Change(NamedTuple):
    """An alert after one step, and the event to record."""

    alert: Alert
    event: Event | None  # None if only its details changed
    audience: Collection[str] | None = None  # the destinations to notify; None is all


def observe(url: str, alert: Alert | None, observation: Observation, now: datetime) -> Change | None:
    """Apply an observation to the link's latest alert, if it has one. Returns None if nothing changes."""
    if alert and observation.as_of < alert.as_of:
        return None
    if alert is None or not alert.active:
        return _open(url, alert, observation, now)
    requested = alert.retest_asked_at is not None and alert.retest_asked_at <= observation.as_of
    if observation.seen is LinkState.CLEARED:
        # The ignore is kept, so that a link that comes and goes stays quiet.
        closed = replace(_closed(alert, now, observation.remark), closed_as=observation.closure)
        return Change(closed, Event(EventType.RESOLVED, now, note=observation.remark))
    if not requested and observation.evidence in (None, alert.evidence):
        return None
    updated = replace(alert, evidence=observation.evidence or alert.evidence)
    if updated.is_replaced and not alert.is_replaced:
        # A domain that lapsed has been bought. That is worse than a dead link, so it is news again.
        woken = replace(updated, hold_until=None, ignore_until=None, retest_asked_at=None)
        return Change(woken, Event(EventType.OPENED, now, note=updated.evidence.message))
    if requested:
        event = Event(EventType.RETEST_COMPLETED, now, note=observation.remark)
        return Change(replace(updated, retest_asked_at=None), event)
    return Change(updated, None, None if _displayed_facts(updated.evidence) != _displayed_facts(alert.evidence) else ())


def _displayed_facts(evidence: Evidence) -> tuple[object, ...]:
    """Return the facts whose change is worth an edit of the message."""
    return evidence.reason, evidence.http_status, evidence.suggestion, evidence.source_count


def _open(url: str, earlier: Alert | None, observation: Observation, now: datetime) -> Change | None:
    if observation.seen is not LinkState.BROKEN or not observation.evidence:
        return None
    since = observation.failing_since or now
    if earlier and earlier.resolved_at:
        since = max(since, earlier.resolved_at)
    alert = Alert(url, observation.evidence, since, now, observation.as_of, reopened=bool(earlier))
    if earlier and earlier.ignore_until and earlier.ignore_until > now:
        alert = replace(alert, ignore_until=earlier.ignore_until)
    if earlier and _had_only_moved(earlier, now):
        alert = replace(alert, owner=earlier.owner, failing_since=earlier.failing_since)
    return Change(
        alert, Event(EventType.REOPENED if earlier else EventType.OPENED, now, note=observation.evidence.message)
    )


def _had_only_moved(earlier: Alert, now: datetime) -> bool:
    """Return whether a link that is found again was probably on a page that blink had not read yet."""
    return earlier.closed_as == Closure.REMOVED and now - (earlier.resolved_at or now) < _MOVED_WITHIN


def _closed(alert: Alert, now: datetime, resolution: str) -> Alert:
    return replace(alert, resolved_at=now, as_of=now, resolution=resolution, hold_until=None, retest_asked_at=None)


def act(alert: Alert, request: ActionRequest, limits: Limits, now: datetime) -> Change:
    """Apply a person's action, or raise `ActionError`. Any action may follow any other while the alert is active."""
    if not alert.active:
        raise ActionError("already_resolved", "That alert is resolved already.")
    actor, until = request.actor, None
    match request.action:
        case Action.CLAIM:
            kind, alert = EventType.CLAIMED, replace(alert, owner=actor, ignore_until=None)
        case Action.ON_HOLD:
            max_length = _after(now, limits.max_hold_days)
            until = min(end_of(request.length, limits.hold_days, now), max_length)
            kind, alert = EventType.ON_HOLD, replace(alert, hold_until=until, ignore_until=None)
        case Action.IGNORE:
            until = end_of(request.length, limits.ignore_days, now)
            if until == FOREVER and not limits.ignore_for_ever:
                raise ActionError(
                    "invalid_ignore", "This job lets no link be ignored for good. Give a length, such as 30d."
                )
            kind, alert = EventType.IGNORED, replace(alert, ignore_until=until, hold_until=None, owner=None)
        case Action.RELEASE:
            if alert.state is State.OPEN:
                return Change(alert, None, ())
            kind, alert = EventType.RELEASED, replace(alert, owner=None, hold_until=None, ignore_until=None)
        case Action.RESOLVE:
            closed = _closed(alert, now, f"Marked as fixed by {actor.name}.")
            kind, alert = EventType.RESOLVED, replace(closed, owner=None, ignore_until=None)
        case Action.ACCEPT:
            if not alert.is_replaced:
                raise ActionError("not_replaced", "Only a page whose content was replaced can be accepted.")
            closed = _closed(alert, now, f"The new content was accepted by {actor.name}.")
            kind, alert = EventType.ACCEPTED, replace(closed, owner=None, ignore_until=None)
        case Action.RETEST:
            kind, alert = EventType.RETEST_ENQUEUED, replace(alert, retest_asked_at=now)
    return Change(alert, Event(kind, now, actor, clean_note(request.note), until))


def assign(alert: Alert, assignee: Actor, actor: Actor | None, note: str, now: datetime) -> Change | None:
    """Make someone the owner, as if they had claimed the alert. Returns None if they own it already."""
    if not alert.active:
        raise ActionError("already_resolved", "That alert is resolved already.")
    if alert.owner and alert.owner.name == assignee.name:
        return None
    event = Event(EventType.ASSIGNED, now, actor, clean_note(note), assignee=assignee)
    return Change(replace(alert, owner=assignee, ignore_until=None), event)


def clean_note(note: str) -> str:
    return " ".join(redact(note).split())[:_MAX_NOTE_LENGTH]


def _after(now: datetime, days: int) -> datetime:
    return now + timedelta(days=min(max(days, 1), _MAX_DAYS))


def end_of(length: int | timedelta | datetime | None, default_days: int, now: datetime) -> datetime:
    """Return when a hold or an ignore of this length ends, before the job's limits."""
    if isinstance(length, timedelta):
        length = now + length
    if not isinstance(length, datetime):
        return _after(now, default_days if length is None else length)
    if length <= now:
        raise ActionError("invalid_duration", "That time has passed already.")
    return length if length == FOREVER else min(length, _after(now, _MAX_DAYS))


def tick(alert: Alert, reminder_days: Mapping[str, Collection[int]], now: datetime) -> Change | None:
    """End an expired hold or ignore, or send a reminder that is due.

    `reminder_days` is by destination. Several missed reminders are sent as one.
    """
    if not alert.active:
        return None
    note = alert.evidence.message if alert.is_replaced else ""
    if end := alert.ignore_until or alert.hold_until:
        if end > now:
            return None
        kind = EventType.IGNORE_ENDED if alert.ignore_until else EventType.HOLD_ENDED
        return Change(replace(alert, hold_until=None, ignore_until=None, reminded_at=now), Event(kind, now, note=note))
    if not (first := alert.announced_at):
        return None
    last = alert.reminded_at or first
    due = [name for name, days in reminder_days.items() if any(last < _after(first, day) <= now for day in days)]
    return Change(replace(alert, reminded_at=now), Event(EventType.REMINDED, now, note=note), due) if due else None


def parse_duration(text: str) -> int | timedelta | datetime | None:
    """Return days, a shorter length or an end time, or None for empty text. A time with no zone is in UTC."""
    plain = text.strip().lower()
    if not plain:
        return None
    if plain in ENDLESS:
        return FOREVER
    if re.fullmatch(r"0+\s*[a-z]*", plain):
        raise ActionError("invalid_duration", "The length must be more than 0. To end a hold or an ignore, release it.")
    if days := re.fullmatch(DAYS, plain) or re.fullmatch(r"([0-9]{1,5})", plain):
        return int(days[1])
    if weeks := re.fullmatch(r"([0-9]{1,5})\s*(?:w|weeks?)", plain):
        return 7 * int(weeks[1])
    if hours := re.fullmatch(r"([0-9]{1,5})\s*(?:h|hours?)", plain):
        return timedelta(hours=int(hours[1]))
    try:
        end = datetime.fromisoformat(plain.upper())
        return end.astimezone(UTC) if end.tzinfo else end.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        expected = "Give one such as 12h, 7d or 2w, a date as YYYY-MM-DD, or infinite."
        raise ActionError("invalid_duration", f"{text.strip()[:40]} is not a length of time. {expected}") from None
