"""The web addresses in any text, such as a list, source code or YAML."""

import re

from blink.documents.formats.bare_urls import bare_url
from blink.documents.formats.markup import Markup, RawLink

_ADDRESS = re.compile(r"""(?i)(?<![a-z0-9])https?://(?:[^\s<>`"\\|,;']|[,;'](?![\s,;'"]|https?://))*""")
_ENTRY = re.compile(
    r"""(?i)["']?(?=(https?://)?)((?:https?://[^\s/",;]+|(?:[\w-]+\.)+[a-z]{2,}(?::\d+)?)(?:/(?:[^\s",;]|[,;](?!$|https?:))*?)?)["']?[,;]?"""
)
_SWITCH = re.compile(r"(?:blink|markdown-link-check)-(?:dis|en)able.*")


def read_plain_text(text: str) -> Markup:
    if "\0" in text:
        return Markup(problems=["it is not text, and blink does not read its format"])
    markup, lines = Markup(), text.split("\n")
    entries = [line for line in map(str.strip, lines) if line and not line.startswith("#")]
    # In a list of nothing but addresses, some may lack their scheme.
    is_list = all(map(_ENTRY.fullmatch, entries)) and any("/" in line or line.startswith("www.") for line in entries)
    for number, line in enumerate(lines, 1):
        if is_list and (entry := _ENTRY.fullmatch(line.strip())):
            markup.links.append(RawLink(entry[2] if entry[1] else f"https://{entry[2]}", number))
            continue
        if ("://" in line or ":\\/" in line) and not is_list:
            runs = _ADDRESS.findall(line.replace("\\/", "/"))  # as JSON may write a slash
            markup.links += (RawLink(url, number) for url in map(bare_url, runs) if url)
        if "able" in line:
            markup.comments += ((number, words) for words in _SWITCH.findall(line))
    return markup
