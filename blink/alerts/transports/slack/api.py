"""Calls to Slack through slack-sdk. Any failure is a `DeliveryError`, and the outbox does the retrying."""

import logging
import re
import ssl
from collections.abc import Mapping
from http.client import HTTPException
from typing import Any

from slack_sdk import WebClient, WebhookClient
from slack_sdk.errors import SlackApiError, SlackClientError
from slack_sdk.web import SlackResponse

from blink.alerts.destinations import SEND_TIMEOUT_SECONDS, TIMEOUT_SECONDS, DeliveryError, unreachable, variable
from blink.alerts.transports.slack.pacing import wait_for_turn
from blink.util.tls import client_context

API_VARIABLE = "BLINK_SLACK_API_URL"

QUIET = logging.Logger("slack_sdk", logging.CRITICAL)
_NETWORK_ERRORS = (OSError, HTTPException, ValueError, SlackClientError)


def _trust(url: str) -> ssl.SSLContext | None:
    return client_context() if url.lower().startswith("https:") else None


def call(token: str, method: str, arguments: dict[str, Any]) -> SlackResponse:
    base_url = variable(API_VARIABLE) or WebClient.BASE_URL
    writes = method.startswith("chat.")
    if writes:
        wait_for_turn(f"{base_url} {arguments['channel']}")
    timeout = SEND_TIMEOUT_SECONDS if writes else TIMEOUT_SECONDS
    client = WebClient(token, base_url, timeout, _trust(base_url), logger=QUIET, retry_handlers=[])
    try:
        # Only the methods that write take JSON.
        return client.api_call(method, json=arguments) if writes else client.api_call(method, params=arguments)
    except SlackApiError as error:
        response = error.response
        code = response.data.get("error") if isinstance(response.data, dict) else None
        raise _api_error(response.status_code, response.headers, code) from None
    except _NETWORK_ERRORS as error:
        raise unreachable(error) from None


def socket_url(app_token: str) -> str:
    """Return a URL for one Socket Mode connection."""
    return str(call(app_token, "apps.connections.open", {}).get("url", ""))


def post_to_webhook(url: str, body: dict[str, Any]) -> None:
    wait_for_turn(url)
    client = WebhookClient(url, SEND_TIMEOUT_SECONDS, _trust(url), logger=QUIET, retry_handlers=[])
    try:
        response = client.send_dict(body)
    except _NETWORK_ERRORS as error:
        raise unreachable(error) from None
    # A mistyped hook redirects to a page that returns 200.
    if response.status_code >= 300 or response.body.lstrip().startswith("<"):
        raise _api_error(response.status_code, response.headers, response.body.strip())


def header_in(headers: Mapping[str, Any], name: str) -> str | None:
    return next((str(value) for key, value in headers.items() if key.lower() == name), None)


def _api_error(status: int, headers: Mapping[str, Any], code: object) -> DeliveryError:
    text = str(code) if re.fullmatch("[a-z_]{1,60}", str(code or "")) else f"unexpected response (HTTP {status})"
    return DeliveryError(text, (header_in(headers, "retry-after") or "1") if status == 429 else None)
