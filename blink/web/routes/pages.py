"""The pages of a site or a crawl: by their broken links, as a tree, one by one, and by how their text changed."""

from collections.abc import Callable
from typing import Any, NamedTuple

from blink.errors import Refusal
from blink.links.verdicts import FAILING
from blink.model.pages import Source
from blink.model.runs import RunKind
from blink.reports.from_store import shown_url
from blink.reports.writers.csv import for_excel
from blink.store.db.listing import Listing
from blink.store.db.urls import url_number, urls_numbered
from blink.store.history.runs import last_finished
from blink.store.history.texts import TextVersion, last_version, page_html, text_summaries
from blink.store.queries.diffs import page_changes
from blink.store.queries.link_results import LinkResult, results_by_number
from blink.store.queries.link_search import LinkFilter, matching_links
from blink.store.queries.page_links import LinksByPage, PageRow, page_rows, positions_on
from blink.util.folding import fold_url
from blink.web.context import RequestContext
from blink.web.paging import fetch_limit, paged
from blink.web.params import requested_results, search_text
from blink.web.routing import CSV, Response, Routes, as_download
from blink.web.snapshot import Results
from blink.web.text_diff import TextDiff, text_diff

routes = Routes()

MAX_CHARACTERS = 400_000
_LINKS_SHOWN_FOR_A_PAGE = 5
_LINKS_EXPORTED_FOR_A_PAGE = 100
_MIN_CHANGE_PERCENT = 0.0001
_PAGES_AT_ONCE = 25  # each comes with its broken links


class PageListing(NamedTuple):
    show: str  # which pages
    sort: str
    descending: bool
    pages: list[PageRow]


def _listed(ctx: RequestContext, results: Results) -> PageListing:
    broken, traffic, search = results.broken_by_page, results.traffic, fold_url(search_text(ctx))
    filters: dict[str, Callable[[PageRow], bool]] = {
        "broken": lambda page: page.is_page and page.number in broken,
        "files": lambda page: not page.is_page and page.number in broken,
        "failed": lambda page: not page.loaded and not page.stylesheet,
        "stale": lambda page: page.is_stale and not page.stylesheet,
        "all": lambda page: page.is_page,
    }
    orders: dict[str, Callable[[PageRow], Any]] = {
        "broken": lambda page: broken.count(page.number),
        "views": lambda page: traffic.views_of(page.url),
        "url": lambda page: page.url,
        "depth": lambda page: page.depth,
        "status": lambda page: page.http_status or 0,
    }
    show = ctx.query.get("show", "") if ctx.query.get("show") in filters else "broken"
    sort = ctx.query.get("sort", "") if ctx.query.get("sort") in orders else "views" if traffic else "broken"
    descending = ctx.query.get("order", "desc" if sort in ("broken", "views") else "asc") == "desc"
    pages = sorted(page for page in results.pages if filters[show](page) and search in fold_url(page.url))
    return PageListing(show, sort, descending, sorted(pages, key=orders[sort], reverse=descending))


def _links_on(
    results: Results, pages: list[int], links: frozenset[int], limit: int | None = None
) -> dict[int, list[tuple[Source, LinkResult]]]:
    """Return the links on each page with their results, in the order of their lines."""
    positions = {
        page: sorted(held.items(), key=lambda item: item[1].line or 0)[:limit]
        for page, held in positions_on(results.snapshot, pages, links).items()
    }
    found = results_by_number(results.snapshot, [link for held in positions.values() for link, _ in held])
    return {page: [(source, found[link]) for link, source in held] for page, held in positions.items()}


@routes.of_run("/pages")
def page_list(ctx: RequestContext, run_id: int | None = None) -> Response:
    with requested_results(ctx, run_id) as results:
        listed = _listed(ctx, results)
        paging = paged(ctx, listed.pages, _PAGES_AT_ONCE)
        links = _links_on(results, [page.number for page in paging.items], results.broken, _LINKS_SHOWN_FOR_A_PAGE)
        return ctx.page("pages.html", results=results, listed=listed, paging=paging, links=links)


@routes.of_run("/pages.csv")
def pages_as_csv(ctx: RequestContext, run_id: int | None = None) -> Response:
    header, rows = ("url", "depth", "http_status", "loaded", "broken_links", "views", "stale", "broken_urls"), []
    with requested_results(ctx, run_id) as results:
        broken, traffic, urls = results.broken_by_page, results.traffic, urls_numbered(results.db, results.broken)
        for page in _listed(ctx, results).pages:
            links, views = sorted(broken.on([page.number])), traffic.views_of(page.url) if traffic else None
            named = [shown_url(ctx.job, urls[link]) for link in links[:_LINKS_EXPORTED_FOR_A_PAGE]]
            rows.append((page.url, page.depth, page.http_status, page.loaded, len(links), views, page.is_stale, named))
    name = ctx.job.meta.job_id + (f"-crawl-{results.run.crawl}" if results.run else "") + "-pages.csv"
    return as_download(for_excel(header, rows), name, CSV)


