"""Alerts on the dashboard and in the API: the list, and the actions."""

from collections.abc import Collection, Mapping
from datetime import timedelta
from typing import Any, NamedTuple

from blink.alerts.backlog import backlogs
from blink.alerts.credentials import remedy_for
from blink.alerts.destinations import limits_of
from blink.alerts.lifecycle import Limits
from blink.alerts.transports.webhook import alert_json, event_json
from blink.alerts.wording import INCIDENT_TITLES, describe_event, describe_state
from blink.errors import Refusal
from blink.job.model import Job
from blink.model.alerts import Alert, Event, EventType, State
from blink.model.pages import Source
from blink.store.alerts.incidents import open_incidents
from blink.store.alerts.records import (
    ACTIVE,
    alert_subjects,
    alerts_numbered,
    alerts_on,
    audit_trail,
    last_events,
    matching_alerts,
    state_counts,
)
from blink.store.db.job_db import JobDb
from blink.store.db.urls import url_numbers
from blink.store.queries.snapshots import SiteState
from blink.store.queries.text_search import links_with_text, matching_sources, status_matches
from blink.store.server.users import Role
from blink.util.clock import now
from blink.web.alert_actions import ASSIGN, Acted, act, parse_selection, selection_of
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.paging import paged
from blink.web.params import search_text
from blink.web.routing import Response, Routes, as_json, redirect
from blink.web.templating import templates

routes = Routes()

_FILTERS = {"active": ACTIVE, **{state.value: (state,) for state in State}, "all": tuple(State)}
_ALERTS_PER_RESPONSE = 500
_FIXED_SHOWN, _FIXED_SHOWN_FOR = 10, timedelta(minutes=2)


class Panel(NamedTuple):
    alert: Alert
    trail: list[Event]
    limits: Limits


def alert_panel(job: Job, db: JobDb, url: str) -> Panel | None:
    """Collect what `alert_parts.html` shows about a link's alert."""
    alert = alerts_on(db, [url]).get(url)
    return Panel(alert, audit_trail(db, url), limits_of(job)) if alert else None


templates.filters.update(describe_state=describe_state, describe_event=describe_event, remedy=remedy_for)


def _chosen_state(ctx: RequestContext) -> str:
    if (state := ctx.query.get("state", "active")) not in _FILTERS:
        raise Refusal(400, "invalid_state", f"The state is one of {', '.join(_FILTERS)}.")
    return state


def _found(ctx: RequestContext, db: JobDb) -> set[int] | None:
    """Return the ids of the alerts in any state that match the request's search, or None if it has none."""
    if not (search := search_text(ctx)):
        return None
    subjects = list(alert_subjects(db, matching_alerts(db, tuple(State))))
    found = links_with_text(SiteState(db, with_ignores=False), {link for _, link, _ in subjects}, search)
    return {number for number, link, status in subjects if link in found or status_matches(status, search)}


def _listed(ctx: RequestContext, db: JobDb, found: Collection[int] | None) -> list[int]:
    """Return the ids of the alerts in the request's state, among those that its search has found."""
    numbers = matching_alerts(db, _FILTERS[_chosen_state(ctx)])
    return numbers if found is None else [number for number in numbers if number in found]


def _matched_places(ctx: RequestContext, db: JobDb, alerts: list[Alert]) -> dict[str, Source]:
    """Return, by link, the place whose page or text the request's search has found."""
    if not (search := search_text(ctx)):
        return {}
    numbers = url_numbers(db, [alert.url for alert in alerts])
    found = matching_sources(SiteState(db, with_ignores=False), numbers.values(), search)
    return {url: found[number] for url, number in numbers.items() if number in found}


def _retest_results(db: JobDb, alerts: list[Alert]) -> dict[int, Event]:
    """Return, by alert id, the retests that are the last thing to have happened to their alert."""
    last = last_events(db, [alert.id for alert in alerts if alert.active])
    return {number: event for number, event in last.items() if event.kind is EventType.RETEST_COMPLETED}


def _just_fixed(db: JobDb) -> list[Alert]:
    """Return the alerts that a retest has just closed, which would otherwise leave the list with no word."""
    latest = alerts_numbered(db, matching_alerts(db, (State.RESOLVED,))[:_FIXED_SHOWN])
    recent = (alert for alert in latest if alert.resolved_at and now() - alert.resolved_at < _FIXED_SHOWN_FOR)
    trails = ((alert, [event.kind for event in audit_trail(db, alert.url)[-2:]]) for alert in recent)
    return [alert for alert, kinds in trails if kinds == [EventType.RETEST_ENQUEUED, EventType.RESOLVED]]


@routes.get("/dashboard/results/<job_id>/alerts", Role.WATCHER)
def page(ctx: RequestContext) -> Response:
    state = _chosen_state(ctx)
    with ctx.read() as db:
        found = _found(ctx, db)
        paging, counts = paged(ctx, numbers := _listed(ctx, db, found)), state_counts(db, found)
        has_more = len(numbers) > len(paging.items) and state not in ("resolved", "all")
        whole_list = selection_of(db, numbers) if has_more and ctx.viewer.can(Role.SOLVER, ctx.job.meta.job_id) else ""
        alerts = alerts_numbered(db, paging.items)
        retests, matched = _retest_results(db, alerts), _matched_places(ctx, db, alerts)
        fixed = _just_fixed(db) if state != State.RESOLVED else []
        incidents = [(INCIDENT_TITLES[incident.subject], incident) for incident in open_incidents(db).values()]
        undelivered = backlogs(ctx.job, db)
    totals = {name: sum(counts[each] for each in states) for name, states in _FILTERS.items() if name != "all"}
    listed: dict[str, Any] = {"state": state, "totals": totals, "paging": paging, "alerts": alerts}
    listed |= {"retests": retests, "fixed": fixed, "whole_list": whole_list, "matched": matched}
    return ctx.page("alerts.html", incidents=incidents, backlogs=undelivered, limits=limits_of(ctx.job), **listed)


