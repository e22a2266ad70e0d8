"""Execute a run in a child process, and leave no process behind."""

import asyncio
import signal
from contextlib import suppress

import psutil

from blink.model.runs import RunKind
from blink.schedule.attempt import GRACE_SECONDS, RunAttempt
from blink.schedule.standby import MODULE, Standby
from blink.schedule.task_table import Exited, RunOutcome, Unfinished
from blink.store.db.owners import this_machine
from blink.util import clock

_POLL_SECONDS = 0.2
_LINGER_SECONDS = 3  # in which the writer records the end, and Playwright removes its profile
_CLOCK_SLACK_SECONDS = 5


class ProcessTree:
    """A process and all that it started. The browser has a session of its own, so no signal to a group reaches it."""

    def __init__(self, root: psutil.Process) -> None:
        self._root = root
        self._members = {root}

    def refresh(self) -> None:
        """Record the current descendants. Once the root is dead, they can no longer be found."""
        self._members = {member for member in self._members if member.is_running()}
        with suppress(psutil.Error):
            self._members.update(self._root.children(recursive=True))

    async def end(self) -> None:
        self.refresh()
        with suppress(psutil.Error):
            self._root.send_signal(signal.SIGINT)
        await _wait_for_exit({self._root}, GRACE_SECONDS)
        self.refresh()
        _kill({self._root})
        await _wait_for_exit(self._members, _LINGER_SECONDS)
        _kill(self._members)


async def _wait_for_exit(processes: set[psutil.Process], seconds: float) -> None:
    deadline = clock.monotonic() + seconds
    while any(map(_is_alive, processes)) and clock.monotonic() < deadline:
        await asyncio.sleep(_POLL_SECONDS / 4)


def _kill(processes: set[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.kill()


def _is_alive(process: psutil.Process) -> bool:
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def _arguments(attempt: RunAttempt) -> list[str]:
    job = [f"--job={attempt.job.path}", f"--jobs-root={attempt.job.root}"]
    if attempt.state.kind is RunKind.CHECK:
        return ["check", "run", *job]
    switches = {"--check": attempt.state.by_hand, "--resume": attempt.resumes}
    return ["crawl", "run", *(flag for flag, is_on in switches.items() if is_on), *job]


class Launcher:
    """Keeps one process on standby for the next run."""

    def __init__(self) -> None:
        self._standby: Standby | None = None

    def prepare(self) -> None:
        with suppress(OSError):  # the run will say what is wrong
            self._standby = self._standby or Standby()

    async def take(self) -> Standby:
        standby, self._standby = self._standby, None
        if standby and standby.process.poll() is None:
            return standby
        if standby:
            standby.discard()
        return await asyncio.to_thread(Standby)

    def close(self) -> None:
        if self._standby:
            self._standby.discard()
            self._standby = None


async def run_locally(attempt: RunAttempt, launcher: Launcher) -> RunOutcome:
    standby = await launcher.take()
    with standby.errors as errors:
        process = standby.process
        standby.run(_arguments(attempt))
        attempt.run_pid, started = process.pid, clock.monotonic()
        tree = ProcessTree(psutil.Process(process.pid))
        stopped: RunOutcome | None = None
        try:
            while process.poll() is None and not stopped:
                await asyncio.to_thread(tree.refresh)
                await asyncio.sleep(_POLL_SECONDS)
                stopped = attempt.stop_as or attempt.out_of_time(clock.monotonic() - started)
        finally:
            await tree.end()
            code = await asyncio.to_thread(process.wait)
        if code == 0 or stopped:
            return stopped if code and stopped else Exited(0)
        if code < 0:
            return Exited(128 - code, f"The run was killed by {signal.strsignal(-code)!r} (signal {-code}).")
        return Exited(code, errors.message() or "The run ended before it was done.")


async def end_orphan(attempt: RunAttempt) -> RunOutcome:
    """Stop the run of a server that died, so that it can be restarted. Nobody could learn its outcome."""
    state = attempt.state
    if state.run_pid and state.heartbeat_at and state.machine == this_machine():
        with suppress(psutil.Error):
            process = psutil.Process(state.run_pid)
            # The number may be another process's by now.
            in_time = process.create_time() <= state.heartbeat_at.timestamp() + _CLOCK_SLACK_SECONDS
            if in_time and MODULE in process.cmdline():
                await ProcessTree(process).end()
    return Unfinished.LOST
