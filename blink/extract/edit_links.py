"""Find the address at which a page can be edited."""

import re
from urllib.parse import unquote

from blink.extract.html import HtmlPage
from blink.links.urls import is_web, path_of, resolve
from blink.model.pages import SHARED_REGIONS

_POST_CLASS = re.compile(r"(?:^|\s)(?:postid|page-id)-([0-9]+)(?:\s|$)")
_LABEL = re.compile(
    r"(?:edit|improve|suggest (?:an? )?(?:edits?|changes?)(?: to)?)"
    r"(?: (?:this )?(?:page|article|post|doc|source))?(?: (?:on|in) \w+)?(?: \[[\w-]+\])?",
    re.IGNORECASE,
)
_EDITS = re.compile(r"/?edit/?|[?&](?:action|do)=edit")  # what a wiki or a tracker adds to a page's address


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
    """Return the edit link that names the page, or else the first that is not the editor of a sidebar or a menu."""
    own = page.url.rstrip("/")
    name = unquote(path_of(own)).rpartition("/")[2].partition(".")[0]
    found: list[tuple[bool, bool, int, str]] = []
    for href, node in page.hrefs.items():
        if node.tag != "a" or not ("edit" in href or "/blob/" in href or "/tree/" in href) or "section=" in href:
            continue
        url = resolve(href, page.base, page.encoding) or ""
        if url.startswith(own) and _EDITS.fullmatch(url.removeprefix(own)):
            return url
        texts = (
            " ".join((text or "").split()) for text in (node.text(), *map(node.attrs.get, ("title", "aria-label")))
        )
        if labels := list(filter(_LABEL.fullmatch, texts)):
            names_page = bool(name) and re.search(rf"[/=]{re.escape(name)}\b", unquote(url)) is not None
            says_page = any(" " in label for label in labels)
            if names_page or says_page or page.regions.of(node)[0] not in SHARED_REGIONS:
                found.append((not names_page, not says_page, len(found), url))
    return min(found)[-1] if found else None
