"""`blink notifications`."""

import argparse
import json
from pathlib import Path

from blink.alerts import slack_actions
from blink.alerts.delivery import Urgency, deliver
from blink.alerts.destinations import destinations_of
from blink.alerts.greeting import describe, send_greeting
from blink.alerts.transports.slack.channels import slack_destinations
from blink.alerts.transports.slack.incoming import read_payload
from blink.cli.command import add_command, add_subcommands
from blink.cli.job_options import job_from_args
from blink.cli.output import print_note
from blink.cli.reading import report_backlogs
from blink.cli.store_options import add_store_command
from blink.reports.wording import printable
from blink.runs.job_store import open_store
from blink.util.files import check_shape, parse_json, read_text


def configure(parser: argparse.ArgumentParser) -> None:
    commands = add_subcommands(parser)
    add_store_command(commands, "test", "send a greeting to each destination; exits with 1 if one fails", _test)
    add_store_command(commands, "send", "send the messages that wait; exits with 1 if some still do", _send)
    slack = add_command(commands, "slack", "try out what Slack sends")
    summary = "apply a reaction, a command or a press of a button; exits with 1 unless it is applied"
    slack_commands = add_subcommands(slack)
    handle = add_store_command(slack_commands, "handle-event", summary, _handle_event)
    handle.add_argument(
        "--event", type=Path, required=True, metavar="FILE", help="Slack's JSON: the envelope, or the bare event"
    )


def _test(args: argparse.Namespace) -> int:
    job = job_from_args(args)
    if not destinations_of(job):
        cause = "no destination is enabled" if job.notifications.enabled else "notifications.enabled is false"
        print_note(f"Nothing was sent: {cause} in {job.path}.")
        return 1
    with open_store(job, args.db, create=False) as store:
        results = send_greeting(job, store)
    for result in results:
        print(printable(describe(result)))
    return int(any(result.problem for result in results))


def _send(args: argparse.Namespace) -> int:
    job = job_from_args(args)
    with open_store(job, args.db, create=False) as store:
        deliver(job, store, urgency=Urgency.ASKED)
        with store.read() as db:
            if report_backlogs(job, db):
                return 1
    print("No message waits.")
    return 0


def _handle_event(args: argparse.Namespace) -> int:
    job, payload = job_from_args(args), parse_json(read_text(args.event), args.event)
    check_shape(payload, args.event)
    incoming, destinations = read_payload(payload), slack_destinations(job)
    if not destinations:
        reply = {"ok": False, "error": "no_slack_destination"}
    elif not incoming:
        reply = slack_actions.IGNORED
    else:
        destination = next((each for each in destinations if each.channel_id == incoming.channel), destinations[0])
        with open_store(job, args.db, create=False) as store:
            reply = slack_actions.apply(job, store, destination, incoming._replace(channel=destination.channel_id))
            deliver(job, store)
    print(json.dumps(reply))
    return int(reply != {"ok": True})
