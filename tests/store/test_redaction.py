"""Databases that were written when only logins were redacted."""

import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace

import pytest
from sqlalchemy import delete, event
from sqlalchemy.engine import Engine

from blink.job import paths
from blink.links import redact
from blink.links.verdicts import Redirect
from blink.runs.job_store import open_store
from blink.store.history.files import append_to_file
from blink.store.tables.jobs import counters
from tests.support.alerts import Alerting
from tests.support.stores import NOT_FOUND, OK
from tests.test_secrets import SECRET, files_with_secret, rows_with_secret

SHOWN = "https://a.test/?token=***"
FIRST, SECOND, THIRD = (SHOWN.replace("***", f"{SECRET}{number}") for number in range(3))


@pytest.fixture
def job(jobs_root, capsys):
    made = Alerting(jobs_root, capsys, content={"store_rendered_html": True})
    yield made
    made.store.database.close()


@contextmanager
def in_clear(job):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(redact, "_EQUALS_SIGNS", ())
        yield
    with job.store.write() as db:
        db.execute(delete(counters).where(counters.c.name == "redaction"))
    job.store.database.close()
    job.store = open_store(job.job)


def alerts(job):
    return [(alert["id"], alert["url"], alert["state"]) for alert in job.json("alerts list", "--state", "all")]


def test_every_row_is_redacted_and_the_history_stays_whole(either_database, job, serve):
    moved = replace(NOT_FOUND, final_url=SECOND, redirects=(Redirect(302, SECOND),), message=f"It ends at {SECOND}.")
    with in_clear(job):
        site = {"/": [FIRST, "/moved", f"/page?token={SECRET}"], f"/page?token={SECRET}": ["/lost"]}
        job.crawl(site, {FIRST: NOT_FOUND, "/moved": moved, "/lost": NOT_FOUND}, texts={"/": f"See {THIRD} now"})
        job.run("check ignore add", "--target-url", f"https://b.test/?token={SECRET}")
        with job.store.write() as db:
            append_to_file(db, "logs", "2027-01-04.log", f"2027-01-04T00:00:00Z INFO {FIRST}\n".encode())
        before = job.run("check show", "--format", "json")[1]
    assert rows_with_secret(job.store) >= {"urls", "verdicts", "alerts", "blobs", "page_texts", "ignore_rules"}

    assert job.run("check show", "--format", "json")[1] == redact.redact(before)
    assert not rows_with_secret(job.store)
    assert not files_with_secret(job.job.root)

    paths.logs_dir(job.job).mkdir(parents=True)
    (paths.logs_dir(job.job) / "2027-01-04.log").write_text(f"2027-01-04T00:00:01Z INFO {FIRST}\n")
    assert serve("--no-scheduler").get("/dashboard/results/site/logs/2027-01-04").text.count(SHOWN) == 2


def test_an_alert_goes_on_under_its_redacted_url(either_database, job):
    with in_clear(job):
        job.breaks(FIRST)
        job.act("claim", FIRST)

    job.breaks(FIRST)
    assert alerts(job) == [(1, SHOWN, "claimed")]

    job.crawl({"/": [FIRST]}, {FIRST: OK})
    assert alerts(job) == [(1, SHOWN, "resolved")]


def test_a_check_before_the_next_crawl_closes_no_alert(either_database, job):
    with in_clear(job):
        job.crawl({"/": [FIRST]}, check=False)
        job.check({FIRST: NOT_FOUND})
        job.crawl({"/": [FIRST]}, check=False)
    job.configure(link_check={"exclude": [""]})  # so that nothing is requested

    subprocess.run([sys.executable, "-m", "blink", "check", "run", job.path], check=True, capture_output=True)

    assert alerts(job) == [(1, SHOWN, "open")]


def test_alerts_on_links_that_differ_in_a_secret_become_one(either_database, job):
    with in_clear(job):
        job.breaks(FIRST)
        job.breaks(SECOND, THIRD)
        job.act("claim", SECOND)
        claimed = next(number for number, _, state in alerts(job) if state == "claimed")

    assert alerts(job) == [(claimed, SHOWN, "claimed")]
    job.breaks(SECOND, THIRD)
    assert alerts(job) == [(claimed, SHOWN, "claimed")]
    assert job.column("source_count", "check show", "--only-failed") == [1]


@pytest.mark.parametrize(("link", "status", "said"), [("https://a.test/", 0, "a.test"), (FIRST, 2, "secrets in clear")])
def test_a_read_only_database_is_shown_only_if_it_holds_no_secret(job, link, status, said):
    with in_clear(job):
        job.breaks(link)

    def read_only(connection, _):
        connection.execute("PRAGMA query_only = ON")

    event.listen(Engine, "connect", read_only)
    try:
        result = job.run("check show")
    finally:
        event.remove(Engine, "connect", read_only)

    assert (result[0], said in result[1] + result[2], SECRET in result[1] + result[2]) == (status, True, False)
