"""Follow the links of a site's state from where a crawl starts, to find the pages that still belong to the site."""

from collections import deque
from collections.abc import Callable, Collection, Iterable, Mapping

from sqlalchemy import select

from blink.links.urls import page_of, without_fragment
from blink.model.state import is_gone, is_left_out
from blink.store.db.job_db import JobDb
from blink.store.db.urls import url_of, urls_numbered
from blink.store.history.verdicts import OUTCOME_FIELDS, outcome_from
from blink.store.queries.page_links import LinksByPage
from blink.store.queries.snapshots import SiteState
from blink.store.tables.jobs import urls
from blink.store.tables.state import site_links


class PageFinder:
    """Finds the page that an address leads to, among some pages."""

    def __init__(self, db: JobDb, pages: Collection[int], target_of: Callable[[str], str]) -> None:
        """Take the numbers of the site's `pages`. `target_of` gives the address that is requested for a link."""
        self._db, self._target_of = db, target_of
        self._pages = {url: number for number, url in urls_numbered(db, pages).items()}

    def page_at(self, url: str) -> int | None:
        find = self._pages.get
        return find(page_of(url)) or find(self._target_of(url)) or find(without_fragment(url))

    def pages_by_link(self, also: Collection[int] = (), past_rules: bool = False) -> dict[int, int]:
        """Map the state's internal links, and the addresses in `also`, to the pages that they lead to.

        With `past_rules`, so does a link that a rule leaves out.
        """
        db = self._db
        addresses: dict[int, str | None] = dict(urls_numbered(db, also))
        query = select(site_links.c.url_id, urls.c.url, site_links.c.leads_to, *site_links.c[OUTCOME_FIELDS])
        query = query.join_from(site_links, urls, url_of(site_links)).where(db.owns(site_links), site_links.c.internal)
        for row in db.execute(query):
            finding = outcome_from(row[3:]).finding
            is_dead_end = is_gone(finding) or (is_left_out(finding) and not past_rules)
            addresses[row[0]] = None if is_dead_end else row[2] or row[1]
        return {link: page for link, url in addresses.items() if url and (page := self.page_at(url))}


def reachable_pages(
    db: JobDb, page_of: Mapping[int, int], roots: Iterable[Mapping[int, int]], stylesheets: Collection[int]
) -> dict[int, int]:
    """Return the depth of each page that links lead to. Each of `roots`, in turn, gives pages with depths."""
    held = LinksByPage(SiteState(db, with_ignores=False), page_of)
    depths: dict[int, int] = {}
    followed: set[int] = set()
    for some in roots:
        waiting = deque(page for page in some if page not in depths)
        depths |= {page: some[page] for page in waiting}
        while waiting:
            page = waiting.popleft()
            for link in held.take(page, followed):
                if (target := page_of[link]) not in depths:
                    depths[target] = depths[page] + (page not in stylesheets)
                    waiting.append(target)
    return depths
