"""Read the run and the filters from a request's parameters."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from blink.errors import Refusal
from blink.model.runs import KINDS_BY_TASK_TYPE, RunKind
from blink.store.db.job_db import JobDb
from blink.store.history.runs import StoredRun, find_run
from blink.store.queries.link_search import NO_STATUS, Choice, LinkFilter
from blink.store.queries.page_links import PageRow
from blink.store.queries.snapshots import RunSnapshot, SiteState
from blink.web.context import RequestContext
from blink.web.snapshot import Results

_MAX_VALUES = 100
_MAX_SEARCH_LENGTH = 2000  # room for a pasted URL


class NoRunYet(Refusal):
    """The job has no run. It is not an error: the page says how to start one."""

    def __init__(self) -> None:
        super().__init__(200, "run_not_found")


def named_run(db: JobDb, kind: RunKind, number: int) -> StoredRun:
    if run := find_run(db, kind, number):
        return run
    raise Refusal(404, "run_not_found", "There is no such run. It may have been purged.")


def requested_run(ctx: RequestContext, db: JobDb, run_id: int) -> StoredRun:
    if check := ctx.number("link_check_run_id"):
        return named_run(db, RunKind.CHECK, check)
    return named_run(db, KINDS_BY_TASK_TYPE.get(ctx.query.get("task_type", ""), RunKind.CRAWL), run_id)


@contextmanager
def requested_results(ctx: RequestContext, run_id: int | None) -> Iterator[Results]:
    """Yield what the requested run observed, or the site's current state if no run is named."""
    with ctx.read() as db:
        if run_id is not None or ctx.number("link_check_run_id"):
            yield Results(ctx.job, RunSnapshot(db, requested_run(ctx, db, run_id or 0)))
        elif (state := SiteState(db)).site:
            yield Results(ctx.job, state)
        elif first := find_run(db, RunKind.CRAWL):  # it has not ended well yet
            yield Results(ctx.job, RunSnapshot(db, first))
        else:
            raise NoRunYet


def _values(ctx: RequestContext, name: str) -> list[str]:
    values = sorted(set(re.findall("[^ ,;]+", " ".join(ctx.query.getlist(name)).lower())))
    if len(values) > _MAX_VALUES or not "".join(values).isprintable():
        raise Refusal(400, "invalid_filter", f"A filter takes up to {_MAX_VALUES} statuses or categories.")
    return values


def search_text(ctx: RequestContext) -> str:
    return ctx.query.get("q", "").strip()[:_MAX_SEARCH_LENGTH]


def requested_filter(ctx: RequestContext) -> LinkFilter:
    status, category = (
        Choice(_values(ctx, f"include_{name}"), _values(ctx, f"exclude_{name}")) for name in ("status", "category")
    )
    return LinkFilter(search=search_text(ctx), status=status, category=category)


def failed_pages(results: Results, status: Choice) -> list[PageRow]:
    failed = (page for page in results.unread_pages if not page.loaded)
    return [page for page in failed if status.admits(str(page.http_status or NO_STATUS))]
