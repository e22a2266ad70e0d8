"""Runs on a machine that allows few open files."""

import errno
import json
import resource
import socket
import subprocess
import sys

import pytest

from tests.support.scanning import command_environment
from tests.support.web import file, html, links

pytestmark = pytest.mark.real_processes


def scan_with_file_limit(site, tmp_path, limit):
    done = subprocess.run(
        [sys.executable, "-m", "blink", "scan", site.url(), "--format", "json"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (limit, limit)),
        env=command_environment(tmp_path),
        capture_output=True,
        timeout=150,
    )
    return json.loads(done.stdout)


def test_idle_connections_to_many_hosts_do_not_use_up_the_files(web, site, tmp_path):
    alive = [web.host().add("/", file("text/plain")) for _ in range(200)]
    dead = [web.host().url("/lost") for _ in range(20)]
    site.page("/", links(*alive, *dead))

    report = scan_with_file_limit(site, tmp_path, 128)

    assert {link["url"]: link["reason"] for link in report["links"]} == dict.fromkeys(dead, "not_found")


def test_a_browser_with_too_few_files_ends_the_run_without_a_clean_pass(site, tmp_path):
    site.add("/", html("<script>document.write('<a href=/lost>x</a>')</script>"))

    report = scan_with_file_limit(site, tmp_path, 64)

    assert [link["reason"] for link in report["links"]] == ["not_found"] or not report["summary"]["complete"]


def test_a_run_that_ran_out_of_files_is_incomplete(site, scan, monkeypatch):
    def no_files(host, *_, **__):
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(socket, "getaddrinfo", no_files)
    site.page("/", links("http://far.test/"))

    scanned = scan(site)

    assert (scanned.faults, scanned.incomplete) == ({"http://far.test/": "network_error"}, ["resources"])
