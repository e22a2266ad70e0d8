"""One request, as a handler sees it."""

import json
import secrets
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from functools import cached_property
from io import BytesIO
from typing import Any
from urllib.parse import parse_qsl, urlencode

from twisted.web.server import Request
from werkzeug.datastructures import FileStorage, MultiDict
from werkzeug.exceptions import RequestEntityTooLarge
from werkzeug.formparser import FormDataParser
from werkzeug.http import dump_cookie, parse_cookie, parse_options_header

from blink.auth.accounts import signature
from blink.auth.settings import clean_base_path
from blink.errors import BlinkError, Refusal
from blink.job.model import Job
from blink.links.redact import redact
from blink.model.alerts import Actor
from blink.model.runs import RunKind
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import StoredRun
from blink.store.server.users import Role, User, all_users
from blink.web.flash import FLASH_COOKIE, FLASH_SECONDS, Flash, unpack_flash
from blink.web.hosting import peer_of
from blink.web.routing import MAX_BODY_BYTES, Response
from blink.web.server import Server
from blink.web.templating import templates

SESSION_COOKIE = "blink_session"
_CSRF_COOKIE = "blink_csrf"
_MAX_PARAMETERS, _MAX_FIELDS = 200, 5000  # a user's form has a field for each site
_MAX_DIGITS = 9  # so that a number fits a database's integer


@dataclass(frozen=True)
class Viewer:
    """Who sent a request, and what they may do."""

    user: User | None = None  # None with sign-in off, where whoever is let in sees everything
    read_only: bool = False  # a stranger on a public dashboard
    by_token: bool = False

    @property
    def is_admin(self) -> bool:
        return self.user is None or self.user.global_admin

    @property
    def administers(self) -> bool:
        """Whether the viewer may add sites and users."""
        return self.is_admin and not self.read_only

    @property
    def home(self) -> str:
        """The page at which the viewer starts. For someone who fixes links and manages no site, it is their list."""
        roles = set() if not self.user or self.is_admin else set(self.user.roles.values())
        return "/dashboard/mine" if Role.SOLVER in roles and Role.JOB_ADMIN not in roles else "/dashboard"

    def must_administer(self) -> None:
        """Refuse others, such as the visitors of a public dashboard, who may otherwise read every page."""
        if not self.administers:
            raise Refusal(403, "forbidden", "You are not allowed to do this.")

    def can(self, role: str, job_id: str) -> bool:
        if self.user:
            return self.user.has(Role(role), job_id)
        return role == Role.WATCHER or not self.read_only


