"""What a run says at its end. The last line of each kind of run is for scripts to read."""

from collections import Counter
from collections.abc import Sequence

from blink.reports.wording import printable
from blink.store.runs import Kind, Status, StoredRun


def closing_lines(ended: Sequence[StoredRun]) -> list[str]:
    """`ended` is a crawl, a check, or a crawl and its check."""
    tally = ended[0].tally
    lines = [f"Note: {note}" for note in tally.notes]
    lines += [f"Left out by {rule}: {count}" for rule, count in Counter(tally.ignored).most_common()]
    lines += [f"Incomplete: {gap.message}" for gap in tally.gaps]
    lines += [_crawl_line(run) if run.kind is Kind.CRAWL else _check_line(run) for run in ended]
    return list(map(printable, lines))


def _line(noun: str, run: StoredRun, **figures: int) -> str:
    ending = "complete" if run.status is Status.FINISHED else run.status.value
    return f"{noun} {ending}: " + ", ".join(f"{name}={figure}" for name, figure in figures.items())


def _crawl_line(run: StoredRun) -> str:
    tally = run.tally
    return _line(
        "Crawl run",
        run,
        run_id=run.number,
        pages_visited=tally.pages,
        pages_failed=tally.pages_failed,
        external_unique=run.counts.external,
        link_rows=tally.link_instances,
        challenged=tally.challenged,
        non_2xx=tally.non_2xx,
        request_failures=tally.request_failures,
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
