"""Decides whether a request may reach its route."""

import re
from contextlib import suppress
from ipaddress import ip_address

from blink.auth.accounts import same_secret
from blink.errors import Refusal
from blink.store.server.users import CredentialKind, Role
from blink.web.context import SESSION_COOKIE, RequestContext, Viewer
from blink.web.routing import Access, Route

_FORWARDING = ("forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip")
_ONLY_LOCAL = (
    "This dashboard has no sign-in, so it responds only on its own machine, at 127.0.0.1 or localhost. "
    "Set sign-in up, or start it with --public-dashboard."
)


def authorize(ctx: RequestContext, route: Route, job_id: str | None) -> None:
    """Set `ctx.viewer` and `ctx.job`, or raise a `Refusal`."""
    if route.access is Access.WEBHOOK:
        return
    writes = route.method != "GET"
    if route.access is not Access.PUBLIC:
        ctx.viewer = viewer = _identify(ctx)
        if (route.access is Access.GLOBAL_ADMIN and not viewer.is_admin) or (writes and viewer.read_only):
            raise Refusal(403, "forbidden", "You are not allowed to do this.")
    if isinstance(route.access, Role):
        assert job_id is not None
        # Before the look-up, so that nobody learns which jobs there are.
        if not ctx.viewer.can(route.access, job_id):
            raise Refusal(403, "forbidden", f"This needs the {route.access.replace('_', ' ')} role on the job.")
        if not (job := ctx.server.jobs().valid.get(job_id)):
            raise Refusal(404, "job_not_found", "There is no such job, or its file is invalid.")
        ctx.job = job
    if writes:
        _check_csrf(ctx)


def _identify(ctx: RequestContext) -> Viewer:
    server = ctx.server
    if not server.sign_in.enabled:
        local = _is_local(ctx)
        if not local and not server.options.public_dashboard:
            raise Refusal(403, "forbidden", _ONLY_LOCAL)
        return Viewer(read_only=not local)
    scheme, _, token = ctx.headers.get("authorization", "").partition(" ")
    if by_token := scheme.lower() == "bearer":
        user = server.accounts.holder(CredentialKind.TOKEN, token.strip())
    else:
        user = server.accounts.holder(CredentialKind.SESSION, ctx.cookies.get(SESSION_COOKIE, ""))
    if not user:
        raise Refusal(401, "authentication_required")
    return Viewer(user, by_token=by_token)


def _is_local(ctx: RequestContext) -> bool:
    """Return whether a request comes from this machine.

    A local proxy must not make remote clients look local, nor must a foreign name that resolves to 127.0.0.1.
    """
    # Left as it comes, nginx adds no header; but it speaks HTTP/1.0, which no browser does.
    proxied = ctx.protocol == "HTTP/1.0" or any(name in ctx.headers for name in _FORWARDING)
    if proxied and not (ctx.through_trusted_proxy and "x-forwarded-for" in ctx.headers):
        return False
    hosts = (ctx.headers.get("host", ""), ctx.headers.get("x-forwarded-host", "localhost"))
    return _is_loopback(ctx.client) and all(map(_is_local_name, hosts))


def _is_local_name(host: str) -> bool:
    name = re.sub(r":\d+$", "", host.lower()).strip("[]").removesuffix(".")
    return name == "localhost" or name.endswith(".localhost") or _is_loopback(name)


def _is_loopback(written: str) -> bool:
    with suppress(ValueError):
        return ip_address(written.removeprefix("::ffff:")).is_loopback
    return False


def _check_csrf(ctx: RequestContext) -> None:
    """Reject a cross-site write. Another site can make a browser post a form, but not add a token or send JSON."""
    viewer: Viewer | None = getattr(ctx, "viewer", None)
    if ctx.headers.get("sec-fetch-site", "none") in ("none", "same-origin"):
        sends_json = ctx.headers.get("content-type", "").startswith("application/json")
        if viewer and (viewer.by_token or (viewer.user is None and sends_json)):
            return
        if same_secret(ctx.headers.get("x-csrf-token") or ctx.form.get("csrf_token", ""), ctx.csrf_token):
            return
        if not viewer and same_secret(ctx.form.get("browser_token", ""), ctx.browser_token):
            return
    raise Refusal(403, "csrf_failed", "The form is out of date, or came from another site. Reload it and try again.")
