"""The site tree in the JSON shape of the older blink's API.

It exists only for that API's clients. The dashboard uses `site_tree` directly.
"""

from collections import defaultdict
from itertools import count
from operator import attrgetter
from typing import Any
from urllib.parse import quote_plus

from blink.links.verdicts import FAILING
from blink.store.queries.link_results import results_by_number
from blink.store.queries.link_search import LEFT_OUT, LinkFilter, matching_links
from blink.store.queries.page_links import count_by_page
from blink.store.queries.snapshots import Snapshot
from blink.store.queries.sources import MAX_LISTED_PAGES, linking_pages
from blink.web.context import RequestContext
from blink.web.site_tree import TreeNode, site_tree
from blink.web.snapshot import Results

_MAX_PAGES = 10_000
_COUNTED = {"external": LinkFilter(external=True), "failed": LinkFilter(FAILING), "ignored": LEFT_OUT}


def _external_links(snapshot: Snapshot, numbers: list[int]) -> dict[str, dict[str, dict[str, int]]]:
    """Group external links by page and by host, each under its first few pages and with the count of all."""
    results = results_by_number(snapshot, numbers).values()
    external = sorted(result.url for result in results if not result.outcome.internal)
    found: dict[str, dict[str, dict[str, int]]] = defaultdict(lambda: defaultdict(dict))
    for link, pages in linking_pages(snapshot, external).items():
        host = link.partition("//")[2].partition("/")[0] or link.partition(":")[0]
        for page in pages[:MAX_LISTED_PAGES]:
            found[page][host][link] = len(pages)
    return found


def _with_url(around: tuple[str, str, str], url: str) -> str:
    return f"{around[0]}{quote_plus(url)}{around[2]}"


def tree_json(ctx: RequestContext, results: Results, mode: str) -> dict[str, Any]:
    """Build the site tree as JSON data. `mode` adds external links under their pages: `failed`, `ignored` or `none`."""
    snapshot = results.snapshot
    pages = sorted((page for page in results.pages if page.is_page), key=attrgetter("depth", "url"))
    numbers = {name: matching_links(snapshot, wanted) for name, wanted in _COUNTED.items()}
    counted = count_by_page(snapshot, [set(chosen) for chosen in numbers.values()])
    by_page = {f"{name}_count": counts for name, counts in zip(numbers, counted, strict=True)}
    hanging, broken = _external_links(snapshot, numbers.get(mode, [])), results.broken_by_page
    # Building each address whole would take longer than all the rest of its node.
    page_details = ctx.run_url(results.run, "/page", url="URL").rpartition("URL")
    link_details = ctx.job_url("/link", url="URL").rpartition("URL")
    ids, leaves = count(), count()

    def entry(kind: str, name: str, path: str, children: list[dict[str, Any]], rest: dict[str, Any]) -> dict[str, Any]:
        if not children:
            next(leaves)
        return {
            "id": f"n{next(ids)}",
            "name": name,
            "full_path": path,
            "node_kind": kind,
            "children": children,
            "url": None,
            "ok": None,
            "details_url": None,
            **rest,
        }

    def counts(links: int) -> dict[str, int]:
        return dict.fromkeys(by_page, 0) | {"external_count": links, f"{mode}_count": links}

    def external(url: str, pages: int) -> dict[str, Any]:
        about = {"target_url": url, "details_url": _with_url(link_details, url), "source_count": pages}
        return entry("external_url", url, url, [], about | counts(1))

    def internal(node: TreeNode, kind: str = "") -> dict[str, Any]:
        children = [internal(child) for _, child in sorted(node.children.items())] if node.children else []
        about: dict[str, Any] = {name: sum(map(held.__getitem__, node.pages)) for name, held in by_page.items()}
        about["broken_links"] = len(results.broken if kind else broken.on(node.pages))
        if page := node.page:
            about |= {"url": page.url, "ok": page.loaded, "details_url": _with_url(page_details, page.url)}
            for host, urls in hanging.get(page.url, {}).items():
                leaves_of_host = [external(url, held_by) for url, held_by in urls.items()]
                children.append(entry("external_domain", host, host, leaves_of_host, counts(len(urls))))
        return entry(kind or ("internal_page" if page else "internal_path"), node.name, node.path, children, about)

    root = internal(site_tree(pages[:_MAX_PAGES], results.job.target.base_url), "internal_root")
    return {"nodes": root, "node_count": next(ids), "leaf_count": next(leaves), "truncated": len(pages) > _MAX_PAGES}