class RequestContext:
    """What a route handler gets: the request, its viewer and job, and helpers for links and pages."""

    viewer: Viewer  # on all routes but the public ones
    job: Job  # on the routes that name one

    def __init__(self, server: Server, request: Request, max_body_bytes: int = MAX_BODY_BYTES) -> None:
        """Copy what handlers need, since only the reactor's thread may touch the request."""
        self.server = server
        self.method = request.method.decode("latin-1")
        self.target = request.uri.decode("latin-1")
        self.path = self.target.partition("?")[0]
        self.protocol = request.clientproto.decode("latin-1")
        self.headers = {
            name.decode("latin-1").lower(): (b";" if name.lower() == b"cookie" else b",").join(values).decode("latin-1")
            for name, values in request.requestHeaders.getAllRawHeaders()
        }
        self.body: bytes = request.content.read(max_body_bytes + 1) if request.content else b""
        self.cookies = parse_cookie(self.headers.get("cookie", ""))
        self.client = server.proxies.client_of(request)
        self.through_trusted_proxy = peer_of(request) in server.proxies
        self.base_path = server.sign_in.base_path
        if self.through_trusted_proxy and not self.base_path:
            with suppress(BlinkError):
                self.base_path = clean_base_path(self.headers.get("x-forwarded-prefix", ""))
        self.new_cookies: list[str] = []

    @cached_property
    def query(self) -> MultiDict[str, str]:
        """The query parameters, without NUL, which PostgreSQL rejects, and with `url` redacted as stored links are."""
        given = _fields(self.target.partition("?")[2].encode("latin-1"), _MAX_PARAMETERS)
        given.setlist("url", map(redact, given.getlist("url")))
        return MultiDict([(name, value.replace("\0", "")) for name, value in given.items(multi=True)])

    @property
    def form(self) -> MultiDict[str, str]:
        return self._submitted[0]

    @property
    def files(self) -> MultiDict[str, FileStorage]:
        return self._submitted[1]

    @property
    def has_form(self) -> bool:
        """Whether the body can be read as a form."""
        try:
            return bool(self.form)
        except Refusal:
            return False

    @cached_property
    def _submitted(self) -> tuple[MultiDict[str, str], MultiDict[str, FileStorage]]:
        kind, options = parse_options_header(self.headers.get("content-type", ""))
        if kind != "multipart/form-data":
            return _fields(self.body, _MAX_FIELDS), MultiDict()
        parser = FormDataParser(lambda *_, **__: BytesIO(), MAX_BODY_BYTES, silent=False, max_form_parts=_MAX_FIELDS)
        try:
            return parser.parse(BytesIO(self.body), kind, len(self.body), options)[1:]
        except (ValueError, RequestEntityTooLarge):
            raise Refusal(400, "invalid_form", "The form is damaged, or too long.") from None

    @cached_property
    def json(self) -> dict[str, Any]:
        """The body, which must be a JSON object."""
        with suppress(ValueError, RecursionError):
            if isinstance(content := json.loads(self.body), dict):
                json.dumps(content, ensure_ascii=False).encode()  # half a surrogate pair could not be stored
                return content
        raise Refusal(400, "invalid_json")

    @property
    def actor(self) -> Actor:
        """The person under whose name a change is recorded."""
        user, via = self.viewer.user, "api" if self.viewer.by_token or self.path.startswith("/api/") else "dashboard"
        return Actor(user.email, via, user.slack_id or "") if user else Actor("a local user", via)

    def flash(self, message: Flash) -> None:
        """Show a message on the next page."""
        self.set_cookie(FLASH_COOKIE, message.packed(self.server.secret), FLASH_SECONDS)

    def take_flash(self) -> Flash | None:
        if FLASH_COOKIE not in self.cookies or "x-blink-background" in self.headers:
            return None
        self.set_cookie(FLASH_COOKIE, "", 0)
        return unpack_flash(self.cookies[FLASH_COOKIE], self.server.secret)

    @cached_property
    def form_id(self) -> str:
        """A random id for this page's forms, which is new each time that the page is loaded. See `Submissions`."""
        return secrets.token_hex(8)

    @property
    def wants_json(self) -> bool:
        return self.path.startswith(("/api/", "/metrics")) or "application/json" in self.headers.get("accept", "")

    def switch(self, name: str, default: bool = False) -> bool:
        value = self.query.get(name, "").lower()
        return value not in ("0", "false", "no") if default else value in ("1", "true", "yes")

    def number(self, name: str) -> int | None:
        value = self.query.get(name, "")
        return int(value) if value.isdecimal() and len(value) <= _MAX_DIGITS else None

    def visible_jobs(self) -> list[Job]:
        return [job for name, job in sorted(self.server.jobs().valid.items()) if self.viewer.can(Role.WATCHER, name)]

    def solvers(self) -> dict[str, Actor]:
        """Return the users to whom the job's alerts can be assigned, by address."""
        with self.server.accounts.database.read() as db:
            users = [user for user in all_users(db) if user.has(Role.SOLVER, self.job.meta.job_id)]
        return {user.email: Actor(user.email, "dashboard", user.slack_id or "") for user in users}

    @property
    def store(self) -> JobStore:
        return self.server.stores.of(self.job)

    def read(self) -> AbstractContextManager[JobDb]:
        return self.store.read()

    def url(self, path: str, /, **query: Any) -> str:
        """Build a link to a route. Values that are None or empty are left out."""
        given = {name: value for name, value in query.items() if value not in (None, "", [])}
        return f"{self.base_path}{path}{'?' if given else ''}{urlencode(given, doseq=True) if given else ''}"

    def job_url(self, path: str = "", /, **query: Any) -> str:
        return self.url(f"/dashboard/results/{self.job.meta.job_id}{path}", **query)

    def run_url(self, run: StoredRun | None, path: str = "", job_id: str = "", /, **query: Any) -> str:
        """Build a link to a page about a run, or for None about the site's current state."""
        if run is None:
            return self.job_url(f"/latest{path}", **query)
        kind = run.kind.task_type if run.kind is RunKind.CHECK else None
        job_path = f"/dashboard/results/{job_id or self.job.meta.job_id}"
        return self.url(f"{job_path}/runs/{run.number}{path}", **{**query, "task_type": kind})

    def here(self, **changes: Any) -> str:
        """Build a link to this page with changed parameters, at the start of its list."""
        return self.url(self.path, **{**self.query.to_dict(flat=False), "page": None, **changes})

    def local_target(self, wanted: str, default: str = "/dashboard") -> str:
        """Return a form's redirect target if it is a path on this site, or else `default`."""
        plain = wanted.isascii() and wanted.isprintable() and "\\" not in wanted
        if not (plain and wanted.startswith("/") and not wanted.startswith("//")):
            return self.url(default)
        return wanted if wanted.startswith(f"{self.base_path}/") else self.url(wanted)

    def page(self, template: str, /, status: int = 200, **context: Any) -> Response:
        html = templates.get_template(template).render(ctx=self, job=getattr(self, "job", None), **context)
        return Response(html, "text/html; charset=utf-8", status)

    def set_cookie(self, name: str, value: str, seconds: int | None = None) -> None:
        flags: dict[str, Any] = {"httponly": True, "samesite": "Lax", "secure": self.server.sign_in.secure_cookies}
        self.new_cookies.append(dump_cookie(name, value, seconds, path=self.base_path or "/", **flags))

    @cached_property
    def csrf_token(self) -> str:
        """The token for forms. It is tied to the session, or else to a cookie of its own."""
        session = self.cookies.get(SESSION_COOKIE)
        return signature(self.server.secret, "csrf", session) if session else self.browser_token

    @cached_property
    def browser_token(self) -> str:
        """The token for forms that need no session. It still holds after a sign-in in another tab."""
        if not (seed := self.cookies.get(_CSRF_COOKIE)):
            seed = secrets.token_hex(16)
            self.set_cookie(_CSRF_COOKIE, seed)
        return signature(self.server.secret, "csrf", seed)


def _fields(encoded: bytes, most: int) -> MultiDict[str, str]:
    try:
        return MultiDict(parse_qsl(encoded.decode(errors="replace"), max_num_fields=most))
    except ValueError:
        raise Refusal(400, "too_many_fields", f"A request can have {most:,} fields.") from None
