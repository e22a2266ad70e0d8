"""The rule that keeps one person's action from undoing another's work unawares.

An alert that has changed since the person saw it is left alone. So is one where the action would end a colleague's
claim, hold or ignore, unless the person means to.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from blink.alerts.lifecycle import Change
from blink.alerts.wording import describe_state
from blink.model.alerts import Actor, Alert, EventType, Triage
from blink.store.alerts.records import last_events
from blink.store.db.job_db import JobDb


class Conflict(NamedTuple):
    """An alert that an action cannot change without undoing someone's work."""

    alert: Alert  # before the action
    is_stale: bool  # it has changed since the person saw it
    paused_by: str  # who put it on hold or ignored it, if that is known

    @property
    def description(self) -> str:
        if not self.paused_by:
            return describe_state(self.alert)
        claim = f", claimed by {self.alert.owner.name}" if self.alert.owner else ""
        return f"{describe_state(replace(self.alert, owner=None))} by {self.paused_by}{claim}"


def find_conflicts(
    db: JobDb, alerts: Sequence[Alert], seen: Mapping[int, str], actor: Actor, step: Callable[[Alert], Change | None]
) -> list[Conflict]:
    """Return the conflicts of `step`, the action on one alert. `seen` has each alert's version, or "" if unknown."""
    paused = [alert.id for alert in alerts if alert.active and (alert.hold_until or alert.ignore_until)]
    events = last_events(db, paused, (EventType.ON_HOLD, EventType.IGNORED))
    conflicts = []
    for alert in alerts:
        paused_by = event.actor.name if (event := events.get(alert.id)) and event.actor else ""
        if not alert.active or seen[alert.id] not in ("", alert.version):
            conflicts.append(Conflict(alert, True, paused_by))
        elif (change := step(alert)) and _overruled(alert.triage, change.alert.triage, paused_by) - {actor.name}:
            conflicts.append(Conflict(alert, False, paused_by))
    return conflicts


def _overruled(before: Triage, after: Triage, paused_by: str) -> set[str]:
    """Return the people whose decisions a change ends."""
    deciders = (before.owner, paused_by, paused_by)
    return {who for who, old, new in zip(deciders, before, after, strict=True) if old and old != new}
