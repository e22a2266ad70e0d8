"""A PostgreSQL server for the tests and the benchmarks."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path


def postgres_programs():
    """The folder that holds `initdb`, or None if PostgreSQL is not installed."""
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    return found and Path(found).resolve().parent


class Postgres:
    """A private server on loopback."""

    def __init__(self, programs):
        self._programs = programs
        self._folder = Path(tempfile.mkdtemp(prefix="blink-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self._folder, self._user)
        with closing(socket.create_server(("127.0.0.1", 0))) as probe:
            self.port = probe.getsockname()[1]
        self._run("initdb", "--no-sync", "--auth=trust", "--username=blink", "--encoding=UTF8", "--locale=C.UTF-8")
        self.control("start")

    def control(self, action):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self._run("pg_ctl", action, "--wait", "--mode=fast", "--log=log", "-o", options)

    def new_database(self):
        name = f"test_{secrets.token_hex(4)}"
        self._run("createdb", "--host=127.0.0.1", f"--port={self.port}", "--username=blink", name)
        return f"postgresql://blink@127.0.0.1:{self.port}/{name}"

    def remove(self):
        self.control("stop")
        shutil.rmtree(self._folder)

    def _run(self, program, *arguments):
        command, environment = [self._programs / program, *arguments], {"PGDATA": str(self._folder / "data")}
        subprocess.run(
            command, env=environment, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL
        )
