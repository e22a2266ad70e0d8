"""MDX: Markdown with JavaScript in it. Once that is taken out, the rest is read as Markdown."""

import re
from html import unescape
from typing import NamedTuple

from blink.documents.formats.markdown import FRONT_MATTER, read_markdown
from blink.documents.formats.markup import Lines, Markup, RawLink, blanked

_EXPRESSION = r"\{[^{}]*+\}"
for _ in range(6):
    _EXPRESSION = rf"\{{(?:[^{{}}]++|{_EXPRESSION})*+\}}"
_TOKEN = re.compile(
    rf"""
      (?P<fence>^(?:[-*>]\ |\d+\.\ )*(?P<ticks>`{{3,}}+(?=[^`\n]*$)|~{{3,}}+).*?(?:^[>\ ]*(?P=ticks)[`~]*[ \t]*$|\Z))
    | (?P<kept>(?<!`)(?P<tick>`++)(?:(?!\n\n).)+?(?P=tick)|\\.|\]\(<[^<>\n]*>|\{{\s?\#[^{{}}\n]*\}})
    | (?:(?<=\n\n)|\A\n?)(?P<module>(?:import|export)\ .*?)(?=\n\n|\Z)
    | (?:\{{\s*/\*|<!--)(?P<comment>.*?)(?:\*/\s*\}}|-->|\Z)
    | </?(?:(?P<tag>[A-Za-z][\w.-]*+)(?=[\s/>])|(?=>))
      (?P<attributes>(?:[^<>"'{{]++|"[^"]*+"|'[^']*+'|{_EXPRESSION})*+)>
    | (?P<expression>{_EXPRESSION})
    """,
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)
_ATTRIBUTE = re.compile(rf"""([\w:-]++)(?:\s*=\s*(?:(?:\{{\s*)?(["'])(.*?)\2(?!\s*\+)|{_EXPRESSION}))?""", re.DOTALL)
_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_IMPORT = re.compile(r"""\bimport\s([\w$\s,{}*]{1,2000}?)\bfrom\s*["']([^"'\n]+)""")


class Component(NamedTuple):
    """One use of a component in a page."""

    name: str
    module: str  # from which it is imported; empty if the site provides it to every page
    attributes: dict[str, str]
    is_empty: bool  # it wraps none of the page's text


def read_mdx(text: str) -> Markup:
    return read_mdx_with_components(text)[0]


def read_mdx_with_components(text: str) -> tuple[Markup, list[Component]]:
    """Read a document, and also return the components that it shows."""
    text = _INDENT.sub("", FRONT_MATTER.sub(blanked, text))  # MDX has no indented code
    markup, lines = Markup(), Lines(text)
    imports: dict[str, str] = {}
    used: list[Component] = []

    def as_markdown(token: re.Match[str]) -> str:
        if token["fence"] or token["kept"]:
            return token[0]
        if token["module"]:
            imports.update(imports_in(token["module"]))
        if comment := token["comment"]:
            markup.comments.append((lines.at(token.end()), comment))
            if heading_id := re.fullmatch(r"\s*(#[^\s{}]+)\s*", comment):
                return f"{{{heading_id[1]}}}{blanked(token)}"
        tag, values = token["tag"] or "", {}
        for attribute in _ATTRIBUTE.finditer(token["attributes"] or ""):
            name, _, value = attribute.groups()
            values[name] = value or ""
            if value and name in ("href", "src", "to", "poster"):
                line = lines.at(token.start("attributes") + attribute.start())
                markup.links.append(RawLink(unescape(value), line, element=tag, is_html=True))
            elif value and (name == "id" or (name, tag) == ("name", "a")):
                markup.anchors.add(value)
        if tag[:1].isupper() and not token[0].startswith("</"):
            used.append(Component(tag, "", values, token[0].endswith("/>")))
        # An address that holds an expression must still read as a template.
        return ("{{}}" if token["expression"] else "") + blanked(token)

    read_markdown(_INDENT.sub("", _TOKEN.sub(as_markdown, text)), markup)
    return markup, [component._replace(module=imports.get(component.name.partition(".")[0], "")) for component in used]


def imports_in(script: str) -> dict[str, str]:
    """Return the module from which each name is imported."""
    return {name: module for names, module in _IMPORT.findall(script) for name in re.findall(r"[\w$]+", names)}
