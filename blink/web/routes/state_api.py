"""The current state of a job's site, as JSON."""

from collections.abc import Iterator
from contextlib import contextmanager

from blink.errors import Refusal
from blink.store.queries.link_results import results_by_number, results_on
from blink.store.queries.snapshots import SiteState
from blink.store.queries.sources import linking_pages, sources_of
from blink.store.server.users import Role
from blink.web.context import RequestContext
from blink.web.routes.api import link_json
from blink.web.routes.links import listed_links
from blink.web.routing import Response, Routes, as_json
from blink.web.snapshot import Results

routes = Routes()

_JOB = "/api/results/jobs/<job_id>"
_PER_RESPONSE = 500


@contextmanager
def _state(ctx: RequestContext) -> Iterator[Results]:
    with ctx.read() as db:
        yield Results(ctx.job, SiteState(db))


def _requested_slice(ctx: RequestContext) -> slice:
    start = ((ctx.number("page") or 1) - 1) * _PER_RESPONSE
    return slice(start, start + _PER_RESPONSE)


@routes.get(f"{_JOB}/state", Role.WATCHER)
def state(ctx: RequestContext) -> Response:
    """Give the site's state.

    `site_status` is `up`, `partly_unreadable`, `down` or null, with `down_since` and `updated_at`. `links` counts each
    verdict, the `ignored`, and the `new` and `fixed` since `changes_since`. `pages` counts `read`, `failed` and
    `stale`. `unread` is as in the JSON report.
    """
    with _state(ctx) as results:
        site, pages = results.site, results.page_counts
        changes = {"new": len(results.new), "fixed": len(results.fixed), "ignored": len(results.ignored)}
        return as_json(
            {
                "job_id": ctx.job.meta.job_id,
                "site_status": results.status if site else None,
                "down_since": site and site.down_since,
                "updated_at": site and site.updated_at,
                "changes_since": site and site.changes_since,
                "links": results.counts | changes,
                "pages": {"read": pages.read, "failed": pages.failed, "stale": results.stale_pages},
                "unread": [family._asdict() for family in (results.crawl.stats.unread if results.crawl else ())],
            }
        )


@routes.get(f"{_JOB}/links", Role.WATCHER)
def links(ctx: RequestContext) -> Response:
    """List the `links` that the filters choose, and their `total`. `page` picks the next 500.

    Each is as in a run's `failed_links`, with the time `since` it has had its verdict. A fixed link that no page holds
    has the reason `removed`.
    """
    with _state(ctx) as results:
        listed, part = listed_links(ctx, results, None), _requested_slice(ctx)
        found = results_by_number(listed.snapshot, listed.numbers[part]).values()
        pages = linking_pages(results.snapshot, [result.url for result in found])
    listing = [link_json(ctx.job, result, pages[result.url]) | {"since": result.since} for result in found]
    return as_json({"total": len(listed.numbers), "truncated": part.stop < len(listed.numbers), "links": listing})


@routes.get(f"{_JOB}/sources", Role.WATCHER)
def sources(ctx: RequestContext) -> Response:
    """List the `sources` of the link at `url`, each with `page`, `line`, `href` and `text`, and their `total`."""
    if not (url := ctx.query.get("url")):
        raise Refusal(400, "missing_url")
    with _state(ctx) as results:
        if not results_on(results.snapshot, [url]):
            raise Refusal(404, "link_not_found")
        part = _requested_slice(ctx)
        pages, listed = sources_of(results.snapshot, [url], lambda _, held: held[part])[url]
    about = {"url": url, "total": len(pages), "truncated": part.stop < len(pages)}
    return as_json(about | {"sources": [source.as_json() for source in listed]})
