"""Apply a person's action to alerts, as they saw them, and say what it did."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from blink.alerts import lifecycle, workflow
from blink.alerts.conflicts import Conflict, find_conflicts
from blink.alerts.destinations import limits_of
from blink.alerts.lifecycle import Action, ActionError, ActionRequest, end_of, parse_duration
from blink.auth.accounts import validate_email
from blink.errors import BlinkError, Refusal
from blink.model.alerts import FOREVER, Actor, Alert, State, Triage
from blink.reports.wording import counted, short
from blink.store.alerts.records import alerts_numbered, triages
from blink.store.db.job_db import JobDb
from blink.util.clock import now
from blink.web.context import RequestContext
from blink.web.flash import Flash

ASSIGN = "assign"

_STATUSES = {"unknown_alert": 404, "already_resolved": 409}
_DONE: dict[str, str] = {
    Action.CLAIM: "Claimed {}",
    Action.ON_HOLD: "Put {} on hold",
    Action.IGNORE: "Ignored {}",
    Action.RELEASE: "Released {}",
    Action.RESOLVE: "Resolved {}",
    Action.ACCEPT: "Accepted the new content for {}",
    Action.RETEST: "Started a retest of {}",
    ASSIGN: "Assigned {}",
}
_MAX_NAMED, _MAX_NAME_LENGTH = 4, 80


class Acted(NamedTuple):
    """What an action did to the chosen alerts."""

    action: str
    alerts: list[Alert]  # as they are now
    left: list[Conflict]
    overruled: list[Conflict]
    cut_to_days: int | None = None  # if a hold was asked for longer than the job allows
    were_open: int = 0  # and so had nothing to release

    def flash(self, site: str) -> Flash:
        sentences = [self._done() if len(self.alerts) > self.were_open else "Nothing was changed."]
        if self.were_open:
            sentences.append(f"{counted(self.were_open, 'alert was', 'alerts were')} open already.")
        if self.cut_to_days:
            sentences.append(f"A hold lasts {counted(self.cut_to_days, 'day')} at most. For longer, use Ignore.")
        if stale := [each for each in self.left if each.is_stale]:
            sentences.append(f"Left {counted(len(stale), 'alert')} that changed meanwhile: {_named(stale, site)}.")
        if theirs := [each for each in self.left if not each.is_stale]:
            sentences.append(f"Left {counted(len(theirs), 'alert')} to colleagues: {_named(theirs, site)}.")
            sentences.append("To change those too, tick “Overrule colleagues”.")
        if self.overruled:
            sentences.append(f"This overruled: {_named(self.overruled, site)}.")
        tone = "warn" if self.left or self.overruled or self.cut_to_days else "good"
        return Flash(" ".join(sentences), tone if self.alerts else "bad")

    def _done(self) -> str:
        first = self.alerts[0]
        text = _DONE[self.action].format(counted(len(self.alerts) - self.were_open, "alert"))
        if self.action == ASSIGN:
            return f"{text} to {first.triage.owner}."
        end = self.action in (Action.ON_HOLD, Action.IGNORE) and (first.hold_until or first.ignore_until)
        return text + ("." if not end else " for good." if end == FOREVER else f" until {end:%Y-%m-%d %H:%M} UTC.")


def _named(conflicts: Sequence[Conflict], site: str) -> str:
    names = [
        f"{short(each.alert.evidence.shown_url, site)[:_MAX_NAME_LENGTH]} – {each.description}"
        for each in conflicts[:_MAX_NAMED]
    ]
    more = len(conflicts) - len(names)
    return "; ".join([*names, f"and {more:,} more"] if more else names)


def digest(values: Iterable[object]) -> str:
    return hashlib.sha256(" ".join(map(str, values)).encode()).hexdigest()[:12]


def selection_of(db: JobDb, numbers: Iterable[int]) -> str:
    """Write active alerts with their versions as the value of one form field, such as `1.2.4:VERSION 3:VERSION`."""
    decided, undecided, groups = triages(db), Triage(), defaultdict[Triage, list[str]](list)
    for number in numbers:
        groups[decided.get(number, undecided)].append(str(number))
    return " ".join(f"{'.'.join(ids)}:{triage.version}" for triage, ids in groups.items())


def parse_selection(values: Iterable[str]) -> dict[int, str]:
    """Read what `selection_of` writes, as each alert's version by its id."""
    groups = (group.partition(":") for value in values for group in value.split())
    return {int(each): seen for ids, _, seen in groups for each in ids.split(".") if re.fullmatch("[0-9]{1,9}", each)}


