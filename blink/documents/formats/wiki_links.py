"""Links in double brackets, as Obsidian and other wikis write them in Markdown."""

import re

from blink.documents.formats.markdown import FRONT_MATTER, without_code
from blink.documents.formats.markup import Lines, Markup, RawLink, blanked

WIKI = "wiki-link"

_WIKI_LINK = re.compile(r"(?<![\\\[])\[\[([^\[\]|\n]+?)(?:\\?\|([^\[\]\n]*))?\]\](?![(\]])")
_HIDDEN = re.compile(r"%%.*?%%|<!--.*?(?:-->|\Z)|\$\$.*?\$\$", re.DOTALL)


def add_wiki_links(markup: Markup, text: str) -> Markup:
    """Add what may be wiki links. Only the files around them show whether they are."""
    if "[[" in text:
        prose = _HIDDEN.sub(blanked, without_code(FRONT_MATTER.sub(blanked, text)))
        lines = Lines(prose)
        found = _WIKI_LINK.finditer(prose)
        markup.links += (RawLink(link[1], lines.at(link.start()), link[2] or "", WIKI) for link in found)
    return markup
