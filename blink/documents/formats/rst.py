"""reStructuredText, as docutils reads it, with room for Sphinx's directives."""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import takewhile

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Directive, Parser, directives
from docutils.parsers.rst.directives import images, misc, tables

from blink.documents.formats.directives import CODE_DIRECTIVE
from blink.documents.formats.embedded_html import add_html
from blink.documents.formats.markup import UNDEFINED, Fence, Heading, Markup, RawLink

_DIRECTIVE = re.compile(r"^( *(?:[-*] +)?)\.\. +([\w:.+-]+?) ?::(?= |$)", re.MULTILINE)
_ROLE = re.compile(r":([\w:+.-]+):`(.+?)`", re.DOTALL)
_EXPLICIT = re.compile(
    r"( *(?:[-*] +)*)\.\.(?: +(?:_(.+):(?: *$)|(?:\|.+\| +)?([\w:.+-]+?) ?::(?: +(.*)|$)|([\[_]))?|$)"
)
_BULLET = re.compile(r"^(?:[-*+]|\d+\.|#\.) +")
_MAY_DEFINE_MORE = re.compile(r"\.\. (?:include|contents)::|^ +:name: ", re.MULTILINE)
_NUMBERED_ROLE = re.compile(r":(?:pep|rfc):`", re.IGNORECASE)  # whatever builds the document picks the address
_UNDERSTOOD = {"csv-table": tables.CSVTable, "figure": images.Figure, "image": images.Image, "raw": misc.Raw}
_USEFUL_OPTIONS = ("alt", "target", "name", "header", "delim", "quote", "escape")
_MAX_LINE_LENGTH = 10_000  # docutils refuses longer ones, since its time grows with the square of the length
_MAX_SEARCH_LENGTH = 500  # lines

_SETTINGS = frontend.get_default_settings(Parser)
_SETTINGS.report_level = _SETTINGS.halt_level = 5
_SETTINGS.file_insertion_enabled = False
_SETTINGS.line_length_limit = 8 * _MAX_LINE_LENGTH  # with tabs expanded


def _lenient(strict: type[Directive]) -> type[Directive]:
    """Make a directive take any option: docutils drops it for an unknown one, and Sphinx's extensions add many."""
    useful = {name: parse for name, parse in (strict.option_spec or {}).items() if name in _USEFUL_OPTIONS}

    def run(self: Directive) -> Sequence[nodes.Node]:
        self.options = {name: value for name, value in self.options.items() if name in useful}
        return strict.run(self)

    # An empty table would mean that the directive takes no options.
    any_option = defaultdict(lambda: directives.unchanged, {"class": directives.unchanged, **useful})
    return type(strict.__name__, (strict,), {"option_spec": any_option, "has_content": True, "run": run})


for _name, _directive in _UNDERSTOOD.items():
    directives.register_directive(_name, _lenient(_directive))


def read_rst(text: str) -> Markup:
    """Read a document. Sphinx's roles and directives come back as `roles` and `fences`, for whoever knows them."""
    lines = text.split("\n")
    if too_long := next((number for number, line in enumerate(lines, 1) if len(line) > _MAX_LINE_LENGTH), 0):
        return Markup(problems=[f"line {too_long} is longer than the limit of {_MAX_LINE_LENGTH:,} characters"])
    document = utils.new_document("", copy(_SETTINGS))
    Parser().parse(_DIRECTIVE.sub(_plain_directive, _NUMBERED_ROLE.sub(":sub:`", text)), document)
    markup = Markup(anchors=set(document.ids), fences=list(_directives(lines)))
    defined = None if _MAY_DEFINE_MORE.search(text) else document.nameids
    for node in document.findall(nodes.Element):
        if isinstance(node, nodes.problematic):
            if role := _ROLE.fullmatch(node.astext()):
                line = _first_line_of(node, lines) + role[0].count("\n")
                markup.roles.append(RawLink(role[2], line, element=role[1]))
        elif isinstance(node, nodes.comment):
            markup.comments.append((_first_line_of(node, lines), node.astext()))
        elif isinstance(node, nodes.raw) and "html" in node.get("format", ""):
            add_html(markup, node.astext(), _first_line_of(node, lines))
        elif isinstance(node, nodes.section):
            markup.headings.append(Heading(_ROLE.sub(r"\2", node[0].astext()), level=0))
        elif link := _link_in(node, lines, defined):
            markup.links.append(link)
    return markup


