"""Build the lines that a run prints at its end. The last line of each kind of run is for scripts to read."""

from collections import Counter
from collections.abc import Sequence

from blink.model.runs import RunKind
from blink.reports.wording import MAX_UNREAD_LINES, printable, unread_line
from blink.store.history.runs import Status, StoredRun


def summary_lines(ended: Sequence[StoredRun]) -> list[str]:
    """Return the notes and the closing lines of a crawl, a check, or a crawl and its check."""
    stats = ended[0].stats
    lines = [f"Note: {note}" for note in stats.notes]
    lines += [f"Left out by {rule}: {count}" for rule, count in Counter(stats.ignored).most_common()]
    lines += [f"Left unread: {unread_line(family)}" for family in stats.unread[:MAX_UNREAD_LINES]]
    lines += [f"Incomplete: {entry.message}" for entry in stats.incomplete]
    lines += [_crawl_line(run) if run.kind is RunKind.CRAWL else _check_line(run) for run in ended]
    return list(map(printable, lines))


def _line(noun: str, run: StoredRun, **figures: int) -> str:
    ending = "complete" if run.status is Status.FINISHED else run.status.value
    return f"{noun} {ending}: " + ", ".join(f"{name}={figure}" for name, figure in figures.items())


def _crawl_line(run: StoredRun) -> str:
    stats = run.stats
    return _line(
        "Crawl run",
        run,
        run_id=run.number,
        pages_visited=stats.pages,
        pages_failed=stats.pages_failed,
        external_unique=run.counts.external,
        link_rows=stats.link_instances,
        challenged=stats.challenged,
        non_2xx=stats.non_2xx,
        request_failures=stats.request_failures,
    )


def _check_line(run: StoredRun) -> str:
    counts = run.counts
    return _line(
        "Link-check",
        run,
        link_check_run_id=run.number,
        based_on_crawl_run_id=run.crawl,
        checked=counts.checked,
        passed=counts.passed,
        failed=counts.failed,
        errored=counts.errored,
        ignored=counts.ignored,
        pending_tolerance=counts.pending_tolerance,
        reportable_failures=counts.reportable,
        skipped=counts.skipped,
    )
