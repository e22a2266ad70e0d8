"""Markdown: CommonMark with GitHub's extensions, pandoc's attributes and MkDocs' admonitions."""

import re
from functools import cached_property
from typing import Any

from pyromark import Options, events_with_range, reference_definitions

from blink.documents.formats.bare_urls import BARE_RUN, BARE_START, bare_url
from blink.documents.formats.markup import UNDEFINED, Fence, Heading, Lines, Markup, RawLink, blanked

# The parser's own front matter and heading attributes are off: they would swallow any text between two rules,
# and the end of a heading such as `GET /users/{id}`.
_OPTIONS = (
    Options.ENABLE_TABLES
    | Options.ENABLE_FOOTNOTES
    | Options.ENABLE_STRIKETHROUGH
    | Options.ENABLE_TASKLISTS
    | Options.ENABLE_MATH
    | Options.ENABLE_DEFINITION_LIST
)
FRONT_MATTER = re.compile(r"\A\n*(---|\+\+\+)[ \t]*\n(?=[^\n]*[:=#]).*?\n(?:\1|\.\.\.)[ \t]*$", re.DOTALL | re.M)
_LIQUID_CODE = re.compile(r"^\{%-? *(highlight|comment)\b(?:(?!^\{%).)*+\{%-? *end\1 *-?%\}", re.DOTALL | re.M)
_ADMONITION = re.compile(r'^( *)(?:(?:!!!|\?\?\?\+?) *[\w"]|===[+!]* +")', re.M)
_EXPLICIT_ID = re.compile(r"""\{:?\s*(?:[^{}\s#]++\s++)*?(?:#|id=["']?)([^\s{}"']++)[^{}]*+\}""")
_HEADING_ATTRIBUTES = re.compile(r"\s*\{:?\s*(?:[#.][^{}]*|-|[\w-]+=[^{}]*)\}$")
_ROLE = re.compile(rb"\{([\w:+-]+)\}$")
_ENDS_A_NAME = re.compile(rb"[\w\])\\]")  # before `[0][1]`, which is then an index and no link
_LABEL = re.compile(r"[^\W\d_]")
_NO_AUTOLINKS = re.compile(r"<(/?)(?:a|code|kbd|pre|samp|script|style|tt)[\s>]", re.IGNORECASE)
_MARKDOWN_IN_HTML = re.compile(r"^( *)(?=<\w[^<>\n]* markdown\b|</(?:div|details|figure|section|summary)>)", re.M)
_CODE = re.compile(r"^[ \t>]*(```+(?=[^`\n]*$)|~~~+).*?(?:^[ \t>]*\1[`~]*[ \t]*$|\Z)|`[^`\n]+`", re.M | re.DOTALL)
_MAY_MATTER = re.compile(r"://|\{|www\.|WWW\.").search
_MAX_TEXT_LENGTH = 200
_MAX_ROLE_BYTES = 60  # how far before inline code its `{role}` is looked for


def read_markdown(text: str, markup: Markup | None = None) -> Markup:
    text = _LIQUID_CODE.sub(blanked, FRONT_MATTER.sub(blanked, text))
    reader = _Reader(_without_admonition_indents(text) if _ADMONITION.search(text) else text, markup or Markup())
    reader.read()
    return reader.markup


def with_markdown_in_html(text: str) -> str:
    """Make `<div markdown>` and closing tags inline. As blocks, they would hide the Markdown that follows."""
    return _MARKDOWN_IN_HTML.sub(r"\1x", text) if " markdown" in text else text


def without_code(text: str) -> str:
    """Return a text without its fenced and inline code, and with the same lines."""
    return _CODE.sub(blanked, text)


def defined_labels(text: str) -> set[str]:
    """Return the labels that a text defines for reference links, in the form in which they are compared."""
    return {label.casefold() for label in reference_definitions(text, options=_OPTIONS)}


def _without_admonition_indents(text: str) -> str:
    """Dedent the bodies of admonitions, which CommonMark would take for code."""
    bodies: list[int] = []  # the indent of each that is open
    lines = []
    for line in text.expandtabs(4).split("\n"):
        indent = len(line) - len(line.lstrip(" "))
        while bodies and line.strip() and indent < bodies[-1]:
            bodies.pop()
        lines.append(line[bodies[-1] if bodies else 0 :])
        if _ADMONITION.match(line):
            bodies.append(indent + 4)
    return "\n".join(lines)


