"""A real `blink serve` process, and a client that keeps cookies as a browser does."""

import http.client
import json
import os
import re
import subprocess
import sys
import time
from contextlib import closing
from http.cookies import SimpleCookie
from urllib.parse import urlencode

import pytest

from blink.auth.accounts import Accounts
from blink.store.server import users
from tests.support.scanning import CHECKOUT, command_environment

SECRET = "a secret for tests"
PASSWORD = "correct horse battery"
SIGN_IN = {"BLINK_AUTH_PASSWORD": "1", "BLINK_SESSION_SECRET": SECRET}


def until(condition, seconds=60):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while True:
        began = time.monotonic()
        if value := condition():
            return value
        assert time.monotonic() < deadline, "it never came about"
        # A costly question must leave the cores to what it waits for.
        time.sleep(min(0.5, max(0.05, 4 * (time.monotonic() - began))))


class Client:
    """Follows no redirect. A response has `status`, `headers`, `body` and `text`."""

    def __init__(self, port, source="127.0.0.1", **headers):
        self.port, self.source, self.headers, self.cookies = port, source, headers, {}

    def call(self, method, path, body=None, **headers):
        named = {name.replace("_", "-"): value for name, value in {**self.headers, **headers}.items()}
        if self.cookies:
            named["Cookie"] = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, 60, (self.source, 0))) as connection:
            connection.request(method, path, body, named)
            response = connection.getresponse()
            response.body = response.read()
        response.text = response.body.decode(errors="replace")
        for cookie in response.headers.get_all("Set-Cookie", []):
            self.cookies.update({name: morsel.coded_value for name, morsel in SimpleCookie(cookie).items()})
        return response

    def get(self, path, **headers):
        return self.call("GET", path, **headers)

    def json(self, path):
        response = self.get(path)
        assert response.status == 200, response.text
        return json.loads(response.text)

    def post(self, path, **fields):
        """A form, with the CSRF token unless one is given."""
        if "csrf_token" not in fields:
            fields["csrf_token"] = re.search(r'name="csrf_token" value="(\w+)"', self.get("/auth/login").text)[1]
        return self.call("POST", path, urlencode(fields, doseq=True), Content_Type="application/x-www-form-urlencoded")


class Served(Client):
    """The server, and an anonymous client of it."""

    def __init__(self, root, flags, variables, on_clock):
        self.root, self._log = root, root.parent / f"serve-{time.monotonic_ns()}.log"
        self._skipped, module = self._log.with_suffix(".skipped"), ["blink"]
        if on_clock:
            self._skipped.touch()
            module, variables = ["tests.support.on_clock", self._skipped], {"PYTHONPATH": str(CHECKOUT), **variables}
        command = [sys.executable, "-m", *module, "serve", "--jobs-root", root, "--port", "0", *flags]
        environment = command_environment(root.parent, **variables)
        with self._log.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), env=environment, stdout=log, stderr=log)
        try:
            until(lambda: " at http://" in self.log or self.process.poll() is not None)
            assert self.process.poll() is None, self.log
        except BaseException:
            self.process.kill()
            raise
        super().__init__(int(re.search(r" at http://\S+:(\d+)/", self.log)[1]))

    @property
    def log(self):
        return self._log.read_text()

    def skip(self, seconds):
        """Move the clock of a server that was started `on_clock`."""
        os.truncate(self._skipped, self._skipped.stat().st_size + seconds)

    def url(self, path=""):
        return f"http://127.0.0.1:{self.port}{path}"

    def client(self, source="127.0.0.1", **headers):
        return Client(self.port, source, **headers)

    def user(self, email, admin=False, password=None, **roles):
        """Adds a user with these roles, by job id, and returns a client that is signed in. Start with `SIGN_IN`."""
        accounts = Accounts(self.root, SECRET)
        with accounts.database:
            with accounts.database.write() as db:
                user = users.add_user(db, email, admin)
                for job_id, role in roles.items():
                    users.set_role(db, user, job_id, users.Role(role))
            client = self.client()
            client.cookies["blink_session"] = accounts.start_session(
                accounts.set_password(user, password) if password else user
            )
        return client

    def stop(self):
        """Returns the exit status."""
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()


@pytest.fixture
def jobs_root(tmp_path):
    (root := tmp_path / "jobs").mkdir(exist_ok=True)
    return root


@pytest.fixture
def serve(jobs_root):
    """`serve(*flags, **variables)` serves `jobs_root`. Pass `--no-scheduler` unless jobs are to run by themselves."""
    started = []

    def start(*flags, on_clock=False, **variables):
        started.append(Served(jobs_root, flags, variables, on_clock))
        return started[-1]

    yield start
    for server in started:
        server.stop()
    assert not [server.log for server in started if "Traceback" in server.log]
