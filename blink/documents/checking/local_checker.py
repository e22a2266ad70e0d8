"""Hands each local link to the rules of whatever publishes its document."""

from operator import attrgetter

from blink.documents.checking.applications import Applications
from blink.documents.checking.findings import (
    FOUND,
    Result,
)
from blink.documents.checking.guesses import Guesses
from blink.documents.checking.plain_links import PlainLinks
from blink.documents.checking.site_links import SiteLinks
from blink.documents.checking.source_links import SourceLinks
from blink.documents.checking.wiki_links import WikiLinks
from blink.documents.files.addresses import is_local
from blink.documents.formats.markup import UNDEFINED, RawLink
from blink.documents.formats.registry import PUBLISHED_FORMATS
from blink.documents.formats.wiki_links import WIKI
from blink.documents.generators.site import Site
from blink.documents.inference.sites import InferredSites
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document
from blink.links.verdicts import WarningCode


class LocalChecker:
    """Checks the local links of a checkout's documents."""

    def __init__(self, checkout: Checkout, for_fixing: bool = False) -> None:
        self._sites, guesses = checkout.sites, Guesses(checkout.disk, for_fixing)
        self._plain = PlainLinks(checkout, guesses)
        self._in_site = SiteLinks(checkout, guesses, self._plain)
        self._inferred = InferredSites(checkout)
        self._in_source = SourceLinks(checkout, self._plain, self._in_site, self._inferred)
        self._applications = Applications(checkout.disk, self._plain)
        self._wiki = WikiLinks(checkout, self._inferred)

    def notes(self) -> list[str]:
        return self._inferred.notes() + self._wiki.notes()

    def results(self, document: Document) -> dict[str, Result]:
        """Return the result of each link that does not name the web, by its key."""
        results = self._plain.known_to_work(document)
        for key in document.links.keys() - results.keys():
            if result := self.check(document, key):
                results[key] = result
            elif key in document.unresolved:
                del document.links[key]  # it was no link after all
        return results

    def check(self, document: Document, key: str) -> Result | None:
        if raw := document.unresolved.get(key):
            if raw.element == WIKI:
                return self._wiki.check(document, raw)
            site = self._sites.site_of(document.file)
            if site and raw.element != UNDEFINED:
                return self._in_site.check(document, raw, site)
            return _undefined(document, raw, site)
        if not is_local(key):
            return None
        path, href = document.file.path, document.links[key]
        if document.format not in PUBLISHED_FORMATS:
            return self._in_source.check(document, key, href)
        result = self._plain.check(document, key, href)
        # A page in a site's static folder may link to the pages that the generator makes.
        if not result.severity or result.path:
            return result
        if serving := self._sites.serving(path):
            return min(result, self._in_site.check_static(path, href, *serving), key=attrgetter("severity"))
        return self._applications.check(document, href, result) if document.format == "html" else result

    def knows_rules_of(self, document: Document) -> bool:
        """Return whether a document's links may be rewritten."""
        return bool(self._sites.site_of(document.file)) or not self._inferred.site_of(document.file)

    def link_to(self, target: str, document: Document, key: str) -> str | None:
        """Return a link as it would be written if it led to another file."""
        site, raw = self._sites.site_of(document.file), document.unresolved.get(key)
        if raw:
            return self._in_site.link_to(target, site, raw, document.file.path) if site else None
        return self._plain.link_to(target, document, document.links[key])


def _undefined(document: Document, raw: RawLink, site: Site | None) -> Result:
    """Warn of a reference with no definition, unless a file that is included beside it has one."""
    path, name = document.file.path, f"{document.file.shown}[{raw.href}]"
    pages = (path, *site.outlines.includers.get(path, ())) if site else ()
    is_defined = site and any(site.outlines.defines(page, raw.href) for page in pages)
    return Result(name, FOUND if is_defined else FOUND.warn(WarningCode.UNDEFINED_REFERENCE))
