"""The Klein app of `blink serve`."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from dataclasses import replace
from inspect import iscoroutinefunction
from pathlib import PurePosixPath
from typing import Any

from klein import Klein
from twisted.python.failure import Failure
from twisted.web.server import Request
from werkzeug.exceptions import HTTPException
from werkzeug.routing import IntegerConverter

from blink.errors import BlinkError, Refusal
from blink.web.context import RequestContext
from blink.web.hosting import as_task, listen
from blink.web.params import NoRunYet
from blink.web.permissions import authorize
from blink.web.routes import (
    account,
    alerts,
    api,
    basics,
    files,
    fixing,
    job,
    links,
    mail_settings,
    metrics,
    mine,
    overview,
    pages,
    periodic_report,
    recheck,
    redirects,
    relaunch,
    settings,
    settings_api,
    sign_in,
    site_login,
    slack,
    state_api,
    team,
    users,
)
from blink.web.routing import Response, Route, as_json, redirect
from blink.web.server import Server, ServerOptions
from blink.web.slack_sockets import SlackSockets
from blink.web.submissions import Submissions
from blink.web.templating import compile_templates

logger = logging.getLogger(__name__)

GROUPS = (
    alerts.routes,
    mine.routes,
    slack.routes,
    basics.routes,
    sign_in.routes,
    account.routes,
    overview.routes,
    job.routes,
    settings.routes,
    settings_api.routes,
    site_login.routes,
    mail_settings.routes,
    users.routes,
    links.routes,
    pages.routes,
    recheck.routes,
    files.routes,
    fixing.routes,
    redirects.routes,
    relaunch.routes,
    periodic_report.routes,
    team.routes,
    api.routes,
    state_api.routes,
    metrics.routes,
)
ROUTES = [route for group in GROUPS for route in group]

_THREADS = 32  # the default is 6 on two cores, which a few requests that wait for a lock would use up
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class _StoredNumber(IntegerConverter):
    regex = "[0-9]{1,9}"


def build_app(server: Server) -> Klein:
    app = Klein()
    # Their redirects would know nothing of the base path.
    app.url_map.merge_slashes = app.url_map.strict_slashes = False
    app.url_map.converters["int"] = _StoredNumber
    for route in ROUTES:
        app.route(route.path, methods=[route.method], endpoint=f"{route.method} {route.path}")(_endpoint(server, route))

    @app.handle_errors(HTTPException)
    def unrouted(request: Request, failure: Failure) -> bytes:
        error: Any = failure.value
        ctx, refusal = RequestContext(server, request), Refusal(error.code, error.name.lower().replace(" ", "_"))
        if error.code == 405 and ctx.method == "GET" and ctx.path.startswith("/dashboard/"):
            # A form that was refused leaves its own address in the browser. Its page is the nearest one above.
            above = (str(path) for path in PurePosixPath(ctx.path).parents)
            page = next(path for path in above if app.url_map.bind("").test(path, "GET"))
            return _send(request, redirect(ctx.url(page)))
        return _send(request, _refused(ctx, refusal))

    return app


def _endpoint(server: Server, route: Route) -> Callable[..., Any]:
    submissions = Submissions()

    async def endpoint(request: Request, job_id: str | None = None, **arguments: Any) -> bytes:
        ctx = RequestContext(server, request, route.max_body_bytes)
        return _send(request, await submissions.once(ctx, lambda: respond(ctx, job_id, arguments)))

    async def respond(ctx: RequestContext, job_id: str | None, arguments: dict[str, Any]) -> Response:
        def in_thread() -> Any:
            if len(ctx.body) > route.max_body_bytes:
                raise Refusal(413, "too_large", f"The request is over {route.max_body_bytes // 1_000_000} MB.")
            authorize(ctx, route, job_id)
            return None if iscoroutinefunction(route.handler) else route.handler(ctx, **arguments)

        try:
            response: Response = await asyncio.to_thread(in_thread) or await route.handler(ctx, **arguments)
        except Refusal as refusal:
            response = _refused(ctx, refusal)
        except BlinkError as error:
            logger.error("%s: %s", route.path, error)
            response = _refused(ctx, Refusal(503, "unavailable", "The data cannot be read. The server's log says why."))
        except Exception:
            logger.exception("%s failed", route.path)
            response = _refused(ctx, Refusal(500, "internal_error", "Something failed. The server's log says what."))
        return replace(response, cookies=ctx.new_cookies)

    return as_task(endpoint)


def _refused(ctx: RequestContext, refusal: Refusal) -> Response:
    if ctx.wants_json:
        response = as_json({"ok": False, "error": refusal.code}, refusal.status)
        response.headers = [("WWW-Authenticate", 'Bearer realm="blink"')] if refusal.status == 401 else []
        return response
    if refusal.status == 401 and ctx.method == "POST":
        came_from = ctx.local_target(ctx.form.get("next", "")) if ctx.has_form else None
        return redirect(ctx.url("/auth/login", error="expired", next=came_from))
    if refusal.status == 401:
        return redirect(ctx.url("/auth/login", next=ctx.url(ctx.target)))
    return ctx.page("no_run.html" if isinstance(refusal, NoRunYet) else "refusal.html", refusal.status, refusal=refusal)


def _send(request: Request, response: Response) -> bytes:
    body = response.body.encode(errors="replace") if isinstance(response.body, str) else response.body
    request.setResponseCode(response.status)
    headers = {
        **_HEADERS,
        "Content-Type": response.content_type,
        "Content-Length": str(len(body)),
        **dict(response.headers),
    }
    for name, value in headers.items():
        request.setHeader(name, value)
    for cookie in response.cookies:
        request.responseHeaders.addRawHeader("Set-Cookie", cookie)
    return body


async def serve(options: ServerOptions) -> None:
    """Run the dashboard, the alert worker and the scheduler until cancelled, then stop them in reverse order."""
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(_THREADS))
    async with AsyncExitStack() as stack:
        server = Server(options)
        stack.callback(server.close)
        compile_templates()

        listening = listen(
            build_app(server).resource(),
            options.host,
            options.port,
            max_body_bytes=max(route.max_body_bytes for route in ROUTES),
            parse_forms=False,
            log_requests=options.log_requests,
        )
        stack.callback(listening.stopListening)
        server.listens_on(listening.getHost().port)
        server.alerts.start()
        stack.push_async_callback(server.alerts.stop)
        sockets = SlackSockets(server)
        sockets.start()
        stack.push_async_callback(sockets.stop)
        await server.scheduler.start(timetable=options.timetable)
        stack.push_async_callback(server.scheduler.stop)
        _announce(server, listening.getHost().port)
        await asyncio.Event().wait()


def _announce(server: Server, port: int) -> None:
    options = server.options
    host = f"[{options.host.strip('[]')}]" if ":" in options.host else options.host
    logger.info("Serving the jobs in %s at http://%s:%d/", options.jobs_root, host, port)
    if options.sign_in.base_path:
        logger.info("Links start with %s, which a proxy must strip.", options.sign_in.base_path)
    if not options.sign_in.enabled:
        who = "anyone can read the dashboard" if options.public_dashboard else "only local requests get the dashboard"
        logger.info("Sign-in is off: %s.", who)
