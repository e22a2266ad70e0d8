"""`blink crawl run` and `blink crawl explore`."""

import argparse
from pathlib import Path
from typing import Any

from blink.cli.command import add_subcommands
from blink.cli.job_options import job_from_args
from blink.cli.store_options import add_store_command, count
from blink.options import positive_duration
from blink.runs.writer.preload import preloaded_writer


def _minutes(text: str) -> float:
    """Parse minutes into seconds. 0 is no limit."""
    try:
        return 0 if float(text) == 0 else positive_duration(f"{text}m")
    except (ValueError, argparse.ArgumentTypeError):
        raise argparse.ArgumentTypeError(f"expected a number of minutes, not {text!r}") from None


def configure(parser: argparse.ArgumentParser) -> None:
    commands = add_subcommands(parser)
    run = add_store_command(commands, "run", "crawl the site and store its pages and links", _crawl)
    run.add_argument("--max-pages", type=count, metavar="N", help="stop here; 0 is no limit (default: the job's)")
    run.set_defaults(max_runtime=None, progress_every=0)

    explore = add_store_command(commands, "explore", "crawl for a limited time, and print progress", _crawl)
    explore.add_argument("--max-pages", type=count, default=0, metavar="N", help="stop here (default: 0, no limit)")
    explore.add_argument(
        "--max-runtime-minutes",
        dest="max_runtime",
        type=_minutes,
        default="15",
        metavar="N",
        help="stop after this long; 0 is no limit (default: 15)",
    )
    explore.add_argument(
        "--progress-every", type=count, default=25, metavar="N", help="print a line every N pages (default: 25)"
    )

    for command in (run, explore):
        command.add_argument("--check", action="store_true", help="check the external links too, as a link-check run")
        command.add_argument(
            "--use-cache", action="store_true", help="with --check, trust what worked within link_check.cache_hours"
        )
        command.add_argument("--resume", action="store_true", help="go on with the last crawl, if it was interrupted")
        command.add_argument(
            "--traffic", metavar="FILE", help="an analytics export, in place of the job's traffic.file"
        )
        command.add_argument("--debug", action="store_true", help="log in detail, to standard error too")


@preloaded_writer()
def _crawl(args: argparse.Namespace) -> int:
    from blink.cli.live_run import LivePrinter, carry_out, log_to_terminal  # these load while the writer does
    from blink.runs.job_run import plan_crawl

    overrides: dict[str, Any] = {"crawl": {}}
    if args.max_pages is not None:
        overrides["crawl"]["max_pages_per_run"] = args.max_pages
    if args.max_runtime is not None:
        overrides["crawl"]["max_runtime_seconds"] = args.max_runtime or None
    if args.traffic:
        overrides["traffic"] = {"file": str(Path(args.traffic).expanduser().absolute())}
    log_to_terminal(args.debug)
    listener = LivePrinter(failures=True, progress_every=args.progress_every)
    job = job_from_args(args, overrides)
    plan = plan_crawl(job, args.db, check=args.check, resume=args.resume, use_cache=args.use_cache, listener=listener)
    return carry_out(plan, listener, progress=not (args.progress_every or args.debug))
