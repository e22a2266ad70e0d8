"""What can be shown of Windows on another system: blink with all that only POSIX has taken away."""

import ntpath
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from blink.documents.files import paths
from blink.errors import BlinkError
from tests.support.pdfs import pdf

WITHOUT_POSIX = """
import asyncio, os, runpy, signal, subprocess, sys
import twisted.internet.asyncioreactor  # which goes by the name of the system, and has its own code for Windows
for name in "resource fcntl pwd grp termios tty pty syslog uvloop".split():
    sys.modules[name] = None
for name in "fork register_at_fork geteuid getuid getegid getgid nice killpg setsid fchmod sched_getaffinity".split():
    delattr(os, name)
for name in "SIGHUP SIGKILL SIGQUIT SIGUSR1 SIGALRM SIGCHLD SIGPIPE".split():
    delattr(signal, name)
start = subprocess.Popen.__init__
def start_as_on_windows(self, *words, **options):
    assert not options.get("pass_fds") and not {"process_group", "preexec_fn"} & options.keys()
    start(self, *words, **options)
subprocess.Popen.__init__ = start_as_on_windows
runpy.run_module("blink", run_name="__main__")
"""

pytestmark = pytest.mark.real_processes


def blink(*words):
    return subprocess.run([sys.executable, "-c", WITHOUT_POSIX, *words], capture_output=True, text=True)


def test_the_hooks_work(folder, site):
    folder.write({f"docs/{number}.md": f"[a]({(number + 1) % 320}.md)" for number in range(320)}).git("init")
    web = f"{site.page('/a', '<h2 id=lid>Lid</h2>')}#lid {site.url('/gone')}"
    folder.write({"a.md": f"[a](feding.md) [b](b.pdf#page=1) {web}", "feeding.md": "", "b.pdf": pdf(["lost.md"])})
    folder.commit()

    local = blink("files", "--no-external", "--tracked", "--fix")
    everything = blink("files", "--tracked", "--allow-address=127.0.0.0/8")

    assert (local.returncode, local.stderr, "rewrote 1 link" in local.stdout, "1 broken link" in local.stdout) == (
        1,
        "",
        True,
        True,
    )
    assert (everything.stderr, "323 ok, 2 broken" in everything.stdout) == ("", True)


def test_other_commands_say_to_use_wsl():
    result = blink("serve")

    assert (result.returncode, result.stderr) == (
        2,
        "blink: `blink serve` needs Linux or macOS: on Windows, run it in WSL.\n",
    )
    assert blink("--help").returncode == 0


def test_a_path_loses_its_drive_and_its_backslashes(monkeypatch):
    def absolute(path):
        return ntpath.normpath(ntpath.join("C:\\Users\\ada", path))

    path = SimpleNamespace(sep="\\", splitdrive=ntpath.splitdrive, abspath=absolute, realpath=absolute)
    monkeypatch.setattr(paths, "os", SimpleNamespace(**vars(os) | {"path": path, "getcwd": lambda: "c:\\Users\\ada"}))

    for typed in ("docs\\a.md", "./docs/a.md", "C:\\Users\\ada\\docs\\a.md", "/Users/ada/docs/a.md"):
        assert paths.absolute(typed) == "/Users/ada/docs/a.md"
    with pytest.raises(BlinkError, match="its own drive"):
        paths.absolute("D:\\docs")
