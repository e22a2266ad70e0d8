"""The verdict on a link in the sources of a site."""

import re

from blink.documents.checking.findings import (
    FOUND,
    Result,
    generated_anchor,
    missing_anchor,
    named,
    needs_build,
    off_site,
    suggesting,
)
from blink.documents.checking.guesses import Guess, Guesses, is_slip, page_key
from blink.documents.checking.plain_links import PlainLinks
from blink.documents.checking.respelling import respelt, site_paths
from blink.documents.files.addresses import Resolver, is_local
from blink.documents.files.paths import base_name, extension, joined, parent
from blink.documents.files.walk import is_git_ignored
from blink.documents.formats.markup import RawLink
from blink.documents.formats.registry import PUBLISHED_FORMATS, format_of
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Generated, Link, Missing, Target
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document
from blink.links.fragments import anchor_in, has_anchor
from blink.links.verdicts import Reason

_SHOWS_A_LINK = re.compile(r"Link|Card|Button")  # other components may mean anything by `src` or `to`
_NO_ADDRESS = "The site has no page or file at this address."
_MAX_INCLUDERS = 50
_MIN_ORDINARY_PAGES = 2  # a folder with only its index may be there for a plugin to fill
_MIN_WORD_LENGTH = 3  # a shorter name, such as a language's, is part of too many plugins' names


