"""Apply a user's action from Slack, and reply to it."""

from dataclasses import asdict
from typing import Any

from blink.alerts import workflow
from blink.alerts.destinations import has_threads, limits_of
from blink.alerts.lifecycle import Action, ActionError, ActionRequest, Change, parse_duration
from blink.alerts.transports.slack.cards import button_value
from blink.alerts.transports.slack.commands import SlackCommand, parse_command
from blink.alerts.transports.slack.drafts import COMMAND_REPLY, summarize_events
from blink.alerts.transports.slack.incoming import Incoming
from blink.alerts.transports.slack.markup import escaped, mention, text_message
from blink.job.model import Job, SlackDestination
from blink.model.alerts import Actor, Alert
from blink.store.alerts.outbox import Draft, enqueue
from blink.store.alerts.records import alerts_in_notice
from blink.store.alerts.slack import notice_at, record_event
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.util.clock import now

ActionResult = dict[str, Any]  # the JSON response to Slack, or the output of `handle-event`

IGNORED: ActionResult = {"ok": True, "ignored": True}


def command_in(incoming: Incoming, destination: SlackDestination) -> SlackCommand | None:
    if incoming.button:
        return SlackCommand(Action(incoming.button)) if incoming.button in list(Action) else None
    if incoming.reaction:
        actions = {emoji.strip(": ").lower(): name for name, emoji in asdict(destination.action_aliases).items()}
        return SlackCommand(Action(actions[incoming.reaction]), incoming.url) if incoming.reaction in actions else None
    return parse_command(incoming.text)


def apply(job: Job, store: JobStore, destination: SlackDestination, incoming: Incoming, name: str = "") -> ActionResult:
    """Apply a reaction, command or button press, and queue the reply.

    `name` is the user's, if blink knows their Slack id. Blocks, but sends nothing.
    """
    if not (command := command_in(incoming, destination)):
        return IGNORED
    actor = Actor(name or incoming.user, "slack", incoming.user)
    with store.write() as db:
        notice = incoming.notice or notice_at(db, incoming.channel, incoming.ts)
        if not (notice or command.url):  # it has nothing to do with blink
            return {"ok": False, "error": "unresolved_target"} if incoming.reaction else IGNORED
        if incoming.event_id and not record_event(db, incoming.event_id):
            return IGNORED | {"reason": "duplicate"}
        try:
            if notice and incoming.value and incoming.value != button_value(notice, alerts_in_notice(db, notice)):
                raise ActionError("unknown_alert", "This job has no record of the alert in that message.")
            changes = _act(job, db, destination, command, actor, notice)
        except ActionError as refusal:
            _reply(db, destination, incoming, text_message(f"{mention(actor)} {escaped(str(refusal))}"))
            return {"ok": False, "error": refusal.code}
        if not (events := [(alert, event) for alert, event, _ in changes if event]):
            _reply(db, destination, incoming, text_message(f"{mention(actor)} That is open already."))
        elif not _is_visible_there(destination, changes[0], notice):
            _reply(db, destination, incoming, summarize_events(events))
    return {"ok": True}


def _act(
    job: Job, db: JobDb, destination: SlackDestination, command: SlackCommand, actor: Actor, notice: int | None
) -> list[Change]:
    if not destination.lifecycle.enabled and command.action is not Action.RETEST:
        raise ActionError(
            "lifecycle_disabled", "This channel only receives alerts: lifecycle.enabled is off in the job."
        )
    request = ActionRequest(command.action, actor, parse_duration(command.length), command.note)
    alerts = workflow.alerts_named(db, command.url) if command.url else _alerts_of(db, notice or 0, command.action)
    return workflow.act(job, db, alerts, request, now(), limits_of(job, destination))


def _alerts_of(db: JobDb, notice: int, action: Action) -> list[Alert]:
    alerts = alerts_in_notice(db, notice)
    if action is not Action.RETEST and sum(alert.active and alert.in_digest for alert in alerts) > 1:
        raise ActionError("ambiguous_target", f"This digest holds several links. Name one, as in: {action} URL")
    return alerts


def _is_visible_there(destination: SlackDestination, change: Change, notice: int | None) -> bool:
    """Return whether the notification of the change will appear where the user acted."""
    return bool(change.alert.notice) and (change.alert.notice == notice or not has_threads(destination))


def _reply(db: JobDb, destination: SlackDestination, incoming: Incoming, body: dict[str, Any]) -> None:
    enqueue(
        db, destination.id, [Draft(COMMAND_REPLY, None, body | ({"thread_ts": incoming.ts} if incoming.ts else {}))]
    )
