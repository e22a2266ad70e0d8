"""Find the part of its page in which a link stands."""

from functools import lru_cache

from selectolax.lexbor import LexborNode

from blink.links.urls import is_home, resolve, same_site, without_fragment
from blink.model.pages import SHARED_REGIONS, Region

_BY_ROLE = {
    "navigation": Region.NAVIGATION,
    "complementary": Region.NAVIGATION,
    "banner": Region.HEADER,
    "contentinfo": Region.FOOTER,
    "main": Region.CONTENT,
    "article": Region.CONTENT,
}
_BY_TAG = {
    "nav": Region.NAVIGATION,
    "aside": Region.NAVIGATION,
    "head": Region.HEADER,
    "header": Region.HEADER,
    "footer": Region.FOOTER,
    "main": Region.CONTENT,
    "article": Region.CONTENT,
}
_BY_NAME = {
    **dict.fromkeys(("#comments", ".comments", ".comment", ".comment-list", ".commentlist"), Region.COMMENT),
    **dict.fromkeys(("#header", ".header", ".site-header"), Region.HEADER),
    **dict.fromkeys(("#footer", ".footer", ".site-footer"), Region.FOOTER),
    **dict.fromkeys(("#nav", "#navigation", "#menu", "#sidebar", ".navigation", ".sidebar"), Region.NAVIGATION),
    **dict.fromkeys((".navbar", ".navheader", ".navfooter", ".breadcrumb", ".breadcrumbs"), Region.NAVIGATION),
    **dict.fromkeys((".hentry", ".h-entry"), Region.CONTENT),
}
_BY_ID = {name[1:]: region for name, region in _BY_NAME.items() if name.startswith("#")}
_LANDMARKS = f":not(span,a,code,em,li,td):is({','.join([*_BY_TAG, *_BY_NAME, '[role]'])})"
_LEVELS = {f"h{level}": level for level in range(1, 7)}

# An element's region, or None outside all landmarks, and the address of the post that it is a copy of.
_Context = tuple[Region | None, str | None]


@lru_cache(maxsize=4096)  # a site has few kinds of element
def _own_region(tag: str | None, role: str | None, classes: str | None, by_id: Region | None) -> Region | None:
    """Return the region that an element starts, if it is a landmark."""
    by_class = (_BY_NAME.get(f".{name}") for name in (classes or "").split())
    named = None if tag in ("html", "body") else by_id or next(filter(None, by_class), None)
    return named if named is Region.COMMENT else _BY_ROLE.get(role or "") or _BY_TAG.get(tag or "") or named


class Regions:
    """The regions of one page. What is worked out for an element serves all that it holds."""

    def __init__(self, url: str, base: str) -> None:
        self._url, self._base = url, base
        self._contexts: dict[int, _Context] = {}
        self._headings: dict[int, tuple[int, str | None]] | None = None

    def of(self, node: LexborNode) -> tuple[Region, bool]:
        """Return an element's region, and whether it is in a post that the page repeats from another address."""
        region, original = self._context(node.parent)
        return region or Region.CONTENT, original is not None

    def shared_parts(self, body: LexborNode) -> list[LexborNode]:
        """Return the elements that are the site's menus, header and footer."""
        shared = (node for node in body.css(_LANDMARKS) if self._context(node)[0] in SHARED_REGIONS)
        return [node for node in shared if not node.css_first("main,[role=main]")]

    def original_page(self, node: LexborNode) -> str | None:
        """Return the address of the post that holds an element, if this page only repeats that post."""
        return self._context(node.parent)[1] or self.heading_of(node)[1]

    def heading_of(self, node: LexborNode) -> tuple[int, str | None]:
        """Return the level of the heading above a link or an image, and the page that it or a higher one links to."""
        if self._headings is None:
            self._headings, above = {}, list[tuple[int, str | None]]([(0, None)])
            for each in node.parser.css(f"a,img,{','.join(_LEVELS)}"):
                if level := _LEVELS.get(each.tag or ""):
                    while above[-1][0] >= level:
                        above.pop()
                    above.append((level, self._title_link(each) or above[-1][1]))
                else:
                    self._headings[each.mem_id] = above[-1]
        return self._headings.get(node.mem_id, (0, None))

    def _context(self, node: LexborNode | None) -> _Context:
        unknown, contexts = [], self._contexts
        context: _Context = None, None
        while node is not None:
            if known := contexts.get(key := node.mem_id):
                context = known
                break
            unknown.append((key, node))
            node = node.parent
        for key, each in reversed(unknown):
            get = each.attributes.get
            own = _own_region(each.tag, get("role"), get("class"), _BY_ID.get(get("id") or ""))
            contexts[key] = context = self._inside(each, own, context) if own else context
        return context

    def _inside(self, node: LexborNode, own: Region, outer: _Context) -> _Context:
        region, original = outer
        if Region.COMMENT in (region, own):
            return Region.COMMENT, original
        if own is Region.CONTENT:
            if node.tag == "main" or node.attrs.get("role") == "main":
                return own, None
            return region or own, original or self._permalink(node)
        # A post has a header, a footer and notes of its own.
        if region is Region.CONTENT and (own is not Region.NAVIGATION or node.tag == "aside"):
            return outer
        return own, original

    def _permalink(self, block: LexborNode) -> str | None:
        heading = block.css_first("h1,h2,h3")
        return self._title_link(heading) if heading else None

    def _title_link(self, heading: LexborNode) -> str | None:
        """Return the other page of the site that a whole heading links to."""
        link = heading.parent if heading.parent and heading.parent.tag == "a" else heading.css_first("a[href]")
        if link is None or (link.attrs.get("href") or "#")[0] == "#":
            return None
        if link != heading.parent and link.text().strip() != heading.text().strip():
            return None
        url = without_fragment(resolve(link.attrs.get("href") or "", self._base) or "")
        return url if url != self._url and same_site(url, self._url) and not (is_home(url) and "?" not in url) else None
