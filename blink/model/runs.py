"""The kinds of run, their counters, and why one may be incomplete."""

from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple, Self

from blink.links.redact import redact


class RunKind(StrEnum):
    """A crawl reads the site's pages. A check requests the links that a crawl stored."""

    CRAWL = "crawl"
    CHECK = "check"

    @property
    def task_type(self) -> str:
        """The spelling in job files, the API and the scheduler's and incidents' tables."""
        return "link_check" if self is RunKind.CHECK else "crawl"

    @property
    def label(self) -> str:
        """The name in messages."""
        return self.task_type.replace("_", " ")


KINDS_BY_TASK_TYPE = {kind.task_type: kind for kind in RunKind}


class IncompleteReason(StrEnum):
    """Why a run did not do all its work. The values are stored, and shown in reports."""

    CAP = "cap"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    RUNNING = "running"
    ROBOTS = "robots"
    SITEMAP = "sitemap"
    UNREADABLE_PAGE = "unreadable_page"
    SESSION_LOST = "session_lost"
    NO_BROWSER = "no_browser"
    RESOURCES = "resources"
    NETWORK_DOWN = "network_down"
    SITE_DOWN = "site_down"
    BLOCKED = "blocked"
    DROPPED = "dropped"
    ENDLESS = "endless"


class Incomplete(NamedTuple):
    """One reason why a run is incomplete, with a sentence for people."""

    code: IncompleteReason
    message: str

    @property
    def is_cap(self) -> bool:
        """Whether the user asked for it, so that it does not fail the run."""
        return self.code == IncompleteReason.CAP


class UnreadFamily(NamedTuple):
    """Addresses of one shape that a crawl did not read, or did not send its credentials."""

    family: str  # a pattern in which `*` stands for any text
    addresses: int
    example: str
    reason: str
    message: str


@dataclass(slots=True)
class RunStats:
    """The counts of a run, kept up to date while it lasts."""

    pages: int = 0  # failed ones too, but no style sheets
    pages_failed: int = 0
    pages_rendered: int = 0
    links: int = 0  # distinct
    link_instances: int = 0  # one for each page and distinct link in it
    checked: int = 0
    broken: int = 0
    requests: int = 0
    cache_hits: int = 0  # verdicts from the cache, and pages that returned 304
    pages_unchanged: int = 0  # the latter alone
    oldest_cached: int | None = None  # the Unix time of the oldest verdict from the cache
    challenged: int = 0
    non_2xx: int = 0
    request_failures: int = 0
    site_window: int | None = None  # the open requests that the site took at the end; the name is a stored key
    ignored: dict[str, int] = field(default_factory=dict)  # distinct links left out, by rule
    incomplete: list[Incomplete] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # worth telling, though the run is complete
    unread: list[UnreadFamily] = field(default_factory=list)  # the largest first

    @property
    def pages_read(self) -> int:
        return self.pages - self.pages_failed

    def mark_incomplete(self, code: IncompleteReason, message: str) -> None:
        """Record why the run is incomplete. Only the first message for each code is kept."""
        if self.message_for(code) is None:
            self.incomplete.append(Incomplete(code, message))

    def message_for(self, *codes: IncompleteReason) -> str | None:
        """Return the message of the first recorded reason that has one of these codes."""
        return next((entry.message for entry in self.incomplete if entry.code in codes), None)

    def redacted(self) -> Self:
        incomplete = [Incomplete(code, redact(message)) for code, message in self.incomplete]
        unread = [each._replace(family=redact(each.family), example=redact(each.example)) for each in self.unread]
        return replace(self, incomplete=incomplete, notes=list(map(redact, self.notes)), unread=unread)
