"""HTML files. Their links are many, so the positions of those are worked out only on demand."""

import re
from collections.abc import Collection

from blink.documents.files.addresses import Resolver, path_in, url_of
from blink.documents.formats.embedded_html import html_comments
from blink.documents.formats.markup import is_link
from blink.documents.formats.off_comments import lines_turned_off
from blink.documents.reading.document import Document, Publishing
from blink.extract.html import LINK_ATTRIBUTES, HtmlPage
from blink.extract.positions import html_positions
from blink.extract.text import to_utf8
from blink.links.urls import resolve
from blink.model.pages import Source

_MAX_REDIRECT_SECONDS = 5
_NAMES = "|".join(sorted({name for names in LINK_ATTRIBUTES.values() for name in names}))
_HOLDS_LINK = re.compile(rf"(?<=[\s\"'])(?=(?:{_NAMES})\s*=)|\b(?=url\()", re.IGNORECASE)


def fill_from_html(document: Document, content: bytes, publishing: Publishing) -> None:
    file = document.file
    body, encoding = to_utf8(content)
    page = HtmlPage(body, url_of(file.path), encoding)
    resolver = Resolver(file.path, file.root, publishing.site_url, encoding)
    if (base := _base_of(page)) and is_link(base):
        document.base = base
        resolver.set_base(base)
    if (refresh := page.refresh) and refresh[0] <= _MAX_REDIRECT_SECONDS and is_link(refresh[1]):
        document.redirect = resolver.url_for(refresh[1])
        if path_in(document.redirect) == file.path:  # it only reloads itself
            document.redirect = ""
    document.anchors, document.scripted = page.anchors, bool(page.tree.tags("script"))
    document.links = resolver.links(page.hrefs)
    if (live := _without_turned_off(body)) is not body:
        everything, document.links = document.links, resolver.links(HtmlPage(live, page.url, encoding).hrefs)
        document.turned_off = {
            url: Source(file.shown, None, everything[url], "", "") for url in everything.keys() - document.links.keys()
        }


def positions_in(document: Document, content: bytes, urls: Collection[str]) -> dict[str, list[Source]]:
    body, encoding = to_utf8(content)
    body, address = _without_turned_off(body), url_of(document.file.path)
    base = HtmlPage(body, address, encoding).base if re.search(rb"(?i)<base\s", body) else address
    hrefs = {url: document.links[url] for url in urls}
    as_in_page = {url: resolve(href, base, encoding) or href.strip() for url, href in hrefs.items()}
    positions = html_positions(body, address, as_in_page.values(), encoding)
    shown = document.file.shown
    return {url: [positions[key]._replace(page=shown)] for url, key in as_in_page.items() if key in positions}


def _base_of(page: HtmlPage) -> str | None:
    return next(filter(None, (tag.attrs.get("href") for tag in page.tree.tags("base"))), None)


def _without_turned_off(body: bytes) -> bytes:
    """Rename the attributes that hold links where a comment turns the check off. Lines and anchors stay."""
    if b"k-disable" not in body:  # as both spellings of the comment end
        return body
    text = re.sub(r"\r\n?", "\n", body.decode(errors="replace"))
    off = lines_turned_off(html_comments(text), text)
    lines = enumerate(text.split("\n"), 1)
    return "\n".join(_HOLDS_LINK.sub("off-", f" {line}") if number in off else line for number, line in lines).encode()
