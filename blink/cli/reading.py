"""Open the job and the crawl that a command names, and say what is missing from them."""

import argparse
from collections.abc import Iterator
from contextlib import contextmanager

from blink.alerts.backlog import backlogs
from blink.cli.job_options import job_from_args
from blink.cli.output import fetch_limit, print_note
from blink.errors import BlinkError
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.reports.wording import counted
from blink.runs.job_store import open_store
from blink.store.db.job_db import JobDb
from blink.store.db.listing import Listing
from blink.store.history.runs import Status, StoredRun, existing_run, find_run
from blink.store.queries.snapshots import SiteState, Snapshot, latest_results

NO_CRAWL = "No crawl is stored yet. Start one with `blink crawl run`."

_SORT_KEYS = {"status_code": "http_status", "seen_count": "sources", "target_url": "url"}
_SORT_KEYS |= dict.fromkeys(("created_at", "first_seen_at", "run_id"), "found")


@contextmanager
def reading(args: argparse.Namespace, job: Job | None = None) -> Iterator[JobDb]:
    with open_store(job or job_from_args(args), args.db, create=False) as store, store.read() as db:
        yield db


def site_state(db: JobDb) -> SiteState:
    if not (state := SiteState(db)).site:
        raise BlinkError(NO_CRAWL)
    return state


def chosen_results(db: JobDb, args: argparse.Namespace) -> tuple[StoredRun | None, Snapshot | None]:
    """Return the site's state with its last crawl, or the last results of the crawl that `--run-id` names."""
    crawl, state = chosen_crawl(db, args), SiteState(db)
    if args.run_id or not state.site:
        return crawl, latest_results(db, crawl) if crawl else None
    if state.site.outage:
        print_note(f"The site is down. {state.site.outage}")
    return find_run(db, RunKind.CRAWL, state.site.crawl), state


def chosen_crawl(db: JobDb, args: argparse.Namespace) -> StoredRun | None:
    crawl = existing_run(db, RunKind.CRAWL, args.run_id) if args.run_id else find_run(db, RunKind.CRAWL)
    if crawl and not crawl.complete:
        why = " ".join(entry.message for entry in crawl.stats.incomplete) or crawl.error
        state = "is still running." if crawl.status is Status.RUNNING else f"is incomplete. {why}"
        print_note(f"Crawl {crawl.number} {state}")
    return crawl


def sorted_listing(args: argparse.Namespace) -> Listing:
    return Listing(
        args.search, _SORT_KEYS.get(args.sort_by, args.sort_by), args.sort_order == "desc", fetch_limit(args)
    )


def report_backlogs(job: Job, db: JobDb) -> bool:
    waiting = backlogs(job, db)
    for each in waiting:
        print_note(f"{each.title}: {counted(each.messages, 'message')}" + (f" ({each.error})" if each.error else ""))
    return bool(waiting)
