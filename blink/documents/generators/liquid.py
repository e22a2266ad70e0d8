"""The links that Jekyll's Liquid tags make, and kramdown's own anchors."""

import re

from blink.documents.formats.markdown import with_markdown_in_html
from blink.documents.formats.markup import INCLUDE, UNDEFINED, GeneratedAnchors, Markup, RawLink, blanked
from blink.documents.formats.template_tags import Tag, read_templated

_TAG = re.compile(r"\{\{(?:(?!\{\{).){0,2000}?\}\}|\{%(?:(?!\{%).){0,2000}?%\}", re.DOTALL)
_CODE = re.compile(r"\{%-?\s*(highlight|comment)\b(?:(?!\{%-?\s*\1).)*?\{%-?\s*end\1\s*-?%\}", re.DOTALL)
_RAW = re.compile(r"\{%-?\s*raw\s*-?%\}(.*?)(?:\{%-?\s*endraw\s*-?%\}|\Z)", re.DOTALL)
_NAMING_TAG = re.compile(
    r"""\{%-?\s*(link|post_url|include|include_relative)\s+["']?([^{}%"']+?)["']?(?:\s+\w+\s*=.*)?\s*-?%\}""", re.S
)
_SITE_PREFIX = re.compile(r"(?:\{\{-?\s*site\.(?:url|baseurl|github\.url)\s*-?\}\})+")
_FILTERED = re.compile(
    r"""\{\{-?\s*["']([^"']*)["']\s*(?:\|\s*(?:relative_url|absolute_url|prepend:\s*site\.(?:base)?url)\s*)+-?\}\}"""
)


def read_liquid(text: str, is_html: bool) -> Markup:
    # Inside `raw`, a space keeps the tags from being read as tags, and the rest is still Markdown.
    plain = _RAW.sub(lambda raw: re.sub(r"\{(?=[{%])", "${ ", raw[1]), text)
    markup, tags = read_templated(with_markdown_in_html(_CODE.sub(blanked, plain)), _TAG, is_html)
    markup.anchors.add("markdown-toc")
    if "}}]:" in text:  # a loop writes the definitions
        markup.links = [link for link in markup.links if link.element != UNDEFINED]
    markup.links = [_with_inner(link) for link in markup.links if link.element != UNDEFINED or "{" not in link.href]
    in_links = "\n".join(link.href for link in markup.links)
    for tag in tags:
        if tag.text not in in_links:
            _add_tag(markup, tag)
    return markup


def _with_inner(link: RawLink) -> RawLink:
    if "{" not in link.href:
        return link
    href = link.href.strip()
    rest = href[prefix.end() :] if (prefix := _SITE_PREFIX.match(href)) else href
    if (tag := _NAMING_TAG.match(rest)) and tag[1] in ("link", "post_url"):
        return link._replace(inner=tag[2] + rest[tag.end() :], element=_element(tag[1]))
    if filtered := _FILTERED.match(rest):
        return link._replace(inner=(filtered[1] or "/") + rest[filtered.end() :], element="relative_url")
    if prefix and "{" not in rest:
        has_base = "baseurl" in prefix[0] or "github" in prefix[0]
        return link._replace(inner=rest or "/", element="relative_url" if has_base else link.element, is_html=True)
    return link


def _add_tag(markup: Markup, tag: Tag) -> None:
    if named := _NAMING_TAG.fullmatch(tag.text):
        link = RawLink(named[2], tag.line, element=_element(named[1]))
        if named[1].startswith(INCLUDE):
            markup.include(link)
        else:
            markup.links.append(link)
    elif re.match(r"\{%-?\s*include|\{\{-?\s*[\w.]*content\b.*\}\}|\{\{.*markdownify", tag.text):
        markup.generated.append(GeneratedAnchors("A Liquid tag"))


def _element(tag_name: str) -> str:
    return "link_tag" if tag_name == "link" else tag_name
