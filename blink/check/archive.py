"""Find the latest copy of a dead page in the Wayback Machine."""

import asyncio
import json
import os
from contextlib import suppress
from urllib.parse import quote

from blink.download.fetch import BodyLimit, Fetch
from blink.download.session import Session
from blink.links.redact import redact
from blink.links.response import HttpResult, NetworkError
from blink.links.urls import is_web, resolve, split_login

AVAILABILITY_API = "https://archive.org/wayback/available"
_REFUSED = "The Wayback Machine asks blink to come back later, so some dead links have no archived copy."


def archive_api() -> str:
    return os.environ.get("BLINK_ARCHIVE_API") or AVAILABILITY_API


class Archive:
    """Looks pages up one at a time, and stops for the rest of the run once the archive refuses."""

    def __init__(self, session: Session) -> None:
        self._session, self._turn, self._refuses = session, asyncio.Lock(), False

    async def copy_of(self, url: str) -> str | None:
        async with self._turn:
            if self._refuses:
                return None
            query = quote(redact(split_login(url)[0]), safe="")
            result = await self._session.download(Fetch(f"{archive_api()}?url={query}", BodyLimit.ALL))
            if result.is_rate_limit or result.error is NetworkError.RATE_LIMITED:
                self._refuses = True
                self._session.stats.notes.append(_REFUSED)
            return _copy_in(result)


def _copy_in(result: HttpResult) -> str | None:
    with suppress(ValueError, LookupError, TypeError):
        closest = json.loads(result.body)["archived_snapshots"]["closest"]
        copy = resolve(closest["url"])
        if closest["available"] and copy and is_web(copy):
            return copy.replace("http://web.archive.org/", "https://web.archive.org/", 1)
    return None
