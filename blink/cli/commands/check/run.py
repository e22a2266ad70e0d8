"""`blink check run`."""

import argparse

from blink.cli.job_options import job_from_args
from blink.cli.store_options import add_crawl_option, add_store_options, count, number
from blink.errors import NothingToCheckError
from blink.runs.writer.preload import preloaded_writer


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_crawl_option(parser, default="the site's current state")
    parser.add_argument("--limit", type=count, metavar="N", help="check only this many links, external ones first")
    parser.add_argument("--max-blinks", type=number, metavar="N", help="in place of notifications.max_blinks_per_run")
    for name, what in (("live-failures", "each failure as it is found"), ("progress", "progress on a terminal")):
        dest = name.replace("-", "_")
        parser.add_argument(
            f"--show-{name}", dest=dest, action="store_true", default=True, help=f"show {what} (default)"
        )
        parser.add_argument(f"--hide-{name}", dest=dest, action="store_false", help="do not")
    parser.add_argument("--debug", action="store_true", help="log in detail, to standard error too")
    parser.set_defaults(run=run)


@preloaded_writer()
def run(args: argparse.Namespace) -> int:
    from blink.cli.live_run import LivePrinter, carry_out, log_to_terminal  # these load while the writer does
    from blink.runs.job_run import plan_check

    overrides = {"notifications": {"max_blinks_per_run": args.max_blinks}} if args.max_blinks else {}
    log_to_terminal(args.debug)
    listener = LivePrinter(failures=args.live_failures, progress_every=0)
    try:
        job = job_from_args(args, overrides)
        plan = plan_check(job, args.db, run_id=args.run_id, limit=args.limit, listener=listener)
    except NothingToCheckError as nothing:
        print(nothing)
        return 0
    return carry_out(plan, listener, progress=args.progress and not args.debug)
