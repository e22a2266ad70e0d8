"""Find the links in text that someone pasted: addresses, Markdown, HTML or prose."""

import re

from blink.documents.formats.bare_urls import BARE_RUN, BARE_START, bare_url
from blink.documents.formats.markdown import read_markdown
from blink.links.urls import is_web, resolve

_LIST_SEPARATOR = re.compile(r"""[,;|]['"]?(?=https?://)""", re.IGNORECASE)
_LONE_ADDRESS = re.compile(r"https?://[^\s<>\"',;|]*[^\s<>\"',;|.)]", re.IGNORECASE)
_CODE_MARKS = re.compile(r"^[ \t]+|`|^~~~", re.MULTILINE)
_TAG = re.compile(r"</?[a-zA-Z][\w-]*(?:\s[^<>]*)?>")


def links_in(text: str) -> list[str]:
    """Return the distinct web addresses of a text, in its order."""
    # Whoever pastes an indented list or a code block wants its links checked too.
    text = _LIST_SEPARATOR.sub(" ", _CODE_MARKS.sub("", re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff"))))
    lines, found = text.split("\n"), dict[int, list[str]]()
    for link in read_markdown(text).links:
        found.setdefault(link.line, []).append(link.href)
    urls: list[str] = []
    for number, line in enumerate(lines, 1):
        if _LONE_ADDRESS.fullmatch(line.strip()):
            urls.append(line.strip())
        else:
            urls += found.get(number, [])
            urls += _bare_urls(line) if number not in found or _TAG.match(line) else []
    return list(dict.fromkeys(url for url in urls if is_web(resolve(url) or "")))


def _bare_urls(line: str) -> list[str]:
    """Find the addresses in a line in which Markdown sees none, such as the text of an HTML block."""
    data = _TAG.sub(" ", line).encode()
    runs = (BARE_RUN.match(data, start.start()) for start in BARE_START.finditer(data))
    return [url for run in runs if run and (url := bare_url(run[0].decode(errors="replace")))]
