"""Find the links and images in a page's content that have no address, as a CMS leaves them when a target is deleted."""

import re
from collections.abc import Callable, Mapping

from selectolax.lexbor import LexborNode

from blink.links.urls import EMPTY_HREF

# With any other attribute, a script may handle it. The last is the mark of its position.
_PLAIN_LINK = frozenset(("href", "title", "target", "rel", "data-blink-at"))
_PLAIN_IMAGE = frozenset(("src", "alt", "title", "width", "height", "loading", "decoding", "data-blink-at"))
_FOR_SCRIPTS = re.compile(r"js|btn|button|toggle|trigger|lazy|active|current|disabled", re.IGNORECASE)
_TEXT_BLOCKS = ("p", "blockquote", "figure", "figcaption", "h1", "h2", "h3", "h4", "h5", "h6")
_INLINE = ("b", "i", "em", "strong", "u", "span", "a")
_MAX_TEXT = 80

_Attributes = Mapping[str, str | None]


def address_of(node: LexborNode, attributes: _Attributes, is_in_scripts: Callable[[str], bool]) -> str | None:
    """Return what stands for the URL of an `<a>` or `<img>` whose address is blank, or None if that is by design."""
    is_link = node.tag == "a"
    text = " ".join((node.text() if is_link else attributes.get("alt") or "")[: 5 * _MAX_TEXT].split())[:_MAX_TEXT]
    others = attributes.keys() - (_PLAIN_LINK if is_link else _PLAIN_IMAGE)
    if is_link and "href" in attributes:
        return EMPTY_HREF if text and not others else None
    classes = attributes.get("class") or ""
    if others - {"class"} or _FOR_SCRIPTS.search(classes) or any(map(is_in_scripts, classes.split())):
        return None
    if is_link:
        return f"<a>{text}</a>" if any(map(str.isalpha, text)) and _is_in_text(node) else None
    return f'<img alt="{text}">' if "alt" in attributes and (_is_in_text(node) or _is_between_text(node)) else None


def _is_in_text(node: LexborNode) -> bool:
    """Return whether an element stands in running text, or in a plain list or table, and not in a menu or a widget."""
    block = node.parent
    while block is not None and block.tag in _INLINE and not block.text(deep=False).strip():
        block = block.parent
    if block is None or block.parent is None or block.tag in ("pre", "code", "picture") or _is_hidden(block):
        return False
    if block.tag in _TEXT_BLOCKS or block.text(deep=False).strip():
        return True
    if block.tag not in ("li", "td", "dd") or block.attributes or block.css_first("ul,ol,div"):
        return False
    # Items that scripts drive come as a whole list.
    items = block.parent.css("a")
    is_tabs = len(items) > 1 and not any("href" in item.attrs for item in items)
    return not (is_tabs or "role" in block.parent.attrs)


def _is_between_text(node: LexborNode) -> bool:
    parent = node.parent
    return parent is not None and not _is_hidden(parent) and any(each.tag in _TEXT_BLOCKS for each in parent.iter())


def _is_hidden(node: LexborNode | None) -> bool:
    while node is not None and node.tag != "body":
        if node.tag == "dialog" or "hidden" in node.attrs or node.attrs.get("aria-hidden") == "true":
            return True
        if node.attrs.get("role") == "dialog" or re.search(r"display:\s*none", node.attrs.get("style") or ""):
            return True
        node = node.parent
    return False
