"""`blink jobs external-links-diff`."""

import argparse

from blink.cli.crawl_diff import add_diff_options, print_diff
from blink.store.queries.diffs import external_link_changes


def configure(parser: argparse.ArgumentParser) -> None:
    add_diff_options(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> None:
    print_diff(args, external_link_changes, "target_url", "Link")
