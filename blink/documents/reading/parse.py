"""Turn the bytes of a file into a `Document`."""

import re
from dataclasses import replace

from blink.documents.files.addresses import Resolver
from blink.documents.files.disk import decoded
from blink.documents.files.walk import File
from blink.documents.formats.markup import UNDEFINED, Markup, RawLink, is_link
from blink.documents.formats.off_comments import lines_turned_off
from blink.documents.formats.registry import read_markup
from blink.documents.formats.slugs import heading_anchors
from blink.documents.formats.wiki_links import WIKI
from blink.documents.generators.site import Site
from blink.documents.reading.document import Document, Publishing
from blink.links.urls import is_web, path_of, resolve, same_site
from blink.model.pages import Source

_HAS_SCHEME = re.compile(r"\s*(?:[a-zA-Z][a-zA-Z0-9+.-]*:|//)").match
_NAMES = ("ref", "doc", "toctree", "xref", "include", "image", "cross-reference")  # these may hold a colon


def parse_document(file: File, content: bytes, publishing: Publishing, site: Site | None) -> Document:
    """Read a file in the dialect of its `site`, or with none, as a browser or a forge shows it."""
    document = Document(file)
    if document.format == "html" and not site:
        from blink.documents.reading.html_files import fill_from_html

        fill_from_html(document, content, publishing)
    elif document.format == "pdf":
        from blink.documents.reading.pdf_files import fill_from_pdf

        fill_from_pdf(document, content, publishing)
    else:
        _fill_from_text(document, content, publishing, site)
    return document


def _fill_from_text(document: Document, content: bytes, publishing: Publishing, site: Site | None) -> None:
    file, text = document.file, decoded(content)
    try:
        markup = _read(document, text, site)
    except RecursionError:
        document.problems = ["it is nested too deeply"]
        return
    document.problems = markup.problems
    document.outline = (
        replace(markup, links=[]) if site else Markup([], markup.anchors, markup.headings, terms=markup.terms)
    )
    if not site and not markup.problems:
        slugs = () if document.format == "rst" else heading_anchors(markup.headings, publishing.slugs)
        document.anchors = frozenset(markup.anchors.union(slugs))
    is_garbled = "\ufffd" in text and "\ufffd".encode() not in content
    resolver, off = Resolver(file.path, file.root, publishing.site_url), lines_turned_off(markup.comments, text)
    for link in markup.links:
        if is_garbled and "\ufffd" in link.href:
            document.problems.append(f"the link in line {link.line} is not UTF-8 text; save the file as UTF-8")
        elif is_link(link.address):
            link = on_site(link, publishing) if site and link.element != UNDEFINED else link
            key = _key_of(link, document, site, resolver)
            _add_link(document, key, link, link.line in off or link.used_at in off)


def _read(document: Document, text: str, site: Site | None) -> Markup:
    if not site:
        return read_markup(document.format, text)
    path = document.file.path
    return Markup(site.config_links()) if path == site.config else site.read(path, text)


def _key_of(link: RawLink, document: Document, site: Site | None, resolver: Resolver) -> str:
    """Return a link's URL. One that has none yet gets a unique key, under which it is noted as unresolved."""
    if link.element in (UNDEFINED, WIKI) or (site and _is_local(link)):
        key = f"{link.element} {link.is_html} {link.href}"
        document.unresolved.setdefault(key, link)
        return key
    if site:
        return resolve(link.address, "https://host/") or link.address
    return resolver.url_for(link.href.replace("\\", "%5C"))  # only in HTML is a backslash a slash


def _add_link(document: Document, key: str, link: RawLink, is_turned_off: bool) -> None:
    source = Source(document.file.shown, link.line, link.href, link.text, link.element)
    if is_turned_off:
        document.turned_off.setdefault(key, source)
        return
    document.links.setdefault(key, link.href)
    positions = document.positions.setdefault(key, [])
    if not positions or positions[-1].line != link.line:
        positions.append(source)


def _is_local(link: RawLink) -> bool:
    return not _HAS_SCHEME(link.address) or (link.element in _NAMES and "//" not in link.address)


def on_site(link: RawLink, publishing: Publishing) -> RawLink:
    """Turn a link to the published site into a path, so that it is looked up in the sources."""
    url = publishing.site_url and is_web(link.address) and resolve(link.address)
    if not (url and publishing.site_url and same_site(url, publishing.site_url)):
        return link
    if not f"{path_of(url)}/".startswith(path_of(publishing.site_url)):
        return link
    return link._replace(inner="/" + url.split("/", 3)[3], element="a", is_html=True)
