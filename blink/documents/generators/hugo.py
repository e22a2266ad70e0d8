"""Hugo: its configuration, and how it resolves links."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from blink.documents.config.settings import Settings, overlaid, read_settings
from blink.documents.files.disk import Disk
from blink.documents.files.paths import as_folder, base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.markdown import FRONT_MATTER
from blink.documents.formats.markup import INCLUDE, Heading, Markup, blanked
from blink.documents.formats.registry import read_markup
from blink.documents.formats.slugs import SlugRule, ascii_only
from blink.documents.generators.hugo_content import EXTENSIONS, Content, Mount, urlized
from blink.documents.generators.hugo_templates import Templates
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Generated, Keyword, Link, Missing, Target
from blink.links.urls import is_web

_FORMATS = (".toml", ".yaml", ".yml", ".json")
_NAMES = tuple(
    f"{folder}{stem}{ending}"
    for folder in ("", "config/_default/")
    for stem in ("hugo", "config")
    for ending in _FORMATS
)
_IS_HUGO = re.compile(r"""(?im)^\W*(?:baseurl|languagecode|theme|contentdir)["']?\s*[=:]""")
_IS_ZOLA = re.compile(r"(?m)^base_url\s*=")
_OF_A_LIST = re.compile(r"(?:page/\d+/)?(?:index\.\w+/|feed\.xml/)?$")


