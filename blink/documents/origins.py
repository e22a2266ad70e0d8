"""Leads from a link in a built page back to the line of the source file that it came from."""

from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote

from blink.documents.checking.guesses import page_key
from blink.documents.files.disk import Disk
from blink.documents.files.paths import absolute, base_name, joined, parent
from blink.documents.files.walk import File, Top, Unread, find_files
from blink.documents.formats.markup import RawLink
from blink.documents.formats.registry import EXTENSIONS, format_of, read_markup
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Link
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Publishing
from blink.errors import BlinkError
from blink.links.urls import is_web, path_of, resolve
from blink.model.pages import Source
from blink.reports.model import VISITOR, Origin, Report, ReportedLink

# How well a link in a source explains a built one. They are two apart, since the same text adds one.
_SAME_NAME, _SAME_TARGET, _SAME_HREF = 2, 4, 6


class Origins:
    """The sources of a site, by the addresses of their pages."""

    def __init__(self, folder: str, generator: str = "auto") -> None:
        if not Path(folder).is_dir():
            raise BlinkError(f"--sources: there is no folder {folder}.")
        self._checkout = Checkout(Disk(), Publishing(generator=generator), Top.of([folder]))
        self._files: dict[str, File] = {}
        self._bases = {"/"}
        self._links: dict[str, list[tuple[str, RawLink]]] = {}
        for file in find_files(
            [folder], EXTENSIONS, None, self._checkout.top, Unread([], []), self._checkout.sites.is_rst
        ):
            if (site := self._checkout.sites.site_of(file)) and file.path in site.pages:
                self._files[_key(site.pages[file.path])] = file
                self._bases.add(site.base)
            elif not site and format_of(file.path) != "html":
                self._files.setdefault(_key(file.path.removeprefix(absolute(folder))), file)
        if not self._files:
            raise BlinkError(f"--sources: there is no source of a page in {folder}.")

    def trace(self, report: Report) -> None:
        """Add the origin of each listed source that has one. A link of the theme has none."""
        for link in report.links:
            for source in link.sources:
                file = None if source.element == VISITOR else self._file_of(source.page, report.subject)
                if file and (origin := self._origin(file, link, source)):
                    link.origins[source] = origin

    def _file_of(self, page: str, subject: str) -> File | None:
        if is_web(page):
            path, starts = unquote(path_of(page)), [*self._bases, path_of(subject)]
        elif format_of(page) == "html":
            path, starts = joined(self._checkout.top.folder, page) if page[0] != "/" else page, [absolute(subject)]
        else:
            return None
        key = _key(path)
        exact = [key.removeprefix(_key(start)) for start in sorted(starts, key=len, reverse=True)]
        # A preview, a version or a build folder puts more before the address.
        tails = (key[at:] for at, sign in enumerate(key) if sign == "/")
        return next(filter(None, map(self._files.get, [*exact, *tails])), None)

    def _origin(self, file: File, link: ReportedLink, source: Source) -> Origin | None:
        site = self._checkout.sites.site_of(file)
        if file.path not in self._links:
            self._links[file.path] = list(self._links_in(file, site))
        page = f"http://site{site.pages[file.path] if site else '/' + base_name(file.path)}"
        built = _target(resolve(source.href, page) or source.href)
        scored = (
            (self._likeness(raw, file, site, link, source, built), path, raw) for path, raw in self._links[file.path]
        )
        score, path, raw = max(scored, key=lambda entry: entry[0], default=(0, "", RawLink("", 0)))
        return Origin(self._checkout.top.shown(path), raw.line) if score >= _SAME_NAME else None

    def _links_in(self, file: File, site: Site | None) -> Iterator[tuple[str, RawLink]]:
        disk = self._checkout.disk
        for path in site.outlines.parts(file.path) if site else [file.path]:
            try:
                markup = (
                    site.read(path, disk.text(path)) if site else read_markup(format_of(path) or "", disk.text(path))
                )
            except RecursionError:
                continue
            yield from ((path, raw) for raw in markup.links)
        if site:
            yield from ((site.config, raw) for raw in site.config_links())

    def _likeness(
        self, raw: RawLink, file: File, site: Site | None, link: ReportedLink, source: Source, built: tuple[str, str]
    ) -> int:
        """Score how well a link in a source explains one in the built page. Its text only breaks a tie."""
        same_text = int(bool(raw.text) and raw.text.split() == source.text.split())
        if raw.address == source.href or resolve(raw.address) == link.url:
            return _SAME_HREF + same_text
        if resolve(raw.address):
            return 0
        own = Link.of(raw, file.path)
        target = site.resolve(own) if site else None
        if site and isinstance(target, Found) and target.path in site.pages:
            address = _key(site.pages[target.path])
            is_same = built[0].endswith(address) if address else f"{built[0]}/" in (*self._bases, "/")
            return _SAME_TARGET + same_text if is_same and built[1].lower() == own.fragment.lower() else 0
        name = base_name(_key(joined(parent(file.path), own.path) if own.path else file.path))
        return _SAME_NAME + same_text if (name, own.fragment) == (base_name(built[0]), built[1]) else 0


def _key(address: str) -> str:
    return page_key(address).casefold()


def _target(url: str) -> tuple[str, str]:
    return _key(unquote(path_of(url))), unquote(url.partition("#")[2])
