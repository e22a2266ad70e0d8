"""A process that loads what a run imports, and then waits for its command. A run so starts half a second sooner."""

import json
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from blink.runs.writer.preload import preloaded_writer
from blink.util.subprocesses import ErrorFile, start_module

MODULE = "blink.schedule.standby"
_IMPORTS = ("blink.cli.commands.crawl", "blink.runs.job_start", "blink.spiders.runner", "blink.download.http")


class Standby:
    """Starts the process, in a session of its own. It exits by itself if the server ends first."""

    def __init__(self) -> None:
        self.errors, unused = ErrorFile(), subprocess.DEVNULL
        self.process = start_module(
            MODULE, errors=self.errors, stdin=subprocess.PIPE, stdout=unused, stderr=unused, start_new_session=True
        )

    def run(self, arguments: Sequence[str]) -> None:
        """Have it run `blink` with these arguments. With none, it exits."""
        assert self.process.stdin
        with suppress(OSError), self.process.stdin as line:
            line.write(json.dumps(arguments).encode())

    def discard(self) -> None:
        self.run([])
        self.process.terminate()
        self.process.wait()
        self.errors.file.close()


@preloaded_writer()
def main() -> int:
    command = import_module("blink.cli.main")
    for name in _IMPORTS:
        import_module(name)
    arguments = json.loads(sys.stdin.read() or "[]")
    return int(command.main(arguments)) if arguments else 0


if __name__ == "__main__":
    sys.exit(main())