class Hugo(Site):
    """Resolves `ref` and `relref` by content path. Other links stay as written, unless a render hook resolves them."""

    NAME = "Hugo"
    CONFIG_NAMES = _NAMES
    EXTENSIONS = EXTENSIONS
    FOOTNOTE_IDS = ("fn:{}", "fnref:{}")
    GENERATED = r"(?:/[\w-]+)?/(?:404\.html|sitemap\.xml|robots\.txt|llms(?:-full)?\.txt)"
    SMART_PUNCTUATION = True

    @classmethod
    def config_in(cls, disk: Disk, folder: str) -> str:
        config = super().config_in(disk, folder)
        if not config or base_name(config).startswith("hugo") or "/config/_default/" in config:
            return config
        text = disk.text(config)
        return config if _IS_HUGO.search(text) and not _IS_ZOLA.search(text) else ""

    def _read_config(self) -> Settings:
        settings = read_settings(self.disk, self.config)
        for folder in (f"{self.folder}/config/_default", f"{self.folder}/config/production"):
            for name in sorted(name for name in self.disk.names(folder) if extension(name) in _FORMATS):
                key, _, language = without_extension(name).partition(".")
                value = read_settings(self.disk, f"{folder}/{name}").value
                if language:
                    value = {"languages": {language: value if key in ("languages", "hugo", "config") else {key: value}}}
                elif key not in ("hugo", "config") and not (isinstance(value, dict) and list(value) == [key]):
                    value = {key: value}
                settings = Settings(overlaid(settings.value, value), settings.problem)
        return settings

    def _configure(self, settings: Settings) -> None:
        themes, missing_themes = self._themes(settings)
        roots = [self.folder, *themes]
        self._mounts = [(mount["target"].text().strip("/"), mount) for mount in settings["module"]["mounts"]]
        self._content = Content(self, self._content_mounts(settings))
        self.content = list(dict.fromkeys(mount.folder for mount in self._content.mounts))
        own = (mount for mount in self._content.mounts if mount.language in ("", self._content.default_language))
        self.home = next((mount.folder for mount in own if not mount.target), self.folder)
        static = [self._folder(name, "static") for name in settings["staticDir"]]
        self.static = [("/", folder) for folder in (*static, *(f"{root}/static" for root in roots))]
        self.static += self._mounted("static")
        # An asset is published at its own path if a template asks for it.
        self.static += [*(("/", f"{root}/assets") for root in roots), *self._mounted("assets")]
        layouts = [self._folder(settings["layoutDir"], "layouts"), *(f"{theme}/layouts" for theme in themes)]
        self.templates = [*layouts, *(f"{root}/archetypes" for root in roots)]
        self._templates = Templates(self.disk, layouts)
        self._unread_theme = f"The theme or module {missing_themes[0]}" if missing_themes else ""
        self.publish_at(settings["baseURL"].text("/"))
        goldmark = settings["markup"]["goldmark"]
        id_type = goldmark["parser"]["autoIDType"].text() or goldmark["parser"]["autoHeadingIDType"].text("github")
        self.slug_rule = SlugRule(_SLUGS.get(id_type, _slug))
        self._terms_have_ids = goldmark["parser"]["autoDefinitionTermID"].flag()
        self._hooked = {kind for kind in ("link", "image") if self._has_hook(kind, goldmark["renderHooks"][kind])}
        for module in settings["module"]["imports"]:
            if any(mount["target"].text().startswith("content") for mount in module["mounts"]):
                self.page_makers.append(f"The module {module['path'].text()}")

    def _themes(self, settings: Settings) -> tuple[list[str], list[str]]:
        """Return the folders of the themes that are in the repository, and the names of the others."""
        found, missing = [], []
        folder = joined(self.folder, settings["themesDir"].text("themes"))
        for name in [*settings["theme"].texts(), *(module["path"].text() for module in settings["module"]["imports"])]:
            own = [self.top] if f"module {name}\n" in self.disk.text(f"{self.top}/go.mod") else []
            paths = (joined(folder, name), joined(self.folder, f"_vendor/{name}"), *own)
            if path := next((path for path in paths if is_within(path, self.top) and self.disk.names(path)), None):
                found.append(path)
            else:
                missing.append(name)
        return found, missing

    def _mounted(self, component: str) -> Iterator[tuple[str, str]]:
        for target, mount in self._mounts:
            if is_within(target, component):
                yield as_folder(target[len(component) :]), self._folder(mount["source"], component)

    def _content_mounts(self, settings: Settings) -> Iterator[Mount]:
        """Yield each content folder with the path at which it is mounted, and its language if it has one."""
        mounts = [(target, mount) for target, mount in self._mounts if is_within(target, "content")]
        for target, mount in mounts:
            languages = mount["lang"].texts() or mount["sites"]["matrix"]["languages"].texts()
            yield Mount(
                self._folder(mount["source"], "content"),
                target[len("content") :],
                "".join(languages[:1]),
                tuple(languages[1:]),
            )
        if not mounts:
            own = {name: options["contentDir"] for name, options in settings["languages"].items()}
            yield from (Mount(self._folder(folder, "content"), "", name) for name, folder in own.items() if folder)
            if not own or not all(own.values()):
                yield Mount(self._folder(settings["contentDir"], "content", "contentDir"))

    def _has_hook(self, kind: str, options: Settings) -> bool:
        embedded = options["useEmbedded"].text("auto")
        is_multilingual = len(self._content.languages) > 1
        is_embedded = options["enableDefault"].flag(
            embedded in ("always", "fallback") or (embedded == "auto" and is_multilingual)
        )
        # Many themes bring a hook, so a link that only a hook would resolve is taken at its word.
        return is_embedded or bool(self._templates.hook(kind) or self._unread_theme)

    def is_published(self, path: str) -> bool:
        return self._content.is_rendered(path)

    @cached_property
    def files(self) -> list[str]:
        return [*super().files, *filter(self.disk.is_file, self.content)]  # a mount may be of one file

    def is_also_read_on_forge(self, path: str) -> bool:
        return not is_within(path, self.folder)

    def is_shown_in_other_pages(self, path: str) -> bool:
        return not self.front_matter(path)["draft"].flag() and self._content.is_kept_for_templates(path)

    def read(self, path: str, text: str) -> Markup:
        if extension(path) == ".rst":
            return read_markup("rst", FRONT_MATTER.sub(blanked, text))
        return self._templates.read(text, extension(path) in (".html", ".htm"))

    def heading_ids(self, markup: Markup) -> set[str]:
        return self._slugs([*markup.headings, *map(Heading, markup.terms if self._terms_have_ids else ())])

    def address_of(self, path: str) -> str:
        return self._content.address_of(path)

    def aliases(self) -> Iterator[tuple[str, str]]:
        for path, address in self.pages.items():
            prefix = self._content.prefix_of(self._content.page(path).language)
            for language in self._content.page(path).mount.also_for:
                yield self._content.prefix_of(language) + address.removeprefix(prefix), address
            for alias in self.front_matter(path)["aliases"].texts():
                old = joined("/" if alias.startswith("/") else parent(address.rstrip("/")), alias)
                old = old if old.endswith(".html") else as_folder(old)
                yield from ((each, address) for each in (old, prefix + old) if not is_web(alias))
        if home := self._content.prefix_of(self._content.default_language):
            yield "/", f"{home}/"
        else:
            yield f"/{self._content.default_language}/", "/"

    def resolve(self, link: Link) -> Target:
        if link.element in ("ref", "relref"):
            if not link.path:
                return Found(link.page)
            return self._page_at(link) or self._missing_page(link)
        if link.element == INCLUDE:
            folders = (parent(link.page), self.folder, *self.content)
            return self._page_at(link, True) or self.any_file(*(joined(folder, link.path) for folder in folders))
        if link.element in self._hooked and not link.is_html and link.path:
            if link.path in self._templates.keywords(link.element):
                return Keyword(self._relative(self._templates.hook(link.element), self.top))
            if found := self._page_at(link) or self._resource_at(link):
                return found
            if self._templates.hook(link.element) or self._unread_theme:  # which may put the base path before it
                below_base = self.file_at(link.path) if link.path.startswith("/") else None
                if isinstance(below_base, Found | Generated):
                    return below_base
        if self.settings["canonifyURLs"].flag() and link.path.startswith("/"):
            return self.file_at(link.path)
        return self.follow(link)

    def _page_at(self, link: Link, unrendered: bool = False) -> Target | None:
        """Find a page as `.GetPage` does: from the linking page, from the root, or by a name that is unique."""
        own = self._content.page(link.page)
        name = link.path.rstrip("/") or "/"
        name = without_extension(name) if extension(name) in EXTENSIONS else name
        starts = ["/"] if name.startswith("/") else [own.folder, parent(own.path), "/"]
        keys = [re.sub(r"/_?index$", "", urlized(joined(start, name))) or "/" for start in starts]
        keys += self._by_name.get(urlized(name), [])[:1] if len(self._by_name.get(urlized(name), ())) == 1 else []
        for key in keys:
            for language in (own.language, *self._content.languages):
                if path := self._by_path.get((language, key)):
                    is_shared = own.language in (language, *self._content.page(path).mount.also_for)
                    if unrendered or (is_shared and path in self.pages):
                        return Found(path)
            if as_folder(self._content.prefix_of(own.language) + key) in self._lists and (key != "/" or name == "/"):
                return Generated(key)
        return None

    def _missing_page(self, link: Link) -> Missing:
        own = self._content.page(link.page)
        path = joined(own.mount.folder if link.path.startswith("/") else parent(link.page), link.path)
        adapter = self._adapter_for(joined("/" if link.path.startswith("/") else own.folder, link.path))
        return Missing(path, message="" if adapter else "There is no such page.", maybe_made_by=adapter)

    def _resource_at(self, link: Link) -> Found | None:
        beside = joined(parent(link.page), link.path)
        assets = (joined(folder, link.path) for prefix, folder in self.static if prefix == "/" and "/assets" in folder)
        path = self.disk.first_file(beside, *assets)
        return Found(path) if path and not self.owns(path) else None

    @cached_property
    def _by_path(self) -> dict[tuple[str, str], str]:
        pages = ((path, self._content.page(path)) for path in self.files if self.owns(path))
        return {(page.language, urlized(page.path) or "/"): path for path, page in pages}

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for key in {key for _, key in self._by_path}:
            found[base_name(key)].append(key)
        return dict(found)

    @cached_property
    def _lists(self) -> set[str]:
        return set(self._content.list_addresses(self.pages))

    @cached_property
    def _resources(self) -> dict[str, str]:
        return dict(self._content.resources(self.files, self.pages))

    def _static_at(self, output: str) -> str:
        return super()._static_at(output) or self._resources.get(output, "")

    def _is_copied(self, path: str) -> bool:
        return True

    def _is_generated(self, address: str) -> bool:
        folder = _OF_A_LIST.sub("", as_folder(address), count=1)
        is_other_format = folder != as_folder(address) and f"{folder}index.html" in self.outputs
        return folder in self._lists or is_other_format or super()._is_generated(address)

    def _missing_at(self, address: str) -> Target:
        if adapter := self._adapter_for(address):
            return Missing(address, "address", maybe_made_by=adapter)
        if self._content.unknown_token:
            return Missing(address, "address", maybe_made_by=f"The permalink token :{self._content.unknown_token}")
        if self._unread_theme and extension(address) in (".css", ".js", ".ico", ".svg", ".png", ".json", ".xml"):
            return Missing(address, "address", maybe_made_by=self._unread_theme)
        return super()._missing_at(address)

    def _adapter_for(self, address: str) -> str:
        for path in self._adapters:
            if f"{self._content.page(path).folder.rstrip('/')}/" in as_folder(address):
                return f"The content adapter {self._relative(path, self.top)}"
        return ""

    @cached_property
    def _adapters(self) -> list[str]:
        return [path for path in self.files if base_name(path).startswith("_content.")]


def _slug(heading: str) -> str:
    kept = (letter for letter in heading.strip().lower() if letter.isalpha() or letter.isdecimal() or letter in "_- ")
    return "".join(kept).replace(" ", "-") or "heading"


def _blackfriday_slug(heading: str) -> str:
    return re.sub(r"[\W_]+", "-", heading.lower()).strip("-")


_SLUGS = {"github-ascii": lambda heading: _slug(ascii_only(heading)), "blackfriday": _blackfriday_slug}
