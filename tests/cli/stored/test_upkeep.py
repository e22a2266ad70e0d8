import io
from dataclasses import replace
from datetime import timedelta

import pytest

from blink.job import paths
from blink.runs.retention import apply_retention
from blink.store.db.database import URL_VARIABLE
from tests.support.stores import NOT_FOUND, SERVER_ERROR, SITE, History

A, B = "https://a.test/", "https://b.test/x"
LISTINGS = ("jobs pages", "jobs external-links", "check show", "check ignore list", "jobs history")


def purge(history, task_type, number, *options):
    return history.run("jobs purge", "--task-type", task_type, "--run-id", number, *options)


def test_a_purge_takes_a_crawls_checks_and_screenshots_and_leaves_the_rest(history):
    folder = paths.artifacts_dir(history.job)
    folder.mkdir(parents=True)
    for number, link in enumerate((A, B)):
        (folder / f"{number}.png").touch()
        failure = {link: replace(NOT_FOUND, screenshot=f"{number}.png")}
        history.crawl({"/": [link], "/same": [A]}, failure, check=True)
    history.run("check ignore add", "--pattern", "nothing")
    before, rows = [history.json(command) for command in LISTINGS[:-1]], history.rows()

    assert purge(history, "crawl", 1, "--yes")[0] == 0

    assert [history.json(command) for command in LISTINGS[:-1]] == before
    assert history.column("run_id", "jobs history", "--task-type", "link-check") == [2]
    assert history.json("jobs page-text", "--url", f"{SITE}/same")["main_text"].startswith("About /same")
    assert [path.name for path in folder.iterdir()] == ["1.png"]
    assert {
        name: count - history.rows()[name] for name, count in rows.items() if name in ("urls", "pages", "page_texts")
    } == {
        "urls": 0,
        "pages": 1,
        "page_texts": 1,
    }


def test_nothing_goes_without_a_yes(history, monkeypatch):
    history.crawl({"/": [A]}, check=True)
    rows = history.rows()
    for response, status in (("\n", 0), ("no\n", 0), ("", 2)):
        monkeypatch.setattr("sys.stdin", io.StringIO(response))
        assert purge(history, "crawl", 1)[0] == status
    assert history.rows() == rows

    monkeypatch.setattr("sys.stdin", io.StringIO("Y\n"))
    assert "Deleted 2 runs." in purge(history, "crawl", 1)[1]
    assert [history.rows()[name] for name in ("runs", "pages", "verdicts", "site_changes")] == [0, 0, 0, 0]


def test_numbers_are_not_reused_and_failure_counts_survive(history):
    history.crawl({"/": [A]}, {A: SERVER_ERROR}, check=True)
    purge(history, "link-check", 5, "--and-older", "--yes")
    history.check({A: SERVER_ERROR})

    assert history.column("run_id", "jobs history") == [1]
    assert [(row["link_check_run_id"], row["decision_state"]) for row in history.json("check show")] == [
        (2, "reportable"),
        (1, "ok"),
    ]


def test_a_purge_waits_for_a_running_crawl(history):
    history.crawl({"/": []})
    history.writer()

    status, _, error = purge(history, "crawl", 1, "--yes")
    assert (status, error) == (2, "blink: crawl 2 is still running. Wait for it, or stop it.\n")


@pytest.mark.parametrize(("days_apart", "growth"), [(1, {"site_changes": 4, "urls": 2}), (500, {})])
def test_retention_keeps_a_changing_site_flat_but_for_a_years_faults(history, clock, days_apart, growth):
    history.configure(retention={"keep_runs": 2})
    counts = []
    for day in range(5):
        site = {"/": [f"/{day}", f"{A}{day}"], f"/{day}": [B]}
        history.crawl(site, {f"{A}{day}": NOT_FOUND}, texts={"/": f"Day {day}"}, check=True)
        apply_retention(history.job, history.store)
        counts.append(history.rows())
        clock.error += timedelta(days=days_apart)

    assert {table: rows - counts[2][table] for table, rows in counts[4].items() if rows != counts[2][table]} == growth
    assert history.column("run_id", "jobs history") == [5, 4]
    assert history.column("url", "jobs pages-diff", "--change", "all") == ["/4", "/3"]


def test_retention_spares_the_last_complete_crawl(history):
    history.configure(retention={"keep_runs": 1})
    for gap in (None, "cap", "cap"):
        history.crawl({"/": []}, gap=gap)
    apply_retention(history.job, history.store)

    assert history.column("run_id", "jobs history") == [3, 1]


def test_a_job_moves_to_postgres_and_back_whole(tmp_path, capsys, monkeypatch, postgres):
    history = History(tmp_path, capsys)
    history.run("check ignore add", "--pattern", "b.test")
    for text in ("One", "Two"):
        history.crawl({"/": [A, B]}, {A: NOT_FOUND, B: NOT_FOUND}, texts={"/": text}, check=True)
    history.store.database.close()

    def everything(*options):
        return [history.json(command, *options) for command in (*LISTINGS, "jobs pages-content-metrics")]

    before, rows = everything(), history.rows()
    monkeypatch.setenv(URL_VARIABLE, postgres.new_database())
    assert history.run("db copy")[::2] == (0, "")
    assert (everything(), history.rows()) == (before, rows)
    assert "already" in history.run("db copy")[2]
    assert history.run("db copy", "--to-sqlite", "--db", tmp_path / "back.sqlite3")[0] == 0
    assert everything("--db", tmp_path / "back.sqlite3") == before
    assert history.run("check ignore add", "--pattern", "more")[1] == "id=2\n"
