"""The table of notification transports. A new kind of destination needs a module, and one entry here."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, NamedTuple, Protocol

from blink.alerts.notifications import Notification
from blink.alerts.transports import webhook
from blink.alerts.transports.email import drafts as email_drafts
from blink.alerts.transports.slack import drafts as slack_drafts
from blink.job.model import Destination, EmailDestination, Job, SlackDestination
from blink.store.alerts.outbox import Draft
from blink.store.alerts.slack import Post
from blink.store.db.job_store import JobStore

_LONGEST_MAIL = timedelta(minutes=45)  # a mail server may take ten minutes for each of its replies


class Sender(Protocol):
    """Sends drafts to one destination."""

    def prepare(self, draft: Draft) -> None:
        """Raise `NotConfiguredError` if this process lacks the credentials to send the draft."""

    def send(self, draft: Draft) -> Post | None:
        """Send the draft, and return what to store about the posted message. Raises `DeliveryError`."""


class Transport(NamedTuple):
    """What one type of destination provides. `Any` is that type's class in the job model."""

    drafts: Callable[[Job, Any, Notification], list[Draft]]
    sender: Callable[[Job, JobStore, Any], Sender]
    check: Callable[[Job, Any], None]  # tests the credentials without posting, and raises `DeliveryError`
    coalesced_kind: str | None = None  # drafts of this kind are written when sent, so one for each notice is enough
    merge: Callable[[list[Draft]], list[Draft]] | None = None  # joins new drafts with those that were not tried yet
    longest_send: timedelta = timedelta(minutes=5)  # after this, another process takes a message over


# slack_sdk and Jinja are slow to load, and most runs send nothing.
def _slack_sender(job: Job, store: JobStore, destination: SlackDestination) -> Sender:
    from blink.alerts.transports.slack.sender import SlackSender

    return SlackSender(job, store, destination)


def _check_slack(job: Job, destination: SlackDestination) -> None:
    from blink.alerts.transports.slack.sender import check_credentials

    check_credentials(job, destination)


def _email_sender(job: Job, store: JobStore, destination: EmailDestination) -> Sender:
    from blink.alerts.transports.email.sender import EmailSender

    return EmailSender(job)


def _check_email(job: Job, destination: EmailDestination) -> None:
    from blink.alerts.transports.email.sender import check_credentials

    check_credentials(job, destination)


TRANSPORTS = {
    "email": Transport(
        email_drafts.drafts_for, _email_sender, _check_email, merge=email_drafts.merge, longest_send=_LONGEST_MAIL
    ),
    "slack": Transport(slack_drafts.drafts_for, _slack_sender, _check_slack, coalesced_kind=slack_drafts.EDIT),
    "webhook": Transport(webhook.drafts_for, webhook.WebhookSender, webhook.check_credentials),
}


def transport_for(destination: Destination) -> Transport:
    return TRANSPORTS[destination.type]
