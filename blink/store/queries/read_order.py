"""The order in which a crawl goes on after one that was cut short."""

from sqlalchemy import select

from blink.links.redact import is_redacted
from blink.links.scope import looks_like_page
from blink.links.urls import without_fragment
from blink.links.verdicts import Reason, Verdict
from blink.store.db.urls import url_of
from blink.store.queries.page_links import link_usage
from blink.store.queries.snapshots import SiteState
from blink.store.tables.jobs import urls
from blink.store.tables.state import site_links


def read_order(state: SiteState, max_depth: int | None) -> list[str]:
    """Return the site's addresses that were never read, and then its pages, the least recently read first."""
    db, pages, link = state.db, state.pages, site_links.c
    query = select(urls.c.url, pages.c.url_id, pages.c.depth).join_from(pages, urls, url_of(pages))
    read = db.execute(query.where(pages.c.read_at.is_not(None)).order_by(pages.c.read_at, pages.c.url_id)).all()
    query = select(link.url_id, urls.c.url, link.leads_to).join_from(site_links, urls, url_of(site_links))
    may_lead_to_page = link.verdict.in_([Verdict.OK, Verdict.UNVERIFIED]) | (link.reason == Reason.NOT_CHECKED)
    rows = db.execute(query.where(db.owns(site_links), link.internal, may_lead_to_page).order_by(link.url_id))
    known = {url for url, _, _ in read}
    addresses = {number: without_fragment(leads_to or url) for number, url, leads_to in rows}
    unread = {number: url for number, url in addresses.items() if url not in known and looks_like_page(url)}
    if max_depth is not None:
        depths, usage = {number: depth for _, number, depth in read}, link_usage(state, unread)
        unread = {n: url for n, url in unread.items() if n in usage and depths[usage[n].first_page] < max_depth}
    # The store keeps no secret, so only a page that links to such an address leads there.
    return [url for url in dict.fromkeys((*unread.values(), *(url for url, _, _ in read))) if not is_redacted(url)]
