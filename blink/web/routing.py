"""Declare routes, who may call each, and their responses."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, TypeVar

from blink.store.server.users import Role
from blink.util.clock import iso

Handler = TypeVar("Handler", bound=Callable[..., Any])

TEXT = "text/plain; charset=utf-8"
CSV = "text/csv; charset=utf-8"
JSON = "application/json"
MAX_BODY_BYTES = 1_000_000


class Access(Enum):
    """Who may call a route. A route whose path has `<job_id>` needs a `Role` on that job instead."""

    PUBLIC = auto()
    WEBHOOK = auto()  # public, and exempt from the CSRF check: the handler checks a signature
    SIGNED_IN = auto()
    GLOBAL_ADMIN = auto()


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    access: Access | Role
    handler: Callable[..., Any]
    max_body_bytes: int = MAX_BODY_BYTES


class Routes(list[Route]):
    """A group of routes, which `blink.web.app.GROUPS` lists.

    A handler takes a `RequestContext` and the path's other variables (the job is `ctx.job`), and returns a `Response`
    or raises a `Refusal`. A plain function runs in a thread, and may wait for the database; an `async` one runs on the
    reactor.
    """

    def get(self, path: str, access: Access | Role) -> Callable[[Handler], Handler]:
        return self._adder("GET", path, access)

    def of_run(self, path: str) -> Callable[[Handler], Handler]:
        """Add a page for a numbered run, and the same for the current state under `/latest`, with no `run_id`."""
        job = "/dashboard/results/<job_id>"
        numbered = self.get(f"{job}/runs/<int:run_id>{path}", Role.WATCHER)
        return lambda handler: numbered(self.get(f"{job}/latest{path}", Role.WATCHER)(handler))

    def post(self, path: str, access: Access | Role, max_bytes: int = MAX_BODY_BYTES) -> Callable[[Handler], Handler]:
        return self._adder("POST", path, access, max_bytes)

    def _adder(
        self, method: str, path: str, access: Access | Role, max_bytes: int = MAX_BODY_BYTES
    ) -> Callable[[Handler], Handler]:
        if isinstance(access, Role) != ("<job_id>" in path):
            raise ValueError(f"{path}: a route needs a role if, and only if, it names a job")

        def add(handler: Handler) -> Handler:
            self.append(Route(method, path, access, handler, max_bytes))
            return handler

        return add


@dataclass
class Response:
    body: bytes | str = b""
    content_type: str = TEXT
    status: int = 200
    headers: Sequence[tuple[str, str]] = field(default_factory=tuple)
    cookies: Sequence[str] = ()


def to_json(content: Any) -> str:
    return json.dumps(content, default=iso, check_circular=False)


def as_json(content: Any, status: int = 200) -> Response:
    return Response(to_json(content), JSON, status)


def as_download(body: bytes | str, name: str, content_type: str = TEXT) -> Response:
    """Build a response that the browser saves. `name` must hold no quote or control character."""
    return Response(body, content_type, headers=[("Content-Disposition", f'attachment; filename="{name}"')])


def redirect(location: str) -> Response:
    return Response(status=302, headers=[("Location", location)])
