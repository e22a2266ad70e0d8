"""AsciiDoc, as Asciidoctor reads it. Conditions are not evaluated: the text of every branch is read."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping

from blink.documents.formats.bare_urls import bare_url
from blink.documents.formats.markup import INCLUDE, GeneratedAnchors, Heading, Markup, RawLink

XREF = "xref"

_DELIMITER = re.compile(r"(-{4,}|\.{4,}|/{4,}|\+{4,})$|(```)")
_ATTRIBUTE = re.compile(r":(\w[\w-]*):(?:\s+(.*))?$")
_REFERENCE = re.compile(r"(?<!\\)\{(\w[\w-]*)\}")
_INCLUDE = re.compile(r"include::([^\[\s][^\[]*)\[(.*)\]$")
_HEADING = re.compile(r"(={1,6}|#{1,6})\s+(\S.*?)(?:\s+\1)?$")
_VERBATIM_STYLE = re.compile(r"(?:\S{0,9}\|)?\[(?:(?:source|listing|literal|comment|pass|stem)\b|,)")
_BLOCK_ID = re.compile(r"""^\[[\w.%-]*#([^\s.%,\]]+)|\bid=["']?([^\s"',\]]+)""")
_LIST_ITEM = re.compile(r"\s*(?:[*.-]+|\d+\.|<\d+>)\s|.*(?:::|;;)(?:\s|$)|\s*\S*\|")
_MAY_MATTER = re.compile(r"://|\[|<<").search
_INLINE = re.compile(
    r"""
      \\(?:\w+:|<<|\[\[)\S*
    | \[\[\[?(?P<anchor>(?!\d)[\w:.{}-]+)(?:,\s*(?P<label>[^\[\]]*))?\]\]
    | \banchor:(?P<macro_anchor>[\w:.-]+)\[
    | \[[\w.-]*\#(?P<span_anchor>[\w:-]+)[\w.-]*\](?=[#*_`])
    | \b(?P<macro>link|xref|image|video|audio)::?(?:\+\+(?P<raw>[^\[]{1,999}?)\+\+|(?P<target>[^\s:\[][^\[]{0,999}?))
      \[(?P<text>[^\]]{0,999})
    | <<(?P<xref>[\w\#/.:{][^<>,]{0,999})(?:,\s*(?P<xref_text>[^<>]{0,999}))?(?:>>|(?<=[^>])$)
    | (?<![\w"'/=])(?P<url>https?://[^\s\[\]<>`"]+)(?:\[(?P<url_text>[^\]]{0,999}))?
    | \bpass:\w*\[[^\]]{0,999} | (?<![\w+])\+{1,3}[^\s+][^+]{0,999}\++(?!\w)
    | `(?!xref:|link:|<<)[^`\s][^`]{0,999}`
    """,
    re.VERBOSE,
)
_IN_HEADING = re.compile(r"\[\[.*?\]\]|\b(?:link|xref|https?|kbd|btn|pass):[^\s\[]*\[|image:\S*\[.*?\]|\[\.\w+\]")
_REPLACED = re.compile(r"(?<!\w)_+|_++(?!\w)|&\w+;|\((?:C|R|TM)\)")  # emphasis, and what becomes a sign
_NOT_IN_ID = re.compile(r"[^ \w.-]")
_MAX_VALUE = 2000  # of a title, and of an attribute, which may be defined as twice itself


def read_asciidoc(text: str, attributes: Mapping[str, str] = {}) -> Markup:
    """Read a document, with the `attributes` that its site gives to every page."""
    markup, known, block_id = Markup(), dict(attributes), ""

    def expanded(written: str) -> str:
        return _REFERENCE.sub(lambda found: known.get(found[1], found[0]), written) if "{" in written else written

    for number, line, is_prose in _lines(text, markup):
        if found := _INCLUDE.match(line):
            if "optional" not in found[2]:
                _add_link(markup, RawLink(found[1], number, element=INCLUDE), expanded(found[1]), is_prose)
        elif not is_prose:
            continue
        elif found := _ATTRIBUTE.match(line):
            known[found[1]] = expanded(found[2] or "")[:_MAX_VALUE]
        elif line.startswith("[") and line.endswith("]") and not re.search(r"\]\s", line):
            line = expanded(line)
            ids = ["".join(groups) for groups in _BLOCK_ID.findall(line)] or _add_inline(markup, line, number)
            markup.anchors.update(ids, re.findall(r'reftext="?([^"\]]+)', line))
            block_id = ids[0] if ids else block_id
        else:
            line = expanded(line)
            ids = _add_inline(markup, line, number) if _MAY_MATTER(line) else []
            if found := _HEADING.match(line[:_MAX_VALUE]):
                title = _IN_HEADING.sub("", found[2]).strip()
                markup.headings.append(Heading(title, len(found[1]), block_id or "".join(ids[:1])))
            elif block_id and re.match(r"\.[^\s.]", line):
                markup.anchors.add(line[1:])  # the title of a block, by which it may be named
            block_id = ""
    for anchor in filter(_REFERENCE.search, markup.anchors):
        fixed = max(_REFERENCE.split(anchor)[::2], key=len)
        markup.generated.append(GeneratedAnchors("An attribute that another file sets", re.escape(fixed)))
    return markup


def section_ids(markup: Markup) -> set[str]:
    """Return the ids of the sections with none of their own, and the titles, by which a reference may name them.

    A build can set the prefix and the separator out of blink's sight, so the usual ones all count.
    """
    ids, repeats = {heading.text for heading in markup.headings}, Counter[str]()
    for heading in (heading for heading in markup.headings if not heading.id):
        words = " ".join(re.findall(r"\w+", _NOT_IN_ID.sub("", _REPLACED.sub(" ", heading.text).lower())))
        repeats[words] += 1
        words += f" {repeats[words]}" if repeats[words] > 1 else ""
        ids.update(prefix + words.replace(" ", separator) for prefix in ("_", "") for separator in "_-")
    return ids


def attribute_values(text: str, name: str) -> list[str]:
    """Return each value that a document gives to an attribute, under any condition."""
    return [value.strip() for value in re.findall(rf"(?m)(?:^|\[):{name}:(.*?)\]?$", text)]


def _lines(text: str, markup: Markup) -> Iterator[tuple[int, str, bool]]:
    """Yield the lines that are neither blank nor comments: each with its number, and whether it is prose."""
    closer, is_verbatim, at_start = "", False, True
    for number, line in enumerate(map(str.rstrip, text.split("\n")), 1):
        if closer:
            if line == closer:
                closer, at_start = "", True
            elif closer[0] == "+":
                markup.anchors.update(re.findall(r"""\s(?:id|name)=["']([^"']+)""", line))
            elif closer[0] != "/":
                yield number, line, False
        elif not line:
            is_verbatim, at_start = False, True
        elif found := _DELIMITER.match(line):
            closer, is_verbatim = found[1] or found[2], False
        elif line.startswith("//"):
            markup.comments.append((number, line[2:]))
        else:
            is_verbatim = is_verbatim and not line.startswith("|")  # the next cell of a table
            is_verbatim = is_verbatim or (at_start and line[0] in " \t" and not _LIST_ITEM.match(line))
            yield number, line, not is_verbatim or line[0] == "["
            is_verbatim, at_start = is_verbatim or bool(_VERBATIM_STYLE.match(line)), False


def _add_inline(markup: Markup, line: str, number: int) -> list[str]:
    """Add the links and anchors of a line of prose, and return those anchors."""
    ids = []
    for found in _INLINE.finditer(line):
        text = found["text"] or found["xref_text"] or found["url_text"] or ""
        if anchor := found["anchor"] or found["macro_anchor"] or found["span_anchor"]:
            ids.append(anchor)
            markup.anchors.update(filter(None, (anchor, found["label"])))
        elif target := found["xref"]:
            _add_link(markup, RawLink(target, number, text, XREF), target.strip())
        elif url := found["url"] and (found["url"] if found["url_text"] is not None else bare_url(found["url"])):
            _add_link(markup, RawLink(url, number, text), url)
        elif (macro := found["macro"]) and not (macro == "video" and re.search("youtube|vimeo|wistia", text)):
            target, element = found["raw"] or found["target"], macro if macro in ("link", XREF) else "image"
            if element != "link" or " " not in target:
                _add_link(markup, RawLink(target, number, text, element), target)
    return ids


def _add_link(markup: Markup, link: RawLink, address: str, is_prose: bool = True) -> None:
    if _REFERENCE.search(address):  # another file, or the command line, defines the attribute
        return
    if link.element == XREF and "#" not in address and not re.search(r"\.a(?:scii)?doc$|\$|/.*\.\w+$", address):
        address = f"#{address}"
    link = link._replace(inner=address) if address != link.href else link
    (markup.include if link.element == INCLUDE and is_prose else markup.links.append)(link)
