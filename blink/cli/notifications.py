"""`blink notifications`."""

import argparse
from pathlib import Path

from blink.cli.store_options import add_store_command


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    add_store_command(
        commands, "test", "send a greeting to each destination; exits with 1 if one fails", "notifications.test"
    )
    add_store_command(
        commands, "send", "send the messages that wait; exits with 1 if some still do", "notifications.send"
    )
    slack = commands.add_parser("slack", help="try out what Slack sends", description="Try out what Slack sends.")
    summary = "apply a reaction, a command or a press of a button; exits with 1 unless it is applied"
    slack_commands = slack.add_subparsers(title="commands", metavar="COMMAND", required=True)
    handle = add_store_command(slack_commands, "handle-event", summary, "notifications.handle_event")
    handle.add_argument(
        "--event", type=Path, required=True, metavar="FILE", help="Slack's JSON: the envelope, or the bare event"
    )
