"""The work list by page."""

from blink.reports.work_list import WorkList, work_list_csv
from blink.store.db.job_db import JobDb
from blink.store.queries.page_links import page_counts
from blink.store.queries.snapshots import SiteState
from blink.store.server.users import Role
from blink.store.state.site import Site, find_site
from blink.web.context import RequestContext
from blink.web.paging import paged
from blink.web.params import NoRunYet, search_text
from blink.web.routing import CSV, Response, Routes, as_download
from blink.web.snapshot import Results

routes = Routes()

_PAGES_AT_ONCE = 25


@routes.get("/dashboard/results/<job_id>/fix", Role.WATCHER)
def pages_to_fix(ctx: RequestContext) -> Response:
    with ctx.read() as db:
        listed = _work_list(ctx, db)
        paging = paged(ctx, listed.matching(search_text(ctx)), _PAGES_AT_ONCE)
        pages, pages_read = listed.pages(paging.items), page_counts(_state(db)).read
    owners = sorted(set(listed.owners.values()))
    return ctx.page("work_list.html", site=_site(ctx), paging=paging, pages=pages, owners=owners, read=pages_read)


@routes.get("/dashboard/results/<job_id>/fix.csv", Role.WATCHER)
def pages_to_fix_as_csv(ctx: RequestContext) -> Response:
    with ctx.read() as db:
        listed = _work_list(ctx, db)
        pages = listed.pages(listed.matching(search_text(ctx)))
    return as_download(work_list_csv(pages), f"{ctx.job.meta.job_id}-work-list.csv", CSV)


def _site(ctx: RequestContext) -> Site | None:
    with ctx.read() as db:
        return find_site(db)


def _state(db: JobDb) -> SiteState:
    if not (state := SiteState(db)).site:
        raise NoRunYet
    return state


def _work_list(ctx: RequestContext, db: JobDb) -> WorkList:
    state = _state(db)
    return WorkList(ctx.job, state, Results(ctx.job, state).traffic, ctx.query.get("owner", ""))
