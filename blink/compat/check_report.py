"""Write the JSON file that each link check leaves in the job's reports folder.

Its name and shape exist only for the scripts that read the older blink's reports.
"""

import json
import logging
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from blink.job import paths
from blink.job.model import Job
from blink.links.categories import CATEGORIES, category_of
from blink.links.redact import redact
from blink.links.verdicts import FAILING, Reason, Verdict
from blink.model.runs import RunKind
from blink.reports.from_store import shown_url
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.store.history.runs import StoredRun, find_run, note_report
from blink.store.history.verdicts import Decision
from blink.store.queries.link_results import LinkResult, link_results
from blink.store.queries.snapshots import RunSnapshot
from blink.store.queries.sources import MAX_LISTED_PAGES, Sources, sources_of
from blink.util.clock import iso, now

log = logging.getLogger(__name__)


def write_check_report(job: Job, store: JobStore, check: StoredRun) -> None:
    with store.read() as db:
        report = _report(job, db, check)
    path = _new_file(paths.reports_dir(job), f"report_{job.meta.job_id}_{datetime.now():%Y-%m-%d_%H-%M}")
    path.write_text(json.dumps(report) + "\n", encoding="utf-8")
    with store.write() as db:
        note_report(db, check.number, path.name)
    log.info("The link-check report is in %s", path)


def _new_file(folder: Path, stem: str) -> Path:
    """Create a report file under an unused name, since two checks may end within one minute."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    for number in count(1):
        path = folder / (f"{stem}.json" if number == 1 else f"{stem}_{number}.json")
        with suppress(FileExistsError):
            path.touch(0o600, exist_ok=False)
            break
    return path


def _report(job: Job, db: JobDb, check: StoredRun) -> dict[str, Any]:
    snapshot = RunSnapshot(db, check)
    results = link_results(snapshot, among=(*FAILING, Verdict.SKIPPED))
    unchecked = {result.url for result in results if result.outcome.finding.reason is Reason.EXTERNAL}
    sources: dict[str, Sources] = {}
    for urls in (unchecked, {result.url for result in results} - unchecked):
        sources |= sources_of(
            snapshot, urls, lambda _, pages: pages[:MAX_LISTED_PAGES], with_positions=urls is not unchecked
        )
    page_lists = {found.pages.key: found.pages for found in sources.values()}.values()
    errors: dict[str, list[dict[str, Any]]] = {category: [] for category in CATEGORIES}
    suppressed: dict[str, list[dict[str, Any]]] = {Decision.IGNORED: [], Decision.PENDING: []}
    for result in results:
        outcome, row = result.outcome, _row(job, result, sources[result.url])
        if outcome.decision is Decision.REPORTABLE:
            errors[category_of(outcome.finding)].append(row)
        else:
            why = {"error_category": outcome.category, "decision_reason": outcome.decision_reason}
            suppressed[outcome.decision].append(row | why)
    crawl, counts = find_run(db, RunKind.CRAWL, check.crawl), check.counts
    meta = {
        "job_id": job.meta.job_id,
        "base_url": redact(job.target.base_url),
        "generated_at": iso(now()),
        "crawl_run_id": check.crawl,
        "crawl_run_started_at": iso(crawl.started_at if crawl else None),
        "crawl_run_finished_at": iso(crawl.finished_at if crawl else None),
        "link_check_run_id": check.number,
        "link_check_started_at": iso(check.started_at),
        "link_check_finished_at": iso(check.finished_at),
        "complete": check.complete,
    }
    provenance = {
        "distinct_external_urls_checked": counts.external,
        "distinct_source_pages_referenced": len({page for pages in page_lists for page in pages}),
    }
    figures = ("checked", "passed", "failed", "errored", "skipped", "ignored", "pending_tolerance")
    summary = {name: getattr(counts, name) for name in figures}
    summary |= {"reportable_failures": counts.reportable, "categories": {name: len(errors[name]) for name in errors}}
    about = {"meta": meta, "provenance_stats": provenance, "summary": summary, "suppressed": suppressed}
    return {"job": about, "errors": errors}


def _row(job: Job, result: LinkResult, sources: Sources) -> dict[str, Any]:
    finding = result.outcome.finding
    return {
        "checked_at": iso(result.checked_at),
        "target_url": shown_url(job, result.url),
        "status_code": finding.http_status,
        "error_message": finding.message,
        "screenshot_id": finding.screenshot,
        "verdict": finding.verdict,
        "reason": finding.reason,
        "source_count": len(sources.pages),
        "blinks": [{"page_url": source.page, "anchor_text": source.text} for source in sources.listed],
    }
