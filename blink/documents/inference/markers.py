"""Signs that documents are the sources of a site: a generator's configuration, or syntax that no forge shows."""

import re
from typing import NamedTuple

from blink.documents.files.disk import Disk


class Marker(NamedTuple):
    """What links alone cannot tell of a generator. The rest of its rules are inferred."""

    name: str
    file: str  # a regular expression for the name of its configuration
    holds: str = ""  # one that is found in that file, if other programs use the name too
    rewrites: tuple[tuple[str, str], ...] = ()  # its own ways to write a link, each with the ordinary way
    root: str = ""  # the folder of its pages, if that is fixed
    has_wiki_links: bool = False


_SCRIPT = r"\.[cm]?[jt]s"
MARKERS = (
    Marker("Docsify", r"index\.html", r"\$docsify", ((r"\?(?:.*&)?id=", "#"), (r"^/?#/", "/")), "."),
    Marker("DocFX", r"docfx\.json", "", ((r"^~/", "/"), (r"^#tab/.*", "#")), "."),
    Marker("Zola", r"(?:zola|config)\.toml", r"(?m)^base_url\s*=", ((r"^@/", "/"),), "content"),
    Marker("VuePress", rf"\.vuepress|vuepress\.config{_SCRIPT}", "", ((r"^@source/", "/"),), "."),
    Marker("Eleventy", rf"\.eleventy{_SCRIPT}|eleventy\.config{_SCRIPT}"),
    Marker("Fumadocs", rf"source\.config{_SCRIPT}", "fumadocs|defineDocs|^$"),
    Marker("Nextra", rf"next\.config{_SCRIPT}", "nextra"),
    Marker("GitBook", r"\.gitbook|\.gitbook\.ya?ml", root="."),
    Marker("Obsidian", r"\.obsidian", root=".", has_wiki_links=True),
)
_ANY_FILE = re.compile("|".join(marker.file for marker in MARKERS))

# A line that a generator replaces with other text. The group that matches is its name.
_PLACEHOLDER = re.compile(
    r"^[ \t]*(?:<([A-Z][\w.]*|[a-z]+-[\w-]+)[\s/>]|\{%-?\s*(?!end|raw)(\w+)|\{\{[<%]\s*([\w./-]+)|(\{\{)"
    r"|(:::) +(?:\S+\.\w+$|\S+\n +[:\w]+:)|(--8<--)|[`:]{3,}\{([\w:-]+)\}|::([\w-]+)"
    r"|\[!(?i:(include))|<!--\s*(@include))",
    re.MULTILINE,
)
_SITE_SYNTAX = re.compile(
    r"^(?:!!! +\w|:::+ *\w|=== \"|\{%|\{\{[<%]|--8<--|```\{)|^#.*\{:? ?#[\w-]+ ?\}$", re.MULTILINE
)


def marker_in(disk: Disk, folder: str) -> tuple[Marker, str] | None:
    """Return the generator whose configuration is in a folder, with the path of that."""
    for name in sorted(filter(_ANY_FILE.fullmatch, disk.names(folder))):
        for marker in MARKERS:
            path = f"{folder}/{name}"
            if re.fullmatch(marker.file, name) and (not marker.holds or re.search(marker.holds, disk.text(path))):
                return marker, path
    return None


def has_site_syntax(prose: str) -> bool:
    return bool(_SITE_SYNTAX.search(prose))


def placeholders_in(prose: str) -> set[str]:
    """Return the names of the components, tags and directives that stand on lines of their own."""
    return {found[found.lastindex or 0].split()[0] for found in _PLACEHOLDER.finditer(prose)}
