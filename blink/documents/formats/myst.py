"""MyST: Markdown with Sphinx's directives, roles and labels."""

import re
from functools import partial
from operator import add

from blink.documents.formats.directives import CODE_DIRECTIVE, Directive, add_directive, normal_label
from blink.documents.formats.markdown import defined_labels, read_markdown
from blink.documents.formats.markup import UNDEFINED, Markup, RawLink

_COLON_FENCE = re.compile(r"^([ >]*)(:{3,}) *(\w?)", re.MULTILINE)
_LABEL = re.compile(r"^[ >]*\((.+)\)= *$", re.MULTILINE)
_COMMENT = re.compile(r"^%(.*?)(?:-->.*)?$", re.MULTILINE)
_MAX_DEPTH = 8


def read_myst(text: str, depth: int = 0) -> Markup:
    markup = read_markdown(_COMMENT.sub(r"<!--\1-->", _COLON_FENCE.sub(_as_tildes, text)))
    markup.labels.update(map(normal_label, _LABEL.findall(text)))
    for directive in map(Directive, markup.fences):
        add_directive(markup, directive)
        if depth < _MAX_DEPTH:
            markup.merge(_read_content(directive, depth), partial(add, directive.line - 1))
    markup.fences.clear()
    if not depth and any(link.element == UNDEFINED for link in markup.links):
        # A directive's text may use the definitions of the whole page.
        defined = defined_labels(re.sub(r"(?m)^[`~:]{3,}.*", "", text))
        markup.links = [
            link for link in markup.links if link.element != UNDEFINED or link.href.casefold() not in defined
        ]
    return markup


def read_sphinx_rst(text: str) -> Markup:
    from blink.documents.formats.rst import read_rst

    markup = read_rst(text)
    for directive in map(Directive, markup.fences):
        add_directive(markup, directive)
    markup.fences.clear()
    return markup


def _as_tildes(fence: re.Match[str]) -> str:
    margin, colons, letter = fence.groups()
    return margin + "~" * len(colons) + (f"{{div}} {letter}" if letter else "")


def _read_content(directive: Directive, depth: int) -> Markup:
    """Read a directive's text, whose first line is that of its opening fence."""
    name, content = directive.name, "\n".join(directive.content)
    if name == "eval-rst":
        return read_sphinx_rst(f"\n{content}")
    if name == "raw":
        return read_markdown(f"\n{content}") if "html" in directive.argument else Markup()
    # An extension's directive that shows an example may or may not render it.
    if CODE_DIRECTIVE.fullmatch(name) or name == "include" or "example" in name:
        return Markup()
    if name not in ("image", "figure"):
        title = "" if directive.argument.startswith(("`" * 3, "~" * 3)) else directive.argument
        return read_myst(f"x {title}\n{content}", depth + 1)
    markup = read_myst(f"\n{content}", depth + 1)
    if directive.argument and not directive.argument.endswith(".*"):  # Sphinx picks the extension
        markup.links.append(RawLink(directive.argument, 1, directive.options.get("alt", ""), "image"))
    return markup
