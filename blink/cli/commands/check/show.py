"""`blink check show`."""

import argparse
from dataclasses import replace

from blink.cli.job_options import job_from_args
from blink.cli.output import Row, fetch_limit, print_note, print_rows, truncate
from blink.cli.reading import NO_CRAWL, chosen_results, reading
from blink.cli.report_options import ReportOptions, add_report_options, present
from blink.cli.store_options import add_crawl_option, add_limit_option, add_search_option, add_store_options
from blink.errors import BlinkError
from blink.job.model import Job
from blink.links.verdicts import FAILING, Verdict
from blink.model.runs import RunKind
from blink.reports.from_store import shown_url, stored_report
from blink.reports.traffic import traffic_of
from blink.reports.wording import counted, position
from blink.reports.writers import FORMATS
from blink.store.db.listing import Listing
from blink.store.queries.link_results import LinkResult, link_results
from blink.store.queries.link_search import count_unchecked
from blink.store.queries.sources import Sources, sources_of

LIST_FORMATS = ("table", "json")
REPORT_JSON = "report-json"  # `json` is taken by the list
_REPORT_OPTIONS = ("template", "output", "strict", "fail_on", "baseline", "traffic")


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_crawl_option(parser, default="the site's current state")
    add_search_option(parser)
    add_limit_option(parser, 200)
    parser.add_argument("--only-failed", action="store_true", help="only the broken and the unverified links")
    add_report_options(parser)
    parser.set_defaults(fail_on=None)
    reports = [REPORT_JSON if name == "json" else name for name in FORMATS]
    form = next(action for action in parser._actions if action.dest == "format")
    form.choices = [*LIST_FORMATS, *reports]
    form.help = f"a list: table (the default) or json; or a ranked report: {', '.join(reports)}"
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    job = job_from_args(args)
    given = [name for name in _REPORT_OPTIONS if getattr(args, name)]
    if given and args.format in LIST_FORMATS:
        option = given[0].replace("_", "-")
        raise BlinkError(f"--{option} is for reports, and {args.format} is a list. Try --format text or {REPORT_JSON}.")
    if given or args.format not in (None, *LIST_FORMATS):
        return _report(args, job)
    _list(args, job)
    return 0


def _among(args: argparse.Namespace) -> tuple[Verdict, ...]:
    return FAILING if args.only_failed else tuple(Verdict)


def _report(args: argparse.Namespace, job: Job) -> int:
    """Print a ranked report. The exit status reflects broken links only if an option requests that."""
    gated = args.strict or args.fail_on or args.baseline
    args.format, args.fail_on = "json" if args.format == REPORT_JSON else args.format, args.fail_on or "any"
    options = ReportOptions.from_args(args, job.target.base_url)
    if not args.traffic:
        options = replace(options, traffic=traffic_of(job))
    with reading(args, job) as db:
        crawl, snapshot = chosen_results(db, args)
        if not snapshot:
            raise BlinkError(NO_CRAWL)
        wanted = {"max_sources": options.max_sources, "with_ok": args.all, "search": args.search}
        report = stored_report(job, snapshot, crawl, options.traffic, among=_among(args), **wanted)
    status = present(report, options)
    return status if gated else 0


def _list(args: argparse.Namespace, job: Job) -> None:
    rows: list[Row] = []
    limit = (args.max_sources or None) if args.format == "json" else 1
    with reading(args, job) as db:
        crawl, snapshot = chosen_results(db, args)
        if snapshot:
            if job.link_check.external and (unchecked := count_unchecked(snapshot)):
                print_note(f"Not checked yet: {counted(unchecked, 'link')}. `blink check run` checks them.")
            listing = Listing(args.search, "verdict", limit=fetch_limit(args))
            results = truncate(link_results(snapshot, listing, among=_among(args)), args.limit)
            sources = sources_of(snapshot, [result.url for result in results], lambda _, pages: pages[:limit])
            rows = [_row(job, crawl.number if crawl else None, result, sources[result.url]) for result in results]
    columns = {"verdict": "Verdict", "reason": "Reason", "status_code": "Status", "decision_state": "Decision"}
    columns |= {"target_url": "Link", "source_count": "Pages", "first_source": "First on"}
    print_rows(args, rows, columns, "No such links." if snapshot else NO_CRAWL)


def _row(job: Job, crawl: int | None, result: LinkResult, sources: Sources) -> Row:
    outcome, finding = result.outcome, result.outcome.finding
    return {
        "run_id": crawl,
        "link_check_run_id": result.run if result.kind is RunKind.CHECK else None,
        "target_url": shown_url(job, result.url),
        "verdict": finding.verdict,
        "reason": finding.reason or "",
        "status_code": finding.http_status,
        "ok": finding.verdict is Verdict.OK,
        "internal": outcome.internal,
        "error_message": finding.message,
        "error_category": outcome.category or "",
        "decision_state": outcome.decision,
        "decision_reason": outcome.decision_reason,
        "ignore_rule_id": outcome.ignore_rule,
        "screenshot_id": finding.screenshot or "",
        "checked_at": result.checked_at,
        "failing_since": outcome.failing_since,
        "check_meta": {
            "stage": finding.stage,
            "final_url": finding.final_url or "",
            "redirects": [redirect._asdict() for redirect in finding.redirects],
            "warnings": finding.warnings,
            "suggestion": finding.suggestion or "",
        },
        "source_count": len(sources.pages),
        "first_source": "".join(map(position, sources.listed[:1])),
        "source_pages": "; ".join(source.page for source in sources.listed),
        "source_anchor_texts": " | ".join(source.text for source in sources.listed),
    }
