"""VitePress: its configuration, and how it resolves links."""

import re
from collections.abc import Iterable
from functools import cached_property

from blink.documents.config.front_matter import FrontMatter
from blink.documents.config.host_redirects import PathPattern
from blink.documents.config.settings import SCRIPTS, Settings, overlaid, read_settings
from blink.documents.files.disk import Disk
from blink.documents.files.globs import Globs
from blink.documents.files.paths import base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.markdown import read_markdown, without_code
from blink.documents.formats.markup import INCLUDE, Markup, RawLink
from blink.documents.formats.mdx import Component, imports_in
from blink.documents.formats.slugs import SlugRule, dashed_slug
from blink.documents.generators.components import Components
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Link, Missing, Target

_INCLUDE = re.compile(r"<!--\s*@include:\s*([^\s#{>]+?)(?:[#{][^>]*?)?\s*-->|^<<< +([^\s#{[]+)", re.MULTILINE)
_COMPONENT = re.compile(r"^ *<([A-Z]\w*)\b[^<>]*?(/?)>", re.MULTILINE)
_THEME_LINK = "front-matter"
# The theme puts a slash before such a link, unless it names a folder or a file.
_BARE_PAGE = re.compile(r"(?![./])(?:.*/)?[^/.]+(?:\.md)?")
_ASSET_TAGS = frozenset(("image", "img", "video", "source", "audio", "use"))


