"""Send a draft to a Slack channel, by the bot or by an incoming webhook."""

import logging
import re
from typing import Any

from blink.alerts.destinations import (
    DeliveryError,
    NotConfiguredError,
    has_threads,
    secret_in,
    token_in,
    url_in,
    variable,
)
from blink.alerts.transports.slack import api
from blink.alerts.transports.slack.cards import card
from blink.alerts.transports.slack.drafts import CARD, EDIT, HELP, PLAIN
from blink.job.model import Job, SlackDestination
from blink.store.alerts.outbox import Draft, Wait
from blink.store.alerts.records import alerts_in_notice
from blink.store.alerts.slack import Post, post_of
from blink.store.db.job_store import JobStore

log = logging.getLogger(__name__)

_BAD_BLOCKS = ("invalid_blocks", "invalid_blocks_format", "msg_blocks_too_long")
_BAD_MESSAGE = ("msg_too_long", "invalid_payload", "no_text", "invalid_arguments")
_NO_THREAD = (
    "thread_not_found",
    "cannot_reply_to_message",
    "invalid_thread_ts",
    "restricted_action_thread_locked",
    "restricted_action_non_threadable_channel",
)
_NO_EDIT = ("message_not_found", "cant_update_message", "edit_window_closed")
# These stop every message alike, and any other error may be about one message alone.
_OUTAGE = ("unreachable", "ratelimited", "invalid_auth", "not_authed", "token_revoked", "token_expired")
# A preview would show a crawled page's own words and pictures.
_NO_PREVIEWS = {"unfurl_links": False, "unfurl_media": False}


def uses_bot(destination: SlackDestination) -> bool:
    """Return whether to send with the bot token: for threads, or when no webhook is set."""
    only_way = not variable(destination.webhook_env) and bool(variable(destination.bot_token_env))
    return has_threads(destination) or only_way


def _is_channel_id(channel: str) -> bool:
    return bool(re.fullmatch("[CGD][A-Z0-9]+", channel))


def _may_be_passed(draft: Draft, failure: DeliveryError) -> bool:
    """Return whether later messages may go ahead of one that failed. An edit or a reply never holds up an alert."""
    if failure.code in _BAD_BLOCKS + _BAD_MESSAGE:
        return True
    is_refusal = failure.code.isidentifier() and failure.code not in _OUTAGE  # and not an error page
    return is_refusal and draft.kind not in (CARD, PLAIN)


class SlackSender:
    """Posts and edits messages in one Slack channel."""

    def __init__(self, job: Job, store: JobStore, destination: SlackDestination) -> None:
        self._job, self._store, self._destination = job, store, destination

    def prepare(self, draft: Draft) -> None:
        destination = self._destination
        if not uses_bot(destination):
            url_in(destination.webhook_env)
        elif token_in(destination.bot_token_env) and not destination.channel_id:
            raise NotConfiguredError("missing_channel_id")

    def send(self, draft: Draft) -> Post | None:
        body, post = draft.body, None
        if draft.notice:
            with self._store.read() as db:
                post = post_of(db, draft.notice, self._destination.id)
                if draft.kind in (CARD, EDIT):
                    body = card(self._job, self._destination, draft.notice, alerts_in_notice(db, draft.notice))
        try:
            try:
                return self._send(draft, body, post)
            except DeliveryError as failure:
                if failure.code not in _BAD_BLOCKS:
                    raise
                log.warning("Slack refused a message's layout (%s), so only its first line is sent.", failure)
                return self._send(draft, {**body, "blocks": []}, post)
        except DeliveryError as failure:
            if failure.wait is Wait.BACKOFF and _may_be_passed(draft, failure):
                failure.wait = Wait.REJECTED
            raise

    def _send(self, draft: Draft, body: dict[str, Any], post: Post | None) -> Post | None:
        destination = self._destination
        by_bot = uses_bot(destination)
        if post and _is_channel_id(destination.channel_id) and post.channel != destination.channel_id:
            post = None  # the job has moved to another channel
        if draft.kind in (EDIT, HELP) and not (post and by_bot):
            return None
        if not by_bot:
            api.post_to_webhook(url_in(destination.webhook_env), body | _NO_PREVIEWS)
            return None
        if draft.kind == EDIT and post:
            self._edit(post, body)
            return None
        thread = {"thread_ts": post.ts} if post and draft.kind != CARD else {}
        response = self._post(body | thread, only_in_thread=draft.kind == HELP)
        ts = str(response.get("ts", ""))
        if draft.kind == CARD and draft.notice:
            # Slack takes a channel's name for a new message, but only its id for an edit.
            return Post(draft.notice, destination.id, str(response.get("channel") or destination.channel_id), ts)
        return post._replace(help_ts=ts) if draft.kind == HELP and post else None

    def _post(self, body: dict[str, Any], only_in_thread: bool = False) -> Any:
        try:
            return self._call("chat.postMessage", body | _NO_PREVIEWS)
        except DeliveryError as failure:
            if failure.code not in _NO_THREAD or "thread_ts" not in body:
                raise
            if only_in_thread:
                return {}
            return self._post({key: value for key, value in body.items() if key != "thread_ts"})

    def _edit(self, post: Post, body: dict[str, Any]) -> None:
        try:
            # Unlike a new message, an edit is parsed as if a person had typed it unless it says otherwise.
            self._call("chat.update", {**body, "channel": post.channel, "ts": post.ts, "parse": "none"})
        except DeliveryError as failure:
            if failure.code not in _NO_EDIT:
                raise

    def _call(self, method: str, body: dict[str, Any]) -> Any:
        destination = self._destination
        return api.call(token_in(destination.bot_token_env), method, {"channel": destination.channel_id, **body})


def check_credentials(job: Job, destination: SlackDestination) -> None:
    """Test the token, its scopes and the channel without posting. Raises `DeliveryError`."""
    by_bot = uses_bot(destination)
    secret = token_in(destination.bot_token_env) if by_bot else url_in(destination.webhook_env)
    if (by_bot or destination.lifecycle.enabled) and not destination.channel_id:
        raise DeliveryError("missing_channel_id")
    if destination.lifecycle.enabled and not _is_channel_id(destination.channel_id):
        raise DeliveryError("channel_name")
    if by_bot:
        granted = api.header_in(api.call(secret, "auth.test", {}).headers, "x-oauth-scopes")
        for scope in ("chat:write", "reactions:read") if has_threads(destination) else ("chat:write",):
            if granted is not None and scope not in granted.replace(",", " ").split():
                raise DeliveryError(f"missing_scope:{scope}")
        if has_threads(destination):
            # Reading the history needs what receiving commands needs: its scope, and membership of the channel.
            api.call(secret, "conversations.history", {"channel": destination.channel_id, "limit": 1})
    if destination.lifecycle.enabled:
        _check_receiving(job)


def _check_receiving(job: Job) -> None:
    """Test the app-level token of Socket Mode if there is one, or else the signing secret."""
    token, secret = job.notifications.slack_app_token_env, job.notifications.slack_signing_secret_env
    if variable(token):
        app_token = token_in(token)
        try:
            api.socket_url(app_token)
        except DeliveryError as failure:
            raise DeliveryError(f"app_token: {failure}") from None
    elif re.search(r"\s#", secret_in(secret)):  # systemd and Docker keep a comment as part of the value
        raise NotConfiguredError(f"invalid_env:{secret}")
