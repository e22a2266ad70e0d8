"""Tell whether a request that a page's script makes can only read."""

import json
import re
from collections.abc import Mapping
from typing import Any
from urllib.parse import unquote

from blink.links.actions import action_sign, may_act

_READING_METHODS = ("GET", "HEAD", "OPTIONS")
_OVERRIDES_METHOD = re.compile(r"x-(?:http-)?method(?:-override)?", re.IGNORECASE)
_QUERY = re.compile(r"\s*(?:#.*\s*)*(?:\{|query\b|fragment\b)")
_MUTATION = re.compile(r"\bmutation\b")


def only_reads(request: Mapping[str, Any], has_credentials: bool) -> bool:
    """Return whether a script's request only reads. Without credentials any POST passes, as sites read by it."""
    url, method = request["url"], request["method"]
    if action_sign(url, tokens=False) or any(map(_OVERRIDES_METHOD.fullmatch, request.get("headers", ()))):
        return False
    if not has_credentials:
        return method in (*_READING_METHODS, "POST")
    if method in _READING_METHODS:
        return not may_act(url) and not _MUTATION.search(unquote(url).partition("?")[2])
    return method == "POST" and _is_graphql_query(request.get("postData", ""))


def _is_graphql_query(body: str) -> bool:
    try:
        sent = json.loads(body)
        documents = [operation["query"] for operation in (sent if isinstance(sent, list) else [sent])]
        return bool(documents) and all(_QUERY.match(each) and not _MUTATION.search(each) for each in documents)
    except (ValueError, LookupError, TypeError, RecursionError):
        return False
