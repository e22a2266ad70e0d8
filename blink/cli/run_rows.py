"""A stored run, as a row of a table."""

from blink.cli.output import Row
from blink.model.runs import RunKind
from blink.store.history.runs import StoredRun

RUN_COLUMNS = {"run_id": "Run", "status": "Status", "started_at": "Started (UTC)", "finished_at": "Finished"}


def run_row(run: StoredRun) -> Row:
    stats, counts = run.stats, run.counts
    row = {"run_id": run.number, "started_at": run.started_at, "finished_at": run.finished_at, "status": run.status}
    if run.kind is RunKind.CRAWL:
        figures = {"pages_visited": stats.pages, "pages_failed": stats.pages_failed, "links_discovered": stats.links}
    else:
        figures = {"based_on_crawl_run_id": run.crawl, "checked_total": counts.checked, "passed_total": counts.passed}
        figures |= {"failed_total": counts.failed, "errored_total": counts.errored, "ignored_total": counts.ignored}
    state = {"complete": run.complete, "gaps": [entry.code for entry in stats.incomplete], "error": run.error or ""}
    broken = counts.verdicts.get("broken", stats.broken) if run.has_results else None
    return {**row, **figures, "broken": broken, **state}