def act(ctx: RequestContext, seen: Mapping[int, str], fields: Mapping[str, Any], overrule: bool) -> Acted:
    """Apply the action in `fields`, by the rule of `blink.alerts.conflicts`.

    `seen` has the version that the person saw of each alert, or "" if that is unknown. With `overrule`, they mean to
    end their colleagues' claims, holds and ignores.
    """
    name, length, note, to = (
        "" if (value := fields.get(key)) is None else str(value) for key in ("action", "length", "note", "to")
    )
    if name not in _DONE:
        raise Refusal(400, "invalid_action", f"The action is one of {', '.join(_DONE)}.")
    try:
        if name == ASSIGN:
            acted = _assign(ctx, seen, _assignee(ctx, to), note, overrule)
        else:
            duration = parse_duration(length if name in (Action.ON_HOLD, Action.IGNORE) else "")
            acted = _apply(ctx, seen, ActionRequest(Action(name), ctx.actor, duration, note), overrule)
    except ActionError as error:
        raise Refusal(_STATUSES.get(error.code, 400), error.code, str(error)) from None
    ctx.server.alerts.wake()
    return acted


def _apply(ctx: RequestContext, seen: Mapping[int, str], request: ActionRequest, overrule: bool) -> Acted:
    moment = now()
    if request.action is Action.RETEST:  # it undoes nothing
        seen = dict.fromkeys(seen, "")
    with ctx.store.write() as db:
        alerts = _found(db, seen)
        if request.action is Action.ACCEPT:
            alerts = [alert for alert in alerts if alert.is_replaced] or alerts
        step = partial(lifecycle.act, request=request, limits=limits_of(ctx.job), now=moment)
        chosen, left, overruled = _choose(alerts, find_conflicts(db, alerts, seen, ctx.actor, step), overrule)
        changes = workflow.act(ctx.job, db, chosen, request, moment) if chosen else []
    were_open = sum(alert.state is State.OPEN for alert in chosen) if request.action is Action.RELEASE else 0
    cut_to_days = _cut_to_days(ctx, request, moment) if chosen else None
    return Acted(request.action, [change.alert for change in changes], left, overruled, cut_to_days, were_open)


def _assign(ctx: RequestContext, seen: Mapping[int, str], assignee: Actor, note: str, overrule: bool) -> Acted:
    moment = now()
    step = partial(lifecycle.assign, assignee=assignee, actor=ctx.actor, note=note, now=moment)
    with ctx.store.write() as db:
        alerts = _found(db, seen)
        chosen, left, overruled = _choose(alerts, find_conflicts(db, alerts, seen, ctx.actor, step), overrule)
        assigned = workflow.assign(ctx.job, db, chosen, assignee, ctx.actor, moment, note) if chosen else []
    return Acted(ASSIGN, assigned, left, overruled)


def _found(db: JobDb, numbers: Iterable[int]) -> list[Alert]:
    if alerts := alerts_numbered(db, list(numbers)):
        return alerts
    raise ActionError("unknown_alert", "There is no such alert.")


def _choose(
    alerts: list[Alert], conflicts: list[Conflict], overrule: bool
) -> tuple[list[Alert], list[Conflict], list[Conflict]]:
    """Return the alerts to act on, the conflicts that are left alone, and those that are overruled."""
    left = {each.alert.id: each for each in conflicts if each.is_stale or not overrule}
    overruled = [each for each in conflicts if each.alert.id not in left]
    return [alert for alert in alerts if alert.id not in left], list(left.values()), overruled


def _assignee(ctx: RequestContext, typed: str) -> Actor:
    if not typed.strip():
        raise Refusal(400, "invalid_assignee", "Say to whom it should be assigned.")
    try:
        email = validate_email(typed)
    except BlinkError as error:
        raise Refusal(400, "invalid_assignee", str(error)) from None
    if not ctx.server.sign_in.enabled:  # there are no users to choose from
        return Actor(email, "dashboard")
    if found := ctx.solvers().get(email):
        return found
    raise Refusal(400, "invalid_assignee", f"{email} is not a user with the solver role on this job.")


def _cut_to_days(ctx: RequestContext, request: ActionRequest, moment: datetime) -> int | None:
    limits = limits_of(ctx.job)
    if request.action is not Action.ON_HOLD:
        return None
    too_long = end_of(request.length, limits.hold_days, moment) > end_of(None, limits.max_hold_days, moment)
    return limits.max_hold_days if too_long else None
