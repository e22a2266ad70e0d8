"""The values that pass between a run and its browser."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# Something that a page loaded: its URL, its status (None if it failed), its ETag and its date.
Dependency = tuple[str, int | None, str | None, str | None]


class NoBrowser(Exception):
    """Chromium is not installed, or does not start."""


@dataclass(frozen=True, slots=True)
class BrowserSetup:
    """How the run's one browser and context are made."""

    headless: bool
    context: dict[str, Any]
    trusted_keys: set[str]  # of hosts that blink has verified, for authorities that Chromium does not know
    permits: Callable[[Mapping[str, Any], str], Awaitable[bool]]  # takes Chromium's request, and its resource type
    headers_for: Callable[[str], Mapping[str, str]]
    log_console: bool
    log_request_failures: bool
    script: str = ""  # runs before those of each page
    cookies: list[Any] = field(default_factory=list)  # of a new sign-in, until the browser has taken them
    cached: dict[str, Dependency] = field(default_factory=dict)  # scripts and data, by URL: a 304 need not repeat it


@dataclass(slots=True)
class PageLoad:
    """The settings for loading one page, and then what the browser saw."""

    url: str
    setup: BrowserSetup
    navigation_seconds: float
    idle_seconds: float  # the longest wait for the page to fall quiet
    pause_seconds: float
    wait_until: str = "commit"
    screenshot: Path | None = None
    restart_first: bool = False
    is_probe: bool = False  # it only tests whether the host responds

    navigations: list[str] = field(default_factory=list)  # by scripts and tags, not by HTTP redirects
    landed: str = ""
    location: str = ""  # what the address bar shows at the end
    lacks_data: bool = False  # a request of its scripts was refused, failed or did not end
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    html: bytes = b""
    error: str = ""
    timed_out: bool = False
    request_failures: int = 0
    dependencies: set[Dependency] | None = field(default_factory=set)  # None if another load might go otherwise

    def reset(self) -> None:
        self.navigations, self.landed, self.status, self.headers = [], "", None, {}
        self.html, self.error, self.timed_out = b"", "", False
        self.location, self.lacks_data = "", False
        self.dependencies = set()

    @property
    def broke_off(self) -> bool:
        """Whether loading failed after `status` was seen. A download or an empty error page is no such failure."""
        return "net::" in self.error and "ERR_ABORTED" not in self.error and "ERR_HTTP_RESPONSE" not in self.error
