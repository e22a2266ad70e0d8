"""Keep blink's own files readable by their owner alone."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from blink.util.system import IS_POSIX


def create_private_file(path: Path) -> None:
    """Create an empty file, unless there is one."""
    with suppress(FileExistsError):
        path.touch(0o600, exist_ok=False)


def restrict_file(path: Path) -> None:
    """Make a file private to its owner. One that is missing, another user's or on a read-only disk is left."""
    with suppress(OSError):
        status = path.stat()
        if IS_POSIX and status.st_mode & 0o077 and status.st_uid == os.geteuid():
            path.chmod(stat.S_IMODE(status.st_mode) & ~0o077)


def restrict_folder(folder: Path) -> None:
    """Restrict a folder and all in it. A symbolic link inside may lead to shared files, and is not followed."""
    restrict_file(folder)
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if not entry.is_symlink():
                (restrict_folder if entry.is_dir() else restrict_file)(Path(entry))
