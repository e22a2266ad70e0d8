"""Start blink's processes as forks of one that has its imports loaded, which saves about a second for each.

During a test, `sys.executable` is `client.py`, which has `server.py` fork and run the module. Such a process has its
own arguments, environment, folder and streams, and gets the client's signals. It is not the client's child, and has
imported everything. So a test of process trees, resource limits or imports is marked `real_processes`.
"""

import shlex
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def forking_python():
    """The path of a program that stands in for Python."""
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        address, program = f"{folder}/socket", Path(folder, "python")
        listener.bind(address)
        listener.listen(64)
        client = shlex.join([sys.executable, "-I", "-S", str(HERE / "client.py"), address, sys.executable])
        program.write_text(f'#!/bin/sh\nexec {client} "$@"\n')
        program.chmod(0o700)
        command = [sys.executable, "-P", HERE / "server.py", str(listener.fileno()), program]
        # The server ends when its standard input does.
        with subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()], start_new_session=True):
            yield str(program)


@pytest.fixture(autouse=True)
def _forks(request, forking_python):
    with pytest.MonkeyPatch.context() as patch:
        if not request.node.get_closest_marker("real_processes"):
            patch.setattr(sys, "executable", forking_python)
        yield