class _Reader:
    """Collects links and anchors from the parser's events."""

    def __init__(self, text: str, markup: Markup) -> None:
        self.markup = markup
        self._text, self._source = text, text.encode()  # the parser's offsets count bytes
        self._lines = Lines(self._source)
        self._links: list[tuple[str, dict[str, str], list[str]]] = []  # those that are open, each with its text
        self._heading: list[str] | None = None
        self._html: list[str] = []
        self._fence: tuple[str, list[str]] | None = None
        self._in_code = self._in_literal_tag = False
        self._cell_end = len(self._source)
        self._bare_end = 0

    def read(self) -> None:
        events: Any = events_with_range(self._text, options=_OPTIONS, broken_link_callback=self._add_undefined)
        for event, span in events:
            if isinstance(event, str):
                if (self._links or self._heading) and event.endswith("Break"):
                    self._add_words(" ")
                continue
            if "Text" in event:
                words = event["Text"]
                if self._fence:
                    self._fence[1].append(words)
                # Most events are plain prose, which is passed over at the least cost.
                matters = self._links or self._heading is not None or _MAY_MATTER(words)
                if matters and not self._in_code:
                    self._add_text(words, span["start"], span["end"])
                continue
            [(kind, value)] = event.items()
            if kind == "Start":
                self._start(value, span["end"])
            elif kind == "End":
                self._end(value, span["start"], span["end"])
            else:
                self._add_literal(kind, value, span["start"])

    def _add_literal(self, kind: str, value: Any, start: int) -> None:
        """Take in code, mathematics or HTML."""
        if kind in ("Code", "InlineMath"):
            self._add_words(value if kind == "Code" else f"${value}$")
            if self._source[start - 1] == ord("}"):
                self._add_role(value, start)
        elif kind == "Html":
            self._html.append(value)
        elif kind == "InlineHtml":
            if tag := _NO_AUTOLINKS.match(value):
                self._in_literal_tag = not tag[1] and not value.endswith("/>")
            self._add_html(value, start)

    def _start(self, tag: Any, end: int) -> None:
        if tag == "TableCell":
            self._cell_end = end
        elif tag == "DefinitionListTitle":
            self._heading = []
        elif isinstance(tag, dict):
            [(name, details)] = tag.items()
            if name in ("Link", "Image"):
                self._links.append((name.lower(), details, []))
            elif name == "Heading":
                self._heading = []
            elif name == "FootnoteDefinition":
                self.markup.footnotes.append(details)
            self._in_code = name == "CodeBlock"
            if self._in_code and isinstance(details, dict) and details["Fenced"].startswith("{"):
                self._fence = details["Fenced"], []

    def _end(self, tag: Any, start: int, end: int) -> None:
        if tag in ("Link", "Image"):
            self._add_link(start, end)
        elif tag == "HtmlBlock":
            self._add_html("".join(self._html), start)
            self._html.clear()
        elif tag not in ("Emphasis", "Strong", "Strikethrough"):
            self._in_code = self._in_literal_tag = False
            self._cell_end = len(self._source)
            if self._heading is not None:
                self._add_heading("".join(self._heading).strip(), tag)
                self._heading = None
            if self._fence:
                self.markup.fences.append(Fence(self._fence[0], "".join(self._fence[1]), self._lines.at(start)))
                self._fence = None

    def _add_words(self, words: str) -> None:
        if self._links:
            self._links[-1][2].append(words)
        if self._heading is not None and not (self._links and self._links[-1][0] == "image"):
            self._heading.append(words)

    def _add_text(self, words: str, start: int, end: int) -> None:
        self._add_words(words)
        if "{" in words:
            self.markup.anchors.update(_EXPLICIT_ID.findall(words))
        if self._links or self._in_literal_tag:
            return
        # Search the source, since the parser takes the underscores of `/__init__.py` for emphasis.
        while found := BARE_START.search(self._source, max(start, self._bare_end), end):
            run = BARE_RUN.match(self._source, found.start(), self._cell_end)
            assert run
            self._bare_end = max(run.end(), found.end())
            is_cut_short = self._source.startswith(b"<", run.end()) and run[0].endswith((b"=", b"-"))  # `?id=<yours>`
            if not is_cut_short and (url := bare_url(run[0].decode())):
                self.markup.links.append(RawLink(url, self._lines.at(found.start())))

    def _add_heading(self, words: str, tag: Any) -> None:
        attributes = _HEADING_ATTRIBUTES.search(words) if "{" in words else None
        text, written = (words[: attributes.start()], attributes[0]) if attributes else (words, "")
        ids = _EXPLICIT_ID.findall(words) if "{" in words else []
        self.markup.anchors.update(ids)
        if isinstance(tag, dict):
            self.markup.headings.append(Heading(text, int(tag["Heading"][1]), ids[-1] if ids else "", written))
        else:
            self.markup.terms.append(text)

    def _add_role(self, content: str, start: int) -> None:
        if role := _ROLE.search(self._source, max(0, start - _MAX_ROLE_BYTES), start):
            self.markup.roles.append(RawLink(content, self._lines.at(start), element=role[1].decode()))

    def _add_undefined(self, reference: Any) -> None:
        """Note `[text][label]` and `[label][]`. A lone `[label]` is too often just text."""
        label, start = reference["reference"], reference["span"]["start"]
        if reference["link_type"] == "Shortcut" or label.startswith("^") or not _LABEL.search(label):
            return
        link = RawLink(label, self._lines.at(start), element=UNDEFINED)
        if not (start and _ENDS_A_NAME.match(self._source, start - 1)) and link not in self.markup.links[-3:]:
            self.markup.links.append(link)

    def _add_link(self, start: int, end: int) -> None:
        element, details, words = self._links.pop()
        href, kind = details["dest_url"], details["link_type"]
        text = "".join(words)[:_MAX_TEXT_LENGTH]
        if self._links:
            self._links[-1][2].append(text)
        line, used_at = self._lines.at(max(start, self._source.rfind(b"](", start, end))), 0
        if kind == "Email":
            href = f"mailto:{href}"
        elif details["id"] and (defined := self._definitions.get(details["id"].casefold())) is not None:
            line, used_at = self._lines.at(defined), line
        self.markup.links.append(RawLink(href, line, text, element, used_at))

    @cached_property
    def _definitions(self) -> dict[str, int]:
        found = reference_definitions(self._text, options=_OPTIONS)
        return {label.casefold(): definition["span"]["start"] for label, definition in found.items()}

    def _add_html(self, html: str, start: int) -> None:
        if "=" in html or "<!--" in html or "url(" in html:
            from blink.documents.formats.embedded_html import add_html

            add_html(self.markup, html, self._lines.at(start))
