"""Assigning alerts, and the list of those that one person owns."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from blink.alerts import workflow
from blink.alerts.lifecycle import ActionError
from blink.alerts.transports.webhook import alert_json
from blink.auth.accounts import validate_email
from blink.errors import BlinkError, Refusal
from blink.job.model import Job
from blink.model.alerts import Actor, Alert
from blink.store.alerts.records import alerts_numbered, owned_alerts
from blink.store.server.users import Role
from blink.util.clock import now
from blink.web.alert_actions import refusal_for
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.paging import paged
from blink.web.routing import Access, Response, Routes, as_json, redirect

routes = Routes()


@routes.post("/dashboard/results/<job_id>/alerts/<int:number>/assign", Role.SOLVER)
def assign_by_form(ctx: RequestContext, number: int) -> Response:
    try:
        alert = _assign(ctx, number, {"owner": "", **ctx.form.to_dict()})
        ctx.flash(Flash(f"{alert.owner.name if alert.owner else 'Nobody'} now owns this alert."))
    except Refusal as refusal:
        ctx.flash(Flash(f"Nothing was changed. {refusal.message}", "bad"))
    return redirect(ctx.local_target(ctx.form.get("next", ""), f"/dashboard/results/{ctx.job.meta.job_id}/alerts"))


@routes.post("/api/results/jobs/<job_id>/alerts/<int:number>/assign", Role.SOLVER)
def assign_by_json(ctx: RequestContext, number: int) -> Response:
    """Assign an alert, given `{"to": "ada@example.org", "note": "…"}`."""
    return as_json({"ok": True, "alert": alert_json(ctx.job, _assign(ctx, number, ctx.json))})


def _assign(ctx: RequestContext, number: int, fields: Mapping[str, Any]) -> Alert:
    """Assign an alert. If `fields` has `owner`, that must still be its owner."""
    assignee, actor = _assignee(ctx, str(fields.get("to") or "")), ctx.actor
    try:
        with ctx.store.write() as db:
            alerts = alerts_numbered(db, [number])
            owner = alerts[0].owner.name if alerts and alerts[0].owner else ""
            if owner and "owner" in fields and owner not in (fields["owner"], assignee.name):
                raise Refusal(409, "alert_changed", f"Meanwhile this alert has gone to {owner}.")
            [alert] = workflow.assign(ctx.job, db, alerts, assignee, actor, now(), str(fields.get("note") or ""))
    except ActionError as refusal:
        raise refusal_for(refusal) from None
    ctx.server.alerts.wake()
    return alert


def _assignee(ctx: RequestContext, typed: str) -> Actor:
    try:
        email = validate_email(typed)
    except BlinkError as error:
        raise Refusal(400, "invalid_assignee", str(error)) from None
    if not ctx.server.sign_in.enabled:  # there are no users to choose from
        return Actor(email, "dashboard")
    if found := ctx.solvers().get(email):
        return found
    raise Refusal(400, "invalid_assignee", f"{email} is not a user with the solver role on this job.")


@routes.get("/dashboard/mine", Access.SIGNED_IN)
def mine(ctx: RequestContext) -> Response:
    owned = _owned(ctx)
    owners = Counter(alert.owner.name for _, alert in owned if alert.owner)
    owner = _chosen_owner(ctx) or min(owners, default="")
    return ctx.page("mine.html", owner=owner, owners=owners, paging=paged(ctx, _of(owner, owned)))


@routes.get("/api/alerts/mine", Access.SIGNED_IN)
def mine_as_json(ctx: RequestContext) -> Response:
    """List your `alerts` in all jobs, or those of `owner`."""
    owner = _chosen_owner(ctx)
    alerts = [{"job_id": job.meta.job_id, **alert_json(job, alert)} for job, alert in _of(owner, _owned(ctx))]
    return as_json({"owner": owner, "alerts": alerts})


def _chosen_owner(ctx: RequestContext) -> str:
    return ctx.query.get("owner") or (ctx.viewer.user.email if ctx.viewer.user else "")


def _owned(ctx: RequestContext) -> list[tuple[Job, Alert]]:
    """Return the alerts that have an owner in all the jobs that the viewer may see, most urgent first."""
    found = []
    for job in ctx.visible_jobs():
        with ctx.server.stores.of(job).read() as db:
            found += [(job, alert) for alert in owned_alerts(db)]
    return sorted(found, key=lambda pair: pair[1].urgency)


def _of(owner: str, owned: list[tuple[Job, Alert]]) -> list[tuple[Job, Alert]]:
    return [(job, alert) for job, alert in owned if alert.owner and alert.owner.name == owner]