class VitePress(Site):
    """Turns a link to `page`, `page.md` or `page.html` into that page's address, below the base path."""

    NAME = "VitePress"
    CONFIG_NAMES = tuple(f".vitepress/{stem}{ending}" for stem in ("config", "config/index") for ending in SCRIPTS)
    EXTENSIONS = (".md",)
    FOOTNOTE_IDS = ("fn{}", "fnref{}", "footnote{}", "footnote-ref{}")
    GENERATED = r"/(?:404(?:\.html)?|sitemap\.xml|hashmap\.json)"

    @classmethod
    def config_in(cls, disk: Disk, folder: str) -> str:
        return super().config_in(disk, folder) if ".vitepress" in disk.names(folder) else ""

    def _read_config(self) -> Settings:
        settings = super()._read_config()
        if not settings["extends"]:
            return settings
        base, own = ({key: value.value for key, value in each.items()} for each in (settings["extends"], settings))
        return Settings(overlaid(base, own))

    def _configure(self, settings: Settings) -> None:
        self._source = self._folder(settings["srcDir"], ".", "srcDir")
        self.content = [self._source]
        self.static = [("/", joined(self._source, settings["vite"]["publicDir"].text("public")))]
        self.templates = [f"{self.folder}/.vitepress/theme"]
        self.publish_at(settings["base"].text("/"))
        self.slug_rule = SlugRule(dashed_slug)
        self.has_own_slugs = bool(settings["markdown"]["anchor"]["slugify"])
        self._excluded = Globs(settings["srcExclude"].texts())
        self._rewrites = [(PathPattern(old), new.text()) for old, new in settings["rewrites"].items()]
        if settings["rewrites"].is_computed or settings["rewrites"].is_partial:
            self.computed = "The setting rewrites, which is computed,"
        if settings.is_partial or settings["extends"].is_partial:
            self.page_makers.append("A part of the configuration that blink cannot read")
        self._writes_files = bool(settings["buildEnd"] or settings["vite"]["plugins"])
        self._components = Components(self.disk, {"@/": self._source}, r"vitepress/theme|Badge|VP|ClientOnly")

    def is_published(self, path: str) -> bool:
        name = self._relative(path)
        return not (self._excluded.match(name) or "[" in name or is_within(path, self.static[0][1]))

    def read(self, path: str, text: str) -> Markup:
        markup = read_markdown(text)
        markup.links += _front_matter_links(FrontMatter(text))
        if "@include" not in text and "<<<" not in text and not _COMPONENT.search(text):
            return markup
        prose = without_code(text)
        for found in _INCLUDE.finditer(prose):
            link = RawLink(found[1] or found[2], prose.count("\n", 0, found.start()) + 1, element=INCLUDE)
            (markup.include if found[1] else markup.links.append)(link)
        imports = imports_in(prose)
        used = (
            Component(name, imports.get(name) or self._registered(name, path), {}, bool(slash))
            for name, slash in _COMPONENT.findall(prose)
        )
        self._components.add(markup, path, used)
        return markup

    def address_of(self, path: str) -> str:
        name = self._relative(path)
        name = next(filter(None, (old.rewrite(name, new) for old, new in self._rewrites)), name)
        return re.sub(r"(?<=/)index\.html$", "", joined("/", f"{without_extension(name)}.html"))

    def spellings(self, fragment: str, link: Link) -> Iterable[str]:
        return (fragment, dashed_slug(fragment)) if self._slugifies_fragments and not link.is_html else (fragment,)

    def resolve(self, link: Link) -> Target:
        if link.element == INCLUDE:
            folder = self._source if link.path.startswith("@") else parent(link.page)
            return self.any_file(joined(folder, link.path.removeprefix("@")))
        if link.element in _ASSET_TAGS:  # which Vite imports
            if link.path.startswith("/"):
                return self.any_file(joined(self.static[0][1], link.path), joined(self._source, link.path))
            target = self.any_file(joined(parent(link.page), link.path))
            if isinstance(target, Missing) and link.path.startswith(("@", "~")):
                return Missing(target.name, made_by="An alias of Vite's")
            return target if isinstance(target, Found) or link.path.startswith(".") else self.follow(link)
        if link.is_html:
            return self.follow(link)
        is_from_root = link.element == _THEME_LINK and _BARE_PAGE.fullmatch(link.path)
        path = re.sub(r"\.md$", ".html", f"/{link.path}" if is_from_root else link.path)
        return self.follow(link._replace(path=self.base + path[1:] if path.startswith("/") else path))

    def _missing_at(self, address: str) -> Target:
        if template := next((name for route, name in self._dynamic_routes if route.fullmatch(address)), None):
            return Missing(address, "address", made_by=f"The dynamic route {template}")
        if self._writes_files and extension(address) in (".txt", ".xml", ".rss", ".json", ".md"):
            return Missing(address, "address", made_by="A plugin or a build hook")
        return super()._missing_at(address)

    @cached_property
    def _dynamic_routes(self) -> list[tuple[re.Pattern[str], str]]:
        names = [self._relative(path) for path in self.files if "[" in self._relative(path) and self.owns(path)]
        return [(re.compile(re.escape(f"/{name.partition('[')[0]}") + ".*"), name) for name in names]

    @cached_property
    def _slugifies_fragments(self) -> bool:
        """Whether this is version 2 or later, which passes a link's fragment through the slug rule."""
        packages = (read_settings(self.disk, f"{folder}/package.json") for folder in (self.folder, self.top))
        versions = (
            package[key]["vitepress"].text() for package in packages for key in ("devDependencies", "dependencies")
        )
        return not re.match(r"\W*[01]\.", next(filter(None, versions), ""))

    def _registered(self, name: str, page: str) -> str:
        """Return the module of a component that the theme provides to every page, if a file has its name."""
        path = self._theme_components.get(name)
        return f"./{self._relative(path, parent(page))}" if path else ""

    @cached_property
    def _theme_components(self) -> dict[str, str]:
        paths = self.disk.walk(f"{self.folder}/.vitepress", lambda folder: base_name(folder) in ("cache", "dist"))
        return {base_name(path).removesuffix(".vue"): path for path in paths if path.endswith(".vue")}


def _front_matter_links(front: FrontMatter) -> list[RawLink]:
    entries = (entry for key in ("hero", "features", "prev", "next") for entry in front[key].leaves())
    return [RawLink(str(link), front.line_of(link), element=_THEME_LINK) for key, link in entries if key == "link"]
