"""`blink jobs purge`."""

import argparse
import sys
from pathlib import Path

from blink.cli.job_options import job_from_args
from blink.cli.output import print_counts, print_table
from blink.cli.run_rows import RUN_COLUMNS, run_row
from blink.cli.store_options import TASK_TYPES, add_store_options, add_task_type_option, number
from blink.errors import BlinkError
from blink.reports.wording import counted
from blink.runs import job_files
from blink.runs.job_store import open_store
from blink.store.history.runs import existing_run, run_history
from blink.store.upkeep.purge import preview_purge, purge_runs, with_their_checks


def configure(parser: argparse.ArgumentParser) -> None:
    add_store_options(parser)
    add_task_type_option(parser, required=True, help="the kind of run")
    parser.add_argument("--run-id", type=number, required=True, metavar="N", help="the run to delete")
    parser.add_argument("--and-older", action="store_true", help="and every earlier run of that kind")
    parser.add_argument("--yes", action="store_true", help="do not prompt for confirmation")
    parser.add_argument("--artifacts-dir", metavar="DIR", help="where the screenshots are, if not in the job's folder")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    job, kind = job_from_args(args), TASK_TYPES[args.task_type]
    with open_store(job, args.db, create=False) as store:
        with store.read() as db:
            older = [run for run in run_history(db, kind) if run.number <= args.run_id] if args.and_older else []
            selected = with_their_checks(db, older or [existing_run(db, kind, args.run_id)])
        preview = preview_purge(store, selected)
        rows = [{"kind": run.kind.task_type.replace("_", "-"), **run_row(run)} for run in selected]
        print_table(rows, {"kind": "Kind", **RUN_COLUMNS})
        print()
        print_counts(preview.rows)
        print(f"\nThese go, with {counted(len(preview.screenshots), 'screenshot')}.")
        print("The site's current state, alerts, ignore rules, known URLs, logs and report files stay.")
        if not args.yes:
            print("Delete them? [y/N] ", end="", flush=True)
            answer = sys.stdin.readline()
            if not answer:
                raise BlinkError("nothing was deleted, as no answer came. In a script, add --yes.")
            if answer.strip().lower() not in ("y", "yes"):
                print("Nothing was deleted.")
                return 0
        with store.write() as db:
            # A check may have been run on one of these crawls during the prompt.
            selected = with_their_checks(db, selected)
            purged = purge_runs(db, selected)
        job_files.remove(job, store, "artifacts", purged.screenshots)
        for name in purged.screenshots if args.artifacts_dir else ():
            Path(args.artifacts_dir, Path(name).name).unlink(missing_ok=True)
        store.database.tidy()
    print(f"Deleted {counted(len(selected), 'run')}.")
    return 0
