"""Starlight, the documentation theme of Astro."""

import re
from collections.abc import Iterator
from functools import cached_property

from blink.documents.config.front_matter import FrontMatter
from blink.documents.config.javascript import Call
from blink.documents.config.settings import SCRIPTS, Settings, read_settings
from blink.documents.files.disk import Disk
from blink.documents.files.paths import as_folder, base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.markdown import read_markdown
from blink.documents.formats.markup import INCLUDE, Markup, RawLink
from blink.documents.formats.mdx import read_mdx_with_components
from blink.documents.formats.slugs import github_slug
from blink.documents.generators.components import Components
from blink.documents.generators.site import MARKDOWN, Site
from blink.documents.generators.targets import Found, Link, Missing, Target
from blink.links.urls import is_web

# Plugins and integrations that are known to add no page.
_PLAIN_PLUGIN = re.compile(
    r"@astrojs/|validator|theme|zoom|sidebar|docsearch|scroll|mermaid|tailwind|icon|expressive|d2|badge|giscus|compress"
)


class Starlight(Site):
    """Leaves links as written. A page that a language lacks is served in the default language."""

    NAME = "Starlight"
    CONFIG_NAMES = tuple(f"astro.config{ending}" for ending in SCRIPTS)
    EXTENSIONS = (*MARKDOWN, ".mdx", ".mdoc")
    FOOTNOTE_IDS = ("user-content-fn-{}", "user-content-fnref-{}", "footnote-label")
    GENERATED = r"/(?:404(?:\.html|/)?|sitemap-(?:index|\d+)\.xml|pagefind/.*)"
    SMART_PUNCTUATION = True

    @classmethod
    def config_in(cls, disk: Disk, folder: str) -> str:
        config = super().config_in(disk, folder)
        return config if "starlight" in disk.text(config) else ""

    def _configure(self, settings: Settings) -> None:
        source = self._folder(settings["srcDir"], "src")
        self._docs = self._folder(Settings(f"{self._relative(source, self.folder)}/content/docs"), ".", "srcDir")
        self._routes = f"{source}/pages"
        self.content = [self._docs, self._routes]
        self.static = [("/", self._folder(settings["publicDir"], "public"))]
        self.templates = [f"{source}/components"]
        self.publish_at(settings["site"].text())
        self.publish_at(settings["base"].text("/"))
        self._note_if_computed(settings["base"], "base")
        self._is_flat = settings["build"]["format"].text() == "file"
        calls = [item for item in _flattened(settings["integrations"]) if isinstance(item.value, Call)]
        options = next((item for item in calls if _name_of(item) == "@astrojs/starlight"), Settings())
        plugins = map(_name_of, [*calls, *_flattened(options["plugins"])])
        self.page_makers = [f"The plugin {name}" for name in plugins if name and not _PLAIN_PLUGIN.search(name)]
        if re.search(
            r"generateId|loader: (?!docsLoader\(\)|i18nLoader)", self.disk.text(f"{source}/content.config.ts")
        ):
            self.page_makers.append("A content loader")
        self._locales = [name for name, _ in options["locales"].items()]
        self._default_locale = options["defaultLocale"].text("root")
        self._has_unread_locales = options["locales"].is_partial or (bool(self.config) and not options)
        aliases = {"~/": source, "@/": source, "/src/": source}
        for name, paths in read_settings(self.disk, f"{self.folder}/tsconfig.json")["compilerOptions"]["paths"].items():
            aliases |= {name.rstrip("*"): joined(self.folder, path.rstrip("*")) for path in paths.texts()[:1]}
        self._components = Components(self.disk, aliases, r"@astrojs/starlight/|astro:")

    def is_published(self, path: str) -> bool:
        is_hidden = base_name(path).startswith("_") or (
            is_within(path, self._routes) and "/_" in path[len(self._routes) :]
        )
        return not is_hidden and not self.front_matter(path)["draft"].flag()

    def read(self, path: str, text: str) -> Markup:
        if extension(path) == ".mdx":
            markup, components = read_mdx_with_components(text)
            self._components.add(markup, path, components)
        else:
            markup = read_markdown(text)
        markup.anchors.add("_top")  # the title has no other id
        front = FrontMatter(text)
        for name, value in (entry for key in ("hero", "prev", "next") for entry in front[key].leaves()):
            if name in ("link", "file", "dark", "light"):
                markup.links.append(
                    RawLink(str(value), front.line_of(value), element="link" if name == "link" else "image")
                )
        return markup

    def heading_ids(self, markup: Markup) -> set[str]:
        slugs = self._slugs(markup.headings)
        return slugs | {slug.removesuffix("-") for slug in slugs}  # as Astro wrote them before version 6

    def address_of(self, path: str) -> str:
        if is_within(path, self._routes):
            slug = without_extension(self._relative(path, self._routes))
        else:
            segments = without_extension(self._relative(path)).split("/")
            slug = self.front_matter(path)["slug"].text("/".join(map(github_slug, segments)))
        address = as_folder(f"/{slug.strip('/')}".removesuffix("/index"))
        return f"{address[:-1]}.html" if self._is_flat and address != "/" else address

    def aliases(self) -> Iterator[tuple[str, str]]:
        for old, new in self.settings["redirects"].items():
            to = new.text() or new["destination"].text()
            yield as_folder(old), to if is_web(to) else joined("/", to.removeprefix(self.base[:-1]))
        prefix = "/" if self._default_locale == "root" else f"/{self._default_locale}/"
        locales = self._locales or (
            [name for name in self.disk.names(self._docs) if _is_locale(name)] if self._has_unread_locales else []
        )
        originals = [
            address
            for address in self.pages.values()
            if address.startswith(prefix) and (prefix != "/" or address.split("/")[1] not in locales)
        ]
        for locale in set(locales) - {"root", self._default_locale}:
            yield from ((f"/{locale}/{address[len(prefix) :]}", address) for address in originals)

    def resolve(self, link: Link) -> Target:
        if link.element == INCLUDE or (link.element == "image" and not link.path.startswith("/")):
            if path := self._components.file_of(link.path, link.page):
                return Found(path)
            return self.any_file(joined(parent(link.page), link.path))
        if link.element == "image" and link.path.startswith("/src/"):
            return self.any_file(joined(self.folder, link.path))
        address = self.address_of(link.page)
        has_no_slash = self.settings["trailingSlash"].text() == "never" and address != "/"
        return self.follow(link, address.rstrip("/") if has_no_slash else address)

    def _static_at(self, output: str) -> str:
        return self._coded_pages.get(output) or super()._static_at(output)

    def _is_copied(self, path: str) -> bool:
        return True

    def _missing_at(self, address: str) -> Target:
        routes = [*self._coded_pages, *(old for old, _ in self.settings["redirects"].items())]
        for route in (route for route in routes if "[" in route):
            start, end = route.partition("[")[0], route.rpartition("]")[2].removesuffix("/index.html")
            if address.startswith(start) and address.rstrip("/").endswith(end.rstrip("/")):
                if start == "/":  # it might serve any address, as a plugin might
                    return Missing(address, "address", maybe_made_by=f"The dynamic route {route}")
                return Missing(address, "address", made_by=f"The dynamic route {route}")
        if self.settings["redirects"].is_partial:
            return Missing(address, "address", maybe_made_by="A computed redirect")
        return super()._missing_at(address)

    @cached_property
    def _coded_pages(self) -> dict[str, str]:
        """The pages and endpoints that are written in code, by the file that each becomes."""
        found = {}
        for path in self.disk.walk(self._routes):
            stem = f"/{without_extension(self._relative(path, self._routes))}"
            if extension(path) in (".astro", ".html"):
                found[as_folder(stem.removesuffix("/index")) + "index.html"] = path
            elif extension(path) in SCRIPTS:
                found[stem] = path
        return found


def _flattened(listed: Settings) -> list[Settings]:
    """Return the items of a list, with those that are there only under a condition."""
    return [inner for item in listed for inner in item]


def _name_of(item: Settings) -> str:
    return item.value.name if isinstance(item.value, Call) else ""


def _is_locale(name: str) -> bool:
    return bool(re.fullmatch(r"[a-z]{2}(?:-[A-Za-z]{2,4})?", name))
