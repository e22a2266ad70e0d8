"""The options of the commands that end in a report, and the writing of that report."""

import argparse
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from blink.errors import BlinkError
from blink.links.verdicts import Verdict
from blink.options import whole_number
from blink.reports import wording, writers
from blink.reports.baseline import Baseline
from blink.reports.gate import FAIL_ON, exit_status, mark_failures
from blink.reports.model import Report
from blink.reports.ranking import rank_links
from blink.reports.redaction import redact_report
from blink.reports.traffic import Traffic, read_traffic
from blink.reports.writers import text

DEFAULT_MAX_SOURCES = 20
MAX_SUMMARY_BYTES = 1_000_000  # GitHub drops a step summary of over 1 MiB


def add_report_options(parser: argparse.ArgumentParser, traffic: bool = True) -> None:
    """Add the flags of a report. `traffic` is false for a command that checks no site."""
    group = parser.add_argument_group("report")
    form = group.add_mutually_exclusive_group()
    form.add_argument(
        "--format",
        choices=writers.FORMATS,
        type=str.lower,
        metavar="FORMAT",
        help=f"{', '.join(writers.FORMATS)} (default: by the extension of --output, or else text)",
    )
    form.add_argument("--template", type=Path, metavar="FILE", help="write the report with this Jinja2 template")
    group.add_argument("-o", "--output", metavar="FILE", help="write the report here, not to standard output")
    group.add_argument("--summary", type=Path, metavar="FILE", help="also append the report to this file, as Markdown")
    group.add_argument(
        "--annotate", action="store_true", help="print GitHub's annotations, also if the report has another format"
    )
    group.add_argument("--all", action="store_true", help="list the links that work, too")
    group.add_argument(
        "--max-sources",
        type=whole_number(0),
        default=DEFAULT_MAX_SOURCES,
        metavar="N",
        help="list this many of the sources of a link; 0 lists all (default: %(default)s)",
    )
    group.add_argument("--strict", action="store_true", help="fail on unverified links, too")
    group.add_argument("--fail-on", choices=FAIL_ON, default="any", help="which links can fail the run (default: any)")
    group.add_argument("--baseline", type=Path, metavar="REPORT", help="fail only on what this JSON report lacks")
    if traffic:
        group.add_argument("--traffic", type=Path, metavar="FILE", help="rank links by this analytics export")


@dataclass(frozen=True)
class ReportOptions:
    """How to present a report, and which of its links fail the run."""

    format: str = "text"
    output: Path | None = None
    all: bool = False
    max_sources: int = DEFAULT_MAX_SOURCES  # never 0: no limit is a very large one
    strict: bool = False
    fail_on: str = "any"
    baseline: Baseline | None = None
    template: Callable[[Report], str] | None = None
    traffic: Traffic = field(default_factory=Traffic)
    summary: Path | None = None
    annotate: bool = False
    trace: Callable[[Report], None] | None = None  # adds the origins of a built site's links

    @classmethod
    def from_args(cls, args: argparse.Namespace, base_url: str = "") -> Self:
        """Read the options before the run, so that a bad file wastes none. `--traffic` needs the `base_url`."""
        output = Path(args.output) if args.output not in (None, "", "-") else None
        traffic_file = getattr(args, "traffic", None)
        if traffic_file and not base_url:
            raise BlinkError("--traffic needs a site to scan.")
        if output:
            check_writable("--output", output, inputs=[args.template, traffic_file])
        if args.summary:
            check_writable("--summary", args.summary, inputs=[args.template, traffic_file, args.baseline])
        template = None
        if args.template:
            from blink.reports.writers.template import UserTemplate

            template = UserTemplate(args.template).write
        return cls(
            format=args.format
            or (writers.format_for(output.name) if output else "github" if args.annotate else "text"),
            output=output,
            all=args.all,
            max_sources=args.max_sources or sys.maxsize,
            strict=args.strict,
            fail_on=args.fail_on,
            baseline=Baseline.read(args.baseline) if args.baseline else None,
            template=template,
            traffic=read_traffic(traffic_file, base_url) if traffic_file else Traffic(),
            summary=args.summary,
            annotate=args.annotate,
            trace=_tracer(args),
        )


def add_sources_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--sources", metavar="DIR", help="the built site's sources, to name the file and line of each link"
    )


def _tracer(args: argparse.Namespace) -> Callable[[Report], None] | None:
    if not getattr(args, "sources", None):
        return None
    from blink.documents.origins import Origins

    return Origins(args.sources, getattr(args, "generator", None) or "auto").trace


def present(report: Report, options: ReportOptions, keep_urls: bool = False) -> int:
    """Rank, redact and write the report. Returns the command's exit status."""
    report.lists_all, report.max_sources = options.all, options.max_sources
    if not options.all:
        report.links = [
            link for link in report.links if link.finding.verdict is not Verdict.OK or link.finding.warnings
        ]
    rank_links(report, options.traffic)
    report.stats.notes += filter(None, [options.traffic.note])
    for link in report.links:
        del link.sources[options.max_sources :]
    if options.trace:
        report.has_origins = True
        options.trace(report)
    redact_report(report, keep_urls)
    if options.baseline:
        options.baseline.apply(report)
    mark_failures(report, options.strict, options.fail_on)
    try:
        content = _written(report, options)
        if options.output:
            options.output.write_bytes(_encoded(content))
        if options.summary:
            with options.summary.open("ab") as file:
                file.write(_summary(report))
    except (BlinkError, OSError):
        # The run may have been long: its findings are not lost with the file.
        _print(text.write(report))
        raise
    if options.output:
        summary = [*wording.remarks(report), wording.headline(report), f"The report is in {options.output}."]
        print(*map(wording.printable, summary), sep="\n", file=sys.stderr)
    else:
        _print(content)
        if options.format == "csv" or options.template:  # a table has no room for them, and a template may have none
            sys.stderr.writelines(f"{wording.printable(remark)}\n" for remark in wording.remarks(report))
    if options.annotate and (options.output or options.template or options.format != "github"):
        _print(writers.write(report, "github"))
    return exit_status(report)


def _written(report: Report, options: ReportOptions) -> str:
    if options.template:
        return options.template(report)
    if options.format == "text" and not options.output:
        plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        return text.write(report, colour=sys.stdout.isatty() and not plain)
    return (writers.write_for_file if options.output else writers.write)(report, options.format)


def _summary(report: Report) -> bytes:
    content = _encoded(writers.write(report, "markdown"))
    if len(content) > MAX_SUMMARY_BYTES:
        content = content[:MAX_SUMMARY_BYTES].rpartition(b"\n")[0] + b"\n\nThe rest did not fit.\n"
    return content


def _encoded(content: str) -> bytes:
    return content.encode(errors="backslashreplace")


def _print(content: str) -> None:
    sys.stdout.flush()
    sys.stdout.buffer.write(_encoded(content))
    sys.stdout.buffer.flush()


def check_writable(flag: str, path: Path, inputs: list[Path | None]) -> None:
    if path.is_dir():
        raise BlinkError(f"{flag}: {path} is a folder. Name a file.")
    if not path.parent.is_dir():
        raise BlinkError(f"{flag}: there is no folder {path.parent}. Make it first.")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise BlinkError(f"{flag}: no permission to write {path}.")
    if any(given and given.resolve() == path.resolve() for given in inputs):
        raise BlinkError(f"{flag}: {path} is an input of this run. Name another file.")
