"""The settings of a session for which a job has no key."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from blink.extract.parser_worker import SourceDetail
from blink.links.action_rules import Access
from blink.model.pages import KnownPage
from blink.model.stand_ins import KnownSite
from blink.util.disk_cache import DiskCache
from blink.util.subprocesses import Child

MAX_EXTERNAL_BYTES = 20_000_000


@dataclass(slots=True)
class SessionOptions:
    """Limits that a caller may set, and what a session takes from earlier runs."""

    max_redirects: int = 20  # as in browsers
    max_open_requests: int | None = None
    max_external_bytes: int = MAX_EXTERNAL_BYTES
    proxy: str | None = None  # for every request, in place of the usual variables
    verifies_tls: bool = True
    artifacts: Path | None = None  # the folder for screenshots
    source_detail: SourceDetail = SourceDetail.NONE
    parser: Child | None = None  # a parser process that was started early, to load while Scrapy does
    access: Mapping[str, Access] = field(default_factory=dict)  # what earlier crawls found that each link may be sent
    robots_copies: dict[str, str] = field(default_factory=dict)  # the last good file of each origin; kept up to date
    worked_before: Collection[str] = ()  # the site's addresses that worked when they were last requested
    failed_before: Collection[str] = ()
    crawl_number: int = 0  # of a job's crawl
    known_site: KnownSite | None = None
    first_concurrency: int | None = None  # the number of open requests that the site took last time
    known_page: Callable[[str], KnownPage | None] | None = None  # what an earlier crawl read at an address
    known_urls: Sequence[str] = ()  # the pages of the last crawl, in its order
    memory: DiskCache | None = None  # of what the browser saw of this site
