"""Read the file of URLs that a health check probes."""

import re
from pathlib import Path

from blink.errors import BlinkError
from blink.links.urls import resolve
from blink.util.files import read_text


def read_url_list(path: Path) -> list[str]:
    """Return the file's URLs. A line that is no URL is kept and fails by itself, so the others are still probed."""
    urls = []
    for line in read_text(path).splitlines():
        written = re.split(r"(?:^|\s)#", line, maxsplit=1)[0].strip().rstrip(",;").strip("\"'\ufeff\u200b")
        if written:
            url = resolve(written if re.match(r"[\w+.-]+://", written) else f"https://{written}")
            urls.append(url if url and not re.search(r"[\s,;]https?://|\t", written) else f"<{written}>")
    if not urls:
        raise BlinkError(f"{path}: it lists no URL. Write one on each line.")
    return urls
