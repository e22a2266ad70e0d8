"""Blows to real commands. A full disk, a lock and a restart of PostgreSQL are in test_recorder.py."""

import random
import resource
import subprocess
import sys
import time

import pytest

from tests.support.scheduling import family_of, kill, survivors
from tests.support.serving import until
from tests.support.stores import History
from tests.support.web import Answer, hang, links


def start(job, *words, **options):
    command = [sys.executable, "-m", "blink", *words, str(job.path)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, **options)


def run(job, *words, **options):
    process = start(job, *words, **options)
    output = process.communicate()[0]
    assert process.returncode == 0, output


def broken(job):
    return sorted(row["target_url"] for row in job.json("check show", "--limit", "0") if not row["ok"])


@pytest.fixture
def job(site, tmp_path, capsys):
    settings = {"link_check": {"save_failure_screenshot": False}, "content": {"extract_main_text": False}}
    history = History(tmp_path, capsys, target={"base_url": site.url()}, **settings)
    yield history
    history.store.database.close()


@pytest.mark.real_processes
def test_checks_that_are_killed_at_random_moments_lose_nothing(either_database, job, site, other):
    other.fallback = Answer(200, "fine", {"Content-Type": "text/plain"}, delay=0.02)
    gone = other.add("/gone", Answer(404))
    site.page("/", links(gone, *(other.url(f"/{number}") for number in range(400))))
    run(job, "crawl", "run", "--check")

    for requests in random.Random(1).sample(range(1, 300), 3):
        goal, process = len(other.requests) + requests, start(job, "check", "run")
        until(lambda goal=goal: len(other.requests) >= goal)
        family = family_of(process.pid)
        kill(family if requests % 2 else family[:1])
        process.communicate()
        until(lambda family=family: not survivors(family))
        assert broken(job) == [gone]
    run(job, "check", "run")

    assert (len(job.json("check show", "--limit", "0")), broken(job)) == (402, [gone])


@pytest.mark.real_processes
def test_a_purge_that_is_killed_deletes_all_or_nothing(history):
    for run_number in range(6):
        history.crawl({f"/{run_number}-{page}": [f"/{run_number}-{page + 1}"] for page in range(400)}, check=True)
    before, kept = history.rows(), history.column("url", "jobs pages", "--limit", "0")
    purge = ("jobs", "purge", "--task-type", "crawl", "--run-id", "5", "--and-older")

    for delay in sorted(random.Random(1).expovariate(50) for _ in range(5)):
        process = start(history, *purge, stdin=subprocess.PIPE)
        while "stay." not in process.stdout.readline():
            assert process.poll() is None
        print("y", file=process.stdin, flush=True)
        time.sleep(delay)
        process.kill()
        process.communicate()
        if history.rows() != before:
            break
    else:
        run(history, *purge, "--yes")

    assert history.column("run_id", "jobs history") == [6]
    assert history.column("url", "jobs pages", "--limit", "0") == kept
    assert history.rows()["pages"] == 400


@pytest.mark.real_processes
def test_a_killed_run_takes_its_browser_and_workers_with_it(job, site):
    job.configure(target={"base_url": site.url()}, crawl={"render_mode": "always"})
    site.page("/", "<script>fetch('/slow')</script>" + links("/never"))
    site.add("/slow", hang), site.add("/never", hang)
    process = start(job, "crawl", "run")
    until(lambda: site.hits["/slow"])
    family = family_of(process.pid)

    process.kill()

    process.communicate()
    until(lambda: not survivors(family))
    assert job.column("status", "jobs history") == ["interrupted"]


@pytest.mark.real_processes
def test_few_open_files_slow_a_run_and_change_no_verdict(job, site, web):
    hosts = [web.host() for _ in range(30)]
    for host in hosts:
        host.fallback = Answer(200, "fine", {"Content-Type": "text/plain"}, delay=0.02)
    site.page("/", links("/gone", *(host.url(f"/{number}") for host in hosts for number in range(10))))

    run(job, "crawl", "run", "--check", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))

    assert (len(job.json("check show", "--limit", "0")), broken(job)) == (302, [site.url("/gone")])
