"""Give the alerts and the sections of someone who can no longer work on a job to someone who can."""

from collections.abc import Iterable, Sequence
from contextlib import closing

from blink.alerts import workflow
from blink.alerts.lifecycle import Action, ActionRequest
from blink.job.editable import ASSIGN, editable_values
from blink.job.editing import Edit, change_job
from blink.job.model import Job
from blink.model.alerts import Actor
from blink.reports.wording import counted
from blink.store.alerts.records import owned_alerts
from blink.store.db.pool import StorePool
from blink.store.server.users import Role, User
from blink.util.clock import now


def hand_over(email: str, everyone: Sequence[User], jobs: Iterable[Job], actor: Actor, wanted: str = "") -> list[str]:
    """Hand over what `email` owns in each job where they are no solver now. Returns a sentence for each such job.

    It goes to `wanted` if they are a solver there, or else to the actor, or else to an admin. With none, to nobody.
    """
    said = []
    with closing(StorePool()) as stores:
        for job in jobs:
            able = [user for user in everyone if user.has(Role.SOLVER, job.meta.job_id)]
            if any(user.email == email for user in able):
                continue
            admins = [user for user in able if user.has(Role.JOB_ADMIN, job.meta.job_id)]
            named = [user for name in (wanted, actor.name) for user in able if user.email == name]
            heir = next(iter(named or sorted(admins, key=lambda user: user.global_admin)), None)
            counts = _pass_alerts(job, stores, email, heir, actor), _pass_rules(job, email, heir, actor)
            if things := [
                counted(count, noun) for count, noun in zip(counts, ("alert", "section"), strict=True) if count
            ]:
                where = f"went to {heir.email}" if heir else "now have no owner"
                said.append(f"On {job.meta.name}, their {' and '.join(things)} {where}.")
    return said


def _pass_alerts(job: Job, stores: StorePool, email: str, heir: User | None, actor: Actor) -> int:
    store = stores.of(job)
    with store.read() as db:
        if not any(alert.owner and alert.owner.name == email for alert in owned_alerts(db)):
            return 0
    with store.write() as db:
        alerts = [alert for alert in owned_alerts(db) if alert.owner and alert.owner.name == email]
        if alerts and heir:
            assignee = Actor(heir.email, actor.via, heir.slack_id or "")
            workflow.assign(job, db, alerts, assignee, actor, now(), f"Taken over from {email}.")
        elif alerts:
            workflow.act(job, db, alerts, ActionRequest(Action.RELEASE, actor), now())
    return len(alerts)


def _pass_rules(job: Job, email: str, heir: User | None, actor: Actor) -> int:
    seen = editable_values(job)
    theirs = [rule for rule in seen[ASSIGN] if rule["to"].lower() == email]
    if theirs:
        rules = [rule for rule in seen[ASSIGN] if rule not in theirs]
        change_job(job, Edit(seen, {ASSIGN: rules + [rule | {"to": heir.email} for rule in theirs if heir]}), actor)
    return len(theirs)
