"""Turn notifications into drafts of mails. Each draft has one recipient, so a bad address holds up no other."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, TypedDict

from blink.alerts.destinations import link_page
from blink.alerts.notifications import Announcement, Assignment, Changes, Digest, Notification
from blink.job.model import EmailDestination, Job
from blink.model.alerts import Alert, Closure, EventType
from blink.reports.wording import counted
from blink.reports.work_list import editor_of
from blink.store.alerts.outbox import Draft
from blink.util.clock import now

NEWS, DIGEST, REPORT = "news", "digest", "report"
SECTIONS = ("assigned", "broken", "replaced", "still_broken", "fixed", "excluded")
ASSIGNED, BROKEN, REPLACED, STILL_BROKEN, FIXED, EXCLUDED = SECTIONS

_MAX_LINKS = 50  # in one section
_MAX_PAGES = 3


class Section(TypedDict):
    """The number of links of one kind, and the first of them."""

    count: int
    links: list[dict[str, Any]]


def drafts_for(job: Job, destination: EmailDestination, notification: Notification) -> list[Draft]:
    kind, recipients, notes = NEWS, destination.to, []
    groups: dict[str, Sequence[Alert]] = {}
    match notification:
        case Assignment(assignee, alerts, actor, note):
            recipients, groups = (assignee,), {ASSIGNED: alerts}
            by = f"Assigned by {actor.name}." if actor else "Assigned by one of the site's rules."
            notes.append({"headline": "", "detail": f"{by} {note}".strip()})
        case Digest() if destination.weekly_digest:
            kind, groups = DIGEST, {STILL_BROKEN: notification.active}
            notes = _digest_notes(notification)
        case Digest():
            return []
        case Announcement() | Changes() if not destination.after_runs:
            return []
        case Announcement():
            groups = {BROKEN: notification.alerts}
        case Changes():
            groups = _changed(notification)
        case _:
            notes.append({"headline": notification.headline, "detail": notification.detail})
    opened = groups.get(BROKEN, ())
    groups[BROKEN] = [alert for alert in opened if not alert.is_replaced]
    groups[REPLACED] = [alert for alert in opened if alert.is_replaced]
    sections = {name: _section(job, alerts) for name, alerts in groups.items() if alerts}
    if not (sections or notes):
        return []
    body = {"notes": notes, "sections": sections, "at": now().isoformat(), "all_to": list(recipients)}
    return [Draft(kind, None, {"to": to, **body}) for to in dict.fromkeys(recipients)]


def _changed(notification: Changes) -> dict[str, Sequence[Alert]]:
    """Pick what blink found out. What people did is no news to them."""
    names = {EventType.OPENED: BROKEN, EventType.RESOLVED: FIXED}
    names |= dict.fromkeys((EventType.HOLD_ENDED, EventType.IGNORE_ENDED), STILL_BROKEN)
    groups: dict[str, list[Alert]] = {}
    for alert, event, _ in notification.changes:
        if event and not event.actor and event.kind in names and not alert.ignore_until:
            name = EXCLUDED if alert.closed_as == Closure.EXCLUDED else names[event.kind]
            groups.setdefault(name, []).append(alert)
    return dict(groups)


def _digest_notes(digest: Digest) -> list[dict[str, str]]:
    week = f"Since {digest.since:%Y-%m-%d}, {counted(digest.broke, 'link')} broke and {digest.fixed:,} got fixed."
    checked = f"The site was last checked on {digest.checked_at:%Y-%m-%d}."
    problems = [{"headline": headline, "detail": detail} for headline, detail in digest.incidents]
    return [*problems, {"headline": "", "detail": f"{week} {checked}"}]


def _section(job: Job, alerts: Sequence[Alert]) -> Section:
    return {"count": len(alerts), "links": [_link(job, alert) for alert in alerts[:_MAX_LINKS]]}


def _link(job: Job, alert: Alert) -> dict[str, Any]:
    evidence = alert.evidence
    pages = evidence.sources[:_MAX_PAGES] if alert.active else ()
    return {
        "url": evidence.shown_url,
        "message": evidence.message if alert.active else alert.resolution,
        "suggestion": evidence.suggestion if alert.active else None,
        "owner": alert.owner.name if alert.owner and alert.active else None,
        "pages": [
            {"url": page.page, "title": page.title, "text": page.text, "edit_url": editor_of(job, page)}
            for page in pages
        ],
        "more_pages": evidence.source_count - len(pages) if alert.active else 0,
        "dashboard_url": link_page(job, alert.url),
    }


def merge(drafts: Iterable[Draft]) -> list[Draft]:
    """Join the drafts of one kind for each recipient, so that a run sends one mail."""
    bodies: dict[tuple[str, str], dict[str, Any]] = {}
    for kind, _, part in drafts:
        body = bodies.setdefault((kind, part["to"]), {**part, "notes": [], "sections": {}})
        body["notes"] += [note for note in part["notes"] if note not in body["notes"]]
        for name, section in part["sections"].items():
            joined = body["sections"].setdefault(name, Section(count=0, links=[]))
            joined["count"] += section["count"]
            joined["links"] = [*joined["links"], *section["links"]][:_MAX_LINKS]
    return [Draft(kind, None, body) for (kind, _), body in bodies.items()]


def readdressed(drafts: Iterable[Draft], recipients: Sequence[str]) -> list[Draft]:
    """Address the mails of people who were removed to those of `recipients` who were added since, once to each."""
    distinct = {json.dumps([kind, {**body, "to": ""}], sort_keys=True): (kind, body) for kind, _, body in drafts}
    return merge(
        Draft(kind, None, {**body, "to": to, "all_to": list(recipients)})
        for kind, body in distinct.values()
        for to in dict.fromkeys(recipients)
        if to not in body.get("all_to", recipients)
    )
