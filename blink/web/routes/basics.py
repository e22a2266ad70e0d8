"""The routes that need no sign-in: health, and the pages' own files."""

from blink.errors import Refusal
from blink.store.server.users import CredentialKind
from blink.web.context import SESSION_COOKIE, RequestContext, Viewer
from blink.web.routing import Access, Response, Routes, as_json, redirect
from blink.web.templating import static_files

routes = Routes()

_TYPES = {"css": "text/css; charset=utf-8", "js": "text/javascript; charset=utf-8", "svg": "image/svg+xml"}


@routes.get("/", Access.PUBLIC)
def home(ctx: RequestContext) -> Response:
    session = ctx.cookies.get(SESSION_COOKIE) if ctx.server.sign_in.enabled else None
    user = ctx.server.accounts.holder(CredentialKind.SESSION, session) if session else None
    return redirect(ctx.url(Viewer(user).home))


@routes.get("/health", Access.PUBLIC)
@routes.get("/notifications/slack/health", Access.PUBLIC)
def health(ctx: RequestContext) -> Response:
    """Answer `{"status": "ok"}`."""
    return as_json({"status": "ok"})


@routes.get("/static/<name>", Access.PUBLIC)
def static(ctx: RequestContext, name: str) -> Response:
    if name not in static_files():
        raise Refusal(404, "not_found")
    keep = "public, max-age=31536000, immutable" if "v" in ctx.query else "no-cache"
    return Response(static_files()[name], _TYPES[name.rpartition(".")[2]], headers=[("Cache-Control", keep)])
