"""Addresses in running text, which GitHub turns into links."""

import re
from html import unescape

from blink.links.urls import resolve

BARE_START = re.compile(rb"(?<![a-z0-9])https?://|(?<![^\s*_~(|])www\.", re.IGNORECASE)
BARE_RUN = re.compile(rb'[^\s<>`"]*')
_PROSE = re.compile(r"[\s。，、；：！？（）「」“”‘’«»…—]|\]\(")
_PLACEHOLDER = re.compile(r"\{|\$[A-Z(]|\.\.\.(?:/|$)|//[^/]*[*$]")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])|&#?\w+;")
_OPENERS = {")": "(", "]": "["}


def bare_url(run: str) -> str | None:
    """Return the link with which these characters start, without the punctuation of its sentence."""
    run = _PROSE.split(run, 1)[0]
    surplus = {closer: run.count(closer) - run.count(opener) for closer, opener in _OPENERS.items()}
    end = len(run)
    while end and (run[end - 1] in "?!.,:;*_~'\\" or surplus.get(run[end - 1], 0) > 0):
        if run[end - 1] in surplus:
            surplus[run[end - 1]] -= 1
        end -= 1
    url = _ESCAPE.sub(lambda escape: escape[1] or unescape(escape[0]), run[:end])
    if url[:3].lower() == "www":
        url = f"http://{url}" if url.count(".") > 1 else ""
    return url if resolve(url) and not _PLACEHOLDER.search(url) else None
