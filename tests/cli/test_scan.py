"""`blink scan`, as a user runs it."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

from tests.support.scanning import command_environment
from tests.support.web import PROSE, Answer, hang, links


def test_a_broken_link_fails_the_scan_and_nothing_is_left_behind(site, run_blink):
    site.page("/", '<a href="/lost">Lost \x1b[31mpage</a>')

    done = run_blink("scan", site.url())

    assert (done.returncode, done.stderr) == (1, "")
    assert f"{site.url()} line 3" in done.stdout
    assert "\x1b" not in done.stdout
    assert not list(run_blink.folder.iterdir())


def test_links_to_many_anchors_of_a_dead_page_are_one_entry(site, run_blink):
    site.page("/", links(*(f"/lost#part{number}" for number in range(50))))

    output = run_blink("scan", site.url()).stdout

    assert (output.count("/lost"), "(50 links, to its anchors)" in output) == (1, True)


def test_the_json_report(site, other, run_blink):
    site.page("/", links(site.page("/guide", '<h2 id="set-up">'), "guide#setup", other.add("/")))

    report = json.loads(run_blink("scan", site.url(), "--format", "json").stdout)

    assert report["summary"].items() >= {"pages": 2, "links": 4, "ok": 3, "broken": 1, "complete": True}.items()
    [link] = report["links"]
    assert (
        link.items()
        >= {"reason": "missing_fragment", "http_status": 200, "suggestion": site.url("/guide#set-up")}.items()
    )
    assert link["sources"][0].items() >= {"page": site.url(), "line": 4, "href": "guide#setup", "element": "a"}.items()


def test_exit_statuses(site, other, run_blink):
    site.page("/", links(other.add("/", Answer(401)), site.add("/a")))

    assert run_blink("scan", site.url()).returncode == 0
    assert run_blink("scan", site.url(), "--strict").returncode == 1
    assert run_blink("scan", site.url(), "--max-links", "1").returncode == 0
    assert run_blink("scan", other.url()).returncode == 2
    assert run_blink("scan", "ftp://127.0.0.1/").returncode == 2


def test_ctrl_c_prints_what_is_known(site, other, tmp_path):
    site.page("/", links("/lost", other.add("/slow", hang), site.add("/slow", hang)))
    command = [sys.executable, "-m", "blink", "scan", site.url(), "--format", "json", "--timeout", "100"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=command_environment(tmp_path)
    ) as scan:
        while not (other.requests and site.hits["/lost"]) and scan.poll() is None:
            time.sleep(0.02)
        time.sleep(0.5)
        scan.send_signal(signal.SIGINT)
        output, errors = scan.communicate(timeout=30)

    report = json.loads(output)
    assert (report["summary"]["complete"], errors) == (False, b"")
    assert sorted(link["reason"] for link in report["links"]) == ["not_checked", "not_checked", "not_found"]


def test_pages_are_exported_as_markdown_inside_the_folder(site, run_blink):
    site.page("/", f"<h1>Bees</h1>{PROSE}" + links(site.add("/docs/a.html"), site.add("/%2e%2e%2f%2e%2e%2fout?x=1")))

    run_blink("scan", site.url(), "--markdown-dir", "pages")

    written = sorted(run_blink.folder.parent.rglob("*.md"))
    assert len(written) == 3
    assert all(run_blink.folder / "pages" in path.parents for path in written)
    assert "keeping bees" in written[-1].read_text()


def test_a_path_on_disk_is_not_taken_for_a_host(run_blink):
    (run_blink.folder / "localhost").mkdir()

    done = run_blink("scan", "localhost", "--print-config")

    assert (done.returncode, "blink files localhost" in done.stderr) == (2, True)


@pytest.mark.parametrize(("flags", "printed"), [((), "null"), (("--timeout", "90"), "90s")])
def test_the_printed_options_hold_a_timeout_only_if_one_was_given(run_blink, flags, printed):
    assert f"timeout: {printed}\n" in run_blink("scan", "site.test", "--print-config", *flags).stdout


def test_scan_takes_linkchecks_version_flag(run_blink):
    assert run_blink("scan", "--version").stdout == run_blink("--version").stdout != ""


@pytest.mark.real_processes
def test_ctrl_c_while_the_browser_starts_shows_no_traceback(site, tmp_path):
    site.page("/", PROSE + "<script>1</script>")
    driver, started = tmp_path / "driver", tmp_path / "started"
    driver.write_text(f"#!/bin/sh\ntouch {started}\nexec sleep 60\n")
    driver.chmod(0o755)
    environment = command_environment(tmp_path, PLAYWRIGHT_NODEJS_PATH=str(driver))
    command = [sys.executable, "-m", "blink", "scan", site.url()]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    process = subprocess.Popen(command, env=environment, start_new_session=True, **pipes)
    while not started.exists() and process.poll() is None:
        time.sleep(0.02)

    os.killpg(process.pid, signal.SIGINT)  # as a terminal does
    out, err = process.communicate(timeout=30)

    assert (process.returncode, "The run was interrupted" in out, err) == (2, True, "")


def test_a_link_that_stands_several_times_in_a_page_has_all_its_lines(site, scan):
    site.page("/", links("/gone", "/", "gone", "/gone"))

    (source,) = scan(site).links[site.url("/gone")].sources
    assert source.lines == "lines 3, 5, 6"


def test_a_verdict_from_the_cache_shows_its_age(site, other, run_blink, tmp_path):
    site.page("/", links(other.page("/")))
    scan = ("scan", site.url(), "--all", "--cache", tmp_path / "cache.json")
    assert "from the cache" not in run_blink(*scan).stdout.lower()
    cache = json.loads((tmp_path / "cache.json").read_text())
    for entry in cache["verdicts"].values():
        entry[0] -= 3 * 3600
    (tmp_path / "cache.json").write_text(json.dumps(cache))

    assert "the oldest 3 hours old" in run_blink(*scan).stdout
    assert "From the cache, 3 hours old." in run_blink(*scan, "--format", "html").stdout
    listed = json.loads(run_blink(*scan, "--format", "json").stdout)["links"]
    assert {link["url"]: bool(link["cached_at"]) for link in listed} == {site.url(): False, other.url(): True}
