"""One scrapyd node, through its JSON API."""

from typing import Any

import aiohttp
from ada_url import URL

from blink.errors import BlinkError
from blink.job.formats import check_http_url
from blink.schedule.status import NodeStatus
from blink.util.tls import client_context

PROJECT = "blink"

_TIMEOUT_SECONDS = 5
_SCHEDULE_SECONDS = 30  # the first time, scrapyd starts a process to list the spiders


class NodeError(BlinkError):
    pass


class Node:
    """The client of one scrapyd node."""

    def __init__(self, address: str) -> None:
        """Make a client for `address`, which may hold a user name and a password."""
        try:
            check_http_url(address)
        except ValueError as error:
            raise BlinkError(f"a scrapyd node: {error}.") from None
        url = URL(address.strip())
        self._address = url.href.rstrip("/")
        self.url = f"{url.origin}{url.pathname}".rstrip("/")
        self._trust = client_context() if url.protocol == "https:" else True

    async def status(self) -> NodeStatus:
        try:
            data = await self._request("GET", "daemonstatus")
        except NodeError as error:
            return NodeStatus(self.url, None, str(error))
        return NodeStatus(self.url, data.get("running", 0) + data.get("pending", 0))

    async def has_project(self) -> bool:
        return PROJECT in (await self._request("GET", "listprojects")).get("projects", ())

    async def schedule(self, token: str, spider: str, arguments: dict[str, str]) -> None:
        await self._request(
            "POST", "schedule", _SCHEDULE_SECONDS, project=PROJECT, spider=spider, jobid=token, **arguments
        )

    async def state_of(self, token: str) -> str | None:
        """Return `pending`, `running` or `finished`, or None if the node does not know the run."""
        return (await self._request("GET", "status", job=token)).get("currstate")

    async def cancel(self, token: str, signal: str) -> None:
        await self._request("POST", "cancel", project=PROJECT, job=token, signal=signal)

    async def _request(
        self, method: str, route: str, seconds: float = _TIMEOUT_SECONDS, /, **fields: str
    ) -> dict[str, Any]:
        sent: dict[str, Any] = {"params" if method == "GET" else "data": fields, "ssl": self._trust}
        timeout = aiohttp.ClientTimeout(total=seconds)
        # With aiodns installed, aiohttp would ask DNS itself, and miss the names that only the system knows.
        connector = aiohttp.TCPConnector(resolver=aiohttp.ThreadedResolver())
        try:
            async with (
                aiohttp.ClientSession(connector=connector, timeout=timeout) as session,
                session.request(method, f"{self._address}/{route}.json", **sent) as response,
            ):
                if not response.ok:
                    raise NodeError(f"{self.url} responds with status {response.status}.")
                data = await response.json(content_type=None)
        except (aiohttp.ClientError, TimeoutError, ValueError) as error:
            # The error's own text can hold the password.
            raise NodeError(f"{self.url} does not respond as scrapyd does ({type(error).__name__}).") from None
        if not isinstance(data, dict) or data.get("status") != "ok":
            detail = str(data.get("message") if isinstance(data, dict) else data).strip().rpartition("\n")[2]
            raise NodeError(f"{self.url} says: {detail}")
        return data
