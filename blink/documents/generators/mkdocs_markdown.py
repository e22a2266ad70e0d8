"""Python-Markdown and its extensions, where they differ from CommonMark in links or anchors."""

import re
from collections.abc import Iterator, Set

from blink.documents.formats.markdown import read_markdown, with_markdown_in_html, without_code
from blink.documents.formats.markup import INCLUDE, GeneratedAnchors, Lines, Markup, RawLink
from blink.documents.formats.slugs import mkdocs_slug
from blink.links.urls import is_web

_TIGHT_HEADING = re.compile(r"^(#{1,6})(?=[^#\s!])", re.MULTILINE)
_SNIPPET = re.compile(r"""^[> \t]*-+8<-+(?:[ \t]+["'](.+)["']|[ \t]*\n((?:.*\n){0,200}?)[> \t]*-+8<-+)[ \t]*$""", re.M)
_INCLUDE = re.compile(r"^[ \t]*\{!>?\s*([^!\s]+)[^!\n]*!\}", re.MULTILINE)
_INCLUDE_MARKDOWN = re.compile(r"""\{%-?\s*include(?:-markdown)?\s+["']([^"'\n]+)["']""")
_BLOCK = re.compile(r"^[ \t]*::: ?([\w.-]+)[ \t]*$((?:\n[ \t]+.*|\n(?=\n[ \t]))*)", re.MULTILINE)
_TAB = re.compile(r'^[ \t]*===[+!]* +"(.*)"', re.MULTILINE)
_MACRO = re.compile(r"^(?:\{\{.*\}\}[ \t]*$|#+ .*\{\{|\{% *(?:include|for)\b)", re.MULTILINE)
_RUN_CODE = re.compile(r"""^[ \t]*```.*\bexec=["']?(?:1|on|true|yes)""", re.MULTILINE)
_BUILT_IN = GeneratedAnchors("A Markdown extension", r"^(?:__|tag:)")
_MAX_TAB_SLUG = 20  # characters; it bounds the pattern of a tab's anchors


class Dialect:
    """Reads pages as the extensions and plugins of one site do."""

    def __init__(self, names: Set[str]) -> None:
        self.features = {*names, *(("attr_list", "md_in_html") if "extra" in names else ())}

    def read(self, text: str) -> Markup:
        prepared = text if "saneheaders" in self.features else _TIGHT_HEADING.sub(r"\1 ", text)
        markup = read_markdown(with_markdown_in_html(prepared) if "md_in_html" in self.features else prepared)
        if "attr_list" not in self.features:
            markup.anchors -= {heading.id for heading in markup.headings}
        markup.generated.append(_BUILT_IN)
        for link in self._includes(text):
            if is_web(link.href) or "*" in link.href:
                markup.generated.append(GeneratedAnchors(f"The included {link.href}"))
            else:
                markup.include(link)
        if ":::" in text or "{" in text:
            self._add_generated(markup, without_code(text))
        if "markdown-exec" in self.features and _RUN_CODE.search(text):
            markup.generated.append(GeneratedAnchors("The plugin markdown-exec"))
        if tabs := sorted({mkdocs_slug(title)[:_MAX_TAB_SLUG] for title in _TAB.findall(text)} - {""}):
            markup.generated.append(GeneratedAnchors("A content tab", f"(?:^|-)(?:{'|'.join(tabs)})(?:_\\d+)?$"))
        return markup

    def _includes(self, text: str) -> Iterator[RawLink]:
        if "snippets" in self.features and "8<" in text:
            lines = Lines(text)
            for snippet in _SNIPPET.finditer(text):
                first_line = lines.at(snippet.start(snippet.lastindex or 0))
                for line, entry in enumerate((snippet[1] or snippet[2] or "").split("\n"), first_line):
                    if (name := entry.strip()) and not name.startswith(";"):
                        # After a colon come the lines or the section to take.
                        yield RawLink(name if is_web(name) else name.partition(":")[0], line, element=INCLUDE)
        if "include" in self.features:
            yield from _found(_INCLUDE, text, INCLUDE)
        if "include-markdown" in self.features:
            yield from _found(_INCLUDE_MARKDOWN, text, "include-markdown")

    def _add_generated(self, markup: Markup, prose: str) -> None:
        for name, options in _BLOCK.findall(prose):
            if "mkdocstrings" not in self.features or name in self.features or "-" in name:
                markup.generated.append(GeneratedAnchors(f"The block ::: {name}"))
                continue
            members = re.findall(r"^\s+- +(\w+) *$", options.partition("members:")[2], re.MULTILINE)
            markup.anchors.update([name, *(f"{name}.{member}" for member in members)])
            # An object also has an anchor for each other path by which it can be imported.
            paths = rf"^{re.escape(name)}[.(-]|\.{re.escape(name.rpartition('.')[2])}(?:\.|$)"
            markup.generated.append(GeneratedAnchors("The plugin mkdocstrings", paths))
        if _MACRO.search(prose) and "include-markdown" not in self.features:
            markup.generated.append(GeneratedAnchors("A macro or a hook"))


def _found(pattern: re.Pattern[str], text: str, element: str) -> Iterator[RawLink]:
    for found in pattern.finditer(text):
        yield RawLink(found[1], text.count("\n", 0, found.start(1)) + 1, element=element)
