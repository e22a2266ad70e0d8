"""`blink serve`."""

import argparse
import logging
from contextlib import suppress
from pathlib import Path

from blink.auth import settings
from blink.cli.job_options import add_env_file_option, add_jobs_root_option, existing_jobs_root
from blink.errors import BlinkError
from blink.job.load import jobs_root_from
from blink.options import whole_number
from blink.util import environment


def _jobs_root(args: argparse.Namespace) -> Path:
    """Return the jobs root. It is made if the folder above it exists, so a mistyped path is still an error."""
    with suppress(OSError):
        jobs_root_from(args.jobs_root).mkdir()
    return existing_jobs_root(args)


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    add("--port", type=whole_number(0, 65535), default=8080, metavar="N", help="default: %(default)s")
    add_jobs_root_option(parser)
    add_env_file_option(parser)
    add("--base-path", metavar="PATH", help="the prefix that a proxy strips (default: $BLINK_ROUTE_BASE_PATH)")
    add(
        "--trusted-proxy",
        action="append",
        metavar="RANGE",
        help="believe forwarded headers from this address or range; can be repeated (default: $BLINK_TRUSTED_PROXIES)",
    )
    add("--public-dashboard", action="store_true", help="with no sign-in, let anyone read the dashboard and the API")
    add(
        "--max-concurrent-scheduled-tasks",
        type=whole_number(0),
        metavar="N",
        help="queue tasks beyond this many; 0 is no limit (default: $BLINK_SCHEDULER_MAX_CONCURRENT_TASKS, or else "
        "what suits the cores and the memory; no limit with --scrapyd)",
    )
    add(
        "--scrapyd",
        action="append",
        metavar="URL",
        help="run tasks on this scrapyd node; can be repeated (default: $BLINK_SCRAPYD_URLS)",
    )
    add("--no-scheduler", action="store_true", help="start a run only when someone requests one")
    add("--log-requests", action="store_true", help="log each request, without its query")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    settings.load_env_file(args.env_file)
    sign_in = settings.read_sign_in(args.base_path, f"http://127.0.0.1:{args.port}")
    if faults := sign_in.faults():
        raise BlinkError(faults[0])
    if sign_in.enabled and args.public_dashboard:
        raise BlinkError("--public-dashboard is for a server with no sign-in. Drop it, or turn sign-in off.")
    root, nodes = _jobs_root(args), args.scrapyd or environment.listed("BLINK_SCRAPYD_URLS")
    if (cap := args.max_concurrent_scheduled_tasks) is None:
        from blink.schedule.capacity import default_max_runs

        # Nodes queue their own runs, and none runs here.
        cap = environment.number("BLINK_SCHEDULER_MAX_CONCURRENT_TASKS", 0 if nodes else default_max_runs())
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("blink").setLevel(logging.INFO)

    from blink.runs.process import on_reactor

    async def main() -> None:
        from blink.web.app import serve  # Klein imports the reactor, so ours must be installed first
        from blink.web.server import ServerOptions

        options = ServerOptions(
            jobs_root=root,
            host=args.host,
            port=args.port,
            sign_in=sign_in,
            public_dashboard=args.public_dashboard,
            trusted_proxies=args.trusted_proxy or environment.listed("BLINK_TRUSTED_PROXIES"),
            max_concurrent=cap,
            nodes=nodes,
            timetable=not args.no_scheduler,
            log_requests=args.log_requests,
        )
        await serve(options)

    with suppress(KeyboardInterrupt):
        on_reactor(main)
    return 0
