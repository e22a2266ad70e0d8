"""Hugo's shortcodes and render hooks, as far as their templates show what they do."""

import re
from functools import cached_property

from blink.documents.files.disk import Disk
from blink.documents.files.paths import base_name
from blink.documents.formats.markup import INCLUDE, UNDEFINED, GeneratedAnchors, Markup, RawLink, blanked
from blink.documents.formats.slugs import github_slug
from blink.documents.formats.template_tags import Tag, read_templated

_SHORTCODE = re.compile(r"\{\{([<%])(?!/\*)(?:(?!\{\{[<%]).){0,5000}?[>%]\}\}", re.DOTALL)
_CODE = re.compile(
    r"\{\{[<%]\s*([\w-]*(?:highlight|code|mermaid|math|katex|comment)[\w-]*)\b(?:(?!\{\{[<%]\s*/?\s*\1\b).)*+"
    r"\{\{[<%]\s*/\s*\1\s*[>%]\}\}",
    re.DOTALL,
)
_PARTS = re.compile(r"\{\{[<%]\s*(/?)\s*([\w./-]+)(.*?)/?[>%]\}\}", re.DOTALL)
_ARGUMENT = re.compile(r'(?:(\w+)\s*=\s*)?(?:"([^"]*)"|`([^`]*)`|([^\s"`]+))')
_INCLUDES = re.compile(r"\.RenderShortcodes|\.(?:Raw)?Content\b|(?i:readFile)")
_COMPUTED_ID = re.compile(r"""\sid=["']?[^"'\s>]*\{\{|^\s*#+ |anchorize|\bpartial(?:Cached)?\b""", re.MULTILINE)
_ID_PREFIX = re.compile(r"""\sid=["']?([^"'\s>{]*)\{\{""")
_KEYWORD = re.compile(r'\beq\s+(?:\.Destination|\$\w+\.String|\$dest\w*)\s+"(\w+)"')
_BUILT_IN = frozenset(("details", "figure", "gist", "highlight", "instagram", "param", "qr", "vimeo", "x", "youtube"))


class Templates:
    """Reads pages with the shortcodes of one site."""

    def __init__(self, disk: Disk, layouts: list[str]) -> None:
        self._disk, self._layouts = disk, layouts
        self._shortcodes: dict[str, str] = {}
        self._keywords: dict[str, list[str]] = {}
        self._sources: dict[str, str] = {}

    def hook(self, kind: str) -> str:
        """Return the file of the site's own render hook for links or images."""
        return self._hooks.get(f"render-{kind}.html", "")

    def keywords(self, kind: str) -> list[str]:
        """Return the destinations that a hook compares with a word, and so gives a meaning of their own."""
        if kind not in self._keywords:
            self._keywords[kind] = _KEYWORD.findall(self._source(self.hook(kind)))
        return self._keywords[kind]

    @cached_property
    def _hooks(self) -> dict[str, str]:
        paths = (path for folder in reversed(self._layouts) for path in self._disk.walk(folder))
        return {base_name(path): path for path in paths if "/_markup/" in path}

    def read(self, text: str, is_html: bool) -> Markup:
        markup, tags = read_templated(_CODE.sub(blanked, text) if "{{" in text else text, _SHORTCODE, is_html)
        markup.links = [_with_inner(link) for link in markup.links if link.element != UNDEFINED or "{" not in link.href]
        in_links = "\n".join(link.href for link in markup.links) if tags else ""
        closed = {parts[2] for tag in tags if (parts := _PARTS.match(tag.text)) and parts[1]}
        names, prefixes = set[str](), set[str]()
        for tag in tags:
            if (parts := _PARTS.match(tag.text)) and not parts[1] and tag.text not in in_links:
                arguments = _arguments(parts[3])
                self._add_shortcode(markup, tag, parts[2], arguments, parts[2] in closed)
                names.update(value for key in ("id", "name", "anchor", "0") if (value := arguments.get(key)))
                prefixes.update(_ID_PREFIX.findall(self._source(self._shortcode(parts[2]))))
        # An id is most often a word of the template's with an argument after it.
        markup.anchors.update(prefix + name for prefix in prefixes for name in names)
        return markup

    def _add_shortcode(self, markup: Markup, tag: Tag, name: str, arguments: dict[str, str], wraps: bool) -> None:
        first = next(iter(arguments.values()), "")
        if name in ("ref", "relref"):
            if "lang" not in arguments and (path := arguments.get("path", first)):
                markup.links.append(RawLink(path, tag.line, element=name))
            return
        source = self._source(self._shortcode(name))
        if name == "figure" and not source and arguments.get("src"):
            markup.links.append(RawLink(arguments["src"], tag.line, arguments.get("alt", ""), "image"))
        if not source or _COMPUTED_ID.search(source):
            # An id is most often made of an argument, as the title of a tab or a box.
            markup.anchors.update(value for key in ("id", "name", "anchor") if (value := arguments.get(key)))
            markup.anchors.update(map(github_slug, arguments.values()))
        _add_content(markup, tag, name, arguments, source, wraps)

    def _shortcode(self, name: str) -> str:
        if name not in self._shortcodes:
            stems = (f"{layouts}/{kind}/{name}" for layouts in self._layouts for kind in ("_shortcodes", "shortcodes"))
            self._shortcodes[name] = self._disk.first_file(*(stem + end for stem in stems for end in (".html", ".md")))
        return self._shortcodes[name]

    def _source(self, path: str) -> str:
        if path not in self._sources:
            self._sources[path] = re.sub(r"(?s)\{\{-?\s*/\*.*?\*/\s*-?\}\}", "", self._disk.text(path))
        return self._sources[path]


def _add_content(markup: Markup, tag: Tag, name: str, arguments: dict[str, str], source: str, wraps: bool) -> None:
    """Note the file that a shortcode includes, or else the anchors that its output may hold."""
    first = next(iter(arguments.values()), "")
    if first and (_INCLUDES.search(source) if source else re.search("(?i)include|readfile", name)):
        markup.includes.append(RawLink(arguments.get("file") or first, tag.line, element=INCLUDE))
    elif not wraps and name not in _BUILT_IN and (_writes_headings(source, tag) if source else tag.is_alone):
        markup.generated.append(GeneratedAnchors(f"The shortcode {name}"))
    elif not wraps:
        prefixes = set(_ID_PREFIX.findall(source))
        markup.generated += (GeneratedAnchors(f"The shortcode {name}", f"^{re.escape(start)}") for start in prefixes)


def _writes_headings(source: str, tag: Tag) -> bool:
    """Return whether a shortcode's template writes headings, or Markdown from other pages or from data."""
    is_markdown = tag.text.startswith("{{%") or re.search(r"RenderString|markdownify|\.Content\b|\.Render\b", source)
    return bool((is_markdown and re.search(r"\brange\b", source)) or re.search(r"^\s*#+ ", source, re.MULTILINE))


def _arguments(written: str) -> dict[str, str]:
    """Return a shortcode's arguments by name, or by position if they have none."""
    found = enumerate(_ARGUMENT.findall(written))
    return {name or str(position): "".join(values) for position, (name, *values) in found}


def _with_inner(link: RawLink) -> RawLink:
    parts = _PARTS.match(link.href.strip()) if "{{" in link.href else None
    if not parts or parts[2] not in ("ref", "relref"):
        return link
    arguments = _arguments(parts[3])
    if "lang" in arguments:
        return link
    inner = arguments.get("path", arguments.get("0", "")) + link.href.strip()[parts.end() :]
    return link._replace(inner=inner, element=parts[2])
