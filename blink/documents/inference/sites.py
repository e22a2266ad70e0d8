"""Tells the sources of an unknown generator's site from documents that are only read on a forge."""

import re
from functools import cache, partial
from itertools import islice
from typing import NamedTuple

from blink.documents.files.addresses import is_local
from blink.documents.files.paths import absolute, at_and_above, extension, is_within, joined, parent, repository_of
from blink.documents.files.walk import FOR_THE_FORGE, File, is_git_ignored
from blink.documents.formats.markdown import FRONT_MATTER, without_code
from blink.documents.formats.markup import RawLink
from blink.documents.formats.slugs import SLUG_RULES
from blink.documents.generators.targets import Link
from blink.documents.inference.addresses import MIN_LINKS
from blink.documents.inference.file_index import SOURCES, FileIndex, is_page_address
from blink.documents.inference.markers import Marker, has_site_syntax, marker_in
from blink.documents.inference.site import InferredSite
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document
from blink.documents.reading.parse import on_site

_MANIFESTS = ("package.json", "pyproject.toml", "Cargo.toml", "go.mod", "composer.json", "Gemfile")
_MAX_UNREAD = 2000  # the documents that are read only for their evidence
_MAX_FILES_WITH_NO_REPOSITORY = 50_000
_MAX_SYNTAX_SAMPLE = 200
_MIN_SHARE = 0.2  # of the links, or of the documents, that must show a generator


class Region(NamedTuple):
    """A folder whose documents are likely to be published in one way."""

    folder: str
    top: str
    marker: Marker | None = None
    config: str = ""


