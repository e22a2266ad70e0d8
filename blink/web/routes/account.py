"""A user's own account: their roles, password and API tokens."""

from typing import Any

from blink.errors import BlinkError, Refusal
from blink.store.server import users
from blink.store.server.users import User
from blink.web.context import RequestContext
from blink.web.flash import Flash
from blink.web.routes.sign_in import sign_in_as
from blink.web.routing import Access, Response, Routes, redirect

routes = Routes()

_ACCOUNT = "/dashboard/account"
_TOKEN_DAYS = {"30": 30, "90": 90, "365": 365}


def _user(ctx: RequestContext) -> User:
    if not ctx.viewer.user:
        raise Refusal(404, "not_found", "Sign-in is off, so there are no accounts.")
    if ctx.viewer.by_token:
        raise Refusal(403, "forbidden", "A token cannot manage its account.")
    return ctx.viewer.user


def _page(ctx: RequestContext, status: int = 200, **values: Any) -> Response:
    user = _user(ctx)
    with ctx.server.accounts.database.read() as db:
        return ctx.page("account.html", status, user=user, tokens=users.tokens_of(db, user), **values)


@routes.get(_ACCOUNT, Access.SIGNED_IN)
def account(ctx: RequestContext) -> Response:
    return _page(ctx)


@routes.post(f"{_ACCOUNT}/password", Access.SIGNED_IN)
def change_password(ctx: RequestContext) -> Response:
    server, user = ctx.server, _user(ctx)
    if not server.attempts.allow(ctx.client, user.email):
        return _page(ctx, 429, error="too many attempts. Try again later.")
    if not server.accounts.with_password(user.email, ctx.form.get("current", "")):
        return _page(ctx, 400, error="that is not your current password.")
    server.attempts.succeeded(ctx.client, user.email)
    try:
        changed = server.accounts.set_password(user, ctx.form.get("password", ""))
    except BlinkError as error:
        return _page(ctx, 400, error=str(error))
    return sign_in_as(ctx, changed, ctx.url(_ACCOUNT, changed=1))


@routes.post(f"{_ACCOUNT}/tokens", Access.SIGNED_IN)
def add_token(ctx: RequestContext) -> Response:
    name, days = ctx.form.get("name", ""), _TOKEN_DAYS.get(ctx.form.get("days", ""))
    try:
        token = ctx.server.accounts.new_token(_user(ctx), name, days)
    except BlinkError as error:
        return _page(ctx, 400, error=str(error))
    ctx.flash(Flash("Copy this token now. It is not shown again.", secret=token))
    return redirect(ctx.url(_ACCOUNT))


@routes.post(f"{_ACCOUNT}/tokens/<int:number>/revoke", Access.SIGNED_IN)
def revoke_token(ctx: RequestContext, number: int) -> Response:
    user = _user(ctx)
    with ctx.server.accounts.database.write() as db:
        names = {token.id: token.name for token in users.tokens_of(db, user)}
        users.end_token(db, user, number)
    said = f"The token “{names[number]}” no longer works." if number in names else "That token had ended already."
    ctx.flash(Flash(said))
    return redirect(ctx.url(_ACCOUNT))
