"""The webhook transport: signed JSON, posted to a URL."""

import hmac
import json
import time
import uuid
from base64 import b64encode
from datetime import datetime
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

from blink import __version__
from blink.alerts.destinations import SEND_TIMEOUT_SECONDS, DeliveryError, link_page, secret_in, unreachable, url_in
from blink.alerts.notifications import Announcement, Changes, JobNotification, Notification
from blink.job.model import Job, WebhookDestination
from blink.links.redact import redact
from blink.model.alerts import FOREVER, Alert, Event, EventType
from blink.store.alerts.outbox import Draft, Wait
from blink.store.db.job_store import JobStore
from blink.util.clock import now
from blink.util.tls import client_context

_MAX_ALERTS = 100  # in one request
_ABOUT_THE_BODY = (400, 413, 415, 422)


def _time(time: datetime | None) -> str | None:
    return "infinite" if time == FOREVER else time.isoformat(timespec="seconds") if time else None


def alert_json(job: Job, alert: Alert) -> dict[str, Any]:
    evidence = alert.evidence
    times = ("failing_since", "opened_at", "hold_until", "ignore_until", "resolved_at")
    facts = ("reason", "message", "http_status", "suggestion", "internal", "priority", "views", "source_count")
    return {
        "id": alert.id,
        "url": evidence.shown_url,
        "state": alert.state,
        "version": alert.version,
        "reopened": alert.reopened,
        "owner": alert.owner.name if alert.owner else None,
        **{name: _time(getattr(alert, name)) for name in times},
        "resolution": alert.resolution or None,
        "closed_as": alert.closed_as,
        **{name: getattr(evidence, name) for name in facts},
        "dead_host": evidence.dead_host or None,
        "sources": [source.as_json() for source in evidence.sources],
        "dashboard_url": link_page(job, alert.url),
    }


def event_json(event: Event) -> dict[str, Any]:
    actor = event.actor
    who = {"actor": actor.name if actor else None, "via": actor.via if actor else None}
    what = {
        "note": event.note,
        "until": _time(event.until),
        "assignee": event.assignee.name if event.assignee else None,
    }
    return {"type": event.kind, "at": _time(event.at), **who, **what}


def drafts_for(job: Job, destination: WebhookDestination, notification: Notification) -> list[Draft]:
    if isinstance(notification, Announcement):
        more = {"digest": notification.alerts[0].in_digest}
        return _in_parts(job, EventType.OPENED, [alert_json(job, alert) for alert in notification.alerts], more)
    if isinstance(notification, Changes):
        by_kind: dict[EventType, list[dict[str, Any]]] = {}
        for alert, event, _ in notification.changes:
            if event:
                by_kind.setdefault(event.kind, []).append(alert_json(job, alert) | {"event": event_json(event)})
        return [draft for kind, alerts in by_kind.items() for draft in _in_parts(job, kind, alerts, {})]
    if not isinstance(notification, JobNotification):
        return []
    return [
        _draft(
            job,
            notification.kind,
            {"headline": notification.headline, "detail": notification.detail, **notification.facts},
        )
    ]


def _in_parts(job: Job, kind: EventType, alerts: list[dict[str, Any]], more: dict[str, Any]) -> list[Draft]:
    starts = range(0, len(alerts), _MAX_ALERTS)
    return [_draft(job, f"alert.{kind}", {**more, "alerts": alerts[start : start + _MAX_ALERTS]}) for start in starts]


def _draft(job: Job, kind: str, data: dict[str, Any]) -> Draft:
    about = {"id": job.meta.job_id, "name": job.meta.name, "base_url": redact(job.target.base_url)}
    return Draft("json", None, {"id": str(uuid.uuid4()), "type": kind, "at": _time(now()), "job": about, **data})


class _NoRedirects(HTTPRedirectHandler):
    """Rejects redirects, which urllib would follow with a GET, so that the message would count as sent."""

    def redirect_request(self, *_: Any) -> None:
        return None


class WebhookSender:
    """Posts drafts to one webhook."""

    def __init__(self, job: Job, store: JobStore, destination: WebhookDestination) -> None:
        self._destination = destination

    def prepare(self, draft: Draft) -> None:
        self._request(draft)

    def send(self, draft: Draft) -> None:
        try:
            opener = build_opener(_NoRedirects, HTTPSHandler(context=client_context()))
            opener.open(self._request(draft), timeout=SEND_TIMEOUT_SECONDS).close()
        except HTTPError as error:
            with error:
                retry_after = error.headers["Retry-After"] if error.code in (429, 503) else None
                wait = Wait.REJECTED if error.code in _ABOUT_THE_BODY else Wait.BACKOFF
                raise DeliveryError(f"HTTP {error.code}", retry_after, wait) from None
        except (OSError, HTTPException, ValueError) as error:
            raise unreachable(error) from None

    def _request(self, draft: Draft) -> Request:
        body, sent_at = json.dumps(draft.body).encode(), str(int(time.time()))
        headers = {"Content-Type": "application/json", "User-Agent": f"blink/{__version__}"}
        headers["X-Blink-Timestamp"] = sent_at
        url = urlsplit(url_in(self._destination.url_env))
        login, _, host = url.netloc.rpartition("@")
        if login:
            headers["Authorization"] = f"Basic {b64encode(unquote(login).encode()).decode()}"
        if name := self._destination.secret_env:
            signature = hmac.new(secret_in(name).encode(), f"{sent_at}.".encode() + body, "sha256")
            headers["X-Blink-Signature"] = f"sha256={signature.hexdigest()}"
        return Request(url._replace(netloc=host).geturl(), body, headers)


def check_credentials(job: Job, destination: WebhookDestination) -> None:
    """Raise `NotConfiguredError` if the URL or the signing secret is missing."""
    url_in(destination.url_env)
    if destination.secret_env:
        secret_in(destination.secret_env)
