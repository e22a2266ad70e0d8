"""The messages that a run sends to its writer."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from blink.items import CheckedPage, LinkItem, PageItem
from blink.job.model import Content, ToleranceByCategory
from blink.model.runs import RunStats
from blink.model.state import SiteRules
from blink.runs.recorder import SiteSummary

if TYPE_CHECKING:
    from blink.store.history.runs import Claim


class WriterConfig(NamedTuple):
    """The writer's settings, sent first. It holds no more of the job than the writer needs."""

    database: Path | str
    job_id: str
    crawl: "Claim | None"
    check: "Claim | None"
    content: Content
    fingerprint: str
    tolerance: ToleranceByCategory
    rules: SiteRules
    store_raw_href: bool = True
    extra_links: Sequence[str] = ()  # this and the next as in `RunPlan`
    read_order: Sequence[str] = ()


class WriteBatch(NamedTuple):
    """Results to store. The writer answers with None or a `BlinkError`."""

    pages: Sequence[PageItem]
    links: Sequence[LinkItem]
    stats: RunStats
    last: bool = False
    summary: SiteSummary | None = None  # of a crawl, in the last batch
    checked_pages: Sequence[CheckedPage] = ()
