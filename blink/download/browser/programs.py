"""Where a Chromium may be found."""

import os
import shlex
import shutil
import sys

_PYTHON = shlex.quote(sys.executable)  # uv and pipx put no `playwright` on PATH
HOW_TO_INSTALL = f"Install Chrome, or run `apt install chromium` or `{_PYTHON} -m playwright install chromium`."
_FULL_BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "microsoft-edge")
_MAC_APPLICATIONS = ("Google Chrome", "Chromium", "Microsoft Edge")


def chromium_on_path(headless: bool = True) -> list[str]:
    """Return the browsers on PATH, and in the folders of a Mac's applications."""
    names = ("chromium-headless-shell", *_FULL_BROWSERS) if headless else _FULL_BROWSERS
    folders = ("/Applications", f"{os.environ.get('HOME', '')}/Applications")
    on_a_mac = (f"{folder}/{name}.app/Contents/MacOS/{name}" for name in _MAC_APPLICATIONS for folder in folders)
    return list(dict.fromkeys(filter(None, map(shutil.which, (*names, *on_a_mac)))))
