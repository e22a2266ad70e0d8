"""The links and anchors in an HTML page, as a browser's parser finds them."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser, LexborNode

from blink.extract.css import css_links
from blink.extract.link_marks import MARKING_ATTRIBUTES, LinkMarks, hrefs_with_verbs
from blink.extract.main_text import visible_text
from blink.extract.nesting import flattened
from blink.extract.no_address import address_of
from blink.extract.regions import Regions
from blink.extract.scripts import Scripts
from blink.extract.text import single_spaced, to_utf8
from blink.extract.thinning import thinned
from blink.links.actions import Mark, acts_on_record
from blink.links.products import CHALLENGE_MARKUP
from blink.links.response import HttpResult
from blink.links.soft404 import has_dead_words
from blink.links.suggestions import lacks_scheme
from blink.links.urls import is_web, origin_of, page_of, resolve, resolve_all, without_fragment
from blink.model.pages import SHARED_REGIONS, Outline, Region

BRIEF_CHARACTERS = 1200
_MAX_CHALLENGE_LINKS = 20
_MAX_NOTICE_CHARACTERS = 400
_FULL_PAGE_BYTES, _FULL_PAGE_LINKS = 20_000, 100  # a page with more of both is not brief, so its text is not needed
_FIRST_PARAGRAPHS = 50  # far cheaper than the whole text, and mostly enough to show that a page is not brief
_HEADING_CHARACTERS = 500  # a tag that is left open makes a heading of the whole page
_TITLE_CHARACTERS = 200
_PLACEHOLDER_CHARACTERS = 60  # such as "Loading the page, please wait"

LINK_ATTRIBUTES = {
    "area": ("href",),
    "audio": ("src",),
    "blockquote": ("cite",),
    "body": ("background",),
    "del": ("cite",),
    "embed": ("src",),
    "form": ("action",),
    "frame": ("src",),
    "iframe": ("src",),
    "image": ("href", "xlink:href"),
    "img": ("src", "srcset", "data-src", "data-srcset"),
    "input": ("src",),
    "ins": ("cite",),
    "link": ("href", "imagesrcset"),
    "meta": ("content",),
    "object": ("data",),
    "q": ("cite",),
    "script": ("src",),
    "source": ("src", "srcset"),
    "table": ("background",),
    "td": ("background",),
    "track": ("src",),
    "use": ("href", "xlink:href"),
    "video": ("src", "poster"),
}
# One walk finds every other element of interest. Most are ruled out by the first few names, which is why it is quick.
_COMMON = "span,a,p,code,li,div,td,em,dd,dt,ul,tr,strong,pre,section,dl,br,b,i,path,th,h3,h4,text,polygon,circle,g,rect"
_UNCOMMON = f':not({_COMMON}),[style*="url(" i],[style*="image-set(" i],[background]'
_NOT_LOADED = frozenset(("a", "area", "blockquote", "del", "form", "ins", "meta", "q"))
# These name a host or an endpoint, or a short form of the page's own address: nothing that a visitor follows.
_NO_RESOURCE = re.compile(
    r"\b(?:dns-prefetch|preconnect|pingback|webmention|micropub|edituri|profile|openid|shortlink|\w+_endpoint)"
)
_LOADED_RELATIONS = frozenset(("icon", "manifest", "modulepreload", "preload", "stylesheet"))
_SOCIAL = re.compile(r"(?:og:(?:image|video|audio)(?::url|:secure_url)?|og:url|twitter:(?:image(?::src)?|player))$")
_REFRESH = re.compile(r"""\s*(\d+)[\d.]*\s*[;,\s]\s*(?:url\s*=\s*)?(?:"([^"]*)|'([^']*)|(.+))""", re.I | re.DOTALL)
_SRCSET = re.compile(r"[\s,]*+(?:(\S*[^\s,]),++(?!\S)|(\S++)(?:[^,(]|\([^)]*\))*+)")
_NO_TARGET = ("javascript:", "data:", "blob:", "about:")
_MAY_BE_PAGES = ("embed", "frame", "iframe", "object")
_ASSET_RELATION = re.compile("stylesheet|icon|modulepreload", re.IGNORECASE)
_MEDIA = "img,iframe,video,audio,canvas,object,embed,input,textarea,select"
_USES_ADDRESS = re.compile("href|hash|scroll", re.IGNORECASE)
_FOR_PROGRAMS = re.compile(r"rss|atom|json|oembed|text/(?:plain|markdown|xml|calendar)")
_UNSEEN = ["script", "style", "noscript"]
_UNBOUND = re.compile(r"\{\{|\$\{|\{%|<%")


class Reference(NamedTuple):
    node: LexborNode
    href: str
    loaded: bool  # the browser fetches it unasked


class VerdictFacts(NamedTuple):
    """What the verdict on a page depends on."""

    refresh: tuple[int, str] | None
    headline: str
    brief_text: str | None
    looks_dead: bool
    asks_for_password: bool
    has_challenge_markup: bool


class PageFacts(NamedTuple):
    """All that a crawl needs of a page, in a form that can pass between processes."""

    verdict: VerdictFacts
    outline: Outline
    unbound_links: set[str]
    is_app_shell: bool
    may_redirect: bool
    awaits_content: bool
    robots: str
    unlinked_text: str | None
    positions: bytes = b""


def parse_refresh(content: str) -> tuple[int, str] | None:
    """The delay and the address in a Refresh header or tag."""
    found = _REFRESH.match(content)
    return (int(found[1][:9]), (found[2] or found[3] or found[4] or "").strip()) if found else None


class HtmlPage:
    """The links, anchors and text of an HTML page. Each is worked out when it is first read."""

    def __init__(
        self, body: bytes, url: str, encoding: str = "utf-8", partial: bool = False, signed_in: bool = False
    ) -> None:
        """Take a `body` in UTF-8 that was served in `encoding`. A `partial` body is only the page's start."""
        self.body, self.url, self.encoding, self.partial = body, url, encoding, partial
        self.signed_in = signed_in
        self.positions = b""  # packed by the parser process

    def parse(self) -> None:
        """Build the tree now. The parser releases the GIL."""
        # Until Python 3.12, reading a cached property takes one lock for all instances.
        body, self._ids_outside_tree = thinned(self.body)
        self.tree = LexborHTMLParser(flattened(body))

    def verdict_facts(self) -> VerdictFacts:
        return VerdictFacts(
            self.refresh,
            self.headline,
            self.brief_text,
            self.looks_dead,
            self.asks_for_password,
            self.has_challenge_markup,
        )

    def facts(self) -> PageFacts:
        text = self.unlinked_text if "?" in self.url else None  # such a page is often a family's sample
        of_scripts = (self.unbound_links, self.is_app_shell, self.may_redirect, self.awaits_content)
        return PageFacts(self.verdict_facts(), self.outline, *of_scripts, self.robots, text)

    def adopt(self, facts: PageFacts) -> None:
        """Take what another process worked out, so that the page is parsed here only if more is asked of it."""
        self.refresh, self.headline, self.brief_text = facts.verdict[:3]
        self.looks_dead, self.asks_for_password, self.has_challenge_markup = facts.verdict[3:]
        self.outline, self.anchors, self.template = facts.outline, facts.outline.anchors, facts.outline.template
        self.unbound_links, self.is_app_shell, self.may_redirect, self.awaits_content, self.robots = facts[2:7]
        self.positions = facts.positions
        if facts.unlinked_text is not None:
            self.unlinked_text = facts.unlinked_text

    def digest(self, with_anchors: bool) -> None:
        """Work out what a verdict needs, and free the tree, which is many times the size of the body."""
        self.parse()
        self.verdict_facts()
        if with_anchors:
            _ = self.anchors, self.template
        if self.brief_text is None:
            for name in ("tree", "scripts", "hrefs", "text", "regions", "_uncommon", "_hyperlinks", "_references"):
                with suppress(AttributeError):
                    delattr(self, name)

    @cached_property
    def tree(self) -> LexborHTMLParser:
        self.parse()
        return self.tree

    @cached_property
    def _uncommon(self) -> dict[str, list[LexborNode]]:
        by_tag: dict[str, list[LexborNode]] = defaultdict(list)
        for node in self.tree.css(_UNCOMMON):
            by_tag[node.tag or ""].append(node)
        return by_tag

    @cached_property
    def base(self) -> str:
        href = next(filter(None, (node.attrs.get("href") for node in self._uncommon.get("base", ()))), None)
        return (href and resolve(href, self.url)) or self.url

    @cached_property
    def scripts(self) -> Scripts:
        return Scripts(self.tree, self._uncommon.get("script", []))

    @cached_property
    def template(self) -> str:
        return self.scripts.template

    @cached_property
    def _hyperlinks(self) -> list[tuple[LexborNode, dict[str, str | None]]]:
        return [(node, node.attributes) for node in self.tree.tags("a")]

    @cached_property
    def anchors(self) -> frozenset[str]:
        names = [node.id for node in self.tree.css("[id]")]
        for _, attributes in self._hyperlinks:
            if "name" in attributes:
                names.append(attributes["name"])
            elif "onclick" in attributes and not _USES_ADDRESS.search(attributes["onclick"] or "href"):
                page, _, name = (attributes.get("href") or "").partition("#")
                names.append("" if page else name)  # it is a button, and needs no target
        names += self._ids_outside_tree.split("\0")
        return frozenset(filter(None, names))

    @cached_property
    def hrefs(self) -> dict[str, LexborNode]:
        """Each distinct address as it is written, with the first element that holds it."""
        found: dict[str, LexborNode] = {}
        for node, attributes in self._hyperlinks:
            href = attributes.get("href") or attributes.get("xlink:href")
            if href and href not in found:
                found[href] = node
        for node, href, _ in self._references:
            found.setdefault(href, node)
        return found

    @cached_property
    def links(self) -> dict[str, str]:
        """Each distinct absolute URL, with the first way in which it is written."""
        hrefs = [href for href in self.hrefs if href != "#"]
        may_lack_scheme = is_web(self.url) and ("@" in (written := "\n".join(["", *hrefs])) or "\nwww." in written)
        found: dict[str, str] = {}
        for url, href in zip(resolve_all(hrefs, self.base, self.encoding), hrefs, strict=True):
            if may_lack_scheme and ("@" in href or href[:4] == "www.") and lacks_scheme(href):
                url = self._resolve_at_its_origin(href) or url
            if url not in found and (url[:4] == "http" or not url.startswith(_NO_TARGET)):
                found[url] = href
        return found

    def repeats(self) -> Iterator[tuple[str, LexborNode, str]]:
        """Yield the URL, the element and the href of each occurrence of a link but the first."""
        url_of = {href: url for url, href in self.links.items()}
        unseen = set(url_of)
        if respelled := [href for href in self.hrefs if href not in url_of and href != "#"]:
            url_of.update(zip(respelled, resolve_all(respelled, self.base, self.encoding), strict=True))
        hyperlinks = ((node, attributes.get("href") or "") for node, attributes in self._hyperlinks)
        for node, href in chain(hyperlinks, (reference[:2] for reference in self._references)):
            if href in unseen:
                unseen.remove(href)
            elif href in url_of:
                yield url_of[href], node, href

    def _resolve_at_its_origin(self, href: str) -> str | None:
        """Resolve an address that lacks its scheme as on the page where it was typed.

        It resolves differently in each folder that shows it, and is one mistake all the same.
        """
        node = self.hrefs[href]
        if self.regions.of(node)[0] in SHARED_REGIONS:
            return resolve(href, origin_of(self.url) + "/")
        original = self.regions.original_page(node)
        return resolve(href, original) if original else None

    @cached_property
    def regions(self) -> Regions:
        return Regions(self.url, self.base)

    @cached_property
    def without_address(self) -> dict[str, LexborNode]:
        """The links and images in the content that have no address, by what stands for their URL."""
        links = [each for each in self._hyperlinks if not (each[1].get("href") or "").strip() and "id" not in each[1]]
        images = [(node, node.attributes) for node in self._uncommon.get("img", ()) if not node.attrs.get("src")]
        found: dict[str, LexborNode] = {}
        for node, attributes in (*links, *images):
            if (url := address_of(node, attributes, self.scripts.select)) and self.regions.of(node)[
                0
            ] is Region.CONTENT:
                found.setdefault(url, node)
        return found

    @cached_property
    def title(self) -> str:
        nodes = self._uncommon.get("title")
        return " ".join(nodes[0].text()[:_HEADING_CHARACTERS].split())[:_TITLE_CHARACTERS] if nodes else ""

    @cached_property
    def generator(self) -> str:
        """The last generator that the page names: a theme names itself after the tool that it runs on."""
        metas = (node.attrs for node in reversed(self._uncommon.get("meta", ())))
        return next((meta.get("content") or "" for meta in metas if meta.get("name") == "generator"), "")

    @cached_property
    def robots(self) -> str:
        """What the page asks of search engines, in lower case."""
        metas = (node.attrs for node in self._uncommon.get("meta", ()))
        return ",".join(
            meta.get("content") or "" for meta in metas if (meta.get("name") or "").lower() == "robots"
        ).lower()

    @cached_property
    def unbound_links(self) -> set[str]:
        """Links such as `{{ url }}`, which a script has yet to fill in."""
        if not self.scripts.present or not _UNBOUND.search("\n".join(self.hrefs)):
            return set()
        return {url for url, href in self.links.items() if _UNBOUND.search(href)}

    @cached_property
    def outline(self) -> Outline:
        embedded: tuple[str, ...] = ()
        if self.url.startswith("https:"):
            loaded = (
                resolve(href, self.base, self.encoding) or "" for _, href, is_loaded in self._references if is_loaded
            )
            embedded = tuple({url: None for url in loaded if url.startswith("http:")})
        links = (*self.links, *self.without_address)
        return Outline(links, embedded, self.anchors, self.template, self._marks(), self._variants())

    def _variants(self) -> tuple[tuple[str, str], ...]:
        """Return each address in a `srcset`, with the first address of its element."""
        found, first = {}, dict[int, str]()
        for node, href, _ in self._references if "img" in self._uncommon else ():
            if node.tag in ("img", "source") and (source := first.setdefault(node.mem_id, href)) != href:
                variant, original = resolve_all((href, source), self.base, self.encoding)
                if is_web(original):
                    found[variant] = original
                else:  # a lazy image starts with a blank one
                    first[node.mem_id] = href
        return tuple(found.items())

    def _marks(self) -> tuple[tuple[str, Mark], ...]:
        """Return each link that has a mark at all its places, with the mildest of them."""
        hrefs, plain = self._hrefs_to_mark(), set[str]()
        found = self._hyperlink_marks(hrefs)
        if any(found.values()) and not self.signed_in:
            plain = {
                page_of(url) for url, href in self.links.items() if href not in hrefs and self.hrefs[href].tag == "a"
            }
        for url, href in self.links.items() if self.signed_in else ():
            if self.hrefs[href].tag in ("area", "frame", "iframe", "meta") and acts_on_record(url):
                found.setdefault(without_fragment(url), Mark.UNCLEAR)
        for node in self._uncommon.get("link", ()):
            if node.attrs.get("rel") == "alternate" and _FOR_PROGRAMS.search(node.attrs.get("type") or ""):
                found.setdefault(resolve(node.attrs.get("href") or "", self.base, self.encoding) or "", Mark.TOOL)
        assets = dict.fromkeys(self._assets(), Mark.ASSET)
        return tuple((assets | {url: mark for url, mark in found.items() if mark and url not in plain}).items())

    def _assets(self) -> Iterator[str]:
        """Yield the addresses at which the page expects a file, and can do nothing with a web page."""
        hrefs = (
            href
            for node, href, is_loaded in self._references
            if is_loaded
            and node.tag not in _MAY_BE_PAGES
            and (node.tag != "link" or _ASSET_RELATION.search(node.attrs.get("rel") or ""))
        )
        for url in map(without_fragment, resolve_all(dict.fromkeys(hrefs), self.base, self.encoding)):
            if is_web(url) and url != self.base and not url.endswith("/"):  # a template left the name out
                yield url

    def _hyperlink_marks(self, hrefs: Collection[str | None]) -> dict[str, Mark]:
        """Return the mildest mark of each address that an `<a>` with one of `hrefs` leads to."""
        found: dict[str, Mark] = {}
        marks = LinkMarks(self._addresses, self.regions, self.signed_in)
        for node, attributes in self._hyperlinks if hrefs else ():
            if (href := attributes.get("href")) and href in hrefs:
                address = page_of(url := resolve_all([href], self.base, self.encoding)[0])
                if address != self.url and is_web(url) and found.get(address) != 0:
                    mark = marks.of(node, url)
                    found[address] = min(mark, found.get(address, mark))
        return found

    def _addresses(self) -> list[tuple[LexborNode, str]]:
        written = [(node, href) for node, attributes in self._hyperlinks if (href := attributes.get("href"))]
        urls = resolve_all((href for _, href in written), self.base, self.encoding)
        return [(node, url) for (node, _), url in zip(written, urls, strict=True)]

    def _hrefs_to_mark(self) -> Collection[str | None]:
        """Return the links that may get a mark. Without credentials, that is few."""
        if self.signed_in:
            return self.hrefs
        marked = {attrs.get("href") for _, attrs in self._hyperlinks if not MARKING_ATTRIBUTES.isdisjoint(attrs)}
        origin = origin_of(self.url)
        own = (href for url, href in self.links.items() if url.startswith(origin) and ("?" in url or ".htm" not in url))
        pages = {href for href in own if href[0] != "#" and self.hrefs[href].tag == "a"}
        return marked | (pages & hrefs_with_verbs(self.body) if pages else set())

    @cached_property
    def _references(self) -> list[Reference]:
        nodes = (
            node
            for tag, nodes in self._uncommon.items()
            for node in nodes
            if tag in LINK_ATTRIBUTES or tag == "style" or "style" in node.attrs
        )
        return [reference for node in nodes for reference in self._references_of(node) if reference.href.strip()]

    def _references_of(self, node: LexborNode) -> Iterator[Reference]:
        tag, attributes = node.tag or "", node.attributes
        css = node.text() if tag == "style" else attributes.get("style") or ""
        if "(" in css or "@" in css:
            yield from (Reference(node, link.href, True) for link in css_links(css))
        if tag == "iframe" and (inner := attributes.get("srcdoc")):
            if "srcdoc" not in inner:
                yield from (Reference(node, href, False) for href in HtmlPage(inner.encode(), self.url).hrefs)
            return
        if tag == "img" and _is_beacon(attributes):
            return
        yield from _in_attributes(node, tag, attributes)

    @cached_property
    def refresh(self) -> tuple[int, str] | None:
        """The delay and the address of a refresh tag that a browser with scripts would obey."""
        for node in self._uncommon.get("meta", ()):
            if (node.attrs.get("http-equiv") or "").lower() == "refresh" and not _in_noscript(node):
                return parse_refresh(node.attrs.get("content") or "")
        return None

    @cached_property
    def headline(self) -> str:
        headings = self._uncommon.get("h1") or self._uncommon.get("h2") or []
        if len(headings) > 1:  # the first may be the site's name
            headings = [self.tree.css_first("main h1, [role=main] h1, article h1") or headings[0]]
        return "\n".join(
            " ".join(nodes[0].text()[:_HEADING_CHARACTERS].split())
            for nodes in (self._uncommon.get("title"), headings)
            if nodes
        )

    @cached_property
    def text(self) -> str:
        body = self.tree.body
        if body is None:
            return ""
        if not self._uncommon.keys().isdisjoint(_UNSEEN):
            body = body.clone()
            body.strip_tags(_UNSEEN, recursive=True)
        return single_spaced(body.text(separator=" "))

    @cached_property
    def unlinked_text(self) -> str:
        """The text outside links and menus of options, with a line for each piece."""
        body = self.tree.body.clone() if self.tree.body else None
        if body:
            body.strip_tags([*_UNSEEN, "a", "select"], recursive=True)
        return body.text(separator="\n") if body else ""

    @cached_property
    def content_text(self) -> str:
        """The text outside the site's menus, header and footer."""
        return visible_text(self.body)

    @cached_property
    def tokens(self) -> Counter[str]:
        """The words, links and media that a visitor sees, to compare pages by."""
        media = (f"<{node.tag} {node.attrs.get('src')}>" for node in self.tree.css(_MEDIA))
        hrefs = (f"<a {attributes.get('href')}>" for _, attributes in self._hyperlinks)
        return Counter(chain(self.text.split(), media, hrefs))

    @cached_property
    def has_prose(self) -> bool:
        """Whether its content has more in paragraphs than a notice has that stands in a page's place."""
        paragraphs = (node for node in self.tree.tags("p") if self.regions.of(node)[0] is Region.CONTENT)
        return sum(len(" ".join(node.text().split())) for node in paragraphs) > _MAX_NOTICE_CHARACTERS

    @cached_property
    def brief_text(self) -> str | None:
        if self.partial or (len(self.body) > _FULL_PAGE_BYTES and len(self._hyperlinks) > _FULL_PAGE_LINKS):
            return None
        prose = 0
        for paragraph in self.tree.tags("p")[:_FIRST_PARAGRAPHS]:
            prose += len(" ".join(paragraph.text().split()))
            if prose > BRIEF_CHARACTERS:
                return None
        return self.text if len(self.text) <= BRIEF_CHARACTERS else None

    @cached_property
    def may_redirect(self) -> bool:
        """Whether it has few words, and a script that may send the visitor on."""
        return self.brief_text is not None and self.scripts.may_redirect

    @cached_property
    def looks_dead(self) -> bool:
        return has_dead_words(f"{self.headline}\n{self.brief_text or ''}")

    @cached_property
    def has_challenge_markup(self) -> bool:
        """Whether it is a known bot challenge. A page with many links is content, whatever scripts it loads."""
        return len(self._hyperlinks) <= _MAX_CHALLENGE_LINKS and bool(CHALLENGE_MARKUP.search(self.body))

    @cached_property
    def asks_for_password(self) -> bool:
        return any((node.attrs.get("type") or "").lower() == "password" for node in self._uncommon.get("input", ()))

    @property
    def waits_for_scripts(self) -> bool:
        """Whether it has no text of its own, or has an empty element for its scripts to fill."""
        return self.scripts.present and (not self.text or self.scripts.has_placeholder)

    @cached_property
    def awaits_content(self) -> bool:
        """Whether it has at most the site's frame and a word such as "Loading", so that only its scripts can tell."""
        if not self.scripts.present or self.is_app_shell:
            return self.is_app_shell
        if main := self.tree.css_first("main,[role=main]"):
            may_be_empty = not main.css_first(f"a,{_MEDIA}")
        else:
            may_be_empty = self.brief_text is not None and (self.scripts.has_placeholder or "noindex" in self.robots)
        return may_be_empty and len(self.content_text) < _PLACEHOLDER_CHARACTERS

    @cached_property
    def is_app_shell(self) -> bool:
        """Without its scripts the page shows next to nothing."""
        if not self.scripts.present or len(self._hyperlinks) > 2:
            return False
        return len(self.text) < 200 and (self.scripts.has_placeholder or not self._hyperlinks)


