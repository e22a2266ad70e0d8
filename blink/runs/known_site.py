"""Give a run what the state knows of each page, so that it can tell a stand-in page from an edit."""

from functools import cached_property

from blink.links.urls import extension_of, page_of
from blink.links.verdicts import Verdict
from blink.model.stand_ins import LastRead
from blink.store.db.job_store import JobStore
from blink.store.queries.link_results import link_urls
from blink.store.queries.snapshots import SiteState
from blink.store.queries.sources import sources_of
from blink.store.state.last_reads import last_read, page_sizes

_LEAD_TO_PAGES = (
    "",
    "a",
    "area",
    "blockquote",
    "del",
    "embed",
    "form",
    "frame",
    "iframe",
    "ins",
    "meta",
    "object",
    "q",
)
_LINKED_ASSETS = (".css", ".ico", ".js", ".png", ".svg")


class StoredSite:
    """A `KnownSite` that reads the store when it is first asked. On most sites no page is small enough for that."""

    def __init__(self, store: JobStore) -> None:
        self._store, self.is_crawl = store, False

    @cached_property
    def sizes(self) -> dict[str, int | None]:
        with self._store.read() as db:
            return page_sizes(db)

    def last_read(self, url: str) -> LastRead | None:
        with self._store.read() as db:
            return last_read(db, url)

    def is_asset(self, url: str) -> bool:
        with self._store.read() as db:
            listed = sources_of(SiteState(db, with_ignores=False), [url], lambda _, pages: pages[:1])[url].listed
        element = listed[0].element if listed and not listed[0].pdf_page else ""
        return extension_of(url) in _LINKED_ASSETS if element == "link" else element not in _LEAD_TO_PAGES

    def was_broken(self, url: str) -> bool:
        return url in self._broken

    @cached_property
    def _broken(self) -> set[str]:
        with self._store.read() as db:
            return set(map(page_of, link_urls(SiteState(db, with_ignores=False), [Verdict.BROKEN])))