def _named_page(ctx: RequestContext, results: Results) -> PageRow:
    if not (url := ctx.query.get("url")):
        raise Refusal(400, "missing_url", "The address names no page.")
    if found := page_rows(results.snapshot, [url_number(results.db, url)]):
        return found[0]
    why = f"Crawl {results.run.crawl} did not read that page." if results.run else "The site has no such page now."
    raise Refusal(404, "page_not_found", why)


@routes.of_run("/page")
def one_page(ctx: RequestContext, run_id: int | None = None) -> Response:
    with requested_results(ctx, run_id) as results:
        db, crawl, page = results.db, results.crawl_number, _named_page(ctx, results)
        failing = frozenset(matching_links(results.snapshot, LinkFilter(FAILING)))
        extractor, before = ctx.job.content.main_text_extractor, last_finished(db, RunKind.CRAWL, before=crawl)
        version = last_version(db, crawl, page.url) if page.was_read or not results.run else None
        text = version.main_text(extractor) if version else None
        earlier = last_version(db, before.number, page.url) if before else None
        return ctx.page(
            "page.html",
            results=results,
            page=page,
            paging=paged(ctx, _links_on(results, [page.number], failing)[page.number]),
            text=text and text[:MAX_CHARACTERS],
            cut=len(text or "") > MAX_CHARACTERS,
            before=before,
            diff=_diff(earlier, version, extractor) if earlier and version and earlier != version else None,
            has_html=ctx.job.content.store_rendered_html and page_html(db, crawl, page.url) is not None,
        )


def _diff(earlier: TextVersion, later: TextVersion, extractor: str) -> TextDiff | None:
    old, new = earlier.visible_text(), later.visible_text()
    if old is None:
        old, new = earlier.main_text(extractor), later.main_text(extractor)
    return None if old is None or new is None or old.split() == new.split() else text_diff(old, new)


@routes.of_run("/page-source")
def page_source(ctx: RequestContext, run_id: int | None = None) -> Response:
    with requested_results(ctx, run_id) as results:
        html = page_html(results.db, results.crawl_number, _named_page(ctx, results).url)
    if html is None:
        raise Refusal(404, "not_found", "The HTML of this page is not stored.")
    return Response(html)  # as plain text: it must never run here


@routes.of_run("/structure")
def structure(ctx: RequestContext, run_id: int | None = None) -> Response:
    """Show one level of the site tree. The page's script fetches lower levels as they are opened."""
    with requested_results(ctx, run_id) as results:
        node = results.tree.find(ctx.query.get("path", "/"))
        if node is None:
            raise Refusal(404, "not_found", "The site has no such folder.")
        ignored = ctx.query.get("external_mode") == "ignored"
        links = results.ignored if ignored else results.broken
        by_page = LinksByPage(results.snapshot, links) if ignored else results.broken_by_page
        children = sorted(node.children.values(), key=lambda child: (not child.children, child.name))
        paging = paged(ctx, children, 200)
        # The whole site's count has the links of style sheets and sitemaps too.
        counts = {
            each.path: len(links if each.path == "/" and each is node else by_page.on(each.pages))
            for each in (*paging.items, node)
        }
        return ctx.page("structure.html", results=results, node=node, paging=paging, counts=counts, ignored=ignored)


@routes.of_run("/changes")
def text_changes(ctx: RequestContext, run_id: int | None = None) -> Response:
    with requested_results(ctx, run_id) as results:
        db, crawl, limit = results.db, results.crawl_number, fetch_limit(ctx)
        search = fold_url(search_text(ctx))
        listing = Listing(sort="similarity", limit=None if search else limit)
        changed = text_summaries(db, crawl, listing, min_change_percent=_MIN_CHANGE_PERCENT)
        changes = [page for page in changed if search in fold_url(page.url)][:limit]
        return ctx.page(
            "changes.html",
            results=results,
            paging=paged(ctx, changes, fetched=limit),
            before=last_finished(db, RunKind.CRAWL, before=crawl),
            pages=page_changes(db, results.crawl) if results.crawl else None,
        )
