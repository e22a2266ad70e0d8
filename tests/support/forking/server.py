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
from pathlib import Path

# Python or a library reads these as it starts, so a command that changes one gets a real process.
READ_AT_START = ("PYTHON", "LANG", "LC_", "TZ")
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
    runpy.run_path(str(Path(__file__).parent.with_name("warm.py")))["rehearse"]()
    gc.freeze()


def read_at_start(environment):
    names = environment.keys() - {"PYTHONPATH", "PYTHONWARNINGS"}  # which a fork applies itself
    return {name: environment[name] for name in names if name.startswith(READ_AT_START)}


def fork_for(client, unwanted):
    """Fork the client's command and return its pid, or None if the client must start a real process."""
    _, received, _, _ = socket.recv_fds(client, 1, 64)
    arguments, environment, folder, umask, numbers = marshal.load(client.makefile("rb"))
    path = [] if arguments[0] == "-P" else [folder]
    flag, module, *words = [*arguments[arguments[0] == "-P" :], ""]
    is_ours = flag == "-m" and module.split(".")[0] in ("blink", "scrapy", "tests") and module != LIMITS_ITS_MEMORY
    pid = os.fork() if is_ours and read_at_start(environment) == read_at_start(os.environ) else None
    if pid == 0:
        try:
            signal.set_wakeup_fd(-1)
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            for each in (client, *unwanted):
                each.close()
            adopt_streams(dict(zip(numbers, received, strict=True)))
            os.environ.clear()
            os.environ.update(environment)
            os.chdir(folder)
            os.umask(umask)
            sys.path[:0] = [*path, *filter(None, environment.get("PYTHONPATH", "").split(os.pathsep))]
            os._exit(run(module, words[:-1]))
        finally:
            os._exit(1)
    for descriptor in received:
        os.close(descriptor)
    return pid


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


def main():
    listener, sys.executable = socket.socket(fileno=int(sys.argv[1])), sys.argv[2]
    (woken, waker), clients, killed = socket.socketpair(), {}, set()
    waker.setblocking(False)
    signal.set_wakeup_fd(waker.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while sys.stdin not in (ready := select.select([listener, sys.stdin, woken, *clients], [], [])[0]):
        for client in clients.keys() & ready:  # it passes a signal on, or has been killed
            number = b""
            with suppress(OSError):
                number = client.recv(1)
            os.kill(clients[client], number[0] if number else signal.SIGKILL)
            if not number:
                killed.add(clients.pop(client))
                client.close()
        if woken in ready:
            woken.recv(4096)
            killed = {pid for pid in killed if not os.waitpid(pid, os.WNOHANG)[0]}
            for client, pid in list(clients.items()):
                if (ended := os.waitpid(pid, os.WNOHANG))[0]:
                    del clients[client]
                    with client, suppress(OSError):
                        client.send(b"%d" % os.waitstatus_to_exitcode(ended[1]))
        if listener in ready:
            if "blink" not in sys.modules:  # only now, so that a test that starts no process pays nothing
                preload()
            client = listener.accept()[0]
            with suppress(OSError, EOFError):
                if pid := fork_for(client, (listener, woken, waker, *clients)):
                    clients[client] = pid
                    client.send(b".")
            if client not in clients:
                client.close()
    os._exit(0)


main()
