"""The verdict on a link in a source that no known generator publishes."""

from blink.documents.checking.findings import Result, needs_build
from blink.documents.checking.plain_links import PlainLinks
from blink.documents.checking.site_links import SiteLinks
from blink.documents.files.paths import extension, is_within, parent
from blink.documents.files.walk import FOR_THE_FORGE, File
from blink.documents.formats.markup import RawLink
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Generated, Link
from blink.documents.inference.anchors import CANDIDATES, heading_ids
from blink.documents.inference.file_index import SOURCES, is_page_address
from blink.documents.inference.sites import InferredSites
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document


class SourceLinks:
    """Checks a link by a forge's rules, and by those that are inferred. It works if it does by either."""

    def __init__(self, checkout: Checkout, plain: PlainLinks, in_site: SiteLinks, inferred: InferredSites) -> None:
        self._checkout, self._plain, self._in_site, self._inferred = checkout, plain, in_site, inferred

    def check(self, document: Document, url: str, href: str) -> Result:
        result = self._by_either(document, url, href)
        if result.severity and (site := self._site_that_shows(document.file, href)):
            return Result(result.name, needs_build(f"A page of {site.NAME} that shows this file"))
        if result.is_clear and (self._inferred.site_of(document.file) or self._may_work(document, href, result)):
            return result._replace(is_clear=False)
        return result

    def _by_either(self, document: Document, url: str, href: str) -> Result:
        # Nothing is inferred until a link fails, so documents that are only read on a forge cost nothing more.
        if not (site := self._inferred.site_of(document.file, may_learn=False)):
            on_forge = self._plain.check(document, url, href)
            if not on_forge.severity or not (site := self._inferred.site_of(document.file)):
                return on_forge
        raw = self._inferred.raw_link(site, href)
        result = self._in_site.check(document, raw, site)
        if result.severity and not raw.inner and not (on_forge := self._plain.check(document, url, href)).severity:
            return on_forge
        return result

    def _may_work(self, document: Document, href: str, result: Result) -> bool:
        """Return whether a link that fails on a forge may be right for a publisher of which there is no sign."""
        link, publishing = Link.of(RawLink(href, 0), document.file.path), self._checkout.publishing
        if publishing.generator == "github":
            return False
        if result.path:
            outline = self._checkout.target(result.path, document.file.root).outline
            return outline is not None and link.fragment in heading_ids(outline, CANDIDATES.values())
        has_root = publishing.root or extension(link.path) in SOURCES
        return is_page_address(link.path) or (link.path.startswith("/") and not has_root)

    def _site_that_shows(self, file: File, href: str) -> Site | None:
        """Return the site in whose folder a file lies, though it is no page, if a link from the root works there."""
        if not href.startswith("/") or FOR_THE_FORGE.search(file.path):
            return None
        sites = (site for site in self._checkout.sites.around(parent(file.path)) if is_within(file.path, site.folder))
        link = Link.of(RawLink(href, 0, is_html=True), file.path)
        return next((site for site in sites if isinstance(site.follow(link, "/"), Found | Generated)), None)
