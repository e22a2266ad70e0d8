"""Write notifications to the outbox, in the transaction that caused them."""

from blink.alerts.destinations import ASSIGNEES, destinations_of, variable
from blink.alerts.notifications import Assignment, Changes, Notification
from blink.alerts.transports.registry import transport_for
from blink.job.model import Destination, Job
from blink.store.alerts.outbox import Draft, enqueue, notices_waiting, take_untried
from blink.store.db.job_db import JobDb


def drafts_for(job: Job, destination: Destination, notification: Notification) -> list[Draft]:
    if isinstance(notification, Changes):
        notification = Changes(
            [each for each in notification.changes if each.audience is None or destination.id in each.audience]
        )
    return transport_for(destination).drafts(job, destination, notification)


def publish(job: Job, db: JobDb, notification: Notification) -> None:
    """Queue a notification for each of the job's destinations."""
    for destination in destinations_of(job):
        _queue(job, db, destination, notification)


def tell_assignee(job: Job, db: JobDb, assignment: Assignment) -> None:
    """Queue a mail to the assignee, unless nothing suggests that a mail server is set up."""
    if variable("BLINK_SMTP_HOST") or any(each.type == "email" for each in destinations_of(job)):
        _queue(job, db, ASSIGNEES, assignment)


def _queue(job: Job, db: JobDb, destination: Destination, notification: Notification) -> None:
    transport, drafts = transport_for(destination), drafts_for(job, destination, notification)
    if coalesced := transport.coalesced_kind:
        waiting = notices_waiting(db, destination.id, coalesced)
        drafts = [draft for draft in drafts if draft.kind != coalesced or draft.notice not in waiting]
    if drafts and transport.merge:
        drafts = transport.merge([*take_untried(db, destination.id), *drafts])
    enqueue(db, destination.id, drafts)
