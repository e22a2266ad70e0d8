"""Print an HTML document to PDF. Chromium is started by a child process, so that any thread may ask."""

import asyncio
import subprocess
import sys
import threading
from functools import lru_cache

from blink.download.browser.programs import HOW_TO_INSTALL
from blink.errors import BlinkError
from blink.util.subprocesses import ErrorFile, report_error, start_module

_PRINT_SECONDS = 30
_MAX_SECONDS = 100  # with the browser's own limits on its start and its end
_one_at_a_time = threading.Lock()


class PrintError(BlinkError):
    """No PDF could be made."""


def to_pdf(html: str) -> bytes:
    """Return a document that needs no other file as a PDF. Blocks."""
    with _one_at_a_time:
        return _printed(html)


@lru_cache(maxsize=8)
def _printed(html: str) -> bytes:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with ErrorFile() as errors, start_module(__name__, errors=errors, env={}, **pipes) as child:
        try:
            pdf = child.communicate(html.encode(errors="replace"), _MAX_SECONDS)[0]
        except subprocess.TimeoutExpired:
            child.kill()
            raise PrintError("Chromium took too long.") from None
        if child.returncode:
            raise PrintError(errors.message() or "Chromium failed.")
    return pdf


async def _print(html: str) -> bytes:
    from blink.download.browser.chromium import Chromium
    from blink.download.browser.render import NoBrowser

    chromium = Chromium(arguments=["--blink-settings=imagesEnabled=true"])
    try:
        await chromium.start()
    except NoBrowser as error:
        report_error(f"{str(error).rstrip('.')}. {HOW_TO_INSTALL}")
        raise
    try:
        async with asyncio.timeout(_PRINT_SECONDS):
            page = await chromium.browser.new_page(java_script_enabled=False, offline=True)
            await page.set_content(html)
            return await page.pdf(format="A4", print_background=True, prefer_css_page_size=True, tagged=True)
    finally:
        await chromium.close()


if __name__ == "__main__":
    sys.stdout.buffer.write(asyncio.run(_print(sys.stdin.buffer.read().decode())))
