import json
import os
import shutil
import subprocess
import sys
from base64 import b64encode
from configparser import ConfigParser
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.web import html

TOP = Path(__file__).parents[2]
ACTION = yaml.safe_load((TOP / "action.yml").read_text())


@pytest.fixture
def run_action(folder, tmp_path):
    """Run the action's check in a shallow clone, as a runner would. The branch `topic` breaks one more link."""
    folder.write({"a.md": "[old](dead.md)\n[hive](hive.md)", "hive.md": "", "docs/x/b.md": "[a](<a typo>)"})
    folder.git("init", "-b", "main")
    folder.commit()
    folder.git("switch", "-c", "topic")
    folder.git("rm", "hive.md")
    folder.commit()
    python = tmp_path / "temp/blink/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    [script] = [step["run"] for step in ACTION["runs"]["steps"] if step.get("name") == "Check the links"]

    def run_action(branch="topic", origin=None, **given):
        clone, summary = tmp_path / "clone", tmp_path / "summary.md"
        shutil.rmtree(clone, ignore_errors=True)
        summary.write_text("")
        folder.git("clone", "--depth=1", f"--branch={branch}", folder.path.as_uri(), str(clone))
        if origin:
            folder.git("-C", str(clone), "remote", "set-url", "origin", origin)
        variables = {"RUNNER_TEMP": tmp_path / "temp", "GITHUB_STEP_SUMMARY": summary, "GITHUB_ACTION_PATH": TOP}
        variables |= {name.upper(): ACTION["inputs"][name]["default"] for name in ("paths", "args")} | given
        command = ["bash", "-eo", "pipefail", "-c", script]
        done = subprocess.run(command, cwd=clone, env={**os.environ, **variables}, capture_output=True, text=True)
        return done.returncode, done.stdout, summary.read_text()

    return run_action


def test_a_pull_request_fails_only_for_what_it_broke(run_action):
    status, log, summary = run_action(BASE="main")

    assert status == 1
    assert "::error file=a.md,line=2,title=Broken link (missing_file)::a.md:2: hive.md%0A" in log
    assert "`hive.md`" in summary and "dead.md" not in log + summary
    assert "dead.md" in run_action()[1]


def test_arguments_are_split_as_in_a_shell_and_paths_may_be_patterns(run_action):
    assert run_action(PATHS="docs/**/*.md")[0] == 1
    assert run_action(PATHS="docs/**/*.md\n\n", ARGS="--exclude 'a typo' \\\n --strict")[0] == 0
    assert "No closing quotation" in run_action(ARGS="--exclude 'a")[1]


def test_sarif_and_annotations_are_written_together(run_action, tmp_path):
    status, log, _ = run_action(BASE="main", ARGS="--output links.sarif")

    assert (status, "::error file=a.md,line=2" in log) == (1, True)
    assert len(json.loads((tmp_path / "clone/links.sarif").read_text())["runs"][0]["results"]) == 1


@pytest.mark.parametrize(("base", "head"), [("main", ""), ("main", "1" * 40), ("topic", "1" * 40)])
def test_a_checkout_without_the_pull_request_never_passes(run_action, base, head):
    status, log, _ = run_action("main", BASE=base, HEAD_SHA=head, GITHUB_EVENT_NAME="pull_request_target")

    assert (status, "Use the event pull_request" in log) == (2, True)


def test_a_fetch_that_fails_is_tried_with_the_token_and_then_explained(run_action, site):
    site.add("/bees.git/info/refs?service=git-upload-pack", html(status=403))
    server = site.url("")

    status, log, _ = run_action(
        origin=f"{server}/bees.git", BASE="main", GITHUB_SERVER_URL=server, BLINK_GITHUB_TOKEN="t0ken"
    )

    assert (status, "could not fetch main" in log, "contents: read" in log) == (2, True, True)
    login = b64encode(b"x-access-token:t0ken").decode()
    assert [request.headers.get("authorization") for request in site.requests] == [None, f"Basic {login}"]


def test_the_lock_file_meets_the_requirements():
    (config := ConfigParser()).read(TOP / "setup.cfg")
    lines = (TOP / "requirements.lock").read_text().split("\n")
    locked = dict(line.split()[0].split("==") for line in lines if line[:1].isalpha())

    for needed in map(Requirement, config["options"]["install_requires"].strip().split("\n")):
        version = locked.get(canonicalize_name(needed.name))
        assert version and version in needed.specifier, f"{needed}: run scripts/lock"


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
def test_actionlint_accepts_the_steps():
    # actionlint reads workflows, so the steps are put into one that has the same inputs.
    inputs = {name: {"type": "string"} for name in ACTION["inputs"]}
    job = {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}
    workflow = yaml.safe_dump({"on": {"workflow_call": {"inputs": inputs}}, "jobs": {"links": job}})

    assert subprocess.run(["actionlint", "-"], input=workflow, text=True).returncode == 0
