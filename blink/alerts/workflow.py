"""Run the alert state machine on a job's store. Each step saves alerts, events and messages in one transaction."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from urllib.parse import unquote

from blink.alerts import lifecycle
from blink.alerts.destinations import destinations_of, limits_of, reminder_days
from blink.alerts.digest import is_digest_due, queue_digest
from blink.alerts.grouping import plan_notices
from blink.alerts.lifecycle import Action, ActionError, ActionRequest, Change, Limits, Observation
from blink.alerts.notifications import Announcement, Assignment, Changes
from blink.alerts.publishing import publish, tell_assignee
from blink.job.model import Job
from blink.links.redact import redact
from blink.links.urls import resolve, without_fragment
from blink.model.alerts import Actor, Alert, Event, EventType
from blink.store.alerts.records import active_alerts, add_events, alerts_due, alerts_on, save_alerts, unannounced_alerts
from blink.store.db.event_order import next_update
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.db.urls import url_numbers
from blink.store.state.streaks import replace_streaks
from blink.store.updates.replacements import accept_replacements


def _commit(job: Job, db: JobDb, steps: Iterable[Change | None]) -> list[Change]:
    changes = [step for step in steps if step]
    as_of = next_update(db) if not all(change.alert.active for change in changes) else None
    saved = save_alerts(db, [replace(a, as_of=as_of) if as_of and not a.active else a for a, *_ in changes])
    changes = [change._replace(alert=alert) for change, alert in zip(changes, saved, strict=True)]
    add_events(db, [(change.alert.id, change.event) for change in changes if change.event])
    if news := list(filter(_is_news, changes)):
        publish(job, db, Changes(news))
    return changes


def _is_news(change: Change) -> bool:
    """Return whether to publish a change.

    An alert that has had no message is older than the destinations, or was ignored from its start. What people do to
    it is published, and so is its end. For the rest, `announce` gives it a message.
    """
    alert, event, _ = change
    if alert.notice or not event:
        return bool(alert.notice)
    is_result = event.kind in (EventType.RESOLVED, EventType.RETEST_COMPLETED)
    return bool(event.actor) or (is_result and not alert.ignore_until)


def apply_observations(job: Job, db: JobDb, observations: Mapping[str, Observation], now: datetime) -> None:
    latest = alerts_on(db, observations)
    changes = _commit(
        job, db, (lifecycle.observe(url, latest.get(url), seen, now) for url, seen in observations.items())
    )
    # Whatever closed it, a link starts its tolerance afresh.
    closed = url_numbers(db, [change.alert.url for change in changes if not change.alert.active])
    replace_streaks(db, {number: {} for number in closed.values()})


def announce(job: Job, db: JobDb, now: datetime) -> None:
    """Announce every alert that has no message yet, including those from before notifications were turned on."""
    if not destinations_of(job) or not (new := unannounced_alerts(db)):
        return
    may_join = any(alert.evidence.dead_host for alert in new)
    announced = [alert for alert in active_alerts(db) if alert.notice] if may_join else []
    plan = plan_notices(new, announced, job.notifications.max_blinks_per_run)
    for group in filter(None, [*plan.messages, plan.digest]):
        notice, in_digest = db.take_numbers("notice")[0], group is plan.digest
        announced = [replace(alert, notice=notice, in_digest=in_digest, announced_at=now) for alert in group]
        publish(job, db, Announcement(notice, save_alerts(db, announced)))
    joined = [
        replace(alert, notice=notice, announced_at=now) for notice, group in plan.joining.items() for alert in group
    ]
    if joined:
        publish(job, db, Changes([Change(alert, Event(EventType.OPENED, now)) for alert in save_alerts(db, joined)]))


def _due(job: Job, db: JobDb, now: datetime) -> list[Change]:
    days = reminder_days(job)
    due = alerts_due(db, {day for some in days.values() for day in some}, now)
    return [change for alert in due if (change := lifecycle.tick(alert, days, now))]


def apply_deadlines(job: Job, db: JobDb, now: datetime) -> None:
    """End expired holds and ignores, and queue reminders and the weekly digest."""
    _commit(job, db, _due(job, db, now))
    queue_digest(job, db, now)


def check_deadlines(job: Job, store: JobStore, now: datetime) -> None:
    """Apply deadlines between runs. It takes no write lock if nothing is due."""
    with store.read() as db:
        if not (_due(job, db, now) or is_digest_due(job, db, now)):
            return
    with store.write() as db:
        apply_deadlines(job, db, now)
        announce(job, db, now)


def act(
    job: Job, db: JobDb, alerts: Sequence[Alert], request: ActionRequest, now: datetime, limits: Limits | None = None
) -> list[Change]:
    """Apply an action to the active ones of `alerts`. Raises `ActionError` before it changes anything."""
    if not alerts:
        raise ActionError("unknown_alert", "There is no such alert.")
    chosen = [alert for alert in alerts if alert.active] or alerts
    if request.action is Action.ACCEPT:
        chosen = _on_same_pages(db, [alert for alert in chosen if alert.is_replaced and alert.active]) or chosen
    changes = _commit(job, db, [lifecycle.act(alert, request, limits or limits_of(job), now) for alert in chosen])
    if request.action is Action.ACCEPT:
        accept_replacements(db, [alert.url for alert in chosen])
    # An alert that was ignored from its start has had no message yet.
    if any(alert.ignore_until and not alert.notice for alert in chosen):
        announce(job, db, now)
    return changes


def _on_same_pages(db: JobDb, replaced: Sequence[Alert]) -> list[Alert]:
    """Return these alerts on replaced pages, and then those on other anchors of the same pages."""
    pages, named = {without_fragment(alert.url) for alert in replaced}, {alert.id for alert in replaced}
    others = (alert for alert in active_alerts(db) if alert.is_replaced and alert.id not in named)
    return [*replaced, *(alert for alert in others if without_fragment(alert.url) in pages)]


def assign(
    job: Job, db: JobDb, alerts: Sequence[Alert], assignee: Actor, actor: Actor | None, now: datetime, note: str = ""
) -> list[Alert]:
    """Assign the active ones of `alerts`, tell the assignee, and return them. `actor` is None for a rule."""
    if not alerts:
        raise ActionError("unknown_alert", "There is no such alert.")
    chosen = [alert for alert in alerts if alert.active] or alerts
    changes = _commit(job, db, [lifecycle.assign(alert, assignee, actor, note, now) for alert in chosen])
    changed = {change.alert.id: change.alert for change in changes}
    if changed and not (actor and actor.name == assignee.name):
        tell_assignee(job, db, Assignment(assignee.name, list(changed.values()), actor, lifecycle.clean_note(note)))
    return [changed.get(alert.id, alert) for alert in chosen]


def alerts_named(db: JobDb, typed: str) -> list[Alert]:
    """Find the alert on a URL that someone typed or copied. Several match if reports hide fragments."""
    spellings = [redact(typed), redact(resolve(typed) or typed)]
    found = alerts_on(db, spellings)
    exact = [found[url] for url in spellings if url in found][:1]
    if exact and exact[0].active:
        return exact
    plain = set(map(unquote, spellings))
    alike = [alert for alert in active_alerts(db) if plain & {unquote(alert.url), unquote(alert.evidence.shown_url)}]
    if not (alike or exact):
        raise ActionError("unknown_alert", f"There is no alert on {spellings[0][:200]}")
    return alike or exact