class InferredSites:
    """The sites of a checkout that no known generator builds. Each is learnt when a link first needs it."""

    def __init__(self, checkout: Checkout) -> None:
        self._checkout, self._disk = checkout, checkout.disk
        self._regions: dict[str, Region] = {}
        self._sites: dict[Region, InferredSite | None] = {}
        self._indexes: dict[str, FileIndex] = {}
        self._marker_in = cache(partial(marker_in, self._disk))
        self._of_file: dict[str, InferredSite | None] = {}
        self._used: dict[InferredSite, Region] = {}

    def site_of(self, file: File, may_learn: bool = True) -> InferredSite | None:
        """Return the site of a document. Unless it `may_learn`, only one that has a marker or is learnt already."""
        if file.path in self._of_file:
            return self._of_file[file.path]
        if extension(file.path) not in SOURCES or self._checkout.publishing.generator != "auto":
            return None
        region = self.region_of(file)
        if self._is_for_the_forge(file.path, region):
            return None
        if region not in self._sites:
            if not may_learn and not region.marker:
                return None
            self._sites[region] = self._learn(region)
        site = self._of_file[file.path] = self._sites[region]
        if site:
            self._used.setdefault(site, region)
        return site

    def raw_link(self, site: InferredSite | Region, href: str) -> RawLink:
        """Return a link with its address in the ordinary form."""
        raw = on_site(RawLink(href, 0), self._checkout.publishing)
        address = raw.address
        for own, ordinary in site.marker.rewrites if site.marker else ():
            address = re.sub(own, ordinary, address)
        return raw._replace(inner=address) if address != raw.address else raw

    def notes(self) -> list[str]:
        shown, notes = self._checkout.top.shown, []
        for site, region in sorted(self._used.items(), key=lambda entry: entry[0].folder):
            by = f" ({region.marker.name}, by {shown(region.config)})" if region.marker else ""
            notes.append(f"Inferred from the links in {shown(site.folder)}{by}: {site.describe(shown)}.")
        return notes

    def region_of(self, file: File) -> Region:
        """Return the nearest folder with a marker, or else the file's package, or else its folder at the top."""
        folder = parent(file.path)
        if folder not in self._regions:
            run_top = self._checkout.top.folder
            top = repository_of(folder) or (run_top if is_within(folder, run_top) else file.start)
            above = [each for each in at_and_above(folder) if is_within(each, top)]
            marked = (Region(each, top, *found) for each in above if (found := self._marker_in(each)))
            package = next(filter(self._is_package, above[:-1]), above[-2:][0])
            self._regions[folder] = next(marked, Region(package, top))
        return self._regions[folder]

    def _is_package(self, folder: str) -> bool:
        return any(name in self._disk.names(folder) for name in _MANIFESTS)

    def _is_for_the_forge(self, path: str, region: Region) -> bool:
        if region.marker and region.marker.root == "." and parent(path) == region.folder:
            return False
        if not FOR_THE_FORGE.search(path):
            return False
        return parent(path) == region.top or "/.github/" in path or self._is_package(parent(path))

    def _learn(self, region: Region) -> InferredSite | None:
        documents = self.documents_in(region)
        links = list(
            dict.fromkeys(
                Link.of(self.raw_link(region, href), document.file.path)
                for document in documents
                for key, href in document.links.items()
                if is_local(key)
            )
        )
        is_certain = bool(region.marker) or self._have_site_syntax(documents, links, region.top)
        if not is_certain and not self._are_enough_in_doubt(links, documents, region.top):
            return None
        site = InferredSite(self._disk, region.folder, region.top, self._index(region.top), region.marker, is_certain)
        root, site.slug_rule = self._checkout.publishing.root, SLUG_RULES[self._checkout.publishing.slugs]
        markups = {document.file.path: document.outline for document in documents if document.outline}
        site.learn(links, markups, absolute(root) if root else "")
        if not (is_certain or self._need_other_rules(site, links)):
            return None
        roots = [mount.folder for mount in site.addresses.roots]
        if region.folder == region.top and not region.marker and roots and region.top not in roots:
            return None  # the site is in a folder below, and these documents are beside it
        # The pages may be spread over several folders at the top.
        above = next((root for root in roots[:1] if is_within(parent(region.folder), root)), "")
        if above and not region.marker and is_within(above, region.top):
            wider = Region(above, region.top)
            if wider not in self._sites:
                self._sites[wider] = self._learn(wider)
            return self._sites[wider] or site
        return site

    def _are_enough_in_doubt(self, links: list[Link], documents: list[Document], top: str) -> bool:
        """Return whether so many links fail on a forge that they could show a rule. This is the quick test."""
        anchors = {document.file.path: document.anchors or () for document in documents}

        def fails(link: Link) -> bool:
            path = _on_forge(link, top)
            return (
                link.fragment not in anchors[path] and link.fragment != ""
                if path in anchors
                else not self._works_on_forge(link, top)
            )

        return len(list(islice(filter(fails, links), MIN_LINKS))) == MIN_LINKS

    def _need_other_rules(self, site: InferredSite, links: list[Link]) -> bool:
        """Return whether more links fail on a forge, and work by the inferred rules, than mistakes would explain."""
        paths = {link._replace(fragment="") for link in links if link.path}
        odd = [link for link in paths if not self._works_on_forge(link, site.top)]
        # An address from the root that leads nowhere is half a sign: it may be a page that only a build makes.
        signs = sum(
            1 if site.addresses.find(link) else (link.path[0] == "/" and is_page_address(link.path)) / 2 for link in odd
        )
        return signs >= max(MIN_LINKS, _MIN_SHARE * len(paths)) or len(site.anchors.gained) >= MIN_LINKS

    def _have_site_syntax(self, documents: list[Document], links: list[Link], top: str) -> bool:
        sample = [document.file.path for document in documents[:: len(documents) // _MAX_SYNTAX_SAMPLE + 1]]
        texts = {path: self._disk.text(path) for path in sample}
        own = sum(extension(path) == ".mdx" or has_site_syntax(without_code(text)) for path, text in texts.items())
        # Notes on a forge have front matter too, but no addresses from the root.
        if any(
            link.path.startswith("/") and is_page_address(link.path) and not self._works_on_forge(link, top)
            for link in links
        ):
            titled = sum(bool(FRONT_MATTER.match(text)) for text in texts.values())
            own = titled if titled >= (1 - _MIN_SHARE) * len(sample) else own
        return own >= max(MIN_LINKS, _MIN_SHARE * len(sample))

    def _works_on_forge(self, link: Link, top: str) -> bool:
        return self._disk.is_file(path := _on_forge(link, top)) or self._disk.is_folder(path)

    def documents_in(self, region: Region) -> list[Document]:
        """Return the documents of a region, also those that the run does not check, so that it judges alike."""
        checkout = self._checkout
        root = absolute(checkout.publishing.root or region.top)
        paths = checkout.with_few_unread(
            [path for path in self.paths_in(region) if extension(path) in SOURCES], _MAX_UNREAD
        )
        files = [
            file
            for file in (File(path, checkout.top.shown(path), root, region.folder) for path in paths)
            if self.region_of(file).config == region.config
            and not checkout.sites.site_of(file)
            and not self._is_for_the_forge(file.path, region)
        ]
        return checkout.plain_documents(files)

    def paths_in(self, region: Region) -> list[str]:
        return self._index(region.top).below(region.folder)

    def _is_apart(self, folder: str) -> bool:
        """Return whether a folder is another repository, but no submodule, or an environment of Python's."""
        return self._disk.is_folder(f"{folder}/.git") or "pyvenv.cfg" in self._disk.names(folder)

    def _index(self, top: str) -> FileIndex:
        if top not in self._indexes:
            if repository_of(top):
                paths = self._disk.walk(top, lambda folder: self._is_apart(folder) or is_git_ignored(f"{folder}/"))
            else:  # it may be a whole home folder
                paths = islice(self._disk.walk(top, self._is_apart), _MAX_FILES_WITH_NO_REPOSITORY)
            self._indexes[top] = FileIndex(paths)
        return self._indexes[top]


def _on_forge(link: Link, top: str) -> str:
    return joined(top if link.path.startswith("/") else parent(link.page), link.path) if link.path else link.page
