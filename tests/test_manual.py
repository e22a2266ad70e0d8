"""The manual's shell examples run, and its links lead somewhere.

An example that needs an outside service has `<!-- not run: WHY -->` on the line before it. The others run in their
page's order, in a repository with a job `docs` that has run twice, and with a site on loopback as example.org.
"""

import json
import os
import re
import shlex
import socket
import subprocess
import sys
from contextlib import ExitStack, closing, suppress

import pytest

from tests.support.scanning import CHECKOUT, command_environment
from tests.support.serving import until
from tests.support.web import links

EXAMPLE = re.compile(r"(<!-- not run: .+ -->\n)?```sh\n((?s:.*?))```")
STARTS_A_SERVER = re.compile(r"(?:\w+=\S+ )*blink (serve|service)\b[^#&]*")
PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").rglob("*.md"))]


def examples_in(page):
    return [code for not_run, code in EXAMPLE.findall(page.read_text()) if not not_run]


class Shell:
    """Runs lines in bash. `blink` may exit with 1, for a broken link; any other failure ends the example."""

    def __init__(self, folder, site, stack):
        self.folder, self._site, self._stack, self._port = folder, site, stack, None
        programs = folder.parent / "bin"
        programs.mkdir()
        python = shlex.quote(sys.executable)
        for name, script in {
            "blink": f'case $1 in serv*) exec {python} -m blink "$@";; esac\n{python} -m blink "$@" || [ $? = 1 ]',
            "scrapy": f'exec {python} -m scrapy "$@"',
            "curl": 'PATH=${PATH#*:} exec curl --fail-with-body --noproxy "*" "$@"',
        }.items():
            (programs / name).write_text(f"#!/bin/sh\n{script}\n")
            (programs / name).chmod(0o755)
        self._environment = command_environment(
            folder.parent, PATH=f"{programs}:{os.environ['PATH']}", SCRAPY_SETTINGS_MODULE="blink.settings"
        )

    def run(self, code):
        lines = []
        for line in code.splitlines():
            if server := STARTS_A_SERVER.match(line):
                self._start(server[0], server[1])
            else:
                lines.append(line)
        script = "\n".join(lines).replace("https://example.org/", self._site.url())
        if ":8080" in script:
            script = script.replace(":8080", f":{self._port or self._start('blink serve', 'serve')}")
        assert all(host.startswith("127.") for host in re.findall(r"://([\w.-]+)", script)), "it would leave loopback"
        command = ["bash", "-euo", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=self.folder, env=self._environment, capture_output=True, text=True)
        assert (done.returncode, "Traceback" in done.stderr) == (0, False), f"{code}\n{done.stdout}{done.stderr}"

    def _start(self, line, kind):
        with closing(socket.create_server(("127.0.0.1", 0))) as probe:
            port = self._port = probe.getsockname()[1]
        flags = f"--port {port} --no-scheduler" if kind == "serve" else f"-a 127.0.0.1:{port}"
        process = subprocess.Popen(["bash", "-c", f"exec env {line} {flags}"], cwd=self.folder, env=self._environment)
        self._stack.enter_context(process)
        self._stack.callback(process.terminate)

        def listens():
            assert process.poll() is None, line
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        until(listens)
        return port


@pytest.fixture
def shell(tmp_path, site):
    site.page("/", links("/docs/", "/lost"))
    site.page("/docs/", links("/docs/lost"))
    files = {
        "README.md": "[The guide](docs/gide.md)",
        "docs/guide.md": "# Guide",
        "public/guide.html": '<a href="lost.html">Lost</a>',
        "pages.csv": "path,views\n/,10",
        "urls.txt": site.url(),
        "jobs/docs.job.json": json.dumps(
            {"target": {"base_url": site.url()}, "content": {"main_text_extractor": "regex"}}
        ),
    }
    for name, text in files.items():
        (path := tmp_path / "project" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"{text}\n")
    with ExitStack() as stack:
        made = Shell(tmp_path / "project", site, stack)
        made.run("git init -q; git add .; git -c user.name=A -c user.email=a@a.test commit -qm A")
        made.run("git update-ref refs/remotes/origin/main HEAD")
        yield made


@pytest.mark.parametrize("page", list(filter(examples_in, PAGES)), ids=lambda page: page.stem)
def test_the_shell_examples_run(page, shell):
    examples = examples_in(page)
    if re.search(r"blink (?!files|scan)[a-z -]+ docs\b|job=docs|jobs/docs", "".join(examples)):
        shell.run("blink crawl run docs --check\n" * 2)

    for code in examples:
        shell.run(code)


def test_an_example_that_has_rotted_fails(shell):
    with pytest.raises(AssertionError, match="unrecognized arguments"):
        shell.run("blink files --no-such-flag")


def test_each_file_that_the_architecture_names_is_there():
    named = re.findall(r"`(\w+/[\w/]*(?:\.py)?)`", (CHECKOUT / "docs/extend/architecture.md").read_text())

    assert len(named) > 20
    assert [path for path in named if not (CHECKOUT / "blink" / path).exists() and not (CHECKOUT / path).exists()] == []


def test_no_link_of_the_manual_is_broken(run_blink):
    done = run_blink("files", "--no-external", *PAGES, CHECKOUT / "CHANGELOG.md")

    assert done.returncode == 0, done.stdout
