"""Signing in and out, and setting a password by a one-time link."""

import logging
import secrets
import threading

from blink.auth.accounts import (
    SESSION_LIFETIME,
    UnprovenEmailError,
    normalize_email,
    password_link,
    same_secret,
    send_link,
)
from blink.auth.google import GoogleSignIn, LoginSecrets
from blink.errors import BlinkError, Refusal
from blink.reports.wording import printable
from blink.store.server.users import CredentialKind, User
from blink.util.mail import Smtp
from blink.web.context import SESSION_COOKIE, RequestContext, Viewer
from blink.web.routing import Access, Response, Routes, redirect
from blink.web.server import Server

logger = logging.getLogger(__name__)

routes = Routes()

_GOOGLE_COOKIE = "blink_google"
_GOOGLE_SECONDS = 600
_EMAIL_COOKIE = "blink_email"
_EMAIL_SECONDS = 60


def sign_in_as(ctx: RequestContext, user: User | None, target: str = "") -> Response:
    accounts = ctx.server.accounts
    if user and user.disabled:
        return _back(ctx, "disabled", target)
    if not user or not (session := accounts.start_session(user)):
        logger.warning("A sign-in from %s failed.", printable(ctx.client[:100]))
        return _back(ctx, "invalid", target)
    if earlier := ctx.cookies.get(SESSION_COOKIE):
        accounts.end_session(earlier)
    ctx.set_cookie(SESSION_COOKIE, session, int(SESSION_LIFETIME.total_seconds()))
    wanted = ctx.local_target(target)
    return redirect(ctx.url(Viewer(user).home) if wanted == ctx.url("/dashboard") else wanted)


def _back(ctx: RequestContext, error: str, target: str) -> Response:
    if email := ctx.form.get("email", "")[:254]:
        ctx.set_cookie(_EMAIL_COOKIE, email, _EMAIL_SECONDS)  # in the address, it would reach logs
    return redirect(ctx.url("/auth/login", error=error, next=target and ctx.local_target(target)))


@routes.get("/auth/login", Access.PUBLIC)
def login_form(ctx: RequestContext) -> Response:
    email = ctx.cookies.get(_EMAIL_COOKIE, "") if "error" in ctx.query else ""
    return ctx.page("login.html", settings=ctx.server.sign_in, email=email)


@routes.post("/auth/login", Access.PUBLIC)
def login(ctx: RequestContext) -> Response:
    server, email, target = ctx.server, normalize_email(ctx.form.get("email", "")), ctx.form.get("next", "")
    if not server.sign_in.passwords:
        return _back(ctx, "disabled", target)
    if not server.attempts.allow(ctx.client, email):
        return _back(ctx, "rate", target)
    user = server.accounts.with_password(email, ctx.form.get("password", ""))
    if user and not user.disabled:
        server.attempts.succeeded(ctx.client, email)
    return sign_in_as(ctx, user, target)


@routes.get("/auth/logout", Access.PUBLIC)
def logout_by_link(ctx: RequestContext) -> Response:
    """Sign out. A link from another site only leads to a confirmation page."""
    if ctx.headers.get("sec-fetch-site", "none") not in ("none", "same-origin"):
        return ctx.page("logout.html")
    return logout(ctx)


@routes.post("/auth/logout", Access.PUBLIC)
def logout(ctx: RequestContext) -> Response:
    if session := ctx.cookies.get(SESSION_COOKIE):
        ctx.server.accounts.end_session(session)
    ctx.set_cookie(SESSION_COOKIE, "", 0)
    return redirect(ctx.url("/auth/login"))


def _link_holder(ctx: RequestContext, token: str) -> User | None:
    if not ctx.server.sign_in.passwords and ctx.server.sign_in.enabled:
        raise Refusal(400, "passwords_off", "This server takes no passwords. Sign in with Google.")
    return ctx.server.accounts.holder(CredentialKind.LINK, token)


