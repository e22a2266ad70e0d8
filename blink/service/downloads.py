"""The files that the service's own settings name by URL: a PAC script, a key set."""

from http.client import HTTPException
from urllib.request import urlopen

from blink.errors import BlinkError
from blink.util.tls import client_context

_SECONDS = 15
_MAX_BYTES = 2_000_000


def download(setting: str, url: str) -> bytes:
    """Fetch a file, blocking. The operator chose the address, so the address guard does not apply."""
    try:
        with urlopen(url, timeout=_SECONDS, context=client_context()) as response:
            content: bytes = response.read(_MAX_BYTES)
    except (OSError, ValueError, HTTPException) as error:
        raise BlinkError(f"{setting}: cannot fetch it: {getattr(error, 'reason', error)}.") from None
    return content
