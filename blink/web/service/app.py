"""The Klein app of the batch check service."""

import asyncio
import json
import logging
from collections.abc import Callable
from dataclasses import asdict
from importlib.resources import files
from typing import Any

from klein import Klein
from twisted.internet.defer import Deferred
from twisted.python.failure import Failure
from twisted.web.server import Request
from werkzeug.exceptions import HTTPException

from blink import __version__
from blink.errors import Refusal
from blink.links.verdicts import Reason
from blink.runs.checker import open_checker
from blink.service.batch import Batch, entries_in
from blink.service.check_queue import CheckQueue
from blink.service.pasted_text import read_pasted
from blink.service.plugin_chain import PluginChain, job_of, session_options
from blink.service.settings import Settings
from blink.service.stats import Stats
from blink.service.time_slicer import TimeSlicer
from blink.web.hosting import as_task, listen
from blink.web.service.access_control import AccessControl

logger = logging.getLogger(__name__)

_JSON = "application/json; charset=utf-8"
_TEXT = "text/plain; charset=utf-8"
_FILES = {
    "/": ("page.html", "text/html; charset=utf-8"),
    "/page.css": ("page.css", "text/css"),
    "/page.js": ("page.js", "text/javascript"),
    "/openapi.json": ("openapi.json", _JSON),
}
_CALLERS_PER_ROUND, _CHECKS_PER_ROUND = 6, 4  # few, so that a health probe is answered between two rounds


class Service:
    app = Klein()

    def __init__(self, settings: Settings) -> None:
        self._settings, self._job = settings, job_of(settings)
        self._stats, self._access = Stats(), AccessControl(settings)
        self._plugins = PluginChain(settings, self._stats)
        self._callers = TimeSlicer(max_per_round=_CALLERS_PER_ROUND)

    async def serve(self, host: str, port: int) -> None:
        """Serve requests until the task is cancelled."""
        async with open_checker(self._job, session_options(self._settings)) as checker:
            self._queue = CheckQueue(
                self._settings, checker, self._plugins, self._stats, TimeSlicer(max_per_round=_CHECKS_PER_ROUND)
            )
            listening = listen(
                self.app.resource(),
                host,
                port,
                max_body_bytes=self._settings["maxRequestBytes"],
                parse_forms=False,
                log_requests=not self._settings["disableRequestLogging"],
            )
            logger.info("Checking links at http://%s:%d/", host, listening.getHost().port)
            try:
                if self._access.tokens:
                    await self._access.tokens.keep_fresh()
                await asyncio.Event().wait()
            finally:
                listening.stopListening()

    def _respond(self, request: Request, content_type: str, body: str | bytes) -> bytes:
        content = body.encode() if isinstance(body, str) else body
        request.setHeader("Content-Type", content_type)
        request.setHeader("Content-Length", str(len(content)))
        request.setHeader("X-Content-Type-Options", "nosniff")
        return content

    @app.handle_errors(Refusal, HTTPException)
    def refuse(self, request: Request, failure: Failure) -> bytes:
        refusal = failure.value
        if not isinstance(refusal, Refusal):
            try:
                self._access.check_origin(request)  # a preflight has no route of its own
                refusal = Refusal(404, "not_found", "404 page not found")
            except Refusal as sooner:
                refusal = sooner
        request.setResponseCode(refusal.status)
        return self._respond(request, _JSON if refusal.status == 401 else _TEXT, str(refusal))

    @app.route("/checkUrls", methods=["POST"])
    def check_urls(self, request: Request) -> Deferred[bytes]:
        firsts: list[str] = []
        repeats: list[str] = []

        def gather(groups: list[list[str]]) -> None:
            for group in groups:
                firsts.append(group[0])
                repeats.extend(group[1:])

        def whole(complete: bool) -> bytes:
            result = "complete" if complete else "partial"
            return self._respond(request, _JSON, f'{{"urls":[{",".join(firsts + repeats)}],"result":"{result}"}}')

        return self._batch(request, gather, whole)

    @app.route("/checkUrls/stream", methods=["POST"])
    def stream(self, request: Request) -> Deferred[bytes]:
        def send(groups: list[list[str]]) -> None:
            if not request.startedWriting:
                request.setHeader("Content-Type", _JSON)
                request.setHeader("X-Accel-Buffering", "no")
            request.write("".join(f"{line}\n" for group in groups for line in group).encode())

        self._stats.counts["IncomingStreamRequests"] += 1
        return self._batch(request, send, lambda _: b"")

    def _batch(
        self, request: Request, on_results: Callable[[list[list[str]]], None], last: Callable[[bool], bytes]
    ) -> Deferred[bytes]:
        self._stats.counts["IncomingRequests"] += 1
        self._access.check_origin(request)
        self._access.check_rate(request)
        self._access.check_token(request)
        batch = Batch(self._queue, self._stats, on_results, lambda complete: answer.callback(last(complete)))
        answer: Deferred[bytes] = Deferred(lambda _: batch.cancel())  # Klein cancels it if the caller hangs up

        def begin() -> None:
            try:
                if not answer.called:
                    assert request.content
                    use_cache = (request.args or {}).get(b"cache") != [b"false"]
                    batch.begin(entries_in(request.content.read(), self._settings["maxURLsInRequest"]), use_cache)
            except Refusal as refusal:
                answer.errback(refusal)

        self._callers.take(begin)
        return answer

    @app.route("/findUrls", methods=["POST"])
    @as_task
    async def find_urls(self, request: Request) -> bytes:
        self._access.check_origin(request)
        self._access.check_rate(request)
        self._access.check_token(request)
        assert request.content
        found = await asyncio.to_thread(read_pasted, request.content.read().decode(errors="replace"))
        return self._respond(request, _JSON, json.dumps(asdict(found)))

    def _stats_respond(self, request: Request, content: Callable[[], Any]) -> bytes:
        self._access.check_origin(request)
        self._access.check_token(request)
        request.setHeader("X-INSTANCE-ID", self._stats.instance)
        request.setHeader("X-RUNNING-SINCE", str(self._stats.since))
        return self._respond(request, _JSON, json.dumps(content()))

    @app.route("/stats", methods=["GET"])
    def stats(self, request: Request) -> bytes:
        return self._stats_respond(request, lambda: self._stats.counts)

    @app.route("/stats/domains", methods=["GET"])
    def domain_stats(self, request: Request) -> bytes:
        return self._stats_respond(request, self._stats.by_domain)

    @app.route("/reasons.json", methods=["GET"])
    def reasons(self, request: Request) -> bytes:
        self._access.check_origin(request)
        return self._respond(request, _JSON, json.dumps({reason: reason.sentence for reason in Reason}))

    @app.route("/version", methods=["GET"])
    def version(self, request: Request) -> bytes:
        self._access.check_origin(request)
        return self._respond(request, _TEXT, __version__)

    @app.route("/livez", methods=["GET"])
    @app.route("/readyz", methods=["GET"], endpoint="readyz")
    def alive(self, request: Request) -> bytes:
        self._access.check_origin(request)
        return self._respond(request, _JSON, '{"status":"UP"}')

    @app.route("/", methods=["GET"], endpoint="page")
    @app.route("/<any('page.css', 'page.js', 'openapi.json'):name>", methods=["GET"])
    def file(self, request: Request, name: str = "") -> bytes:
        self._access.check_origin(request)
        file_name, content_type = _FILES[f"/{name}"]
        request.setHeader("Content-Security-Policy", "default-src 'self'; frame-ancestors 'none'; base-uri 'none'")
        return self._respond(request, content_type, files(__package__).joinpath(file_name).read_bytes())
