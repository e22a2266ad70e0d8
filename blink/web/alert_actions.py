"""Apply a person's action to alerts, as they saw them, and say what it did."""

import hashlib
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any, NamedTuple

from blink.alerts import workflow
from blink.alerts.destinations import limits_of
from blink.alerts.lifecycle import Action, ActionError, ActionRequest, end_of, parse_duration
from blink.alerts.wording import describe_state
from blink.errors import Refusal
from blink.model.alerts import FOREVER, Alert
from blink.reports.wording import counted
from blink.store.alerts.records import alerts_numbered
from blink.util.clock import now
from blink.web.context import RequestContext
from blink.web.flash import Flash

_STATUSES = {"unknown_alert": 404, "already_resolved": 409, "alert_changed": 409}
_DONE = {
    Action.CLAIM: "Claimed {}",
    Action.ON_HOLD: "Put {} on hold",
    Action.IGNORE: "Ignored {}",
    Action.RELEASE: "Released {}",
    Action.RESOLVE: "Resolved {}",
    Action.ACCEPT: "Accepted the new content for {}",
    Action.RETEST: "Started a retest of {}",
}


class Acted(NamedTuple):
    """What an action did to the chosen alerts."""

    action: Action
    alerts: list[Alert]  # as they are now
    left: list[Alert]  # resolved or changed since the person saw them
    cut_to_days: int | None  # if a hold was asked for longer than the job allows

    @property
    def flash(self) -> Flash:
        text = _DONE[self.action].format(counted(len(self.alerts), "alert"))
        end = {Action.ON_HOLD: self.alerts[0].hold_until, Action.IGNORE: self.alerts[0].ignore_until}.get(self.action)
        text += "." if not end else " for good." if end == FOREVER else f" until {end:%Y-%m-%d %H:%M} UTC."
        if self.cut_to_days:
            text += f" A hold lasts {counted(self.cut_to_days, 'day')} at most. For longer, use Ignore."
        if self.left:
            text += f" Left {counted(len(self.left), 'alert')} that someone else has claimed or changed."
        return Flash(text, "warn" if self.left or self.cut_to_days else "good")


def refusal_for(error: ActionError) -> Refusal:
    return Refusal(_STATUSES.get(error.code, 400), error.code, str(error))


def digest(values: Iterable[object]) -> str:
    return hashlib.sha256(" ".join(map(str, values)).encode()).hexdigest()[:12]


def version_of(alert: Alert) -> str:
    """Return a value that changes with what people decide about an alert."""
    ends = (end and int(end.timestamp()) for end in (alert.hold_until, alert.ignore_until))
    return digest((alert.state, alert.owner and alert.owner.name, *ends))


def act(ctx: RequestContext, seen: Mapping[int, str], fields: Mapping[str, Any]) -> Acted:
    """Apply the action in `fields`. `seen` has the version that the person saw of each alert, or "" for any."""
    name, length, note = (
        "" if (value := fields.get(key)) is None else str(value) for key in ("action", "length", "note")
    )
    if name not in list(Action):
        raise Refusal(400, "invalid_action", f"The action is one of {', '.join(Action)}.")
    action, moment = Action(name), now()
    try:
        duration = parse_duration(length if action in (Action.ON_HOLD, Action.IGNORE) else "")
        request = ActionRequest(action, ctx.actor, duration, note)
        with ctx.store.write() as db:
            chosen, left = list[Alert](), list[Alert]()
            for alert in alerts_numbered(db, list(seen)):
                (chosen if _may_act(alert, seen[alert.id], request, len(seen) > 1) else left).append(alert)
            if left and not chosen:
                raise _changed(left)
            alerts = [change.alert for change in workflow.act(ctx.job, db, chosen, request, moment)]
    except ActionError as refusal:
        raise refusal_for(refusal) from None
    ctx.server.alerts.wake()
    return Acted(action, alerts, left, _cut_to_days(ctx, request, moment))


def _may_act(alert: Alert, seen: str, request: ActionRequest, one_of_many: bool) -> bool:
    if request.action is Action.CLAIM and one_of_many and alert.owner and alert.owner.name != request.actor.name:
        return False
    return alert.active and (request.action is Action.RETEST or seen in ("", version_of(alert)))


def _changed(alerts: list[Alert]) -> ActionError:
    if len(alerts) > 1:
        return ActionError("alert_changed", "Someone else has claimed or changed each of those alerts.")
    if not alerts[0].active:
        return ActionError("already_resolved", "That alert is resolved already.")
    return ActionError("alert_changed", f"That alert has changed since you saw it. {describe_state(alerts[0])}")


def _cut_to_days(ctx: RequestContext, request: ActionRequest, moment: datetime) -> int | None:
    limits = limits_of(ctx.job)
    if request.action is not Action.ON_HOLD:
        return None
    too_long = end_of(request.length, limits.hold_days, moment) > end_of(None, limits.max_hold_days, moment)
    return limits.max_hold_days if too_long else None
