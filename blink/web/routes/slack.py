"""The addresses that Slack calls: events, and presses of buttons."""

import json
import logging
import re

from slack_sdk.signature import SignatureVerifier

from blink.alerts import slack_actions
from blink.alerts.destinations import variable
from blink.job.model import Job
from blink.web.context import RequestContext
from blink.web.routing import Access, Response, Routes, as_json
from blink.web.slack_events import apply_event

logger = logging.getLogger(__name__)

routes = Routes()

_DEFAULT_SECRET = "BLINK_SLACK_SIGNING_SECRET"


@routes.post("/notifications/slack/events", Access.WEBHOOK)
@routes.post("/notifications/slack/interactions", Access.WEBHOOK)
def for_any_job(ctx: RequestContext) -> Response:
    jobs = list(ctx.server.jobs().valid.values())
    # Slack verifies the address while the app is set up, perhaps before any job exists.
    return _respond(ctx, jobs, {_DEFAULT_SECRET, *map(_secret_name, jobs)})


@routes.post("/notifications/slack/job/<slug>", Access.WEBHOOK)
def for_one_job(ctx: RequestContext, slug: str) -> Response:
    if not re.fullmatch("[A-Za-z0-9._-]+", slug):
        return _error(404, "invalid_slug")
    jobs = ctx.server.jobs()
    if job := next((job for job in jobs.valid.values() if job.slug == slug), None):
        return _respond(ctx, [job], {_secret_name(job)})
    return _error(
        404, "job_load_failed" if any(path.name == f"{slug}.job.json" for path in jobs.invalid) else "job_not_found"
    )


def _secret_name(job: Job) -> str:
    return job.notifications.slack_signing_secret_env


def _error(status: int, code: str) -> Response:
    return as_json({"ok": False, "error": code}, status)


def _respond(ctx: RequestContext, jobs: list[Job], secret_names: set[str]) -> Response:
    secrets = {name: secret for name in secret_names if (secret := variable(name).strip())}
    if not secrets:
        return _error(500, "signing_secret_unconfigured")
    signers = {name for name, secret in secrets.items() if _is_signed(ctx, secret)}
    if not signers:
        return _error(401, "invalid_signature")
    try:
        payload = json.loads(ctx.form.get("payload", "") if ctx.body.startswith(b"payload=") else ctx.body)
    except (ValueError, RecursionError):
        return _error(400, "invalid_json")
    match payload:
        case {"type": "url_verification", "challenge": str(challenge)} if challenge:
            return as_json({"challenge": challenge})
        case {"type": "url_verification"}:
            return _error(400, "missing_challenge")
        case {"type": "event_callback" | "block_actions"}:
            try:
                return as_json(apply_event(ctx.server, [job for job in jobs if _secret_name(job) in signers], payload))
            except TimeoutError:
                return _error(503, "database_busy")
        case {"type": "app_rate_limited"}:
            logger.warning("Slack holds events back: the app has passed its rate limit.")
            return as_json(slack_actions.IGNORED)
    return _error(400, "unsupported_type" if isinstance(payload, dict) else "invalid_payload")


def _is_signed(ctx: RequestContext, secret: str) -> bool:
    timestamp = ctx.headers.get("x-slack-request-timestamp", "")
    return len(timestamp) < 20 and SignatureVerifier(secret).is_valid_request(ctx.body, ctx.headers)
