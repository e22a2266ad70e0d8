"""The list of the alerts that one person owns."""

import logging
from collections import Counter

from blink.alerts.transports.webhook import alert_json
from blink.errors import BlinkError
from blink.job.model import Job
from blink.model.alerts import Alert
from blink.store.alerts.records import owned_alerts
from blink.store.server.users import Role
from blink.web.context import RequestContext
from blink.web.paging import paged
from blink.web.routes.overview import invalid_files
from blink.web.routing import Access, Response, Routes, as_json

logger = logging.getLogger(__name__)

routes = Routes()


@routes.get("/dashboard/mine", Access.SIGNED_IN)
def mine(ctx: RequestContext) -> Response:
    owned, unreadable = list[tuple[Job, Alert]](), []
    for job in ctx.visible_jobs():
        try:
            owned += _owned(ctx, job)
        except BlinkError as error:
            logger.error("%s", error)
            unreadable.append(job)
    owners = Counter(alert.triage.owner for _, alert in owned)
    owner = _chosen_owner(ctx) or min(owners, default="")
    user = ctx.viewer.user
    leads_a_team = not user or user.global_admin or Role.JOB_ADMIN in user.roles.values()
    return ctx.page(
        "mine.html",
        owner=owner,
        owners=owners if leads_a_team else {},
        paging=paged(ctx, _of(owner, owned)),
        invalid=invalid_files(ctx, ctx.server.jobs().invalid),
        unreadable=unreadable,
    )


@routes.get("/api/alerts/mine", Access.SIGNED_IN)
def mine_as_json(ctx: RequestContext) -> Response:
    """List your `alerts` in all jobs, or those of `owner`."""
    owner, owned = _chosen_owner(ctx), [pair for job in ctx.visible_jobs() for pair in _owned(ctx, job)]
    alerts = [{"job_id": job.meta.job_id, **alert_json(job, alert)} for job, alert in _of(owner, owned)]
    return as_json({"owner": owner, "alerts": alerts})


def _chosen_owner(ctx: RequestContext) -> str:
    return ctx.query.get("owner") or (ctx.viewer.user.email if ctx.viewer.user else "")


def _owned(ctx: RequestContext, job: Job) -> list[tuple[Job, Alert]]:
    with ctx.server.stores.of(job).read() as db:
        return [(job, alert) for alert in owned_alerts(db)]


def _of(owner: str, owned: list[tuple[Job, Alert]]) -> list[tuple[Job, Alert]]:
    """Return one person's alerts, most urgent first."""
    return sorted((pair for pair in owned if pair[1].triage.owner == owner), key=lambda pair: pair[1].urgency)