@routes.post("/dashboard/results/<job_id>/alerts/<int:number>", Role.SOLVER)
def act_by_form(ctx: RequestContext, number: int) -> Response:
    # The alert's own form shows whose it is.
    seen = ctx.form.get("seen", "")
    return _act_and_return(ctx, {number: seen}, overrule=bool(seen))


@routes.post("/dashboard/results/<job_id>/alerts", Role.SOLVER)
def act_on_many_by_form(ctx: RequestContext) -> Response:
    seen = parse_selection([*ctx.form.getlist("all"), *ctx.form.getlist("alert")])
    return _act_and_return(ctx, seen, overrule="overrule" in ctx.form)


def _act_and_return(ctx: RequestContext, seen: Mapping[int, str], overrule: bool) -> Response:
    """Apply a form's action, and redirect to the form's page, which shows the result."""
    try:
        if not seen:
            raise Refusal(400, "nothing_selected", "Select some links first.")
        ctx.flash(act(ctx, seen, ctx.form, overrule).flash(ctx.job.target.base_url))
    except Refusal as refusal:
        ctx.flash(Flash(f"Nothing was changed. {refusal.message}", "bad"))
    return redirect(ctx.local_target(ctx.form.get("next", ""), f"/dashboard/results/{ctx.job.meta.job_id}/alerts"))


@routes.get("/api/results/jobs/<job_id>/alerts", Role.WATCHER)
def listing(ctx: RequestContext) -> Response:
    """List the `alerts`, most urgent first, and their `total`. `page` picks the next 500.

    `state` is `active` (the default), `all` or one state, and `q` searches.
    """
    with ctx.read() as db:
        numbers = _listed(ctx, db, _found(ctx, db))
        start = ((ctx.number("page") or 1) - 1) * _ALERTS_PER_RESPONSE
        end = start + _ALERTS_PER_RESPONSE
        alerts = [alert_json(ctx.job, alert) for alert in alerts_numbered(db, numbers[start:end])]
    about = {"job_id": ctx.job.meta.job_id, "total": len(numbers), "truncated": end < len(numbers)}
    return as_json(about | {"alerts": alerts})


@routes.get("/api/results/jobs/<job_id>/alerts/<int:number>", Role.WATCHER)
def one(ctx: RequestContext, number: int) -> Response:
    """Give one alert, with its link's `events`."""
    with ctx.read() as db:
        for alert in alerts_numbered(db, [number]):
            return as_json(alert_json(ctx.job, alert) | {"events": list(map(event_json, audit_trail(db, alert.url)))})
    raise Refusal(404, "unknown_alert")


@routes.post("/api/results/jobs/<job_id>/alerts/<int:number>", Role.SOLVER)
def act_by_json(ctx: RequestContext, number: int) -> Response:
    """Apply `{"action": "on_hold", "length": "14d", "note": "…", "version": "…"}` to an alert."""
    return _act_on_one(ctx, number, ctx.json)


@routes.post("/api/results/jobs/<job_id>/alerts/<int:number>/assign", Role.SOLVER)
def assign_by_json(ctx: RequestContext, number: int) -> Response:
    """Assign an alert, given `{"to": "ada@example.org", "note": "…", "version": "…"}`."""
    return _act_on_one(ctx, number, ctx.json | {"action": ASSIGN})


def _act_on_one(ctx: RequestContext, number: int, fields: Mapping[str, Any]) -> Response:
    seen = str(fields.get("version") or "")
    acted = act(ctx, {number: seen}, fields, overrule=bool(seen) or fields.get("overrule") is True)
    return _outcome(ctx, acted, {"alert": alert_json(ctx.job, acted.alerts[0])} if acted.alerts else {})


@routes.post("/api/results/jobs/<job_id>/alerts", Role.SOLVER)
def act_on_many_by_json(ctx: RequestContext) -> Response:
    """Apply an action, or `assign`, to each alert in `"ids": [1, 2]`, as seen in `"versions": {"1": "…"}`.

    `unchanged` lists those that it left.
    """
    ids, versions = ctx.json.get("ids"), ctx.json.get("versions", {})
    if not (isinstance(ids, list) and all(type(each) is int and 0 < each < 10**9 for each in ids)):
        raise Refusal(400, "invalid_ids")
    if not isinstance(versions, dict):
        raise Refusal(400, "invalid_versions")
    seen = {number: str(versions.get(str(number)) or "") for number in ids}
    acted = act(ctx, seen, ctx.json, overrule=ctx.json.get("overrule") is True)
    unchanged = sorted(set(ids) - {alert.id for alert in acted.alerts})
    alerts = [alert_json(ctx.job, alert) for alert in acted.alerts]
    return _outcome(ctx, acted, {"alerts": alerts, "unchanged": unchanged})


def _outcome(ctx: RequestContext, acted: Acted, content: dict[str, Any]) -> Response:
    """Answer with `content` and the conflicts. It is an error if they left nothing to act on."""
    content = content | {"conflicts": [alert_json(ctx.job, each.alert) for each in acted.left]}
    if acted.alerts:
        return as_json({"ok": True} | content)
    code = "alert_changed" if any(each.alert.active for each in acted.left) else "already_resolved"
    return as_json({"ok": False, "error": code} | content, 409)
