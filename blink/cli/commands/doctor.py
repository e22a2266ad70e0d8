"""`blink doctor`."""

import argparse
import asyncio
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from blink.alerts.credentials import check_destinations
from blink.auth import settings
from blink.cli.job_options import add_env_file_option, add_job_options, job_from_args
from blink.download.browser.programs import HOW_TO_INSTALL
from blink.download.browser.render import NoBrowser
from blink.download.credentials import Credentials
from blink.errors import BlinkError
from blink.job import load, paths
from blink.job.model import Job
from blink.job.notes import notes_on
from blink.reports.traffic import traffic_of
from blink.reports.wording import counted, printable
from blink.schedule.scrapyd.client import PROJECT, Node
from blink.store.db.database import URL_VARIABLE, Database
from blink.util import environment
from blink.util.tls import system_has_authorities, trust_problem

_OK, _NOTE, _FAULT = "ok", "note", "FAULT"


class Diagnosis(NamedTuple):
    level: str
    subject: str
    message: str
    remedy: str = ""


def configure(parser: argparse.ArgumentParser) -> None:
    add_job_options(parser)
    add_env_file_option(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    settings.load_env_file(args.env_file)
    faults = 0
    for level, subject, message, remedy in _diagnose(args):
        first, *rest = [*message.splitlines(), *remedy.splitlines()]
        print(f"{level:<6}{printable(subject)}: {printable(first)}", flush=True)
        for line in rest:
            print(f"{'':<8}{printable(line)}")
        faults += level == _FAULT
    print(f"\n{counted(faults, 'fault')} to fix." if faults else "\nAll is well.")
    return 1 if faults else 0


def _diagnose(args: argparse.Namespace) -> Iterator[Diagnosis]:
    yield _browser()
    yield _authorities()
    if url := os.environ.get(URL_VARIABLE):
        yield _database("database", url, f"Check {URL_VARIABLE}, and that the server runs and lets this user in.")
    yield from _sign_in()
    for address in environment.listed("BLINK_SCRAPYD_URLS"):
        yield _node(address)
    yield from _jobs(args)


def _browser() -> Diagnosis:
    from blink.download.browser.chromium import browser_version

    try:
        return Diagnosis(_OK, "browser", f"Chromium {asyncio.run(browser_version())} starts.")
    except NoBrowser as error:
        named = " BLINK_BROWSER names the program to start." if os.environ.get("BLINK_BROWSER") else ""
        return Diagnosis(_FAULT, "browser", str(error), HOW_TO_INSTALL + named)


def _authorities() -> Diagnosis:
    if problem := trust_problem():
        return Diagnosis(_FAULT, "TLS", problem, "Name a file of PEM certificates, or unset the variable.")
    if system_has_authorities():
        return Diagnosis(_OK, "TLS", "This machine has certificate authorities.")
    message = "This machine has no certificate authorities, so blink uses its copy of Mozilla's."
    return Diagnosis(_NOTE, "TLS", message, "Install ca-certificates, or name a private authority in SSL_CERT_FILE.")


def _database(subject: str, location: Path | str, remedy: str) -> Diagnosis:
    try:
        with Database(location) as database, database.write():
            return Diagnosis(_OK, subject, f"{database.label} opens.")
    except (BlinkError, OSError) as error:
        return Diagnosis(_FAULT, subject, str(error), remedy)


def _sign_in() -> Iterator[Diagnosis]:
    try:
        faults = settings.read_sign_in().faults()
    except BlinkError as error:
        faults = [str(error)]
    return (Diagnosis(_FAULT, "sign-in", fault) for fault in faults)


def _node(address: str) -> Diagnosis:
    if not os.environ.get(URL_VARIABLE):
        return Diagnosis(_FAULT, "scrapyd", "Nodes need a shared PostgreSQL database.", f"Set {URL_VARIABLE}.")
    try:
        node = Node(address)
        if asyncio.run(node.has_project()):
            return Diagnosis(_OK, "scrapyd", f"{node.url} has blink.")
    except BlinkError as error:
        return Diagnosis(_FAULT, "scrapyd", str(error), "Start scrapyd there, or correct BLINK_SCRAPYD_URLS.")
    return Diagnosis(_FAULT, "scrapyd", f"{node.url} has no project {PROJECT}.", "Run scrapyd-deploy in the checkout.")


def _jobs(args: argparse.Namespace) -> Iterator[Diagnosis]:
    if args.job or args.job_ref:
        try:
            yield from _job(job_from_args(args))
        except BlinkError as error:
            yield Diagnosis(_FAULT, "job", str(error))
        return
    root = load.jobs_root_from(args.jobs_root)
    valid, invalid = load.list_jobs(root)
    if not valid and not invalid:
        yield Diagnosis(
            _NOTE, "jobs", f"{root} holds none.", "Write one with `blink jobs init URL`, or set --jobs-root."
        )
    for mistakes in dict.fromkeys(invalid.values()):
        yield Diagnosis(_FAULT, "job", mistakes)
    for job in valid.values():
        yield from _job(job)


def _job(job: Job) -> Iterator[Diagnosis]:
    assert job.path
    name = job.meta.job_id
    yield Diagnosis(_OK, name, f"{job.path.name} is valid.")
    for note in notes_on(job, load.written_settings(job.path)):
        yield Diagnosis(_NOTE, name, note)
    try:
        Credentials(job)
    except BlinkError as error:
        yield Diagnosis(_FAULT, name, str(error))
    try:
        if note := traffic_of(job).note:
            yield Diagnosis(_NOTE, name, note)
    except BlinkError as error:
        yield Diagnosis(_FAULT, name, str(error))
    folder = next(path for path in (paths.data_dir(job), *paths.data_dir(job).parents) if path.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        yield Diagnosis(_FAULT, name, f"blink cannot write in {folder}.", "Give it to the user that runs blink.")
    if not os.environ.get(URL_VARIABLE) and paths.db_path(job).exists():
        yield _database(
            name, paths.db_path(job), "If it is damaged, restore a backup, or move it away to start afresh."
        )
    for destination, problem, remedy, _ in check_destinations(job):
        if problem:
            yield Diagnosis(_FAULT, name, f"destination {destination}: {problem}", remedy or "")
        else:
            yield Diagnosis(_OK, name, f"destination {destination} has its credentials.")
