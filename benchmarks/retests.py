"""Retests on a large job, from the command and from the dashboard."""

import json
import time
from urllib.request import Request, urlopen

from benchmarks.large_job import LargeSite, large_job, on_each_database
from benchmarks.servers import free_port, listening
from benchmarks.timing import Bench, Timed, row, same_work, timed
from blink.job.model import Job
from blink.model.alerts import Alert
from blink.runs.job_store import open_store
from blink.store.alerts.records import active_alerts, alerts_numbered, last_events
from blink.store.db.job_store import JobStore

MANY = 500


def by_command(job: Job, alert: Alert) -> Timed:
    result = timed(("blink", "alerts", "retest", job.path, alert.id))
    same_work("Still broken" in result.output, "the retest gave no verdict")
    return result


def by_dashboard(port: int, store: JobStore, alerts: list[Alert]) -> Timed:
    """From the request to the last result in the store."""

    def is_waiting() -> bool:
        with store.read() as db:
            return any(alert.retest_asked_at for alert in alerts_numbered(db, ids[:1]))

    ids, started = [alert.id for alert in alerts], time.monotonic()
    body = json.dumps({"action": "retest", "ids": ids}).encode()
    url = f"http://127.0.0.1:{port}/api/results/jobs/site/alerts"
    urlopen(Request(url, body, {"Content-Type": "application/json"})).read()
    while is_waiting():
        time.sleep(0.05)
    result = Timed(time.monotonic() - started)
    with store.read() as db:
        same_work(all("Still broken" in event.note for event in last_events(db, ids).values()), "a verdict is missing")
    return result


def measure(bench: Bench) -> None:
    site = LargeSite(runs=4)
    with site.serving():
        job = large_job(bench.scratch, site)
        for database in on_each_database(job):
            _measure(bench, job, f"{database}, {site.links:,} links")


def _measure(bench: Bench, job: Job, about: str) -> None:
    port = free_port()
    with open_store(job) as store:
        with store.read() as db:
            in_footer, *others = (alert for alert in active_alerts(db) if not alert.ignore_until)
        one, footer = bench.race(lambda: by_command(job, others[-1]), lambda: by_command(job, in_footer))
        row(f"{about}: `blink alerts retest` of one link", one, "Of one that every page holds", footer, "")
        with listening(("blink", "serve", "--jobs-root", job.root, "--port", port, "--no-scheduler"), port):
            one, many = bench.race(
                lambda: by_dashboard(port, store, others[-1:]), lambda: by_dashboard(port, store, others[:MANY])
            )
    ratio = f"{many.seconds / one.seconds:.1f} times as long"
    row(f"{about}: a retest of {MANY} links on the dashboard", many, "Of one", one, ratio)
