"""`blink service`."""

import argparse
import json
import logging
import os
from contextlib import suppress
from pathlib import Path

from blink import __version__
from blink.errors import BlinkError
from blink.options import add_options
from blink.service.settings import DEFAULT_FILE, OPTIONS, Settings, read_settings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "action",
        nargs="?",
        choices=("serve", "check", "version"),
        default="serve",
        help="serve (the default), check one URL and print its result, or print the version",
    )
    parser.add_argument("url", nargs="?", metavar="URL", help="for check")
    parser.add_argument("--config", type=Path, metavar="FILE", help=f"a TOML file (default: {DEFAULT_FILE})")
    add_options(parser, "settings", OPTIONS)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    if args.action == "version":
        print(__version__)
        return 0
    if (args.action == "check") != (args.url is not None):
        raise BlinkError("one URL goes with check, as in: blink service check https://example.org/")
    settings = read_settings(args.config, vars(args))
    if args.action == "check":
        _check(args.url, settings)
    else:
        _serve(settings)
    return 0


def _check(url: str, settings: Settings) -> None:
    from blink.check.checker import Checker
    from blink.runs.checker import run_with_checker
    from blink.service.plugin_chain import PluginChain, job_of, session_options
    from blink.service.stats import Stats

    plugins = PluginChain(settings, Stats())

    async def check(checker: Checker) -> None:
        print(json.dumps((await plugins.check(checker, url.strip())).for_the_shell(), indent=2))

    run_with_checker(job_of({**settings, "domainBlacklistGlobs": ()}), check, session_options(settings))


def _serve(settings: Settings) -> None:
    from blink.runs.process import on_reactor

    address = settings["bindAddress"] or f"127.0.0.1:{os.environ.get('PORT') or 8080}"
    host, _, port = address.rpartition(":")
    if not port.isdecimal():
        raise BlinkError(f"bindAddress or PORT: expected host:port or :port, not {address!r}.")
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("blink").setLevel(logging.INFO)

    async def serve() -> None:
        from blink.web.service.app import Service  # Klein imports the reactor, so ours must be installed first

        await Service(settings).serve(host or "0.0.0.0", int(port))

    with suppress(KeyboardInterrupt):
        on_reactor(serve)
