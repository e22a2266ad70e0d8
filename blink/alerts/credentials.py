"""Test each destination's variables and credentials, without posting anything."""

from typing import NamedTuple

from blink.alerts.destinations import DeliveryError, destinations_of, error_code
from blink.alerts.transports.registry import transport_for
from blink.job.model import Destination, Job

_NEW_TOKEN = "Copy the Bot User OAuth Token from the Slack app's OAuth & Permissions page."
_REMEDIES = {
    "missing_env": "Set that variable wherever the job runs, and for `blink serve`.",
    "invalid_env": "Correct the variable: it holds one token, or one https:// URL, with no comment after it.",
    "channel_name": "Put the channel's id in channel_id, such as C0123456789. With a name, buttons do nothing.",
    "app_token": "Make an app-level token with the connections:write scope, on the app's Basic Information page.",
    "missing_channel_id": "Set the destination's channel_id. Slack shows it at the foot of the channel's details.",
    "missing_scope": "Add the scope on the Slack app's OAuth & Permissions page, and install the app again.",
    "not_in_channel": "Type /invite @blink in the channel.",
    "channel_not_found": "Check channel_id: it is an id such as C0123456789, not a name. Invite the bot there.",
    "smtp": "Check the recipient's address, and the mail server on the Server page or in the BLINK_SMTP_ variables.",
    "unreachable": "Check this machine's connection and proxy.",
    **dict.fromkeys(("invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive"), _NEW_TOKEN),
}


class DestinationCheck(NamedTuple):
    """The result of testing one destination. `problem` is None if it works."""

    destination: str
    problem: str | None = None
    remedy: str | None = None
    recipient: str = ""  # if only this one was refused


def remedy_for(error: str) -> str:
    return _REMEDIES.get(
        error_code(error), "Compare the destination's set-up with docs/watch/slack.md or docs/watch/alerts.md."
    )


def check_destinations(job: Job) -> list[DestinationCheck]:
    """Test each enabled destination, and report its first problem. Blocks."""
    return [_check(job, destination) for destination in destinations_of(job)]


def _check(job: Job, destination: Destination) -> DestinationCheck:
    try:
        transport_for(destination).check(job, destination)
    except DeliveryError as failure:
        return DestinationCheck(destination.id, str(failure), remedy_for(str(failure)))
    return DestinationCheck(destination.id)
