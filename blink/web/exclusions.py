"""Make exclusions from what people type, and show which links they would cover."""

import re
import time
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from blink.job.formats import check_regex
from blink.links.urls import netloc_of, spellings
from blink.links.verdicts import Verdict
from blink.store.db.job_db import JobDb
from blink.store.queries.link_results import link_urls
from blink.store.queries.snapshots import ALL_VERDICTS, SiteState

_EXAMPLES = 10
_SECONDS = 5
_PLAIN_ADDRESS = re.compile(r"(https?://|/)[^\\^$*|\[{]*")
_GLOB = re.compile(r"(?=.*\*)[^\\^$|\[{]+")


class Coverage(NamedTuple):
    """The known links that one exclusion covers."""

    pattern: str
    links: int = 0
    broken: int = 0
    examples: Sequence[str] = ()  # broken ones first
    error: str = ""


def host_pattern(url: str) -> str:
    return rf"^https?://{re.escape(netloc_of(url))}/"


def pattern_from(typed: str) -> str:
    """Return a line as a regular expression. In a pasted address, `?`, `+` and brackets stand for themselves.

    Where nothing else looks like a regular expression, `*` stands for any text, as in `*.pdf` or `/old/*/print`.
    """
    if _GLOB.fullmatch(typed) and ".*" not in typed:
        pattern = ".*".join(re.sub(r"[.?+()]", r"\\\g<0>", part) for part in typed.strip("*").split("*"))
        return f"(?i){pattern}([?#]|$)" if re.search(r"\*\.\w+$", typed) else pattern or ".*"
    if typed.startswith("^/"):  # the dashboard shows the site's own addresses as paths
        return f"^https?://[^/]+{typed[1:]}"
    return re.sub(r"[?+()]", r"\\\g<0>", typed) if _PLAIN_ADDRESS.fullmatch(typed) else typed


def as_regex(given: str) -> str:
    """Return a pattern from the API as it is, unless it can only be meant as `*.pdf` is."""
    return pattern_from(given) if given.startswith("*") else given


def coverage_of(db: JobDb, patterns: Iterable[str]) -> list[Coverage]:
    state = SiteState(db, with_ignores=False)
    links, broken = link_urls(state, ALL_VERDICTS), link_urls(state, [Verdict.BROKEN])
    deadline = time.monotonic() + _SECONDS
    return [_coverage(pattern, links, broken, deadline) for pattern in patterns]


def _left(deadline: float) -> float:
    return max(deadline - time.monotonic(), 0)


def _coverage(pattern: str, links: set[str], broken: set[str], deadline: float) -> Coverage:
    try:
        check_regex(pattern)
        # Unlike `re`, it can be stopped, so a pattern that backtracks without end cannot hang the server.
        search = regex.compile(pattern).search
        covered = [url for url in links if any(search(each, timeout=_left(deadline)) for each in spellings(url))]
    except (ValueError, regex.error) as error:
        return Coverage(pattern, error=f"It is not valid: {error}.")
    except TimeoutError:
        return Coverage(pattern, error="It takes too long to try on the site's links.")
    covered.sort(key=lambda url: (url not in broken, url))
    return Coverage(pattern, len(covered), len(broken.intersection(covered)), covered[:_EXAMPLES])
