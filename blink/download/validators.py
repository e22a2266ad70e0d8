"""The headers with which a server tells whether something has changed."""

import re
from collections.abc import Mapping
from hashlib import sha256

from blink.links.response import HttpResult


def validators_in(headers: Mapping[str, str]) -> tuple[str | None, str | None]:
    """Return the ETag and the date. A date in the second of the response proves nothing, and is left out."""
    modified = headers.get("last-modified")
    return headers.get("etag"), modified if modified != headers.get("date") else None


def digest_of(result: HttpResult) -> str:
    """Return what stands for a validator where the server sends none."""
    return f"{result.charset} {sha256(result.body).hexdigest()[:24]}"


def conditions(etag: str | None, last_modified: str | None) -> dict[str, str]:
    """Return the headers of a conditional request."""
    headers = {"If-None-Match": etag and _spellings(etag), "If-Modified-Since": last_modified}
    return {name: value for name, value in headers.items() if value and value.isascii()}


def _spellings(etag: str) -> str:
    """List an ETag with and without the suffix that Apache adds when it compresses, and then fails to match."""
    plain = re.sub('-(?:gzip|br)"$', '"', etag)
    return etag if plain == etag else f"{plain}, {etag}"
