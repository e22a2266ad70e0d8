"""Through a real `blink serve`."""

import json
import signal
import threading

import psutil
import pytest

from tests.support.scheduling import ended, ended_as_time_flies, family_of, runtime, survivors, write_job
from tests.support.serving import until
from tests.support.slack import notifications
from tests.support.web import hang, html, links


def crawls(run_blink, job):
    return [run["status"] for run in json.loads(run_blink("jobs", "history", job, "--format", "json").stdout)]


def test_a_new_job_is_crawled_and_then_checked_and_not_again_after_a_restart(serve, jobs_root, site, other, run_blink):
    site.page("/", links(other.url("/gone")))
    server = serve()

    job = write_job(jobs_root, "bees", site, link_check={"enabled": True})

    assert ended(server, "bees", "link_check")["last_exit_code"] == 0
    assert other.url("/gone") in run_blink("check", "show", job).stdout
    last = runtime(server, "bees")
    server.stop()
    after = runtime(serve(), "bees")
    assert (after["last_end_at"], after["running"], after["queued"]) == (last["last_end_at"], False, False)
    listed = run_blink("schedule", "status", "--jobs-root", jobs_root, "--view", "separated").stdout
    assert [line.split()[-1] for line in listed.splitlines() if line.startswith("bees")] == ["ok", "ok"]


def test_an_invalid_job_is_named_and_the_others_go_on(serve, jobs_root, site, run_blink):
    site.page("/")
    write_job(jobs_root, "bees", site)
    write_job(jobs_root, "_draft", site)
    write_job(jobs_root, "typo", site, settings={"crawl": {"max_depht": 1}})
    server = serve()

    assert ended(server, "bees")["last_exit_code"] == 0
    status = run_blink("schedule", "status", "--url", server.url())
    assert [line.split()[0] for line in status.stdout.splitlines()] == ["Job", "bees"]
    assert "Did you mean max_depth?" in status.stderr


@pytest.mark.real_processes
def test_a_frozen_run_is_ended_with_its_browser(serve, jobs_root, site, run_blink):
    site.page("/", "<script>fetch('/slow')</script>" + links("/never"))
    site.add("/slow", hang), site.add("/never", hang)
    job = write_job(jobs_root, "bees", site, {"max_runtime_seconds": 25}, settings={"crawl": {"render_mode": "always"}})
    server = serve(on_clock=True)
    until(lambda: site.hits["/slow"])
    tree = family_of(until(lambda: runtime(server, "bees")["pid"]))
    assert any("chrom" in process.name() for process in tree)

    for process in survivors(tree):
        process.suspend()

    last = ended_as_time_flies(server, "bees")
    assert (last["last_exit_code"], "limit of 25 seconds" in last["last_error"]) == (-9, True)
    until(lambda: not survivors(tree))
    assert crawls(run_blink, job) == ["interrupted"]


def test_a_crash_is_recorded_and_frees_its_place(serve, jobs_root, site, other):
    site.add("/", hang)
    other.page("/")
    write_job(jobs_root, "ants", site)
    write_job(jobs_root, "bees", other)
    server = serve("--max-concurrent-scheduled-tasks", "1")
    until(lambda: site.hits["/"])
    assert server.json("/api/schedule")["scheduler"] == {"max_concurrent_tasks": 1, "queued_tasks": 1}

    psutil.Process(until(lambda: runtime(server, "ants")["pid"])).kill()

    assert "signal 9" in ended(server, "ants")["last_error"]
    assert ended(server, "bees")["last_exit_code"] == 0
    assert "The crawl failed" in next((jobs_root / "data" / "ants" / "logs").iterdir()).read_text()


@pytest.mark.parametrize("blow", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.real_processes
def test_a_run_goes_on_when_its_server_is_back(serve, jobs_root, site, run_blink, blow):
    site.page("/", links("/slow"))
    site.add("/slow", hang)
    job = write_job(jobs_root, "bees", site)
    server = serve()
    until(lambda: site.hits["/slow"])
    tree = family_of(until(lambda: runtime(server, "bees")["pid"]))

    server.process.send_signal(blow)
    server.process.wait()
    site.page("/slow")

    assert ended(serve(), "bees")["last_exit_code"] == 0
    assert crawls(run_blink, job) == ["finished"]
    assert not survivors(tree)


def test_two_servers_start_each_run_once(either_database, serve, jobs_root, web, run_blink):
    servers, release = [serve(), serve()], threading.Event()
    jobs, sites = {}, []
    for name in ("ants", "bees"):
        sites.append(site := web.host())
        site.add("/", lambda _: release.wait(100) and html())
        jobs[name] = write_job(jobs_root, name, site)
    until(lambda: all(runtime(server, name).get("pid") for server in servers for name in jobs))

    until(lambda: all(site.hits["/"] for site in sites))
    release.set()
    assert [ended(servers[0], name)["last_exit_code"] for name in jobs] == [0, 0]
    assert [crawls(run_blink, job) for job in jobs.values()] == [["finished"], ["finished"]]
    assert [site.hits["/"] for site in sites] == [1, 1]


def test_show_says_when_a_job_runs(jobs_root, site, run_blink):
    write_job(jobs_root, "bees", site, {"mode": "cron", "expression": "0 3 * * MON"})

    shown = run_blink("schedule", "show", "--jobs-root", jobs_root).stdout

    assert "0 3 * * MON (UTC), next at " in shown
    assert "link_check  off" in shown


def test_a_job_whose_database_is_damaged_says_so_once(serve, jobs_root, site, slack):
    write_job(jobs_root, "torn", site, settings={"notifications": notifications()})
    (folder := jobs_root / "data" / "torn" / "db").mkdir(parents=True)
    (folder / "torn.sqlite3").write_text("not a database" * 100)
    server = serve()
    first = ended(server, "torn")["last_end_at"]

    def fails_again():
        server.call("POST", "/api/results/jobs/torn/runs", Content_Type="application/json")
        return runtime(server, "torn")["last_end_at"] != first

    until(fails_again)
    (message,) = slack.messages
    assert ("The crawl failed" in message.text, "not a database" in message.text) == (True, True)


def test_a_failed_run_is_told_in_its_channel(serve, jobs_root, site, slack):
    site.add("/", hang)
    write_job(jobs_root, "ants", site, settings={"notifications": notifications()})
    server = serve()
    until(lambda: site.hits["/"])
    psutil.Process(until(lambda: runtime(server, "ants")["pid"])).kill()
    assert "signal 9" in until(lambda: slack.messages)[0].text
