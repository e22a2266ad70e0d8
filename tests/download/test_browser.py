"""Where HTTP cannot decide, Chromium does."""

import os
import signal
import subprocess

import psutil
import pytest

from blink.download.options import SessionOptions
from blink.runs.plan import RunPlan
from blink.runs.scan import Scan
from blink.spiders.runner import run_plan
from tests.support.scanning import job_for, wait_for
from tests.support.web import NOT_FOUND, Answer, file, html, links


def from_browser(request):
    return "Chrome" in request.headers["user-agent"]


def browsers_only(answer):
    return lambda request: answer if from_browser(request) else Answer(403)


def test_a_refusal_is_put_to_the_browser(web, site, scan):
    alive = web.host().add("/", browsers_only(html('<p id="part">')))
    download = web.host().add("/a.zip", browsers_only(file("application/zip")))
    dead = web.host().add("/a", browsers_only(NOT_FOUND))
    closed = web.host().add("/", html(status=403))
    site.page("/", links(alive + "#part", download, dead, closed))

    scanned = scan(site)

    assert scanned.faults == {dead: "not_found", closed: "forbidden"}
    assert scanned[alive + "#part"].stage == "playwright"


def test_a_host_that_refuses_the_browser_too_is_not_asked_for_every_link(site, other, scan):
    other.fallback = html(status=403)
    site.page("/", links(*(other.url(f"/{number}") for number in range(20))))

    assert len(scan(site).unverified) == 20
    assert sum(from_browser(request) and request.path != "/favicon.ico" for request in other.requests) == 3


def test_a_challenge_is_not_attempted(other, check):
    assert check(other.add("/", html(status=403, headers={"cf-mitigated": "challenge"}))).reason == "bot_wall"
    assert len(other.requests) == 1


def test_a_site_that_serves_only_browsers_is_crawled_through_one(site, scan):
    site.add("/", browsers_only(html(links("/next"))))
    site.add("/next", browsers_only(html(links("/lost"))))

    assert scan(site).faults == {site.url("/lost"): "not_found"}


def test_an_anchor_that_a_script_makes_counts_and_one_render_serves_all_links(site, other, scan):
    page = other.page(
        "/doc", "<h2>x</h2><script>setTimeout(() => document.querySelector('h2').id = 'late', 300)</script>"
    )
    site.page("/", links(page + "#late", page + "#never", page + "#/a/route"))

    assert scan(site).faults == {page + "#never": "missing_fragment"}
    assert other.hits["/doc"] == 2


def test_a_script_redirect_is_followed(site, other, scan):
    moves = other.page("/moves", "<script>location.replace('/nowhere')</script>")
    stays = other.page("/stays", "<script>function go() { location.href = '/nowhere' }</script>")
    site.page("/", links(moves, stays))

    assert scan(site).faults == {moves: "not_found"}


def test_implementation_http_never_asks_the_browser(other, check):
    assert check(other.add("/", browsers_only(html())), link_check={"implementation": "http"}).reason == "forbidden"


def test_implementation_playwright_opens_pages_but_not_what_preflight_passes(site, other, scan):
    site.page("/", links(other.add("/page"), other.add("/a.pdf", file("application/pdf"))))

    scanned = scan(site, link_check={"implementation": "playwright"})

    assert (scanned[other.url("/page")].stage, scanned[other.url("/a.pdf")].stage) == ("playwright", "http")


def test_without_preflight_the_browser_goes_first(other, check):
    finding = check(other.url("/lost"), link_check={"implementation": "playwright", "preflight": {"enabled": False}})

    assert finding.reason == "not_found"
    assert all(map(from_browser, other.requests))


def test_failures_leave_a_screenshot_and_their_html(site, other, tmp_path):
    site.page("/", links(site.add("/fails", html(status=500)), other.url("/lost")))
    job = job_for(
        site, crawl={"observability": {"save_failure_html": True}}, link_check={"save_failure_screenshot": True}
    )
    recorder = Scan(job)

    wait_for(run_plan(RunPlan(job, recorder, options=SessionOptions(artifacts=tmp_path))))

    kinds = sorted((path.name.split("-")[0], path.suffix) for path in tmp_path.iterdir())
    assert kinds == [("linkcheck", ".png"), ("render", ".html"), ("render", ".png")]
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in tmp_path.glob("*.png"))


def chain_of_scripted_pages(request):
    if request.path not in ("/", "/1", "/2", "/3", "/4"):
        return NOT_FOUND
    number = int(request.path[1:] or 0)
    return html(f"<script>document.write('<a href=/{number + 1 if number < 4 else 'lost'}>x</a>')</script>")


def own_browsers():
    """The Chromium processes that descend from this one."""
    rows = [
        row.split(None, 2) for row in subprocess.check_output(["ps", "-eo", "pid=,ppid=,comm="], text=True).splitlines()
    ]
    family = {os.getpid()}
    for _ in range(6):
        family |= {int(pid) for pid, parent, _ in rows if int(parent) in family}
    return [int(pid) for pid, _, name in rows if int(pid) in family and "chrom" in name]


def test_a_browser_that_is_killed_is_started_again(site, scan):
    killed = []

    def page(request):
        if request.path == "/2" and from_browser(request) and not killed:
            killed.extend(own_browsers())
            for pid in killed:
                os.kill(pid, signal.SIGKILL)
        return chain_of_scripted_pages(request)

    site.fallback = page

    scanned = scan(site)

    assert killed
    assert (scanned.faults, scanned.incomplete) == ({site.url("/lost"): "not_found"}, [])


@pytest.mark.parametrize("blow", [signal.SIGKILL, signal.SIGSTOP], ids=["killed", "frozen"])
def test_a_driver_that_fails_is_started_again(site, scan, blow):
    struck = []

    def page(request):
        if request.path == "/2" and from_browser(request) and not struck:
            struck.extend(child for child in psutil.Process().children() if "run-driver" in child.cmdline())
            for driver in struck:
                driver.send_signal(blow)
        return chain_of_scripted_pages(request)

    site.fallback = page

    scanned = scan(site, timeout=2, crawl={"timeouts": {"network_idle_seconds": 1}})

    assert struck
    assert (scanned.faults, scanned.incomplete) == ({site.url("/lost"): "not_found"}, [])
    assert not psutil.wait_procs(struck, timeout=10)[1]


def test_a_browser_that_never_starts_does_not_hang_the_run(site, scan, tmp_path, monkeypatch):
    program = tmp_path / "chromium"
    program.write_text("#!/bin/sh\nexec sleep 600\n")
    program.chmod(0o755)
    monkeypatch.setenv("BLINK_BROWSER", str(program))
    monkeypatch.setattr("blink.download.browser.chromium.START_SECONDS", 3)
    site.fallback = chain_of_scripted_pages

    assert scan(site).incomplete == ["no_browser"]


def test_no_browser_is_started_for_a_picture_of_a_404(site, tmp_path):
    site.page("/", links("/lost"))
    job = job_for(site)

    wait_for(run_plan(RunPlan(job, Scan(job), options=SessionOptions(artifacts=tmp_path))))

    assert (site.hits["/lost"], list(tmp_path.iterdir())) == (1, [])


def test_the_browser_is_restarted_as_often_as_the_job_says(site, scan):
    site.fallback = chain_of_scripted_pages

    scanned = scan(site, link_check={"playwright": {"restart_browser_every_n_checks": 2}})

    assert (scanned.faults, scanned.incomplete) == ({site.url("/lost"): "not_found"}, [])
