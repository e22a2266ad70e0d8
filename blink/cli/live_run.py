"""Run a job from the terminal, and print what it finds as it goes."""

import logging
import sys
from collections.abc import Sequence
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, TextIO

from blink.errors import BlinkError
from blink.items import LinkItem, PageItem
from blink.links.redact import redact
from blink.links.verdicts import Reason
from blink.model.runs import RunStats
from blink.reports.wording import printable

if TYPE_CHECKING:
    from blink.runs.plan import RunPlan


def carry_out(plan: "RunPlan", listener: "LivePrinter", progress: bool) -> int:
    """Run the spiders, and return 0 whatever the links' state. Raises if the run was stopped or could not start."""
    from blink.cli.progress import live_progress
    from blink.spiders.runner import run_to_end

    try:
        with live_progress(plan.stats) if progress else nullcontext():
            run_to_end(plan)
    finally:
        for line in listener.summary_lines:
            print(line)
    if plan.failure:
        raise BlinkError(plan.failure)
    return 0


def log_to_terminal(debug: bool) -> None:
    """Show warnings on the terminal, or with `debug` everything that goes to the job's log file."""
    handler = logging.StreamHandler()
    handler.setLevel(logging.DEBUG if debug else logging.WARNING)
    logger = logging.getLogger("blink")
    logger.setLevel(logging.DEBUG if debug else logging.INFO)
    logger.addHandler(handler)
    logger.propagate = False


class LivePrinter:
    """Prints failures as they are found, and a line of progress every so many pages."""

    def __init__(self, failures: bool, progress_every: int) -> None:
        self._failures, self._every = failures, progress_every
        self._pages = self._external = 0
        self.summary_lines: Sequence[str] = ()

    def link_checked(self, link: LinkItem, is_failure: bool) -> None:
        finding = link.finding
        self._external += not link.internal and finding.reason not in (Reason.EXCLUDED, Reason.UNSUPPORTED_SCHEME)
        if self._failures and is_failure:
            _say(f"{finding.verdict}: {link.url} ({finding.reason}: {finding.message})", sys.stdout)

    def page_read(self, page: PageItem, stats: RunStats) -> None:
        if self._every and not page.is_asset:
            self._pages += 1
            if self._pages % self._every == 0:
                figures = f"external_unique={self._external}, link_rows={stats.link_instances}"
                _say(f"Progress: pages_visited={self._pages}, {figures}", sys.stderr)

    def run_ended(self, summary_lines: Sequence[str]) -> None:
        self.summary_lines = summary_lines


def _say(line: str, stream: TextIO) -> None:
    # A reader that has left, as `head` does, is no reason to lose the run.
    with suppress(BrokenPipeError):
        print(printable(redact(line)), file=stream, flush=True)
