"""A site whose generator blink does not know, with the rules that its links show."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice

from blink.documents.config.settings import Settings
from blink.documents.files.disk import Disk
from blink.documents.files.paths import base_name, extension, joined, parent, without_extension
from blink.documents.formats.markdown import without_code
from blink.documents.formats.markup import GeneratedAnchors, Markup
from blink.documents.formats.registry import format_of, read_markup
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Generated, Link, Missing, OffSite, Target
from blink.documents.inference.addresses import MIN_LINKS, Addresses, Mount, is_page_link
from blink.documents.inference.anchors import CANDIDATES, AnchorRules, heading_ids, without_tags
from blink.documents.inference.file_index import SOURCES, Change, FileIndex, bare, bare_address, is_page_address
from blink.documents.inference.markers import Marker, placeholders_in
from blink.links.urls import is_web

_UNKNOWN_RULE = "A rule of the site's generator"
_BUILT = (".xml", ".json", ".txt", ".js", ".css")  # feeds, indexes and bundles
_OWN_ADDRESS_KEYS = ("permalink", "url", "slug", "id", "path", "aliases", "redirect_from")
_SETTINGS = re.compile(r"(?i)config|redirect|^index\.html$")
_MIN_FIT = 0.6  # near misses count against a rule too, so this is lower than the share of links that work
_MIN_FIT_IN_FOLDER = 0.8
_MIN_LINKS_TO_TOP = 5
_MAX_SETTINGS_BYTES = 500_000

Kind = tuple[bool, bool]  # whether a link starts with a slash, and whether it is the address of a page


def _kind(link: Link) -> Kind:
    return link.path.startswith("/"), is_page_link(link) and (link.path[0] == "/" or is_page_address(link.path))


_KIND_NAMES = {
    (True, True): "links to pages that start with /",
    (True, False): "links to files that start with /",
    (False, True): "relative links to pages",
    (False, False): "relative links to files",
}


class InferredSite(Site):
    """Its addresses are the paths of the sources, to which the inferred rules lead each link."""

    NAME = "The site's generator"
    CONFIG_NAMES = ()
    EXTENSIONS = SOURCES

    def __init__(
        self, disk: Disk, folder: str, top: str, index: FileIndex, marker: Marker | None, is_certain: bool
    ) -> None:
        """In a folder that `is_certain` to be a site, one link is evidence enough for a plain rule."""
        self._index, self.marker, self._minimum = index, marker, 1 if is_certain else MIN_LINKS
        super().__init__(disk, folder, "", top)

    def _configure(self, settings: Settings) -> None:
        self.content, self.home = [self.folder], self.top
        self._rules = [CANDIDATES["as on GitHub"]]

    def learn(self, links: Sequence[Link], markups: Mapping[str, Markup], root: str) -> None:
        """Find the rules from the links of some pages, whose `markups` are given. `root` is the user's, if any."""
        for path, markup in markups.items():
            self.outlines.learn(path, markup)
        self._markups = markups
        self.addresses = self._learn_addresses(links, root, {})
        are_all_found = all(self.addresses.find(link) for link in links if link.path and is_page_address(link.path))
        if not are_all_found and (own := dict(self._own_addresses(markups))):
            self.addresses = self._learn_addresses(links, root, own)
        self.static = [*self.addresses.roots, *self.addresses.public]
        self._count(links)
        self._learn_anchors(links)

    def _learn_addresses(self, links: Sequence[Link], root: str, own: Mapping[str, str]) -> Addresses:
        addresses = Addresses(self.disk, self._index, self.folder, self._minimum, own)
        if root := root or (joined(self.folder, self.marker.root) if self.marker and self.marker.root else ""):
            addresses.roots.append(Mount("/", root))
        addresses.learn(links)
        return addresses

    def _own_addresses(self, pages: Mapping[str, Markup]) -> Iterator[tuple[str, str]]:
        """Yield the addresses that front matter gives to pages, from the root and from the page's folder."""
        for page in pages:
            front = self.front_matter(page)
            for address in (text for key in _OWN_ADDRESS_KEYS for text in front[key].texts() if not is_web(text)):
                yield bare_address(joined("/", address)), page
                if not address.startswith("/"):
                    yield bare_address(joined(parent(bare(page)), address)), page

    def _count(self, links: Sequence[Link]) -> None:
        """Count the targets that are there and those that are not, of each kind and in each folder."""
        self._found, self._lost = Counter[Kind | str](), Counter[Kind | str]()
        words = {
            (link.path, parent(link.page)) for link in links if link.path.isalnum() and not self.addresses.find(link)
        }
        self._keywords = {word for word, count in Counter(word for word, _ in words).items() if count >= MIN_LINKS}
        distinct = {
            (parent(link.page), link.path): link for link in links if link.path and link.path not in self._keywords
        }
        targets = {(_kind(link), self._place(link)): link for link in distinct.values()}
        for (kind, place), link in targets.items():
            is_found = bool(self.addresses.find(link))
            if is_found or kind != (True, True) or not self.addresses.roots or self._is_among_pages(place):
                (self._found if is_found else self._lost).update([kind, parent(place)] if kind[1] else [kind])

    def _learn_anchors(self, links: Sequence[Link]) -> None:
        targets = ((self._page_for(link), link.fragment) for link in links if link.fragment)
        self.anchors = AnchorRules({target for target in targets if self.owns(target[0])}, self.outlines.page)
        self._rules = [self.slug_rule] if self._slugs_are_given else [CANDIDATES[name] for name in self.anchors.names]
        self.has_own_slugs = not self.anchors.fit and not self._slugs_are_given
        self.outlines = type(self.outlines)(self)  # those so far have the anchors of GitHub's rule
        self.outlines.includers = {}  # no includes are known here, so no page need be read to find them
        makers = self.anchors.makers(lambda page: placeholders_in(without_code(self.disk.text(page))))
        text_of, quoted = cache(self.disk.text), defaultdict(list)
        for page, anchor in self.anchors.lost:
            if f'="{anchor}"' in text_of(page):
                quoted[page].append(GeneratedAnchors("An attribute with that value", f"^{re.escape(anchor)}$"))
        for path, markup in self._markups.items():
            markup = replace(markup, generated=quoted[path]) if path in quoted else markup
            if path in makers or self.anchors.are_mostly_lost:
                cause = makers.get(path, _UNKNOWN_RULE)
                markup = replace(markup, generated=[*markup.generated, GeneratedAnchors(cause)])
            if self.has_own_slugs:  # which compares the letters of headings
                markup = replace(
                    markup, headings=[each._replace(text=without_tags(each.text)) for each in markup.headings]
                )
            self.outlines.learn(path, markup)

    @property
    def _slugs_are_given(self) -> bool:
        return self.slug_rule != CANDIDATES["as on GitHub"]

    def read(self, path: str, text: str) -> Markup:
        return read_markup(format_of(path) or "markdown", text)

    def owns(self, path: str) -> bool:
        return extension(path) in SOURCES

    def address_of(self, path: str) -> str:
        return path[len(self.top) :]

    @cached_property
    def files(self) -> list[str]:
        return self._index.below(self.folder)

    def heading_ids(self, markup: Markup) -> set[str]:
        return heading_ids(markup, self._rules)

    def resolve(self, link: Link) -> Target:
        if page := self._page_for(link):
            is_opaque = link.fragment and not self.owns(page) and is_page_address(link.path)
            return Generated(self.address_of(page)) if is_opaque else Found(page)
        if link.path.startswith("/") and (rule := self._host_redirects.match(link.path)) and not rule.is_fallback:
            return OffSite(rule.destination) if is_web(rule.destination) else Generated(link.path)
        place = self._place(link)
        missing = Missing(self.address_of(place), "address") if is_page_address(link.path) else Missing(place)
        if not self.fits(_kind(link)) and not self._is_nowhere(link):
            return replace(missing, made_by=_UNKNOWN_RULE)
        if self.owns(place) and self._index.at(bare(place)):  # the same page, in another format
            return replace(missing, made_by=_UNKNOWN_RULE)
        if link.path in self._keywords:
            return replace(missing, made_by="A template that replaces this word")
        if re.search(f"[\"'/]{re.escape(bare(link.path).strip('./') or '/')}/?[\"']", self._settings):
            return replace(missing, maybe_made_by="A setting that names this address")
        return replace(missing, maybe_made_by=self._maker_of(link, place))

    def fits(self, kind: Kind) -> bool:
        """Return whether the rules explain the links of a kind so well that one which fails is broken."""
        found, lost = self._found[kind], self._lost[kind]
        if kind == (False, False):  # every publisher takes the path of a file, so it needs no evidence
            return lost < MIN_LINKS or found >= lost
        return found >= self._minimum and found >= _MIN_FIT * (found + lost - 1)

    def _is_nowhere(self, link: Link) -> bool:
        """Return whether no rule could find a file, in a site where others that are linked in that way are found."""
        is_file = not is_page_address(link.path) and extension(link.path) not in _BUILT
        is_usual = _kind(link) == (False, False) and self._found[False, False] >= MIN_LINKS
        return is_file and is_usual and not self._index.named(bare(re.sub(r"^(?:\.+/)+", "", link.path)))

    def _page_for(self, link: Link) -> str:
        """Return the target of a link. Of a page's translations and versions, take one that has the anchor."""
        if not link.path:
            return link.page
        if not link.fragment:
            return self.addresses.find(link)
        language = extension(without_extension(link.page))
        pages = self.addresses.find_all(link)
        if language:
            pages = [
                *filter(self.disk.is_file, (without_extension(page) + language + extension(page) for page in pages)),
                *pages,
            ]
        having = (page for page in pages if self.owns(page) and link.fragment in self.outlines.anchors(page))
        return next(having, pages[0]) if len(pages) > 1 else "".join(pages)

    def _place(self, link: Link) -> str:
        """Return where the source of a link's target would be."""
        places = list(self.addresses.places(link)) or [joined(self.folder, link.path)]
        for place in places:
            if folder := parent(place) if self.disk.is_folder(parent(place)) else self._index.folder_at(parent(place)):
                return f"{folder}/{base_name(place)}"
        return places[0]

    def _is_among_pages(self, place: str) -> bool:
        return (
            len(list(islice(filter(self.owns, self.disk.names(parent(place))), 2))) > 1
            or self._found[parent(place)] > 1
        )

    def _maker_of(self, link: Link, place: str) -> str:
        """Name what may add a missing target, or return "" where the links show that the sources are all there is."""
        if not is_page_address(link.path):
            return "A step of the build" if extension(link.path) in _BUILT and link.path.startswith("/") else ""
        found, lost = self._found[parent(place)], self._lost[parent(place)]
        is_at_top = link.path.startswith("/") and "/" not in link.path.strip("/")
        if is_at_top and found < _MIN_LINKS_TO_TOP:
            return "A route or a plugin"
        is_erratic = lost >= MIN_LINKS and found < _MIN_FIT_IN_FOLDER * (found + lost)
        return (
            "A route or a plugin"
            if link.path.startswith("/") and (is_erratic or not self._is_among_pages(place))
            else ""
        )

    @cached_property
    def _settings(self) -> str:
        """The text of the files at the top of the site, among which are its redirects."""
        paths = (f"{self.folder}/{name}" for name in self.disk.names(self.folder) if not self.owns(name))
        return "\n".join(
            self.disk.text(path)[:_MAX_SETTINGS_BYTES] for path in paths if _SETTINGS.search(base_name(path))
        )

    def describe(self, shown: Callable[[str], str]) -> str:
        """Say what was inferred, and for which links no rule was found."""
        addresses = self.addresses
        rules = [f"{mount.prefix} leads to {shown(mount.folder)}" for mount in addresses.roots]
        rules += [f"files under {mount.prefix} are in {shown(mount.folder)}" for mount in addresses.public]
        rules += [f"relative links may {start}" for start in addresses.starts]
        rules += ["a language falls back to the first"] * addresses.falls_back
        if self._found[True, True] or self._found[False, True]:
            lacks = {Change.ORDER: " and the order number", Change.CASE: ", and are in lower case"}
            rules.append("addresses drop the extension" + "".join(lacks[c] for c in lacks if c in addresses.changes))
        if (self.anchors.fit or self.anchors.gained) and not self.anchors.is_disputed and not self._slugs_are_given:
            rules.append(f"headings become anchors {self.anchors.names[0]}")
        text = "; ".join(rules) or "they are a site's sources"
        unfit = [name for kind, name in _KIND_NAMES.items() if self._lost[kind] and not self.fits(kind)]
        unfit += ["anchors"] * (
            self.anchors.are_mostly_lost or (self.anchors.is_disputed and not self._slugs_are_given)
        )
        if unfit:
            text += (
                f". No rule fits the {' or the '.join(unfit)}, so most that fail are unverified. "
                "Set --root, --slugs or --generator, or check the built site"
            )
        return text
