"""Real scrapyd nodes, which run a deployed egg."""

import json
import threading
from datetime import UTC, datetime
from zipfile import ZipFile

import pytest

from blink.store.db.database import URL_VARIABLE
from tests.support.scheduling import EGG_VERSION, ended, ended_as_time_flies, family_of, runtime, survivors, write_job
from tests.support.serving import until
from tests.support.web import hang, html, links

pytestmark = pytest.mark.timeout(400)


@pytest.fixture
def shared(postgres, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, postgres.new_database())


def uploaded(server, job, task_type="crawl"):
    """A run ends in the database first, and its node then sends the last of its files."""
    ended(server, job, task_type, seconds=200)
    until(lambda: not any(runtime(server, job, each).get("running") for each in ("crawl", "link_check")), 200)
    return runtime(server, job, task_type)


def test_an_egg_crawls_checks_and_stores_and_can_be_cancelled(scrapyd, jobs_root, site, other, run_blink):
    site.page("/", links(other.url("/gone"), "/more"))
    site.page("/more")
    job = write_job(jobs_root, "bees", site, settings={"content": {"extract_main_text": True}})
    node = scrapyd(BLINK_JOBS_ROOT=str(jobs_root))

    node.ask("schedule", project="blink", spider="site", job="bees")

    until(lambda: node.ask("daemonstatus")["finished"], 120)
    assert EGG_VERSION in site.requests[0].headers["user-agent"]
    assert other.url("/gone") in run_blink("check", "show", job).stdout
    assert "keeping bees" in run_blink("jobs", "page-text", job, "--url", site.url("/more")).stdout

    site.add("/more", hang)
    second = node.ask("schedule", project="blink", spider="site", job="bees")["jobid"]
    until(lambda: site.hits["/more"] == 2)
    run = family_of(node.process.pid)[1:]
    node.ask("cancel", project="blink", job=second)

    until(lambda: not survivors(run))
    history = json.loads(run_blink("jobs", "history", job, "--format", "json").stdout)
    assert [run["status"] for run in history] == ["interrupted", "finished"]


def test_an_egg_has_bytecode_where_python_looks_for_it(egg):
    with ZipFile(egg) as archive:
        assert {"blink/settings.py", "blink/settings.pyc"} <= set(archive.namelist())


def test_four_jobs_outlive_one_of_two_nodes(shared, scrapyd, serve, jobs_root, web):
    nodes, release, sites = [scrapyd(), scrapyd()], threading.Event(), {}
    for name in ("ants", "bees", "moths", "wasps"):
        site = sites[name] = web.host()
        site.page("/", links("/slow"))
        site.add("/slow", lambda _, name=name: release.wait(200) and html(links(f"/no-{name}")))
        write_job(jobs_root, name, site)
    server = serve("--scrapyd", nodes[0].url, "--scrapyd", nodes[1].url, on_clock=True)
    until(lambda: all(site.hits["/slow"] for site in sites.values()), 150)
    assert [node.ask("daemonstatus")["running"] for node in nodes] == [2, 2]

    nodes[0].die()
    until(lambda: server.skip(5) or nodes[1].ask("daemonstatus")["running"] == 4)
    release.set()

    for name in sites:
        assert uploaded(server, name)["last_exit_code"] == 0
        assert f"/no-{name}" in server.get(f"/dashboard/results/{name}/runs/1").text
        log = server.get(f"/dashboard/results/{name}/logs/{datetime.now(UTC):%Y-%m-%d}").text
        assert "Crawl run complete" in log
    until(lambda: nodes[1].ask("daemonstatus")["finished"] == 4)
    assert not list((nodes[1].folder / "jobs" / ".blink" / "deliveries").iterdir())


def test_a_run_gets_its_files_outlives_the_server_and_sends_its_pictures(
    shared, scrapyd, serve, jobs_root, site, other
):
    node, release = scrapyd(), threading.Event()
    site.add("/", lambda _: release.wait(200) and html(links(other.url("/gone"))))
    (jobs_root / "visits.csv").write_text("target,referrer,views\n/lost,/,12\n")
    settings = {"traffic": {"file": "visits.csv"}, "crawl": {"browser": {"extra_http_headers": {"X-Key": "hush"}}}}
    settings["link_check"] = {"save_failure_screenshot": True}
    write_job(jobs_root, "bees", site, link_check={"enabled": True}, settings=settings)
    first = serve(BLINK_SCRAPYD_URLS=node.url, on_clock=True)
    until(lambda: site.hits["/"])
    assert "hush" not in str([process.cmdline() for process in family_of(node.process.pid)])

    first.stop()
    release.set()
    server = serve(BLINK_SCRAPYD_URLS=node.url, on_clock=True)

    assert uploaded(server, "bees", "link_check")["last_exit_code"] == 0
    assert site.hits["/lost"]
    assert site.requests[-1].headers["x-key"] == "hush"
    assert [run["run_id"] for run in server.json("/api/results/jobs/bees/runs?task_type=crawl")["runs"]] == [1]
    page = server.get(f"/dashboard/results/bees/link?url={other.url('/gone')}").text
    picture = next(part for part in page.split('"') if part.endswith(".png") and "linkcheck" in part)
    assert server.get(picture).body.startswith(b"\x89PNG")


def test_a_run_on_a_node_is_stopped_at_its_limit(shared, scrapyd, serve, jobs_root, site):
    node = scrapyd()
    site.add("/", hang)
    write_job(jobs_root, "bees", site, {"max_runtime_seconds": 3})
    server = serve("--scrapyd", node.url, on_clock=True)

    assert until(lambda: runtime(server, "bees")["node"]) == node.url
    assert ended(server, "bees")["last_exit_code"] == -9
    until(lambda: not survivors(family_of(node.process.pid)[1:]))


def test_a_node_without_the_database_is_named(shared, scrapyd, serve, jobs_root, site):
    node = scrapyd(**{URL_VARIABLE: ""})
    write_job(jobs_root, "bees", site)

    server = serve("--scrapyd", node.url, on_clock=True)
    until(lambda: node.ask("daemonstatus")["finished"])

    assert f"{node.url} never reached this database" in ended_as_time_flies(server, "bees")["last_error"]


def test_nodes_need_postgresql(run_blink, jobs_root):
    refused = run_blink("serve", "--jobs-root", jobs_root, "--port", "0", "--scrapyd", "http://127.0.0.1:1")

    assert (refused.returncode, URL_VARIABLE in refused.stderr) == (2, True)
