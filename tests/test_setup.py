"""scripts/setup, among stand-ins for the tools of other systems."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from blink.download.browser.programs import chromium_on_path

TOP = Path(__file__).parents[1]
PYTHON = """
case "$*" in
  --version) echo "Python 3.MINOR.0" ;;
  *ensurepip*) [ ! -e "$STATE/lacks-venv" ] ;;
  *browser_version*) [ -e "$STATE/browser" ] ;;
  -c*) exec REAL -S -c "import sys; sys.version_info = (3, MINOR); $2" ;;
  *venv*)
    echo "venv 3.MINOR" >> "$STATE/log"; rm -rf .venv; mkdir -p .venv/bin
    cp "$0" .venv/bin/python; cp "$STATE/pip" "$STATE/playwright" .venv/bin ;;
esac
"""
APT_GET = """
for name; do :; done
case "$1 $name" in
  update*) ;;
  *-venv) rm "$STATE/lacks-venv" ;;
  *) printf '#!/bin/sh\\n' > "$STATE/bin/$name"; chmod +x "$STATE/bin/$name" ;;
esac
"""


class Machine:
    """A checkout, and a PATH with nothing on it but some basic programs and what a test adds."""

    def __init__(self, path):
        self.path, self.checkout = path, path / "blink"
        shutil.copytree(TOP / "scripts", self.checkout / "scripts")
        (self.checkout / "setup.cfg").touch()
        os.utime(self.checkout / "setup.cfg", (1, 1))
        (path / "bin").mkdir()
        for name in ("bash", "cat", "chmod", "cp", "dirname", "env", "grep", "mkdir", "rm", "touch", "true"):
            (path / "bin" / name).symlink_to(shutil.which(name))
        self.add("bin/id", "echo 501")
        self.add("bin/sudo", 'exec "$@"', "sudo")
        self.add("pip", "", "pip $*")
        self.add("playwright", 'touch "$STATE/browser"', "playwright $*")

    def add(self, name, script, logged=""):
        (self.path / name).write_text(f'#!/bin/sh\necho "{logged}" >> "$STATE/log"\n{script}\n')
        (self.path / name).chmod(0o755)

    def add_python(self, minor, name="python3"):
        self.add(f"bin/{name}", PYTHON.replace("MINOR", str(minor)).replace("REAL", sys.executable))

    def add_apt(self, known):
        self.add(
            "bin/apt-cache", f'case "$2" in {known}) echo "  Candidate: 1.0" ;; *) echo "  Candidate: (none)" ;; esac'
        )
        self.add("bin/apt-get", APT_GET, "apt-get $*")

    def set_up(self):
        """Return the exit status, what was said, and what was run."""
        (self.path / "log").write_text("")
        env = {"PATH": str(self.path / "bin"), "STATE": str(self.path)}
        done = subprocess.run([self.checkout / "scripts/setup"], env=env, capture_output=True, text=True)
        return done.returncode, done.stderr, [line for line in (self.path / "log").read_text().split("\n") if line]


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


PIP = "pip install --quiet --prefer-binary --editable ."


def test_an_old_python_gets_one_message_and_nothing_is_installed(machine):
    machine.add_python(9)
    machine.add_apt("*")

    status, said, ran = machine.set_up()

    assert (status, ran, said.count("\n")) == (1, [], 1)
    assert "needs Python 3.11 or later, and found Python 3.9.0" in said


def test_a_mac_is_asked_for_no_password_and_gets_a_browser_only_if_it_has_none(machine):
    machine.add_python(9)
    machine.add_python(13, "python3.13")

    assert machine.set_up()[::2] == (0, ["venv 3.13", PIP, "playwright install chromium"])
    assert machine.set_up() == (0, "", [])
    shutil.rmtree(machine.checkout / ".venv")
    assert machine.set_up()[2] == ["venv 3.13", PIP]


def test_a_stale_environment_is_made_again(machine):
    machine.add_python(15)
    machine.add_python(12, "python3.12")
    machine.set_up()
    machine.add_python(10, "old")
    shutil.copy(machine.path / "bin/old", machine.checkout / ".venv/bin/python")

    assert machine.set_up()[2] == ["venv 3.12", PIP]
    machine.checkout = machine.checkout.rename(machine.path / "moved")
    assert machine.set_up()[2] == ["venv 3.12", PIP]


def test_ubuntu_gets_what_apt_has_and_is_asked_once(machine):
    machine.add_python(12)
    machine.add_apt("python3.12-venv")
    (machine.path / "lacks-venv").touch()

    status, _, ran = machine.set_up()

    assert status == 0
    installs = [line.split()[-1] for line in ran if " install " in line]
    assert installs == ["python3.12-venv", ".", "chromium"] and ran[-1].startswith("playwright")
    assert machine.set_up() == (0, "", [])


def test_debian_gets_its_browsers_one_at_a_time(machine):
    machine.add_python(11)
    machine.add_apt("*")

    installs = [line for line in machine.set_up()[2] if line.startswith(("apt-get install", "playwright"))]

    assert [line.split()[4:] for line in installs] == [["chromium"], ["chromium-headless-shell"]]


def test_the_chrome_of_a_mac_is_found(tmp_path, monkeypatch):
    chrome = tmp_path / "Applications/Google Chrome.app/Contents/MacOS/Google Chrome"
    chrome.parent.mkdir(parents=True)
    chrome.touch(0o755)
    monkeypatch.setenv("HOME", str(tmp_path))

    assert str(chrome) in chromium_on_path()
