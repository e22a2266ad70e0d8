"""Find the address at which a page can be edited."""

import re

from blink.extract.html import HtmlPage
from blink.links.urls import is_web, resolve

_POST_CLASS = re.compile(r"(?:^|\s)(?:postid|page-id)-([0-9]+)(?:\s|$)")
_LABEL = re.compile(
    r"(?:edit|improve|suggest (?:an? )?(?:edits?|changes?)(?: to)?)"
    r"(?: (?:this )?(?:page|article|post|doc|source))?(?: (?:on|in) \w+)?(?: \[[\w-]+\])?",
    re.IGNORECASE,
)


def edit_url(page: HtmlPage) -> str:
    """Return the editor of a WordPress post, or else the page's own edit link, or else ""."""
    found = _wordpress_editor(page) or _edit_link(page)
    return found if found and is_web(found) else ""


def _wordpress_editor(page: HtmlPage) -> str | None:
    body = page.tree.body
    if not body or not (post := _POST_CLASS.search(body.attrs.get("class") or "")):
        return None
    # WordPress may be installed in a folder, which the addresses of its own files show.
    rsd = page.tree.css_first('link[rel="EditURI"]')
    known = [(rsd and rsd.attrs.get("href")) or "", *page.hrefs]
    home = next((found[1] for href in known if (found := re.match(r"(.*/)(?:xmlrpc\.php|wp-includes/)", href))), "/")
    editor = f"wp-admin/post.php?post={post[1]}&action=edit"
    return resolve(f"{_path(resolve(home, page.base) or '/')}{editor}", page.url)


def _path(url: str) -> str:
    """Return an address without its host, which may be a CDN's."""
    return "/" + url.split("/", 3)[-1].lstrip("/")


def _edit_link(page: HtmlPage) -> str | None:
    for href, node in page.hrefs.items():
        if ("edit" in href or "/blob/" in href or "/tree/" in href) and "section=" not in href:
            labels = (node.text(), node.attrs.get("title"), node.attrs.get("aria-label"))
            if any(_LABEL.fullmatch(" ".join(label.split())) for label in labels if label):
                return resolve(href, page.base, page.encoding)
    return None
