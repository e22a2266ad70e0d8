"""Markdown and HTML with the tags of a template language in them, such as Liquid or Hugo's shortcodes."""

import re
from collections.abc import Callable
from typing import NamedTuple

from blink.documents.formats.markdown import FRONT_MATTER, read_markdown
from blink.documents.formats.markup import GeneratedAnchors, Lines, Markup, blanked

_STAND_IN = re.compile("\ue000([0-9]{1,9})\ue001")  # from the private use area, so the parser sees one plain word
_MAX_INDENT = 80


class Tag(NamedTuple):
    text: str
    line: int
    is_alone: bool  # on its line


def read_templated(text: str, pattern: re.Pattern[str], is_html: bool = False) -> tuple[Markup, list[Tag]]:
    """Read a page, and return its tags too. A link whose address holds a tag keeps that tag in its `href`."""
    text = FRONT_MATTER.sub(blanked, text)
    lines, tags = Lines(text), list[Tag]()

    def stand_in(tag: re.Match[str]) -> str:
        before = text[max(0, tag.start() - _MAX_INDENT) : tag.start()].rpartition("\n")[2]
        is_alone = not before.strip() and text[tag.end() : tag.end() + 1] in ("\n", "")
        tags.append(Tag(tag[0], lines.at(tag.start()), is_alone))
        return blanked(tag) if is_alone else f"\ue000{len(tags) - 1}\ue001{blanked(tag)}"

    def restored(written: str) -> str:
        return _STAND_IN.sub(lambda found: tags[int(found[1])].text if int(found[1]) < len(tags) else "", written)

    masked = pattern.sub(stand_in, text)
    markup = _read_html(masked) if is_html else read_markdown(masked)
    if tags:
        _restore(markup, restored)
    return markup, tags


def _read_html(text: str) -> Markup:
    from blink.documents.formats.embedded_html import add_html

    add_html(markup := Markup(), text, 1)
    return markup


def _restore(markup: Markup, restored: Callable[[str], str]) -> None:
    markup.links = [link._replace(href=restored(link.href), text=restored(link.text)) for link in markup.links]
    computed = [*markup.anchors, *(heading.id or heading.text for heading in markup.headings)]
    for written in filter(_STAND_IN.search, computed):
        word = max(re.findall(r"[a-zA-Z]+", written), key=len, default="")
        markup.generated.append(GeneratedAnchors("A template tag", word and f"(?i){word}"))
    markup.anchors = {anchor for anchor in markup.anchors if not _STAND_IN.search(anchor)}
    markup.headings = [heading._replace(text=_STAND_IN.sub("", heading.text).strip()) for heading in markup.headings]
    markup.terms = [_STAND_IN.sub("", term).strip() for term in markup.terms]
