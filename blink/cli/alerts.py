"""`blink alerts`."""

import argparse

from blink.cli.store_options import add_format_option, add_limit_option, add_search_option, add_store_command
from blink.model.alerts import State

_ACTIONS = {
    "claim": ("claim", "say that you will fix a link"),
    "hold": ("on_hold", "put an alert on hold, with one reminder when the hold ends"),
    "ignore": ("ignore", "silence an alert, though the link is still checked"),
    "release": ("release", "take back a claim, a hold or an ignore"),
    "resolve": ("resolve", "mark a link as fixed"),
    "retest": ("retest", "check a link now; exits with 1 unless it works"),
}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    listing = add_store_command(commands, "list", "list a job's alerts, most urgent first", "alerts.listing")
    states = [*(state.value for state in State), "active", "all"]
    listing.add_argument(
        "--state", type=str.lower, choices=states, default="active", help="default: active, which is all but resolved"
    )
    add_search_option(listing)
    add_limit_option(listing, 200)
    add_format_option(listing)

    show = add_store_command(commands, "show", "show an alert, and who did what about its link", "alerts.show")
    _add_target(show)
    add_format_option(show)

    assign = add_store_command(commands, "assign", "give an alert to someone, who is sent a mail", "alerts.assign")
    _add_target(assign)
    assign.add_argument("--to", required=True, metavar="EMAIL", help="the new owner's address")
    _add_audit_options(assign)

    for name, (action, summary) in _ACTIONS.items():
        command = add_store_command(commands, name, summary, "alerts.act")
        command.set_defaults(action=action, length="")
        _add_target(command)
        if name in ("hold", "ignore"):
            endless = ", or infinite" if name == "ignore" else ""
            lengths = f"such as 12h, 14d or 2w, or a date as YYYY-MM-DD{endless} (default: the job's)"
            command.add_argument(
                "--for", "--until", "--days", dest="length", default="", metavar="LENGTH", help=lengths
            )
        _add_audit_options(command)


def _add_audit_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--note", default="", help="kept in the audit trail")
    parser.add_argument("--as", dest="actor", metavar="NAME", help="who acts (default: your login name)")


def _add_target(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("alert", metavar="ALERT", help="the link's URL, or the alert's id")
