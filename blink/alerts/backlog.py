"""The messages that a job has not delivered: which are still wanted, and why they wait."""

from collections import defaultdict
from datetime import timedelta
from typing import NamedTuple

from blink.alerts.destinations import ASSIGNEES, REPORT_READERS, named_destinations
from blink.alerts.transports.email.drafts import readdressed
from blink.job.model import EmailDestination, Job
from blink.store.alerts import outbox
from blink.store.alerts.outbox import Draft, Message, Wait
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.util.clock import now

GIVE_UP_AFTER = timedelta(days=5)  # of refusals, as RFC 5321 asks. A message that was given up is listed as long


class Backlog(NamedTuple):
    """A destination's messages that wait, or those that it has refused for good."""

    destination: str
    messages: int
    error: str  # of the oldest that has one
    is_given_up: bool

    @property
    def title(self) -> str:
        return f"{'Refused by' if self.is_given_up else 'Not yet sent to'} {self.destination}"


def backlogs(job: Job, db: JobDb) -> list[Backlog]:
    groups: dict[tuple[str, bool], list[str]] = defaultdict(list)
    recipients = _recipients(job)
    for message in outbox.all_messages(db):
        if not (_has_lost_its_recipient(message, recipients) or _has_expired(message)):
            groups[message.destination, message.wait == Wait.FAILED].append(message.error)
    return [
        Backlog(destination, len(errors), next(filter(None, errors), ""), is_given_up)
        for (destination, is_given_up), errors in sorted(groups.items())
    ]


def refusals(db: JobDb) -> dict[str, str]:
    """Return the mail server's last refusal for each address whose mail it has not taken."""
    refused = (each for each in outbox.all_messages(db) if each.wait in (Wait.DEFERRED, Wait.FAILED))
    return {each.body["to"]: each.error for each in refused if "to" in each.body and not _has_expired(each)}


def tidy_outbox(job: Job, store: JobStore) -> None:
    """Drop what was given up long ago, and mail to people who were removed. Those who replaced them get that mail."""
    recipients = _recipients(job)

    def unwanted(db: JobDb) -> list[Message]:
        messages = outbox.all_messages(db)
        return [each for each in messages if _has_lost_its_recipient(each, recipients) or _has_expired(each)]

    with store.read() as db:
        if not unwanted(db):
            return
    with store.write() as db:
        dropped = unwanted(db)
        outbox.remove(db, [message.id for message in dropped])
        for destination, addresses in recipients.items():
            its = (each for each in dropped if each.destination == destination and not _has_expired(each))
            outbox.enqueue(db, destination, readdressed((Draft(m.kind, m.notice, m.body) for m in its), addresses))


def _recipients(job: Job) -> dict[str, tuple[str, ...]]:
    return {each.id: each.to for each in named_destinations(job) if isinstance(each, EmailDestination)}


def _has_lost_its_recipient(message: Message, recipients: dict[str, tuple[str, ...]]) -> bool:
    is_mail = "to" in message.body and message.destination not in (ASSIGNEES.id, REPORT_READERS.id)
    return is_mail and message.body["to"] not in recipients.get(message.destination, ())


def _has_expired(message: Message) -> bool:
    return message.wait == Wait.FAILED and now() - (message.refused_at or message.created_at) > GIVE_UP_AFTER
