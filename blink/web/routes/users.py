"""Invite users and set their roles."""

import logging
from collections.abc import Iterable, Mapping
from typing import Any

from blink.auth.accounts import password_link, send_link, validate_email
from blink.auth.hand_over import hand_over
from blink.errors import BlinkError, Refusal
from blink.job.merge import merge
from blink.store.server import users
from blink.store.server.users import CredentialKind, Role, User
from blink.web.alert_actions import digest
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.routing import Access, Response, Routes, redirect
from blink.web.settings_form import shown_in

logger = logging.getLogger(__name__)

routes = Routes()

_USERS = "/dashboard/admin/users"
_GLOBAL_ADMIN = "global_admin"


def _everyone(ctx: RequestContext) -> list[User]:
    ctx.viewer.must_administer()
    with ctx.server.accounts.database.read() as db:
        return users.all_users(db)


def _user(ctx: RequestContext, number: int) -> User:
    for user in _everyone(ctx):
        if user.id == number:
            return user
    raise Refusal(404, "user_not_found", "There is no such user.")


def _version(user: User) -> str:
    return digest((user.email, user.global_admin, user.disabled, *user.roles.items()))


def _is_viewer(ctx: RequestContext, user: User) -> bool:
    return ctx.viewer.user is not None and ctx.viewer.user.id == user.id


def _list_page(ctx: RequestContext, status: int = 200, mistakes: Mapping[str, str] | None = None) -> Response:
    sites = [(job.meta.job_id, job.meta.name) for job in ctx.visible_jobs()]
    return ctx.page("users.html", status, users=_everyone(ctx), sites=sites, mistakes=mistakes or {})


@routes.get(_USERS, Access.GLOBAL_ADMIN)
def user_list(ctx: RequestContext) -> Response:
    return _list_page(ctx)


@routes.post(_USERS, Access.GLOBAL_ADMIN)
def invite(ctx: RequestContext) -> Response:
    role, job_id = ctx.form.get("role", ""), ctx.form.get("job", "")
    if role not in (_GLOBAL_ADMIN, "") and (role not in list(Role) or job_id not in ctx.server.jobs().valid):
        return _list_page(ctx, 400, {"job": "Choose the site on which they have that role."})
    try:
        email = validate_email(ctx.form.get("email", ""))
    except BlinkError as error:
        return _list_page(ctx, 400, {"email": str(error)})
    with ctx.server.accounts.database.write() as db:
        user = None if users.find_user(db, email=email) else users.add_user(db, email, role == _GLOBAL_ADMIN)
        if user and role in list(Role):
            users.set_role(db, user, job_id, Role(role))
    if not user:
        return _list_page(ctx, 400, {"email": f"{email} is a user already."})
    logger.info("%s invited %s.", ctx.actor.name, email)
    ctx.flash(_hand_out_link(ctx, user))
    return redirect(ctx.url(_USERS))


def _invitation(ctx: RequestContext, user: User) -> str:
    """Say who has asked a new user in, and for which sites."""
    if user.password_hash:
        return ""
    held = (ctx.server.accounts.find(id=user.id) or user).roles
    names = ", ".join(job.meta.name for job in ctx.visible_jobs() if job.meta.job_id in held)
    sender = ctx.viewer.user.email if ctx.viewer.user else "Its admin"
    return f"{sender} has invited you" + (f" to look after the links of {names}." if names else ".")


def _hand_out_link(ctx: RequestContext, user: User) -> Flash:
    """Mail a link to set a password, or else give it to the admin to pass on."""
    settings, failure = ctx.server.sign_in, ""
    if settings.enabled and not settings.passwords:
        return Flash(f"{user.email} can now sign in at this address:", secret=f"{settings.public_url}/auth/login")
    link = password_link(settings, ctx.server.accounts.new_link(user))
    if settings.smtp:
        try:
            send_link(settings.smtp, user.email, link, not user.password_hash, _invitation(ctx, user))
        except BlinkError as error:
            failure = f"The server {error}. "
        else:
            return Flash(f"A link with which to choose a password was sent to {user.email}.")
    advice = f"Give {user.email} this link, with which to choose a password. It works once, within 72 hours."
    return Flash(failure + advice, "warn" if failure else "good", link)


