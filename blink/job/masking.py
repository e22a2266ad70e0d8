"""Hide credentials from settings that are about to be shown."""

import re
from typing import Any

MASK = "***"
_HEADER_TABLES = {"headers", "extra_http_headers"}
_HARMLESS_HEADERS = {"accept", "accept-encoding", "accept-language", "cache-control", "user-agent"}


def mask_url(text: str) -> str:
    return re.sub(r"(?<=://)[^/?#\s]*@", f"{MASK}@", text)


def masked(value: Any, key: str = "") -> Any:
    """A copy without URL passwords, and without the value of any header that may hold a secret."""
    if isinstance(value, dict):
        if key in _HEADER_TABLES:
            return {name: text if name.lower() in _HARMLESS_HEADERS else MASK for name, text in value.items()}
        return {name: masked(child, name) for name, child in value.items()}
    if isinstance(value, list):
        return [masked(child) for child in value]
    return mask_url(value) if isinstance(value, str) else value
