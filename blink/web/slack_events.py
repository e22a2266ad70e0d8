"""Apply an event from Slack to the job whose channel it is in, however it arrived."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from blink.alerts import slack_actions
from blink.alerts.transports.slack.channels import ChannelRoute, channel_routes
from blink.alerts.transports.slack.incoming import Incoming, read_payload
from blink.job.model import Job
from blink.store.db.database import retry_if_busy
from blink.store.server.users import find_user
from blink.web.server import Server

logger = logging.getLogger(__name__)

_RESPONSE_SECONDS = 2  # Slack allows 3, the way there and back included


def apply_event(server: Server, jobs: list[Job], payload: dict[str, Any]) -> slack_actions.ActionResult:
    """Apply a payload to one of `jobs`. Blocks, and raises `TimeoutError` if the database is busy."""
    if not (incoming := read_payload(payload)):
        return slack_actions.IGNORED
    match channel_routes(jobs).get(incoming.channel, []):
        case [route] if slack_actions.command_in(incoming, route.destination):
            return _in_time(server, route, incoming)
        case [_]:
            return slack_actions.IGNORED
        case []:
            return slack_actions.IGNORED | {"reason": "unmapped_channel" if incoming.channel else "missing_channel"}
    logger.error("Several jobs name the Slack channel %s, so its events are ignored.", incoming.channel)
    return slack_actions.IGNORED | {"reason": "shared_channel"}


def _in_time(server: Server, route: ChannelRoute, incoming: Incoming) -> slack_actions.ActionResult:
    """Apply an action within Slack's time limit. If it is late, Slack sends it again, and blink keeps trying too."""
    thread = ThreadPoolExecutor(1)
    applying = thread.submit(retry_if_busy, lambda: _apply(server, route, incoming))
    thread.shutdown(wait=False)
    try:
        return applying.result(_RESPONSE_SECONDS)
    except TimeoutError:
        applying.add_done_callback(_log_failure)
        raise


def _apply(server: Server, route: ChannelRoute, incoming: Incoming) -> slack_actions.ActionResult:
    with server.accounts.database.read() as db:
        user = find_user(db, slack_id=incoming.user)
    response = slack_actions.apply(
        route.job, server.stores.of(route.job, create=True), route.destination, incoming, user.email if user else ""
    )
    server.alerts.wake()
    return response


def _log_failure(applying: Future[slack_actions.ActionResult]) -> None:
    if error := applying.exception():
        logger.error("An action from Slack is lost, unless Slack sends it again: %s", error)
