"""The interface of a site generator, with what all of them do alike."""

import posixpath
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import ClassVar
from urllib.parse import unquote, urlsplit

from blink.documents.config.front_matter import FrontMatter
from blink.documents.config.host_redirects import MAX_REDIRECTS, HostRedirects
from blink.documents.config.settings import Settings, read_settings
from blink.documents.files.disk import Disk
from blink.documents.files.paths import as_folder, extension, is_within, joined, parent
from blink.documents.formats.markup import Heading, Markup, RawLink
from blink.documents.formats.slugs import SLUG_RULES, SlugRule
from blink.documents.generators.github import github_name
from blink.documents.generators.outlines import Outlines
from blink.documents.generators.targets import Found, Generated, Link, Missing, OffSite, Target
from blink.links.urls import is_web

MARKDOWN = (".md", ".markdown", ".mdown", ".mkdn", ".mkd")

_EMOJI = re.compile(r":[a-z0-9_+-]+:")
_SMART_PUNCTUATION = re.compile(r"-{2,3}|\.{3}")


class Site(ABC):
    """The sources of one site.

    A generator says which files are pages, gives `address_of` each, and has `heading_ids`. `file_at` and `resolve`
    follow from those. An address is a decoded path from the site's root, without the base path.
    """

    NAME: ClassVar[str]
    CONFIG_NAMES: ClassVar[tuple[str, ...]]
    EXTENSIONS: ClassVar[tuple[str, ...]] = MARKDOWN
    GENERATED: ClassVar[str] = r"/(?:404\.html|sitemap\.xml)"  # the addresses that every build has
    FOOTNOTE_IDS: ClassVar[tuple[str, ...]] = ()  # with the label or the number of a footnote to fill in
    PLUGINS_ADD_SOURCES: ClassVar[bool] = False  # a link to a source file may then name one that only a build has
    SMART_PUNCTUATION: ClassVar[bool] = False  # `--` in a heading may become a dash, which no slug keeps

    def __init__(self, disk: Disk, folder: str, config: str, top: str) -> None:
        """`config` is empty for a site that has none. No setting may name a folder beyond `top`."""
        self.disk, self.folder, self.config, self.top = disk, folder, config, top
        self.content: list[str] = []  # the folders of its pages
        self.home = ""  # the one below which an address names a file, if there are several
        self.static: list[tuple[str, str]] = []  # folders that are published as they are, each with its address
        self.templates: list[str] = []  # folders whose links only a build fills in
        self.origin = ""
        self.base = "/"
        self.slug_rule: SlugRule = SLUG_RULES["github"]
        self.has_own_slugs = False  # a function of the site's own takes the place of that rule
        self.page_makers: list[str] = []  # plugins that may add pages
        self.computed = ""  # a setting that cannot be read, and on which addresses depend
        self._front_matter: dict[str, FrontMatter] = {}
        self.outlines = Outlines(self)
        self.settings = self._read_config()
        if self.settings.problem:
            self.computed = "The configuration, which blink cannot read,"
        self._configure(self.settings)
        self.home = self.home or self.content[0]

    @classmethod
    def config_in(cls, disk: Disk, folder: str) -> str:
        """Return the generator's configuration file in a folder, if there is one."""
        return disk.first_file(*(f"{folder}/{name}" for name in cls.CONFIG_NAMES))

    def _read_config(self) -> Settings:
        return read_settings(self.disk, self.config)

    @abstractmethod
    def _configure(self, settings: Settings) -> None:
        """Set the folders, the base path and the rest from the configuration."""

    @abstractmethod
    def read(self, path: str, text: str) -> Markup:
        """Read a page in the generator's own dialect."""

    @abstractmethod
    def address_of(self, path: str) -> str:
        """Return the address that a source file has, or would have if it were published."""

    def resolve(self, link: Link) -> Target:
        """Return what a link leads to. Unless the generator rewrites it, that is what a browser makes of it."""
        return self.follow(link)

    def is_published(self, path: str) -> bool:
        return True

    def is_also_read_on_forge(self, path: str) -> bool:
        """Return whether a link in this page is right if it works in the repository, as a forge shows it."""
        return False

    def is_only_read_on_forge(self, path: str) -> bool:
        """Return whether a file that is no page, though no rule leaves it out, is an ordinary document."""
        return False

    def is_shown_in_other_pages(self, path: str) -> bool:
        """Return whether templates may show a file that is no page, at addresses that cannot be known."""
        return False

    def is_defined(self, label: str) -> bool:
        """Return whether something beyond the page may define the label of a reference link."""
        return False

    @property
    def labels(self) -> dict[str, str]:
        """The page of each name that a link may use in place of a path."""
        return {}

    def config_links(self) -> list[RawLink]:
        return []

    def aliases(self) -> Iterable[tuple[str, str]]:
        """Yield the addresses that redirect or fall back, each with the address or URL that it leads to."""
        return ()

    def heading_ids(self, markup: Markup) -> set[str]:
        return self._slugs(markup.headings)

    def spellings(self, fragment: str, link: Link) -> Iterable[str]:
        """Return the anchors that a link's fragment may stand for."""
        return (fragment,)

    def owns(self, path: str) -> bool:
        return extension(path) in self.EXTENSIONS and any(is_within(path, folder) for folder in self.content)

    def publish_at(self, url: str) -> None:
        try:
            parts = urlsplit(url)
        except ValueError:
            return
        self.origin = f"{parts.scheme}://{parts.netloc}" if is_web(url) else self.origin
        self.base = as_folder(unquote(parts.path))

    def front_matter(self, path: str) -> FrontMatter:
        if path not in self._front_matter:
            self._front_matter[path] = FrontMatter(self.disk.text(path))
        return self._front_matter[path]

    @cached_property
    def files(self) -> list[str]:
        """Every file in the content folders."""
        return list(dict.fromkeys(path for folder in self.content for path in self.disk.walk(folder, self._skips)))

    @cached_property
    def pages(self) -> dict[str, str]:
        """The address of each source file that becomes a page."""
        return {path: self.address_of(path) for path in self.files if self.owns(path) and self.is_published(path)}

    @cached_property
    def outputs(self) -> dict[str, str]:
        """The source of each file that a build would write for a page."""
        return {output: path for path, address in self.pages.items() for output in self._outputs_for(address)}

    def file_at(self, address: str) -> Target:
        """Return what a web server would find at an address of the built site."""
        fragment = None
        for _ in range(MAX_REDIRECTS):
            if target := self._published_at(address):
                return Found(target.path, fragment) if isinstance(target, Found) and fragment else target
            if (destination := self._redirect_from(address)) is None:
                return self._missing_at(address)
            if is_web(destination):
                return OffSite(destination)
            address, _, anchor = unquote(destination).partition("#")
            address, fragment = address.partition("?")[0], anchor or fragment
        return Missing(address, "address", "Its redirects never end.")

    def follow(self, link: Link, start: str = "") -> Target:
        """Follow a link as it is written, from the address of its page or from `start`."""
        if not link.path:
            return Found(link.page)
        start = self.base[:-1] + (start or self.pages.get(link.page) or self.address_of(link.page))
        path = joined("/" if link.path.startswith("/") else parent(start), link.path)
        if link.path.rpartition("/")[2] in ("", ".", ".."):
            path = as_folder(path)
        if f"{path}/".startswith(self.base):
            target = self.file_at(path[len(self.base) - 1 :] or "/")
            return self._on_github_pages(path) or target if isinstance(target, Missing) else target
        if isinstance(self._published_at(path), Found) and path != "/" and not self.computed:
            return Missing(path, "address", f"It leaves out the site's base path, {self.base}")
        if path.split("/")[1] in self._top_folders and path.count("/") > 1:
            return self._missing_at(path)
        if extension(path) in MARKDOWN or (not link.path.startswith("/") and link.element in ("image", "img")):
            return Missing(joined(parent(link.page), link.path))
        return OffSite(self.origin and self.origin + path)

    def source_at(self, path: str) -> Found | Missing:
        """Return the page whose source is a file."""
        if path in self.pages:
            return Found(path)
        if self.disk.is_file(path):
            return Missing(path, message=f"The file is there, but {self.NAME} does not publish it.")
        return Missing(path)

    def any_file(self, *paths: str) -> Found | Missing:
        """Return the first of some files that is there, whether it is published or not."""
        return Found(found) if (found := self.disk.first_file(*paths)) else Missing(paths[0])

    def _on_github_pages(self, path: str) -> Target | None:
        """Find an address below the repository's name, which GitHub Pages makes the base path of a site with none."""
        prefix = "/" + github_name(self.top).rpartition("/")[2]
        if self.base != "/" or self.origin or prefix == "/" or not is_within(path, prefix):
            return None
        return self._published_at(path[len(prefix) :] or "/")

    def _published_at(self, address: str) -> Target | None:
        for output in _served_for(address):
            if source := self.outputs.get(output) or self._static_at(output):
                return Found(source)
        return Generated(address) if self._is_generated(address) else None

    def _static_at(self, output: str) -> str:
        paths = (joined(folder, output[len(prefix) :]) for prefix, folder in self.static if output.startswith(prefix))
        return next((path for path in paths if self.disk.is_file(path) and self._is_copied(path)), "")

    def _is_copied(self, path: str) -> bool:
        """Return whether a file in a static folder is published as it is."""
        return not self.owns(path)

    def _is_generated(self, address: str) -> bool:
        return bool(re.fullmatch(self.GENERATED, address))

    def _missing_at(self, address: str) -> Target:
        return Missing(address, "address", made_by=self.computed)

    def _outputs_for(self, address: str) -> tuple[str, ...]:
        if address.endswith("/"):
            return (f"{address}index.html",)
        return (address,) if address.endswith(".html") else (address, f"{address}.html")

    def _skips(self, folder: str) -> bool:
        return folder.rpartition("/")[2].startswith(".")

    def _redirect_from(self, address: str) -> str | None:
        if alias := next(filter(None, map(self._aliases.get, _served_for(address))), None):
            return alias
        rule = self._host_redirects.match(self.base[:-1] + address)
        if not rule or rule.is_fallback:
            return None
        return rule.destination if is_web(rule.destination) else joined("/", rule.destination.removeprefix(self.base))

    @cached_property
    def _top_folders(self) -> set[str]:
        return {address.split("/")[1] for address in self.pages.values() if address.strip("/").count("/")}

    @cached_property
    def _aliases(self) -> dict[str, str]:
        return {output: to for address, to in self.aliases() for output in self._outputs_for(address)}

    @cached_property
    def _host_redirects(self) -> HostRedirects:
        return HostRedirects(self.disk, [*(folder for _, folder in self.static), self.folder, self.top])

    def _folder(self, setting: Settings, default: str, name: str = "") -> str:
        """Return the folder that a setting names. If a `name` is given, addresses depend on it."""
        if name:
            self._note_if_computed(setting, name)
        path = joined(self.folder, setting.text(default))
        if not self.config and name and not self.disk.is_folder(path):
            return self.folder
        return path if is_within(path, self.top) else joined(self.folder, default)

    def _note_if_computed(self, setting: Settings, name: str) -> None:
        if setting.is_computed and not setting.text():
            self.computed = f"The setting {name}, which is computed,"

    def _slugs(self, headings: Iterable[Heading]) -> set[str]:
        """Return the slugs of the headings with no id of their own, whether or not an extension rewrites signs."""
        texts = [heading.text for heading in headings if not heading.id]
        variants = [texts]
        if any(":" in text for text in texts):
            variants += [[_EMOJI.sub("", text) for text in texts], [_EMOJI.sub("", text).strip() for text in texts]]
        if self.SMART_PUNCTUATION and any(map(_SMART_PUNCTUATION.search, texts)):
            variants.append([_SMART_PUNCTUATION.sub("—", text) for text in texts])
        return {anchor for variant in variants for anchor in self.slug_rule.anchors(variant)}

    def _relative(self, path: str, folder: str = "") -> str:
        """Return a file's path in a folder, which is by default the first content folder."""
        folder = folder or self.content[0]
        return path[len(folder) + 1 :] if is_within(path, folder) else posixpath.relpath(path, folder)


def _served_for(address: str) -> Iterator[str]:
    """Yield the files that static hosts try for an address."""
    if address.endswith("/"):
        yield f"{address}index.html"
    else:
        yield from (address, f"{address}/index.html", f"{address}.html")