@routes.get("/auth/set-password", Access.PUBLIC)
def password_form(ctx: RequestContext) -> Response:
    token = ctx.query.get("token", "")
    if not (user := _link_holder(ctx, token)):
        return ctx.page("dead_link.html", 400)
    return ctx.page("set_password.html", token=token, user=user, error="")


@routes.post("/auth/set-password", Access.PUBLIC)
def set_password(ctx: RequestContext) -> Response:
    token = ctx.form.get("token", "")
    user = _link_holder(ctx, token)
    try:
        changed = user and ctx.server.accounts.set_password(user, ctx.form.get("password", ""), link=token)
    except BlinkError as error:
        return ctx.page("set_password.html", 400, token=token, user=user, error=str(error))
    return sign_in_as(ctx, changed) if changed else ctx.page("dead_link.html", 400)


def _smtp(ctx: RequestContext) -> Smtp:
    if not (ctx.server.sign_in.passwords and ctx.server.sign_in.smtp):
        raise Refusal(404, "not_found", "This server sends no mail. Ask its admin for a link.")
    return ctx.server.sign_in.smtp


@routes.get("/auth/forgot", Access.PUBLIC)
def forgot_form(ctx: RequestContext) -> Response:
    _smtp(ctx)
    return ctx.page("forgot.html", sent=ctx.switch("sent"))


@routes.post("/auth/forgot", Access.PUBLIC)
def forgot(ctx: RequestContext) -> Response:
    """Mail a reset link. The response, and its timing, are the same whether or not the user exists."""
    smtp, email = _smtp(ctx), normalize_email(ctx.form.get("email", ""))
    if not ctx.server.resets.allow(ctx.client, email):
        raise Refusal(429, "too_many_requests", "Too many links were requested. Try again later.")
    threading.Thread(target=_mail_link, args=(ctx.server, smtp, email), daemon=True).start()
    return redirect(ctx.url("/auth/forgot", sent=1))


def _mail_link(server: Server, smtp: Smtp, email: str) -> None:
    try:
        user = server.accounts.find(email=email)
        # A password would let someone who signs in with Google outlast their Google account.
        if user and not user.disabled and (user.password_hash or not user.google_id):
            link = password_link(server.sign_in, server.accounts.new_link(user))
            send_link(smtp, user.email, link, first=not user.password_hash)
    except BlinkError as error:
        logger.error("%s", error)


def _google(ctx: RequestContext) -> GoogleSignIn:
    if not ctx.server.google:
        raise Refusal(404, "not_found", "Google sign-in is off.")
    return ctx.server.google


@routes.get("/auth/google/start", Access.PUBLIC)
def google_start(ctx: RequestContext) -> Response:
    google, seed = _google(ctx), secrets.token_hex(32)
    ctx.set_cookie(_GOOGLE_COOKIE, seed + ctx.local_target(ctx.query.get("next", "")[:2000]), _GOOGLE_SECONDS)
    return redirect(google.start_url(LoginSecrets.of(ctx.server.secret, seed)))


@routes.get("/auth/google/callback", Access.PUBLIC)
def google_callback(ctx: RequestContext) -> Response:
    google, code = _google(ctx), ctx.query.get("code")
    seed, slash, target = ctx.cookies.get(_GOOGLE_COOKIE, "").partition("/")
    attempt = LoginSecrets.of(ctx.server.secret, seed)
    if not (seed and code and same_secret(ctx.query.get("state", ""), attempt.state)):
        raise Refusal(400, "invalid_state", "The sign-in was cancelled, took too long, or began in another browser.")
    ctx.set_cookie(_GOOGLE_COOKIE, "", 0)
    try:
        user = ctx.server.accounts.with_google(*google.identify(code, attempt))
    except BlinkError as error:
        logger.warning("Google sign-in: %s", printable(str(error)))
        if isinstance(error, UnprovenEmailError):
            return _back(ctx, "unproven", slash + target)
        user = None
    return sign_in_as(ctx, user, slash + target)