def _link_in(node: nodes.Element, lines: list[str], defined: Container[str] | None) -> RawLink | None:
    """Return a node's link. `defined` holds the names that a reference may use, or is None if they are not known."""
    if isinstance(node, nodes.image):
        if node["uri"].endswith(".*"):  # Sphinx picks the extension
            return None
        return RawLink(node["uri"], _line_of(node, node["uri"], lines), node.get("alt", ""), "image")
    if isinstance(node, nodes.reference) and node.get("refname"):
        if defined is None or node["refname"] in defined:
            return None
        return RawLink(node["refname"], _first_line_of(node, lines), element=UNDEFINED)
    # An address that is embedded in a reference is repeated in a target beside it.
    if not (href := node.get("refuri")) or (isinstance(node, nodes.target) and _is_inline(node)):
        return None
    words = node.astext() or " ".join(node["names"])
    line = _line_of(node, href.removeprefix("mailto:"), lines)
    return RawLink(href, line, words, is_html=True)  # docutils leaves it as written


def _first_line_of(node: nodes.Element, lines: list[str]) -> int:
    return _line_of(node, node.astext().partition("\n")[0], lines)


def _directives(lines: list[str]) -> Iterator[Fence]:
    """Yield each directive and label outside code and comments. A label is `{_} name`."""
    skipped_below: int | None = None  # the indent of the line that began a literal block
    for index, line in enumerate(lines):
        words = line.lstrip()
        indent = len(line) - len(words)
        if not words or (skipped_below is not None and indent > skipped_below):
            continue
        skipped_below = None
        if not (explicit := _EXPLICIT.match(line)):
            if words.rstrip().endswith("::"):
                skipped_below = len(line) - len(_BULLET.sub("", words))
            continue
        margin, label, name, argument, is_note = explicit.groups()
        if label:
            yield Fence(f"{{_}} {label.strip('`')}", "", index + 1)
        elif name:
            following = (lines[later] for later in range(index + 1, len(lines)))
            body = takewhile(partial(_is_inside, len(margin)), following)
            yield Fence(f"{{{name.lower()}}} {argument or ''}", "\n".join(body), index + 1)
        is_empty_comment = words.rstrip() == ".." and not "".join(lines[index + 1 : index + 2]).strip()
        if CODE_DIRECTIVE.fullmatch(name.lower()) if name else not (label or is_note or is_empty_comment):
            skipped_below = len(margin)


def _is_inside(margin: int, line: str) -> bool:
    return not line[: margin + 1].strip() or line.startswith("\t")


def _plain_directive(directive: re.Match[str]) -> str:
    """Turn code into a comment and other directives into prose, since docutils drops those it does not know."""
    indent, name = directive[1], directive[2].lower()
    if name in _UNDERSTOOD:
        return directive[0]
    return f"{indent}.. code" if CODE_DIRECTIVE.fullmatch(name) else f"{indent}.. [#]"


def _is_inline(node: nodes.Element) -> bool:
    return isinstance(node.parent, nodes.TextElement)


def _line_of(node: nodes.Element, written: str, lines: list[str]) -> int:
    """Find the line of a text. docutils knows only roughly where a block starts."""
    block = node
    while not block.line and block.parent:
        block = block.parent
    start = min(block.line or 1, len(lines))
    onward = range(start - 1, min(start + _MAX_SEARCH_LENGTH, len(lines)))
    near = (index for index in (start - 1, start - 2) if index >= 0)
    return next((index + 1 for indexes in (near, onward) for index in indexes if written in lines[index]), start)
