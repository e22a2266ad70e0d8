"""Hugo's content tree: the language, the kind and the address of each file."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from blink.documents.config.front_matter import FrontMatter
from blink.documents.config.settings import Settings
from blink.documents.files.globs import Globs
from blink.documents.files.paths import as_folder, base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.slugs import ascii_only
from blink.documents.generators.site import MARKDOWN, Site

EXTENSIONS = (*MARKDOWN, ".html", ".htm", ".adoc", ".org", ".rst", ".pandoc")

_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")
_TOKEN = re.compile(r":([a-z]+)(?:\[([\w:]*)\])?")
_DEFAULT_TAXONOMIES = ("tags", "categories")


class Mount(NamedTuple):
    """A folder or a file that is part of the content tree."""

    folder: str
    target: str = ""
    language: str = ""
    also_for: tuple[str, ...] = ()  # the languages that fall back to it


class Page(NamedTuple):
    """Where a file lies in the content tree."""

    mount: Mount
    language: str
    folder: str  # in the content tree, from its root
    name: str  # of the file, without its language and extension

    @property
    def path(self) -> str:
        """The page's own path in the content tree, which for a bundle is its folder's."""
        return self.folder if self.name in ("index", "_index") else joined(self.folder, self.name)


def urlized(path: str, lowers: bool = True) -> str:
    """Return a path as Hugo writes it in an address."""
    kept = re.sub(r"[^\w\s./\\#+~@%-]", "", path.strip())
    return re.sub(r"-?\s[\s-]*", "-", kept.lower() if lowers else kept)


class Content:
    """Works out where each file goes in the site from its path, its front matter and the settings."""

    def __init__(self, site: Site, mounts: Iterable[Mount]) -> None:
        self._site, self._settings = site, site.settings
        self.mounts = sorted(mounts, key=lambda mount: -len(mount.folder))
        self.default_language = self._settings["defaultContentLanguage"].text("en").lower()
        self.languages = [name.lower() for name, _ in self._settings["languages"].items()] or [self.default_language]
        self.unknown_token = ""
        self._lowers = not self._settings["disablePathToLower"].flag()
        self._drops_accents = self._settings["removePathAccents"].flag()
        self._has_default_prefix = self._settings["defaultContentLanguageInSubdir"].flag()
        self._is_multihost = any(options["baseURL"] for _, options in self._settings["languages"].items())
        self._pages: dict[str, Page] = {}
        self._bundles: dict[tuple[str, str], list[str]] = {}
        self._permalinks: dict[str, Settings] = {}
        self._ugly_urls, self._builds_drafts = self._settings["uglyURLs"], self._settings["buildDrafts"].flag()

    def page(self, path: str) -> Page:
        if path not in self._pages:
            mount = next((mount for mount in self.mounts if is_within(path, mount.folder)), self.mounts[0])
            stem = without_extension(joined(joined("/", mount.target), path[len(mount.folder) :]))
            language = mount.language.lower() or self.default_language
            if extension(stem)[1:] in self.languages:
                language, stem = extension(stem)[1:], without_extension(stem)
            self._pages[path] = Page(mount, language, parent(stem) or "/", base_name(stem))
        return self._pages[path]

    def prefix_of(self, language: str) -> str:
        is_at_root = language == self.default_language and not self._has_default_prefix
        return "" if is_at_root or self._is_multihost else f"/{language}"

    def is_rendered(self, path: str) -> bool:
        page, front = self.page(path), self._site.front_matter(path)
        leaf = self._indexes_above(path, "index")
        if (leaf and path not in leaf) or front["headless"].flag():  # a file in a leaf bundle is its resource
            return False
        cascades = [self._site.front_matter(index)["cascade"] for index in self._indexes_above(path, "_index", True)]
        untargeted = [entry for cascade in cascades for entry in cascade if not (entry["_target"] or entry["target"])]
        layers: list[FrontMatter | Settings] = [front, *untargeted]
        for settings in layers:
            render = settings["build"]["render"] or settings["_build"]["render"]
            if settings["draft"].flag() and not self._builds_drafts:
                return False
            if render:
                return render.text() not in ("never", "link") and render.flag(True)
        return page.language in self.languages

    def is_kept_for_templates(self, path: str) -> bool:
        """Return whether a file that is no page lies in no draft, so that a template can still show it."""
        indexes = [*self._indexes_above(path, "index"), *self._indexes_above(path, "_index", True)]
        fronts = map(self._site.front_matter, indexes)
        return not any(front["draft"].flag() or front["cascade"]["draft"].flag() for front in fronts)

    def _indexes_above(self, path: str, name: str, at_every_level: bool = False) -> list[str]:
        """Return the index files of the nearest bundle that holds a file, or of all that do."""
        found: list[str] = []
        folder, top = parent(path), self.page(path).mount.folder
        while is_within(folder, top) and (at_every_level or not found) and (folder != top or name == "_index"):
            if (folder, name) not in self._bundles:
                files = (f"{folder}/{file}" for file in self._site.disk.names(folder) if file.startswith(f"{name}."))
                self._bundles[folder, name] = [file for file in files if extension(file) in EXTENSIONS]
            found += self._bundles[folder, name]
            folder = parent(folder)
        return found

    def address_of(self, path: str) -> str:
        page, front = self.page(path), self._site.front_matter(path)
        prefix = self.prefix_of(page.language)
        if url := front["url"].text():
            address = ("" if url.startswith("/") else prefix) + joined("/", self._expanded(url, path))
            return address if extension(url) and not url.endswith("/") else as_folder(address)
        is_list = page.name == "_index" or page.path == "/"
        if pattern := self._permalink(page, "section" if is_list else "page"):
            address = self._expanded(pattern, path)
        else:
            slug = "" if is_list else self._slug_of(path)
            address = joined(parent(page.path), slug) if slug else page.path
        address = prefix + self._in_address(joined("/", address))
        section = page.path.split("/")[1]
        if not is_list and (self._ugly_urls.flag() or self._ugly_urls[section].flag()):
            return f"{address.removesuffix('.html')}.html"
        return address if address.endswith(".html") else as_folder(address)

    def _in_address(self, path: str) -> str:
        return urlized(ascii_only(path) if self._drops_accents else path, self._lowers)

    def _slug_of(self, path: str) -> str:
        slug, name = self._site.front_matter(path)["slug"].text(), base_name(self.page(path).path)
        if not slug and _DATE.match(name) and ":filename" in self._settings["frontmatter"]["date"].texts():
            return name[11:]
        return slug

    def _permalink(self, page: Page, kind: str) -> str:
        if page.language not in self._permalinks:
            own = self._settings["languages"][page.language]["permalinks"]
            self._permalinks[page.language] = own or self._settings["permalinks"]
        permalinks = self._permalinks[page.language]
        if not permalinks:
            return ""
        if isinstance(permalinks.value, list):
            for rule in permalinks:
                paths = Globs(rule["target"]["path"].texts())
                if kind in rule["target"]["kind"].text(kind) and (not paths or paths.match(page.path)):
                    return rule["pattern"].text()
            return ""
        section = page.folder.split("/")[1] if page.path.count("/") > 1 or kind != "page" else "/"
        return permalinks[kind][section].text() or (permalinks[section].text() if kind != "section" else "")

    def _expanded(self, pattern: str, path: str) -> str:
        if ":" not in pattern:
            return pattern
        page, front = self.page(path), self._site.front_matter(path)
        name, title, slug = base_name(page.path), front["title"].text(), self._slug_of(path)
        date = _DATE.match(front["date"].text() or front["publishDate"].text() or name)
        year, month, day = date.groups() if date else ("0001", "01", "01")
        folders = [
            folder for folder in (page.path if page.name == "_index" else parent(page.path)).split("/") if folder
        ]
        # Only a folder at the top, or one with an index file, is a section.
        depths = [index.removeprefix(page.mount.folder).count("/") - 1 for index in self._indexes_above(path, "_index")]
        sections = folders[: max([1, *depths]) + page.mount.target.count("/")]
        values = {"year": year, "month": month, "day": day, "title": title, "slug": slug or title or name}
        values |= dict.fromkeys(("filename", "contentbasename"), "" if page.name == "_index" else name)
        values |= dict.fromkeys(("slugorfilename", "slugorcontentbasename"), slug or name)
        values["section"] = "".join(sections[:1])

        def value_of(token: re.Match[str]) -> str:
            if token[1] == "sections":
                return "/".join(_sliced(sections, token[2] or ":"))
            if token[1] not in values:
                self.unknown_token = token[1]
            return self._in_address(values.get(token[1], ""))

        return _TOKEN.sub(value_of, pattern)

    def list_addresses(self, pages: Mapping[str, str]) -> Iterator[str]:
        """Yield the lists that need no file: home pages, sections at the top, taxonomies and their terms."""
        named = [plural.text() for _, plural in self._settings["taxonomies"].items()]
        taxonomies = named if self._settings["taxonomies"] else _DEFAULT_TAXONOMIES
        for language in self.languages:
            yield from (as_folder(f"{self.prefix_of(language)}/{name}") for name in ("", *taxonomies))
        for path in pages:
            page = self.page(path)
            prefix = self.prefix_of(page.language)
            if page.path.count("/") > 1:
                yield as_folder(prefix + self._in_address(f"/{page.path.split('/')[1]}"))
            for taxonomy in taxonomies:
                pattern = self._permalink(Page(page.mount, page.language, f"/{taxonomy}", "_index"), "term")
                for term in self._site.front_matter(path)[taxonomy].texts():
                    address = _TOKEN.sub(term.replace("\\", ""), pattern) or f"{taxonomy}/{term}"
                    yield as_folder(f"{prefix}/{self._in_address(address)}")

    def resources(self, files: Iterable[str], pages: Mapping[str, str]) -> Iterator[tuple[str, str]]:
        """Yield the address of each file that is no page: at its own path, and below the page of its bundle."""
        for path in files:
            if extension(path) in EXTENSIONS and extension(path) != ".html":
                continue
            page = self.page(path)
            prefix = self.prefix_of(page.language)
            for folder in (page.folder, self._in_address(page.folder)):
                yield joined(prefix + folder, base_name(path)), path
            for index in self._indexes_above(path, "index") or self._indexes_above(path, "_index"):
                if index in pages:
                    yield joined(pages[index].removesuffix(".html"), path[len(parent(index)) :]), path


def _sliced(sections: list[str], written: str) -> list[str]:
    with suppress(ValueError):
        start, colon, end = written.replace("last", str(len(sections) - 1)).partition(":")
        return sections[int(start or 0) : (int(end) if end else None) if colon else int(start) + 1]
    return sections
