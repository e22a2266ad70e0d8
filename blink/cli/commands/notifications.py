"""`blink notifications`."""

import argparse
import json
from pathlib import Path

from blink.alerts import slack_actions
from blink.alerts.credentials import remedy_for
from blink.alerts.delivery import Urgency, deliver
from blink.alerts.destinations import DeliveryError, destinations_of
from blink.alerts.notifications import JobNotification
from blink.alerts.publishing import drafts_for
from blink.alerts.transports.registry import transport_for
from blink.alerts.transports.slack.channels import slack_destinations
from blink.alerts.transports.slack.incoming import read_payload
from blink.alerts.wording import format_time
from blink.cli.command import add_command, add_subcommands
from blink.cli.job_options import job_from_args
from blink.cli.output import print_note
from blink.cli.reading import report_backlogs
from blink.cli.store_options import add_store_command
from blink.job.model import Job
from blink.model.runs import RunKind
from blink.reports.wording import counted, printable
from blink.runs.job_store import open_store
from blink.store.db.job_store import JobStore
from blink.store.history.runs import last_finished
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
    """Send a test message to each destination. It bypasses the outbox, as a test that arrives late proves nothing."""
    job, status = job_from_args(args), 0
    if not destinations_of(job):
        cause = "no destination is enabled" if job.notifications.enabled else "notifications.enabled is false"
        print_note(f"Nothing was sent: {cause} in {job.path}.")
        return 1
    with open_store(job, args.db, create=False) as store:
        greeting = _greeting(job, store)
        for destination in destinations_of(job):
            sender = transport_for(destination).sender(job, store, destination)
            try:
                for draft in drafts_for(job, destination, greeting):
                    sender.prepare(draft)
                    sender.send(draft)
            except DeliveryError as failure:
                status = 1
                print(printable(f"{destination.id}: not sent ({failure}). {remedy_for(str(failure))}"))
            else:
                print(printable(f"{destination.id}: sent."))
    return status


def _greeting(job: Job, store: JobStore) -> JobNotification:
    with store.read() as db:
        crawl = last_finished(db, RunKind.CRAWL)
    detail = "No crawl has finished yet."
    if crawl:
        found = f"{counted(crawl.stats.pages, 'page')} and {counted(crawl.stats.links, 'link')}"
        detail = f"Crawl {crawl.number} found {found} on {format_time(crawl.started_at)}."
    return JobNotification("test", "This is a test. Alerts about broken links will come here", detail, {})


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
