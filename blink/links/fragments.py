"""Check whether a URL's fragment names an anchor in its page."""

import re
from collections.abc import Collection, Container, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from urllib.parse import quote, unquote

from blink.links.suggestions import Names
from blink.links.urls import fragment_of, host_of, without_fragment
from blink.links.verdicts import Finding, Reason

# Scripts read these as a route or as state, and never look for an element of that name.
_APP_STATE = re.compile(r"^[/!?]|=")
_LINES = re.compile(r"L\d+(?:C\d+)?(?:-L?\d+(?:C\d+)?)?|lines-\d+(?::\d+)?")
_CODE_HOSTS = ("github.com", "gitlab.com", "bitbucket.org", "codeberg.org")
_SOURCE_PAGE = re.compile(r"/(?:blob|blame|src)/")
# GitHub loads comments, reviews and diffs only as the reader scrolls.
_LOADED_LATE = re.compile(
    r"(?:issue|commit|discussion)(?:comment)?-\d+|pullrequestreview-\d+|"
    r"(?:discussion_)?r\d+|diff-\w+|event-\d+|note_\d+|readme(?:-ov-file)?"
)
_USER_CONTENT = "user-content-"
_BUCKET_NAMES = 500


class Anchors:
    """A page's anchors, packed: a crawl keeps those of every page to its end."""

    __slots__ = ("_buckets",)

    def __init__(self, names: Collection[str]) -> None:
        # A search through one string is as quick as a set while it is short, and takes a fifth of the memory.
        self._buckets: str | tuple[str, ...]
        if len(names) <= _BUCKET_NAMES:
            self._buckets = _packed(names)
            return
        buckets: list[list[str]] = [[] for _ in range(2 * len(names) // _BUCKET_NAMES)]
        for name in names:
            buckets[hash(name) % len(buckets)].append(name)
        self._buckets = tuple(map(_packed, buckets))

    def __contains__(self, name: object) -> bool:
        buckets = self._buckets
        return f"\0{name}\0" in (buckets if isinstance(buckets, str) else buckets[hash(name) % len(buckets)])

    def __iter__(self) -> Iterator[str]:
        for bucket in (self._buckets,) if isinstance(self._buckets, str) else self._buckets:
            yield from bucket.split("\0")[1:-1]


def _packed(names: Iterable[str]) -> str:
    return "\0".join(["", *names, ""])


NO_ANCHORS = Anchors(())


def anchor_in(url: str) -> str:
    """Return the part of the fragment that must name an element, or "" if none must."""
    anchor = fragment_of(url).partition(":~:")[0]
    return "" if anchor.lower() == "top" else anchor


def has_anchor(page_url: str, anchor: str, anchors: Container[str], scripted: bool) -> bool:
    if anchor in anchors:
        return True
    name = unquote(anchor)
    # Forges prefix the ids in what their users write, and scroll there by script.
    if name in anchors or _USER_CONTENT + name in anchors or _USER_CONTENT + name.lower() in anchors:
        return True
    if scripted and _APP_STATE.search(name):
        return True
    on_code_host = host_of(page_url).removeprefix("www.").removeprefix("gist.") in _CODE_HOSTS
    if lines := _LINES.fullmatch(name):
        first_line = re.split("[-C]", lines[0])[0]
        return bool(_SOURCE_PAGE.search(page_url) and (scripted or on_code_host)) or (
            scripted and first_line in anchors
        )
    return on_code_host and bool(_LOADED_LATE.fullmatch(name))


def missing_anchor(finding: Finding, url: str, anchors: Iterable[str]) -> Finding:
    name = unquote(anchor_in(url))
    guess = _names_of(anchors if isinstance(anchors, Hashable) else frozenset(anchors)).nearest(name)
    if name.startswith("page=") and "page=1" in anchors:
        return finding.because(Reason.MISSING_FRAGMENT, f"The PDF has no page {name[5:]}.")
    page = without_fragment(finding.final_url or url)
    return replace(
        finding.because(Reason.MISSING_FRAGMENT, f"The page has no anchor named {name}."),
        suggestion=with_anchor(page, guess) if guess else None,
    )


def with_anchor(page_url: str, anchor: str) -> str:
    return f"{page_url}#{quote(anchor, safe='/:@!$&()*+,;=')}"


@lru_cache(maxsize=32)
def _names_of(anchors: Iterable[str]) -> Names:
    return Names(anchor.removeprefix(_USER_CONTENT) for anchor in anchors)