@routes.get(f"{_USERS}/<int:number>", Access.GLOBAL_ADMIN)
def user_page(ctx: RequestContext, number: int) -> Response:
    user, jobs = _user(ctx, number), ctx.visible_jobs()
    others = [each.email for each in _everyone(ctx) if each.id != user.id and not each.disabled]
    about: dict[str, Any] = {
        "seen": _version(user),
        "rights": _rights(user, [job.meta.job_id for job in jobs]),
        "others": others,
    }
    return ctx.page("user.html", user=user, own=_is_viewer(ctx, user), jobs=jobs, mistakes={}, **about)


def _rights(user: User, job_ids: Iterable[str]) -> dict[str, Any]:
    """Return a user's rights as the fields of their form."""
    return {
        _GLOBAL_ADMIN: user.global_admin,
        **{f"role:{job_id}": str(user.roles.get(job_id, "none")) for job_id in job_ids},
    }


def _changed_rights(ctx: RequestContext, user: User) -> dict[str, Any]:
    """Return the rights that the form changes. What others have changed meanwhile stays."""
    current = _rights(user, (job_id for job_id in ctx.server.jobs().valid if f"role:{job_id}" in ctx.form))
    wanted = {name: ctx.form.get(name) for name in current} | {_GLOBAL_ADMIN: _GLOBAL_ADMIN in ctx.form}
    changes, clashes = merge(
        current if ctx.form.get("seen") == _version(user) else shown_in(ctx, current), wanted, current
    )
    if clashes:
        theirs = ", ".join(f"{name.removeprefix('role:')} to {role}" for name, role in clashes.items())
        raise Refusal(
            409, "user_changed", f"Meanwhile someone else has set this user's role on {theirs}. Nothing was saved."
        )
    return changes


@routes.post(f"{_USERS}/<int:number>", Access.GLOBAL_ADMIN)
def change_user(ctx: RequestContext, number: int) -> Response:
    action, form = ctx.form.get("action", ""), ctx.form
    with ctx.server.accounts.database.write() as db:
        if not (user := users.find_user(db, id=number)):
            raise Refusal(404, "user_not_found", "There is no such user.")
        if form.get("seen") != _version(user) and not (action == "save" and "shown" in form):
            raise Refusal(409, "user_changed", "Someone else has changed this user. Reload the page.")
        # An admin who cannot lock themselves out leaves the server with an admin.
        own = _is_viewer(ctx, user)
        if action == "save":
            for name, value in _changed_rights(ctx, user).items():
                if name == _GLOBAL_ADMIN:
                    users.change_user(db, user, global_admin=own or value)
                else:
                    users.set_role(db, user, name.removeprefix("role:"), Role(value) if value in list(Role) else None)
        elif action in ("disable", "enable") and not own:
            users.change_user(db, user, disabled=action == "disable")
            users.end_credentials(db, user, CredentialKind.SESSION, CredentialKind.LINK)
        elif action == "delete" and not own and "confirmed" in form:
            users.delete_user(db, user)
        elif action != "link" or user.disabled:
            raise Refusal(400, "invalid_action", "That cannot be done to this user.")
    logger.info("%s changed the user %s: %s.", ctx.actor.name, user.email, action)
    if action == "link":
        ctx.flash(_hand_out_link(ctx, user))
    else:
        said = hand_over(user.email, _everyone(ctx), ctx.visible_jobs(), ctx.actor, form.get("heir", ""))
        ctx.server.alerts.wake()
        ctx.flash(Flash(" ".join([f"{action.capitalize()}d {user.email}.", *said]), "warn" if said else "good"))
    return redirect(ctx.url(_USERS))
