"""The links and labels in Sphinx's directives and roles, which reStructuredText and MyST share."""

import re
from collections.abc import Iterator

from blink.documents.formats.markup import INCLUDE, Fence, GeneratedAnchors, Markup, RawLink

CODE_DIRECTIVE = re.compile(
    r"code|code-block|code-cell|code-tab|sourcecode|literalinclude|highlight|math|doctest|test(?:code|output|setup"
    r"|cleanup)|ipython|jupyter-execute|plot|(?:di)?graph(?:viz)?|mermaid|uml|productionlist|toctree|prompt|http:.*"
)
# These add no anchor but those of the text inside them.
_PLAIN_DIRECTIVE = re.compile(
    r"admonition|attention|caution|danger|error|hint|important|note|seealso|tip|todo|warning|topic|sidebar|rubric"
    r"|version\w+|deprecated|container|compound|epigraph|centered|hlist|only|ifconfig|(?:csv-|list-)?table|image|figure"
    r"|raw|role|default-\w+|class|rst-class|cssclass|meta|title|replace|unicode|date|parsed-literal|line-block|div"
    r"|currentmodule|\w+author|tabularcolumns|contents|sectnum|(?:group-)?tabs?(?:-\w+)?|grid[\w-]*|card|dropdown"
    r"|button-\w+|eval-rst|glossary|index|include|_"
)
_API_DIRECTIVE = re.compile(r"auto\w+|(?:py:)?(?:module|function|class|method|attribute|data|exception|property)")
_API_ANCHOR = r"[._A-Z]|^module-"
_GENERATED_BY_SPHINX = GeneratedAnchors("Sphinx", r"^(?:id\d+|index-\d+|term-.+|equation-.+)$")
_INFO = re.compile(r"\{([^\s{}]+)\}\s*(.*?)\s*$")
_OPTION = re.compile(r"\s*:([\w-]+):(?:\s+(.*?))?\s*$")
_YAML_OPTION = re.compile(r"([\w-]+):(?:\s+(.*?))?\s*$")
_TITLED = re.compile(r"(.*?)\s*<([^<>]+)>$", re.DOTALL)
_LINK_ROLES = {"doc": "doc", "ref": "ref", "numref": "ref", "download": "download"}


class Directive:
    """One directive, cut into its name, argument, options and content."""

    def __init__(self, fence: Fence) -> None:
        info = _INFO.match(fence.info)
        self.name, self.argument = (info[1].lower(), info[2]) if info else ("code", "")
        self.line = fence.line
        self.options: dict[str, str] = {}
        self.content = fence.body.split("\n")  # with its options blanked, so that the lines keep their numbers
        is_yaml = self.content[0].strip() == "---"
        for index, line in enumerate(self.content):
            if option := (_YAML_OPTION if is_yaml else _OPTION).match(line):
                self.options[option[1]] = option[2] or ""
            elif not is_yaml and not (self.options and line.strip() and self.name != "toctree" and line[0] == " "):
                break
            self.content[index] = ""
            if is_yaml and index and line.strip() == "---":
                break


def normal_label(label: str) -> str:
    return " ".join(label.lower().split())


def add_directive(markup: Markup, directive: Directive) -> None:
    """Add the links, labels and anchors that a directive makes."""
    name, argument, options = directive.name, directive.argument, directive.options
    if label := argument if name == "_" else options.get("name") or options.get("label"):
        markup.labels.add(normal_label(label))
    if name == "toctree":
        markup.links += _toctree_entries(directive)
    elif name in (INCLUDE, "mdinclude") and argument and not argument.startswith("<"):  # <name> comes with docutils
        link = RawLink(argument, directive.line, element=INCLUDE)
        if "literal" in options or "code" in options:
            markup.links.append(link)
        else:
            markup.include(link)
    elif name == "literalinclude" and argument:
        markup.links.append(RawLink(argument, directive.line, element=name))
    elif options.get("link-type") in ("doc", "ref") and options.get("link"):
        markup.links.append(RawLink(options["link"], directive.line, argument, options["link-type"]))
    elif _API_DIRECTIVE.fullmatch(name):
        # A module's docstring may have sections of its own.
        pattern = "" if name == "automodule" else _API_ANCHOR
        markup.generated.append(GeneratedAnchors(f"The {name} directive", pattern))
    elif not _PLAIN_DIRECTIVE.fullmatch(name) and not CODE_DIRECTIVE.fullmatch(name):
        markup.generated.append(GeneratedAnchors(f"The {name} directive"))


def add_roles(markup: Markup) -> None:
    """Turn the roles that name a document, a label or a file into links."""
    for role in markup.roles:
        element = _LINK_ROLES.get(role.element.removeprefix("std:"))
        if element and not role.href.startswith("!"):  # which asks for no link
            text, target = _split_title(role.href)
            markup.links.append(RawLink(" ".join(target.split()), role.line, text, element))
    markup.roles.clear()
    markup.generated.append(_GENERATED_BY_SPHINX)


def _toctree_entries(directive: Directive) -> Iterator[RawLink]:
    for line, entry in enumerate(directive.content, directive.line + 1):
        text, target = _split_title(entry.strip())
        is_pattern = "glob" in directive.options and re.search(r"[*?[]", target)
        if target and target != "self" and not is_pattern:
            yield RawLink(target, line, text, "toctree")


def _split_title(written: str) -> tuple[str, str]:
    titled = _TITLED.match(written)
    return (" ".join(titled[1].split()), titled[2]) if titled else ("", written)
