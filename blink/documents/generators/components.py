"""What the components in a page add to its anchors, as far as their source shows."""

import re
from collections.abc import Iterable, Mapping

from blink.documents.files.disk import Disk
from blink.documents.files.paths import extension, joined, parent
from blink.documents.formats.markup import INCLUDE, GeneratedAnchors, Markup, RawLink
from blink.documents.formats.mdx import Component, imports_in

_ENDINGS = ("", ".js", ".jsx", ".ts", ".tsx", ".vue", ".astro", "/index.js", "/index.jsx", "/index.ts", "/index.tsx")
_MAKES_ANCHORS = re.compile(
    r"""(?:\sid=\{|:id=|\sid=["'][^"']*\$\{|v-html|set:html|innerHTML|location\.hash|Heading\b|<Content\b)""", re.I
)
_LITERAL_ID = re.compile(r"""\sid=["']([^"'{}\s]+)["']""")
_MAX_FILES = 30


class Components:
    """Finds the files of a site's components."""

    def __init__(self, disk: Disk, aliases: Mapping[str, str], plain: str) -> None:
        """`plain` matches the packages and names of the generator's own components, which add no anchor."""
        self._disk, self._aliases, self._plain = disk, aliases, re.compile(plain)
        self._anchors: dict[str, tuple[set[str], bool]] = {}

    def add(self, markup: Markup, page: str, components: Iterable[Component]) -> None:
        for component in components:
            path = self.file_of(component.module, page)
            if extension(path) in (".md", ".mdx"):
                markup.includes.append(RawLink(component.module, 1, element=INCLUDE))
            elif self._plain.match(component.module or component.name):
                continue
            elif self._makes_anchors(path, markup) if path else component.is_empty and not _is_inline(component):
                markup.generated.append(GeneratedAnchors(f"The component {component.name}"))
        if any("{{}}" in heading.text for heading in markup.headings):
            markup.generated.append(GeneratedAnchors("An expression in a heading"))

    def file_of(self, module: str, importer: str) -> str:
        folders = [(prefix, folder) for prefix, folder in self._aliases.items() if module.startswith(prefix)]
        prefix, folder = folders[0] if folders else ("", parent(importer))
        if not prefix and not module.startswith("."):
            return ""
        return self._disk.first_file(*(joined(folder, module.removeprefix(prefix)) + ending for ending in _ENDINGS))

    def _makes_anchors(self, path: str, markup: Markup) -> bool:
        if path not in self._anchors:
            self._anchors[path] = self._read(path)
        literal, makes_more = self._anchors[path]
        markup.anchors |= literal
        return makes_more

    def _read(self, path: str) -> tuple[set[str], bool]:
        """Return the ids that a component and its imports spell out, and whether they may make others."""
        files, literal = [path], set[str]()
        for file in files:
            source = self._disk.text(file)
            literal.update(_LITERAL_ID.findall(source))
            if _MAKES_ANCHORS.search(source) or extension(file) in (".md", ".mdx"):
                return literal, True
            imported = {self.file_of(module, file) for module in imports_in(source).values()}
            files += sorted(imported - {"", *files})[: max(0, _MAX_FILES - len(files))]
        return literal, False


def _is_inline(component: Component) -> bool:
    return bool(re.search(r"(?i)icon|badge|image|img|video|youtube|tweet|link|button|logo", component.name))