class SiteLinks:
    """Turns what a generator makes of a link into a finding, and decides what only a build would tell."""

    def __init__(self, checkout: Checkout, guesses: Guesses, plain: PlainLinks) -> None:
        self._guesses, self._plain, self._shown = guesses, plain, checkout.top.shown

    def check(self, document: Document, raw: RawLink, site: Site) -> Result:
        path = document.file.path
        link = Link.of(raw, path)
        result = self._result(site, link, raw, site.resolve(link))
        if not result.severity:
            return result
        # The text of an included file is linked from the pages that include it.
        for page in site.outlines.includers.get(path, ())[:_MAX_INCLUDERS]:
            there = self._result(site, link := Link.of(raw, page), raw, site.resolve(link))
            if there.severity < result.severity:
                result = there
        if site.is_also_read_on_forge(path) and not raw.inner:
            url = Resolver(path, document.file.root, None).url_for(raw.href)
            if is_local(url) and not (on_forge := self._plain.check(document, url, raw.href)).severity:
                return on_forge
        if path not in site.pages and site.is_shown_in_other_pages(path) and not link.path.startswith("/"):
            is_placed = path in site.outlines.includers or raw.inner
            return result if is_placed else Result(result.name, needs_build("The page that shows this file"))
        return result

    def check_static(self, path: str, href: str, site: Site, address: str) -> Result:
        """Check a link in a file that the site publishes as it is, at `address`."""
        raw = RawLink(href, 0, is_html=True)
        link = Link.of(raw, path)
        return self._result(site, link, raw, site.follow(link, address))

    def _result(self, site: Site, link: Link, raw: RawLink, target: Target) -> Result:
        match target:
            case Found():
                return self._anchor(site, link, raw, target)
            case Missing():
                return self._missing(site, link, raw, target)
            case Generated(address):
                name = named(self._shown(joined(site.home, address)), link.fragment)
                anchor = anchor_in(f"#{link.fragment}")
                is_settled = not anchor or has_anchor(address, anchor, (), scripted=True)
                return Result(name, FOUND if is_settled else generated_anchor(site.NAME))
        return off_site(target, raw.address)

    def _anchor(self, site: Site, link: Link, raw: RawLink, target: Found) -> Result:
        path, outlines = target.path, site.outlines
        anchor = anchor_in(f"#{link.fragment if target.fragment is None else target.fragment}")
        result = Result(named(self._shown(path), anchor), FOUND, path)
        if not anchor:
            return result
        if path != link.page and not (site.owns(path) and format_of(path)):
            is_page = format_of(path) in PUBLISHED_FORMATS
            return self._plain.check_anchor(target, link.fragment, raw.href, site.folder) if is_page else result
        anchors = outlines.anchors(path)
        if not anchors.isdisjoint(site.spellings(anchor, link)) or anchor in outlines.template_anchors:
            return result
        if problems := outlines.page(path).problems:
            message = f"The file could not be read: {problems[0]}."
            return result._replace(finding=FOUND.because(Reason.FRAGMENT_UNCHECKED, message))
        if not link.path and not link.is_html:
            anchors = anchors.union(site.labels)
        # What may make any anchor at all does not excuse a slip of one that is there.
        makers, guess = outlines.makers(path, anchor), self._guesses.anchor(anchor, anchors)
        if makers and (makers[0].pattern or not is_slip(anchor, guess)):
            return result._replace(finding=generated_anchor(makers[0].cause), is_absent=True)
        return missing_anchor(result, anchor, guess, raw.href)

    def _missing(self, site: Site, link: Link, raw: RawLink, missing: Missing) -> Result:
        if missing.space in ("label", "object"):
            return self._missing_label(site, raw, missing)
        is_address = missing.space == "address"
        path = joined(site.home, missing.name) if is_address else missing.name
        name = named(self._shown(path), link.fragment)
        guess = self._guesses.in_site(site, link, missing)
        suggestion = guess and self.link_to(guess.name, site, raw, link.page)
        if made_by := missing.made_by or self._made_by_build(site, link, missing, guess if suggestion else None):
            return Result(name, needs_build(made_by))
        finding = FOUND.because(Reason.MISSING_FILE, missing.message or (_NO_ADDRESS if is_address else ""))
        if suggestion and suggestion.casefold() == raw.href.casefold():
            finding = FOUND.because(Reason.WRONG_CASE)
        return suggesting(name, finding, suggestion, guess, raw.href)

    def _made_by_build(self, site: Site, link: Link, missing: Missing, guess: Guess | None) -> str:
        """Name the build step that may create a missing target, or return "". A misspelt name stays broken."""
        if missing.message:
            return ""
        key, is_address = page_key(missing.name), missing.space == "address"
        if any(map(is_git_ignored, _sources_of(site, missing))) and not is_git_ignored(link.page):
            return "A build step, since git ignores this path,"
        # A plugin is often named for the folder that it fills.
        words = (
            [word for word in key.split("/") if len(word) >= _MIN_WORD_LENGTH and word != "docs"] if is_address else []
        )
        makers = {word: maker for maker in site.page_makers for word in words if f"-{word}" in maker}
        if guess and not guess.is_elsewhere and base_name(key) not in makers:
            return ""
        if link.is_html and link.element[:1].isupper() and not _SHOWS_A_LINK.search(link.element):
            return f"The component {link.element}"
        if makers:
            return next(iter(makers.values()))
        return missing.maybe_made_by or ("".join(site.page_makers[:1]) if self._may_be_added(site, missing) else "")

    def _may_be_added(self, site: Site, missing: Missing) -> bool:
        """Return whether a plugin might add a page there: at the top, or in a folder with no ordinary pages."""
        key = page_key(missing.name)
        if missing.space == "address":
            return not parent(key) or len(self._guesses.pages_beside(site, key)) < _MIN_ORDINARY_PAGES
        pages = sum(f"{parent(key)}/{name}" in site.pages for name in site.disk.names(parent(key)))
        return site.PLUGINS_ADD_SOURCES and (parent(key) in site.content or pages < _MIN_ORDINARY_PAGES)

    def _missing_label(self, site: Site, raw: RawLink, missing: Missing) -> Result:
        name = f"{self._shown(site.home)}#{missing.name}"
        guess = self._guesses.label(site, missing.name, may_be_page=raw.element == "link")
        if made_by := missing.made_by or ("" if is_slip(missing.name, guess) else missing.maybe_made_by):
            return Result(name, needs_build(made_by))
        finding = FOUND.because(Reason.MISSING_FRAGMENT, f"The site has no label named {missing.name}.")
        if guess and guess.name not in site.labels:
            finding = FOUND.because(Reason.MISSING_FILE, f"The site has no document or label named {raw.address}.")
        return suggesting(name, finding, guess and guess.name, guess, raw.href)

    def link_to(self, path: str, site: Site, raw: RawLink, page: str) -> str | None:
        """Return a link as it would be written if it led to another file."""

        def works(written: str) -> bool:
            target = site.resolve(Link.of(raw._replace(inner=written), page))
            return isinstance(target, Found) and (target.path == path or parent(target.path) == path)

        return respelt(raw.href, raw.address, site_paths(path, page, site), works)


def _sources_of(site: Site, missing: Missing) -> list[str]:
    """Return the files that would provide a missing target."""
    key = page_key(missing.name)
    if missing.space != "address":
        return [missing.name]
    if extension(key):
        return [joined(folder, key) for prefix, folder in site.static if prefix == "/" and site.disk.is_folder(folder)]
    return [joined(site.home, key) + ending for ending in (*site.EXTENSIONS, "/index.md")]
