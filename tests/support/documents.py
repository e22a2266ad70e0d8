"""A folder of documents, and blink run in it."""

import json
import os
import subprocess
import sys

import pytest

from blink.cli.main import main


class Folder:
    def __init__(self, path, capsys):
        self.path, self._capsys = path, capsys

    def write(self, files):
        for name, content in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return self

    def offline(self, *words):
        """In this process, since it needs no reactor."""
        status = main(["files", "--no-external", *words])
        return subprocess.CompletedProcess(words, status, *self._capsys.readouterr())

    def links(self, *words):
        return json.loads(self.offline("--all", "--format=json", *words).stdout)["links"]

    def broken(self, *words):
        faults = (link for link in self.links(*words) if link["verdict"] == "broken")
        return {source["href"]: link["reason"] for link in faults for source in link["sources"]}

    def blink(self, *words):
        return subprocess.run([sys.executable, "-m", "blink", *words], capture_output=True, text=True)

    def online(self, *words):
        return self.blink("files", "--allow-address=127.0.0.0/8", "--render=never", *words)

    def git(self, *words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
        alone = {**os.environ, "GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run(["git", *identity, *words], check=True, capture_output=True, env=alone)

    def commit(self):
        self.git("add", ".")
        self.git("commit", "-m", "Change")


@pytest.fixture
def folder(tmp_path, monkeypatch, capsys):
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Folder(tmp_path / "work", capsys)
