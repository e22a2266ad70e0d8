"""`blink alerts`: the whole workflow, in the shell."""

import argparse
import getpass
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from blink.alerts import workflow
from blink.alerts.delivery import deliver
from blink.alerts.lifecycle import Action, ActionError, ActionRequest, LinkState, parse_duration
from blink.alerts.transports.webhook import alert_json, event_json
from blink.alerts.wording import INCIDENT_TITLES, describe_event, describe_state, format_time
from blink.auth.accounts import validate_email
from blink.cli.command import add_subcommands
from blink.cli.job_options import job_from_args
from blink.cli.output import print_json, print_note, print_table, truncate
from blink.cli.reading import report_backlogs
from blink.cli.store_options import add_format_option, add_limit_option, add_search_option, add_store_command
from blink.errors import BlinkError
from blink.job.model import Job
from blink.model.alerts import Actor, Alert, State
from blink.reports.wording import located, printable
from blink.runs.job_store import open_store
from blink.store.alerts.incidents import open_incidents
from blink.store.alerts.records import ACTIVE, alerts_numbered, audit_trail, matching_alerts
from blink.store.db.job_db import JobDb
from blink.store.db.job_store import JobStore
from blink.util.clock import now

_ACTIONS = {
    "claim": (Action.CLAIM, "say that you will fix a link"),
    "hold": (Action.ON_HOLD, "put an alert on hold, with one reminder when the hold ends"),
    "ignore": (Action.IGNORE, "silence an alert, though the link is still checked"),
    "release": (Action.RELEASE, "take back a claim, a hold or an ignore"),
    "resolve": (Action.RESOLVE, "mark a link as fixed"),
    "accept": (Action.ACCEPT, "say that the new content of a replaced page is right"),
    "retest": (Action.RETEST, "check a link now; exits with 1 unless it works"),
}


_COLUMNS = {"id": "Id", "priority": "Priority", "url": "Link", "reason": "Reason", "source_count": "Pages"}


def configure(parser: argparse.ArgumentParser) -> None:
    commands = add_subcommands(parser)
    listing = add_store_command(commands, "list", "list a job's alerts, most urgent first", _listing)
    states = [*(state.value for state in State), "active", "all"]
    listing.add_argument(
        "--state", type=str.lower, choices=states, default="active", help="default: active, which is all but resolved"
    )
    add_search_option(listing)
    add_limit_option(listing, 200)
    add_format_option(listing)

    show = add_store_command(commands, "show", "show an alert, and who did what about its link", _show)
    _add_target(show)
    add_format_option(show)

    assign = add_store_command(commands, "assign", "give an alert to someone, who is sent a mail", _assign)
    _add_target(assign)
    assign.add_argument("--to", required=True, metavar="EMAIL", help="the new owner's address")
    _add_audit_options(assign)

    for name, (action, summary) in _ACTIONS.items():
        command = add_store_command(commands, name, summary, _act)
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


@contextmanager
def _opened(args: argparse.Namespace) -> Iterator[tuple[Job, JobStore]]:
    if "alert" in args and not (args.job or args.job_ref):
        raise BlinkError("name the job and the alert, as in: blink alerts claim JOB URL")
    job = job_from_args(args)
    with open_store(job, args.db, create=False) as store:
        yield job, store


def _named(db: JobDb, typed: str) -> list[Alert]:
    if not (number := re.fullmatch("#?([0-9]{1,9})", typed.strip())):
        return workflow.alerts_named(db, typed.strip())
    if found := alerts_numbered(db, [int(number[1])]):
        return found
    raise ActionError("unknown_alert", f"there is no alert {number[1]}. `blink alerts list` shows them.")


def _listing(args: argparse.Namespace) -> None:
    states = {"active": ACTIVE, "all": tuple(State)}.get(args.state) or (State(args.state),)
    with _opened(args) as (job, store), store.read() as db:
        alerts = alerts_numbered(db, truncate(matching_alerts(db, states, args.search), args.limit))
        for incident in open_incidents(db).values():
            print_note(f"{INCIDENT_TITLES[incident.subject]} (since {format_time(incident.since)}). {incident.message}")
        report_backlogs(job, db)
    if args.format == "json":
        print_json([alert_json(job, alert) for alert in alerts])
    elif alerts:
        rows = [
            alert_json(job, each) | {"since": f"{each.failing_since:%Y-%m-%d}", "state": describe_state(each)}
            for each in alerts
        ]
        print_table(rows, _COLUMNS | {"since": "Since", "state": "State"})
    else:
        print("No alerts." if args.state in ("active", "all") and not args.search else "No such alerts.")


def _show(args: argparse.Namespace) -> None:
    with _opened(args) as (job, store), store.read() as db:
        alert = _named(db, args.alert)[0]
        trail = audit_trail(db, alert.url)
    if args.format == "json":
        print_json(alert_json(job, alert) | {"events": list(map(event_json, trail))})
        return
    evidence = alert.evidence
    more = evidence.source_count - len(evidence.sources)
    lines = [
        f"Alert {alert.id}: {evidence.shown_url}",
        f"State: {describe_state(alert)}",
        f"Why:   {evidence.message} ({evidence.reason})",
        f"Since: {format_time(alert.failing_since)}",
        f"Fix:   {f'Try {evidence.suggestion}' if evidence.suggestion else evidence.reason.advice}",
        *(f"On:    {located(source)}" for source in evidence.sources),
        *([f"       and {more:,} more"] if more > 0 else []),
        "",
        *(f"{format_time(event.at)}  {describe_event(event)} {event.note}".rstrip() for event in trail),
    ]
    print(*map(printable, lines), sep="\n")


def _actor(args: argparse.Namespace) -> Actor:
    return Actor(printable(args.actor or getpass.getuser()), "shell")


def _assign(args: argparse.Namespace) -> None:
    assignee = Actor(validate_email(args.to), "shell")
    with _opened(args) as (job, store):
        with store.write() as db:
            alerts = workflow.assign(job, db, _named(db, args.alert), assignee, _actor(args), now(), args.note)
        print(*(printable(f"Assigned to {assignee.name}: {alert.evidence.shown_url}") for alert in alerts), sep="\n")
        deliver(job, store)


def _act(args: argparse.Namespace) -> int:
    request = ActionRequest(args.action, _actor(args), parse_duration(args.length), args.note)
    with _opened(args) as (job, store):
        with store.write() as db:
            alerts = [change.alert for change in workflow.act(job, db, _named(db, args.alert), request, now())]
        if request.action is Action.RETEST:
            status = _retest(job, store, alerts)
        else:
            status = 0
            print(*(printable(f"{describe_state(alert)}: {alert.evidence.shown_url}") for alert in alerts), sep="\n")
        deliver(job, store)
    return status


def _retest(job: Job, store: JobStore, alerts: Sequence[Alert]) -> int:
    from blink.runs.process import on_reactor
    from blink.spiders.retests import retest

    observations = on_reactor(lambda: retest(job, store, alerts))
    print(*(printable(f"{url}  {observation.remark}") for url, observation in observations.items()), sep="\n")
    return int(any(observation.seen is not LinkState.CLEARED for observation in observations.values()))