def page_in(result: HttpResult, signed_in: bool = False) -> HtmlPage | None:
    """Return the HTML page in a response, if it holds one."""
    if not result.body or not result.is_html:
        return None
    body, encoding = (result.body, "utf-8") if result.by_browser else to_utf8(result.body, result.charset)
    return HtmlPage(body, result.url, encoding, result.truncation is not None, signed_in)


@lru_cache(maxsize=64)
def _is_loaded(relation: str) -> bool | None:
    """Return whether a browser loads what a `link` element names, or None if that is no link at all."""
    if not relation or _NO_RESOURCE.search(relation):
        return None
    return not _LOADED_RELATIONS.isdisjoint(relation.split())


def _is_beacon(attributes: dict[str, str | None]) -> bool:
    """Return whether an image is too small to see and has a query: it counts a visit, or starts a task."""
    return "?" in (attributes.get("src") or "") and {attributes.get("width"), attributes.get("height")} <= {
        "0",
        "1",
        "2",
    }


def _in_noscript(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.tag == "noscript"


def _address_in(tag: str, name: str, value: str, attributes: dict[str, str | None]) -> str | None:
    """The link in an attribute that holds one only at times."""
    if tag == "meta":
        if (attributes.get("http-equiv") or "").lower() == "refresh":
            return refresh[1] if (refresh := parse_refresh(value)) else None
        return value if _SOCIAL.match(attributes.get("property") or attributes.get("name") or "") else None
    if tag == "form":
        # Without its fields, a GET to a program often fails though the form works. A file has no such excuse.
        is_get = (attributes.get("method") or "get").lower() == "get"
        return value if is_get and value.endswith((".html", ".htm")) else None
    if name == "cite":
        return value if is_web(value) or (" " not in value and re.search("[./]", value)) else None  # often a name
    if tag in ("use", "image"):
        return without_fragment(value)  # sprites are often put in by a script
    if tag == "input":
        return value if (attributes.get("type") or "").lower() == "image" else None
    return value


def _in_attributes(node: LexborNode, tag: str, attributes: dict[str, str | None]) -> Iterator[Reference]:
    """Yield the links in those of an element's attributes that hold an address."""
    loaded = tag not in _NOT_LOADED
    for name in LINK_ATTRIBUTES.get(tag, ()):
        value = attributes.get(name)
        if not value:
            continue
        if name.endswith("srcset"):
            yield from (Reference(node, bare or sized, True) for bare, sized in _SRCSET.findall(value))
        elif tag == "link":
            relation = (attributes.get("rel") or "").lower()
            is_unbuilt = relation == "canonical" and value.startswith("file:")  # a manual packaged for disk has it
            if not is_unbuilt and (is_loaded := _is_loaded(relation)) is not None:
                yield Reference(node, value, is_loaded)
        elif href := _address_in(tag, name, value, attributes):
            yield Reference(node, href, loaded)
