"""`blink scan`."""

import argparse
import gc
import os
import shlex

from blink import __version__
from blink.cli.progress import live_progress
from blink.cli.report_options import ReportOptions, add_report_options, present
from blink.cli.scan_config import ScanConfig, add_scan_options
from blink.errors import BlinkError


def configure(parser: argparse.ArgumentParser) -> None:
    add_scan_options(parser)
    add_report_options(parser)
    parser.add_argument("--version", action="version", version=f"blink {__version__}", help="print the version")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.start_url and os.path.exists(args.start_url):  # noqa: PTH110 (Path.exists fails on a long name)
        raise BlinkError(
            f"{args.start_url} is on disk. To check its links, run: blink files {shlex.quote(args.start_url)}\n"
            "To scan a site of that name, put https:// before it."
        )
    config = ScanConfig.from_args(args)
    if args.print_config:
        print(config.as_yaml(), end="")
        return 0
    if config.healthcheck:
        from blink.cli.healthcheck import run_healthcheck

        return run_healthcheck(config)
    options = ReportOptions.from_args(args, config.job.target.base_url)

    from blink.extract.parser import start_parser

    parser = start_parser()  # it loads on another core while this process imports Scrapy

    from blink.reports.page_export import PageExport
    from blink.runs.scan import Scan
    from blink.spiders.runner import run_to_end

    export = PageExport(config.markdown_dir) if config.markdown_dir else None
    scan = Scan(
        config.job,
        cache_path=config.cache_path,
        traffic=options.traffic,
        list_all=options.all,
        describe_all=options.all or options.format != "text" or options.template is not None,
        on_page=export.add if export else None,
        parser=parser,
    )
    with live_progress(scan.plan.stats):
        run_to_end(scan.plan)
        if export:
            export.wait()
        report = scan.report(options.max_sources)
    gc.freeze()  # spares the collector its walks over everything as the process ends
    return present(report, options)
