"""Jobs that are due at once, scrapyd nodes, and the processes that runs leave behind."""

import json
import os
import shutil
import socket
import subprocess
import sys
from contextlib import closing, suppress
from urllib.parse import urlencode
from urllib.request import urlopen

import psutil
import pytest

from blink.job.defaults import overlay
from tests.support.scanning import CHECKOUT
from tests.support.serving import until

AT_ONCE = {"startup_delay_seconds": 0, "jitter_seconds": 0}
EGG_VERSION = "0.0.7"


def write_job(root, name, site, crawl=None, link_check=None, settings=None):
    """`crawl` and `link_check` are the schedule's; only the crawl is on by default."""
    usual = {
        "target": {"base_url": site.url()},
        "content": {"extract_main_text": False},
        "crawl": {"timeouts": {"navigation_seconds": 150}},
        "schedule": {"crawl": AT_ONCE | (crawl or {}), "link_check": AT_ONCE | (link_check or {"enabled": False})},
    }
    draft = root / f".{name}"
    draft.write_text(json.dumps(overlay(usual, settings or {})))
    return draft.replace(root / f"{name}.job.json")


def runtime(server, job, task_type="crawl"):
    tasks = server.json("/api/schedule")[f"{task_type}_tasks"]
    return next((task["runtime"] for task in tasks if task["job_id"] == job), {})


def ended(server, job, task_type="crawl", seconds=120):
    until(lambda: runtime(server, job, task_type).get("last_end_at"), seconds)
    return runtime(server, job, task_type)


def ended_as_time_flies(server, job):
    """Like `ended`, while the server's clock runs through each time limit."""
    until(lambda: server.skip(5) or runtime(server, job).get("last_end_at"))
    return runtime(server, job)


def family_of(pid):
    head = psutil.Process(pid)
    return [head, *head.children(recursive=True)]


def survivors(processes):
    def lives(process):
        with suppress(psutil.Error):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(lives, processes))


def kill(processes):
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def scrapyd_deploy(checkout, *words):
    command = [sys.executable, "-c", "from scrapyd_client.deploy import main; main()", *words]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True)


class Scrapyd:
    def __init__(self, folder, variables):
        folder.mkdir()
        with closing(socket.create_server(("127.0.0.1", 0))) as probe:
            port = probe.getsockname()[1]
        self.folder, self.url = folder, f"http://127.0.0.1:{port}"
        (folder / "scrapyd.conf").write_text(f"[scrapyd]\nhttp_port = {port}\npoll_interval = 0.2\n")
        with (folder / "output").open("w") as output:
            command = [sys.executable, "-m", "scrapyd"]
            self.process = subprocess.Popen(
                command, cwd=folder, env=os.environ | variables, stdout=output, stderr=output
            )

    def answers(self):
        with suppress(OSError):
            return self.ask("daemonstatus")

    def ask(self, route, **form):
        with urlopen(f"{self.url}/{route}.json", urlencode(form).encode() or None, timeout=60) as response:
            return json.load(response)

    def deploy(self, egg):
        config = f"{(CHECKOUT / 'scrapy.cfg').read_text()}\n[deploy:node]\nurl = {self.url}/\n"
        (egg.parent / "scrapy.cfg").write_text(config)
        until(self.answers)
        deployed = scrapyd_deploy(egg.parent, "node", "--egg", egg)
        assert '"spiders": 2' in deployed.stdout, deployed

    def die(self):
        """As its machine would."""
        if self.process.poll() is None:
            kill(family_of(self.process.pid))
            self.process.wait()


@pytest.fixture(scope="session")
def egg(tmp_path_factory):
    """An egg of a copy of the checkout, which has a version of its own."""
    checkout = tmp_path_factory.mktemp("checkout")
    shutil.copytree(CHECKOUT / "blink", checkout / "blink", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("setup.cfg", "setup.py", "README.md", "scrapy.cfg"):
        shutil.copy(CHECKOUT / name, checkout)
    with (checkout / "blink" / "__init__.py").open("a") as file:
        file.write(f"__version__ = {EGG_VERSION!r}\n")
    built = scrapyd_deploy(checkout, "--build-egg", "blink.egg")
    assert built.returncode == 0, built
    return checkout / "blink.egg"


@pytest.fixture
def scrapyd(tmp_path, egg):
    """`scrapyd(**variables)` starts a node, and deploys blink to it."""
    nodes = []

    def start(**variables):
        nodes.append(Scrapyd(tmp_path / f"node-{len(nodes)}", variables))
        nodes[-1].deploy(egg)
        return nodes[-1]

    yield start
    for node in nodes:
        node.die()
