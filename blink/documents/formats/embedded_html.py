"""HTML inside a document of another format."""

import re

from blink.documents.formats.markup import Lines, Markup, RawLink
from blink.extract.html import HtmlPage
from blink.extract.positions import html_positions

_ANYWHERE = "file:///" + "folder/" * 20  # deep, so that `../a` and `../../a` stay apart
_TABLE_PART = re.compile(r"\s*<t(?:[dhr]|body|head|foot)\b", re.IGNORECASE)
_COMMENT = re.compile(r"<!--(.*?)(?:-->|\Z)", re.DOTALL)


def html_comments(html: str, first_line: int = 1) -> list[tuple[int, str]]:
    lines = Lines(html)
    return [(first_line + lines.at(comment.end()) - 1, comment[1]) for comment in _COMMENT.finditer(html)]


def add_html(markup: Markup, html: str, first_line: int) -> None:
    markup.comments += html_comments(html, first_line)
    if "=" not in html and "url(" not in html:
        return
    # Outside a table, the parser would drop a cell with its id.
    body = f"{'<table>' if _TABLE_PART.match(html) else ''}{html}".encode()
    page = HtmlPage(body, _ANYWHERE)
    markup.anchors |= page.anchors
    if "name" in html:  # a forge scrolls to any element of that name, which it keeps under a prefix
        markup.anchors.update(f"user-content-{node.attrs.get('name')}" for node in page.tree.css("[name]:not(a)"))
    if page.links:
        for source in html_positions(body, _ANYWHERE, page.links).values():
            line = first_line + (source.line or 1) - 1
            markup.links.append(RawLink(source.href, line, source.text, source.element, is_html=True))
