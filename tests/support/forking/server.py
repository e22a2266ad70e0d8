"""Load blink's imports once, then fork and run `python -m blink...` or `python -m scrapy` for each client."""

import atexit
import fcntl
import gc
import importlib
import marshal
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import threading
import traceback
import warnings
from contextlib import suppress

# Python or a library reads these as it starts, so a command that changes one gets a real process.
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ", "SSL_")
# What blink imports late.
LIBRARIES = (
    *("alembic.migration", "alembic.operations", "psycopg", "sqlalchemy.dialects.postgresql.psycopg", "trafilatura"),
    *("playwright.async_api", "uvloop", "twisted.internet.asyncioreactor", "scrapy.cmdline", "scrapy.core.engine"),
    *("jsonschema", "werkzeug", "prometheus_client", "twisted.web.server", "twisted.internet.endpoints"),
)
REACTOR = "twisted.internet.reactor"
LIMITS_ITS_MEMORY = "blink.extract.pdf_worker"  # the loaded imports would count against its limit
FIRST_SPARE_DESCRIPTOR = 512


def preload():
    import blink

    sys.modules[REACTOR] = None  # each process installs its own, so modules that need one fail here
    own = [module.name for module in pkgutil.walk_packages(blink.__path__, "blink.")]
    for name in (*own, *LIBRARIES):
        if not name.endswith("__main__"):
            with suppress(ImportError):
                importlib.import_module(name)
    del sys.modules[REACTOR]
    importlib.import_module("blink.web.templating").compile_templates()
    gc.freeze()


def read_at_start(environment):
    names = environment.keys() - {"PYTHONPATH", "PYTHONWARNINGS"}  # which a fork applies itself
    return {name: environment[name] for name in names if name.startswith(READ_AT_START)}


def supervise(client):
    """Fork the client's command, pass its signals on, and tell it the exit status."""
    _, received, _, _ = socket.recv_fds(client, 1, 64)
    arguments, environment, folder, umask, numbers = marshal.load(client.makefile("rb"))
    path = [] if arguments[0] == "-P" else [folder]
    flag, module, *words = [*arguments[arguments[0] == "-P" :], ""]
    is_ours = flag == "-m" and module.split(".")[0] in ("blink", "scrapy", "tests") and module != LIMITS_ITS_MEMORY
    if not is_ours or read_at_start(environment) != read_at_start(os.environ):
        return
    client.send(b".")
    if not (pid := os.fork()):
        client.close()
        adopt_streams(dict(zip(numbers, received, strict=True)))
        os.environ.clear()
        os.environ.update(environment)
        os.chdir(folder)
        os.umask(umask)
        sys.path[:0] = [*path, *filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))]
        os._exit(run(module, words[:-1]))
    for descriptor in received:
        os.close(descriptor)
    threading.Thread(target=pass_signals_on, args=(client, pid), daemon=True).start()
    client.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))


def pass_signals_on(client, pid):
    with suppress(OSError):
        while number := client.recv(1):
            os.kill(pid, number[0])
    with suppress(OSError):
        os.kill(pid, signal.SIGKILL)  # the client was killed


def adopt_streams(descriptors):
    """Give each received descriptor the number that it has in the client."""
    spares = {number: fcntl.fcntl(each, fcntl.F_DUPFD, FIRST_SPARE_DESCRIPTOR) for number, each in descriptors.items()}
    for each in descriptors.values():
        os.close(each)
    for number, each in spares.items():
        os.dup2(each, number)
        os.close(each)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.stdout = open(1, "w", closefd=False, errors=sys.stdout.errors)  # noqa: SIM115
    sys.stderr = open(2, "w", 1, closefd=False, errors="backslashreplace")  # noqa: SIM115


def run(module, words):
    """Run a module and shut down as Python does, but without freeing each object. Return the exit status."""
    sys.argv, status = [module, *words], 0
    sys.modules.pop(module, None)  # it runs anew, as __main__
    if action := os.environ.get("PYTHONWARNINGS"):
        warnings.simplefilter(action)
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
    except SystemExit as stop:
        status = stop.code or 0
    except BaseException:
        traceback.print_exc()
        status = 1
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    return status


def reap(*_):
    with suppress(ChildProcessError):
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass


def main():
    listener, sys.executable = socket.socket(fileno=int(sys.argv[1])), sys.argv[2]
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGCHLD, reap)
    while sys.stdin not in select.select([listener, sys.stdin], [], [])[0]:
        if "blink" not in sys.modules:  # only now, so that a test that starts no process pays nothing
            preload()
        with listener.accept()[0] as client:
            if not os.fork():
                listener.close()
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                try:
                    supervise(client)
                finally:
                    os._exit(0)
    os._exit(0)


main()
