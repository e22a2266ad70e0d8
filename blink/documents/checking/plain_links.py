"""The verdict on a link in a built site, or in a document that a forge shows."""

import re
from urllib.parse import unquote

from blink.documents.checking.findings import (
    FOUND,
    Result,
    missing_anchor,
    named,
    needs_build,
    off_site,
    suggesting,
)
from blink.documents.checking.guesses import Guess, Guesses
from blink.documents.checking.plain_targets import LocalTargets, Served
from blink.documents.checking.respelling import plain_paths, respelt
from blink.documents.files.addresses import Resolver, is_local, url_of
from blink.documents.files.paths import parent
from blink.documents.formats.registry import PUBLISHED_FORMATS, format_of
from blink.documents.generators.github import beyond_the_files
from blink.documents.generators.targets import Found, Missing, OffSite
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document
from blink.links.fragments import anchor_in, has_anchor
from blink.links.urls import fragment_of
from blink.links.verdicts import Finding, Reason

_LINE_ANCHOR = re.compile(r"L\d+(?:C\d+)?(?:-L\d+(?:C\d+)?)?")


class PlainLinks:
    """Checks `file:` URLs, each once."""

    def __init__(self, checkout: Checkout, guesses: Guesses) -> None:
        self._checkout, self._guesses, self._shown = checkout, guesses, checkout.top.shown
        self._local = LocalTargets(checkout)
        self._results: dict[tuple[str, ...], Result] = {}
        self._explained: dict[tuple[str, str, Served], tuple[Finding, Guess | None]] = {}
        self._working: dict[tuple[Served, str], dict[str, Result]] = {}

    def known_to_work(self, document: Document) -> dict[str, Result]:
        """Return the links that have worked for another document. The pages of a built site share most of theirs."""
        working = self._working.get((self._local.served(document), document.file.root), {})
        return {url: working[url] for url in document.links if url in working}

    def check(self, document: Document, url: str, href: str) -> Result:
        key = url, href, parent(document.file.path), document.file.root, document.format, document.base
        if key not in self._results:
            self._results[key] = self._check(document, url, href)
        return self._results[key]

    def _check(self, document: Document, url: str, href: str) -> Result:
        served, file = self._local.served(document), document.file
        if served is not Served.SITE and (on_github := beyond_the_files(href, file.path)):
            return off_site(on_github, href)
        target = self._local.find(url, served, file.root)
        if isinstance(target, Found):
            result = self.check_anchor(target, unquote(fragment_of(url)), href, file.root)
            if result.finding is FOUND:
                self._working.setdefault((served, file.root), {})[url] = result
            return result
        if isinstance(target, OffSite):
            return off_site(target, href)
        name = named(self._shown(target.name), unquote(fragment_of(url)))
        if target.made_by:
            return Result(name, needs_build(target.made_by))
        finding, guess = self._explain(target, served)
        return suggesting(name, finding, guess and self.link_to(guess.name, document, href), guess, href)

    def _explain(self, target: Missing, served: Served) -> tuple[Finding, Guess | None]:
        """Return what is wrong with a missing file, and the file that may be meant. Its anchors all share that."""
        key = target.name, target.message, served
        if key not in self._explained:
            if miscased := self._local.in_other_case(target.name, served):
                self._explained[key] = FOUND.because(Reason.WRONG_CASE), Guess(miscased, is_clear=True)
            else:
                guess = None if target.message else self._guesses.file(target.name)
                self._explained[key] = FOUND.because(Reason.MISSING_FILE, target.message), guess
        return self._explained[key]

    def check_anchor(self, target: Found, fragment: str, href: str, root: str) -> Result:
        anchor = anchor_in(f"#{fragment if target.fragment is None else target.fragment}")
        result = Result(named(self._shown(target.path), anchor), FOUND, target.path)
        if anchor and format_of(target.path) == "pdf":
            from blink.extract.pdf import pdf_anchor

            anchor = pdf_anchor(anchor)
        if not anchor or format_of(target.path) in (None, "tex", "bibtex"):
            return result
        page = self._checkout.target(target.path, root)
        if page.anchors is None:
            message = f"The file could not be read: {page.problems[0]}."
            return result._replace(finding=FOUND.because(Reason.FRAGMENT_UNCHECKED, message))
        if has_anchor(target.path, anchor, page.anchors, page.scripted) or self._forge_finds(anchor, page):
            return result
        return missing_anchor(result, anchor, self._guesses.anchor(anchor, page.anchors), href)

    def _forge_finds(self, anchor: str, page: Document) -> bool:
        if page.format in PUBLISHED_FORMATS or self._checkout.publishing.slugs != "github":
            return False
        name = anchor.removeprefix("user-content-").lower()
        return name in (page.anchors or ()) or name == "readme" or bool(_LINE_ANCHOR.fullmatch(anchor))

    def link_to(self, path: str, document: Document, href: str) -> str | None:
        """Return a link as it would be written if it led to another file."""
        file, site_url, served = document.file, self._checkout.publishing.site_url, self._local.served(document)
        resolver = Resolver(file.path, file.root, site_url)
        if document.base:
            resolver.set_base(document.base)
        wanted = self._local.find(url_of(path), served, file.root)

        def works(written: str) -> bool:
            url = resolver.url_for(written)
            return isinstance(wanted, Found) and is_local(url) and self._local.find(url, served, file.root) == wanted

        return respelt(href, href, plain_paths(path, file.path, file.root, site_url), works)
