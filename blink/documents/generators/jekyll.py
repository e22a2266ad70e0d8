"""Jekyll, with the plugins that GitHub Pages turns on."""

import re
from collections.abc import Iterator
from functools import cached_property

from blink.documents.config.settings import Settings
from blink.documents.files.disk import Disk
from blink.documents.files.globs import Globs
from blink.documents.files.paths import as_folder, base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.markup import INCLUDE, Markup
from blink.documents.generators.liquid import read_liquid
from blink.documents.generators.site import MARKDOWN, Site
from blink.documents.generators.targets import Found, Generated, Link, Missing, Target

_STYLES = {
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
    "none": "/:categories/:title:output_ext",
}
_ALWAYS_EXCLUDED = ("vendor", "gemfiles", "Gemfile", "Gemfile.lock")
_POST_NAME = re.compile(r"(\d{4})-(\d\d?)-(\d\d?)-(.+)")
_MAKES_PAGES = re.compile(r"archives|paginate-v2|datapage|polyglot|multiple-languages|scholar|tagging|category")
_OF_GITHUB_PAGES = ("jekyll-optional-front-matter", "jekyll-relative-links", "jekyll-readme-index")
_OUTPUT_EXTENSIONS = {".css": (".scss", ".sass"), ".js": (".coffee",)}


class Jekyll(Site):
    """Leaves links as written, after Liquid. On GitHub Pages, a link to a Markdown file leads to its page."""

    NAME = "Jekyll"
    CONFIG_NAMES = ("_config.yml", "_config.yaml", "_config.toml")
    EXTENSIONS = (*MARKDOWN, ".html", ".htm")
    FOOTNOTE_IDS = ("fn:{}", "fnref:{}")
    GENERATED = r"/(?:feed(?:/.+)?\.xml|sitemap\.xml|robots\.txt|redirects\.json)"
    SMART_PUNCTUATION = True

    @classmethod
    def config_in(cls, disk: Disk, folder: str) -> str:
        config = super().config_in(disk, folder)
        # Jupyter Book and Hexo give their configurations the same name.
        is_another = config and ("_toc.yml" in disk.names(folder) or '"hexo"' in disk.text(f"{folder}/package.json"))
        return "" if is_another else config

    def _configure(self, settings: Settings) -> None:
        self._source = self._folder(settings["source"], ".", "source")
        self._destination = self._folder(settings["destination"], "_site")
        self._collections_folder = joined(self._source, settings["collections_dir"].text())
        self._includes = joined(self._source, settings["includes_dir"].text("_includes"))
        self.content, self.static = [self._source], [("/", self._source)]
        self.templates = [joined(self._source, settings["layouts_dir"].text("_layouts")), self._includes]
        self.publish_at(settings["url"].text())
        self.publish_at(settings["baseurl"].text("/"))
        gemfile = self.disk.text(f"{self.folder}/Gemfile")
        self._plugins = {*settings["plugins"].texts(), *settings["gems"].texts()}
        self._plugins.update(re.findall(r"""^\s*gem\s+["']([\w-]+)""", gemfile, re.MULTILINE))
        if "github-pages" in self._plugins or not gemfile:
            self._plugins.update(_OF_GITHUB_PAGES)
        self._excluded = Globs([*settings["exclude"].texts(), *_ALWAYS_EXCLUDED])
        self._included = Globs(settings["include"].texts())
        self._collections = {name: Settings() for name in settings["collections"].texts()}
        self._collections |= dict(settings["collections"].items())
        self.page_makers = [f"The plugin {name}" for name in sorted(self._plugins) if _MAKES_PAGES.search(name)]
        scripts = self.disk.walk(joined(self._source, settings["plugins_dir"].text("_plugins")))
        generators = (path for path in scripts if re.search(r"Generator|Hooks", self.disk.text(path)))
        self.page_makers += (f"The plugin {base_name(path)}" for path in generators)

    def owns(self, path: str) -> bool:
        if not super().owns(path) or is_within(path, self._destination):
            return False
        return extension(path) in MARKDOWN or self.front_matter(path).is_present

    def is_published(self, path: str) -> bool:
        collection, name = self._collection_of(path)
        if not self._is_read(path) or not self._setting(path, "published").flag(True):
            return False
        if collection == "posts":
            return bool(_POST_NAME.match(base_name(name)))
        if collection:
            return self._collections[collection]["output"].flag() and self.front_matter(path).is_present
        return self.front_matter(path).is_present or "jekyll-optional-front-matter" in self._plugins

    def is_also_read_on_forge(self, path: str) -> bool:
        return not self.front_matter(path).is_present

    def is_only_read_on_forge(self, path: str) -> bool:
        return self.is_also_read_on_forge(path) and self._is_read(path) and not self._collection_of(path)[0]

    def is_shown_in_other_pages(self, path: str) -> bool:
        return self._collection_of(path)[0] not in ("", "posts") and self._is_read(path)

    def read(self, path: str, text: str) -> Markup:
        return read_liquid(text, extension(path) not in MARKDOWN)

    def address_of(self, path: str) -> str:
        collection, name = self._collection_of(path)
        stem, style = without_extension(name), self.settings["permalink"].text("date")
        style = _STYLES.get(style, style)
        pattern = self._setting(path, "permalink").text()
        pattern = pattern or self._collections.get(collection, Settings())["permalink"].text()
        ending = "/" if style.endswith("/") else ":output_ext" if style.endswith(":output_ext") else ""
        if collection == "posts":
            pattern = _STYLES.get(pattern, pattern) or style
        elif collection:
            pattern = pattern or f"/:collection/:path{ending}"
        elif not pattern:
            pattern = f"/{parent(stem)}/" if self._is_index(path) else f"/:path{ending}"
        values = self._placeholders(path, collection, stem)
        address = re.sub(r":([a-z_]+)", lambda key: values.get(key[1], key[0]), pattern)
        return re.sub("/+", "/", f"/{address}")

    def aliases(self) -> Iterator[tuple[str, str]]:
        for path, address in self.pages.items():
            for old in self.front_matter(path)["redirect_from"].texts():
                yield f"/{old.lstrip('/')}", address

    def resolve(self, link: Link) -> Target:
        if target := self._resolve_tag(link):
            return target
        if "jekyll-relative-links" in self._plugins and not link.is_html and link.path:
            path = joined(self._source if link.path.startswith("/") else parent(link.page), link.path)
            if path in self.pages or (self._is_static(path) and not self._collection_of(link.page)[0]):
                return Found(path)
        return self.follow(link)

    def _resolve_tag(self, link: Link) -> Target | None:
        """Resolve a link that a Liquid tag or filter makes. Return None for any other."""
        if link.element == INCLUDE:
            target = self.any_file(joined(self._includes, link.path))
            may_be_themes = isinstance(target, Missing) and self._has_theme
            return Missing(joined(self._includes, link.path), made_by="The theme") if may_be_themes else target
        if link.element == "include_relative":
            return self.any_file(joined(parent(link.page), link.path))
        if link.element == "post_url":
            posts = (path for path in self.pages if f"/{link.path.lstrip('/')}" in self._post_names(path))
            return next(map(Found, posts), Missing(joined(self._source, f"_posts/{link.path}.md")))
        if link.element == "link_tag":
            paths = [joined(folder, link.path) for folder in (self._source, self._collections_folder)]
            found = next((path for path in paths if path in self.pages or self._is_static(path)), None)
            return Found(found) if found else self._or_theme(self.source_at(paths[0]), link.path)
        if link.element == "relative_url":
            return self.file_at(f"/{link.path.lstrip('/')}")
        return None

    def _post_names(self, path: str) -> tuple[str, ...]:
        collection, name = self._collection_of(path)
        stem = without_extension(name)
        folder = self._relative(path).partition("_posts/")[0]
        return (f"/{stem}", f"/{base_name(stem)}", f"/{folder}{stem}") if collection == "posts" else ()

    def _collection_of(self, path: str) -> tuple[str, str]:
        """Return the collection of a file, if it has one, and its path in that."""
        name = self._relative(path)
        if "/_posts/" in f"/{name}":
            return "posts", f"/{name}".partition("/_posts/")[2]
        first, _, rest = self._relative(path, self._collections_folder).partition("/")
        return (first[1:], rest) if first.startswith("_") and first[1:] in self._collections else ("", name)

    def _is_read(self, path: str) -> bool:
        name = self._relative(path)
        if self._included.match(name) or self._included.match(base_name(name)):
            return True
        return not self._excluded.match(name) and not re.search(r"(?:^|/)[._#~]", self._collection_of(path)[1])

    def _is_index(self, path: str) -> bool:
        stem = without_extension(base_name(path))
        if stem.lower() == "readme" and "jekyll-readme-index" in self._plugins:
            return not any(without_extension(name) == "index" for name in self.disk.names(parent(path)))
        return stem == "index"

    def _setting(self, path: str, key: str) -> Settings:
        """Return a key of the front matter, or the default with the longest path that applies."""
        if own := self.front_matter(path)[key]:
            return own
        kind, name = self._collection_of(path)[0] or "pages", self._relative(path)
        for scope, folder, values in self._defaults:
            if values[key] and scope["type"].text(kind) == kind and (not folder or folder.match(name)):
                return values[key]
        return Settings()

    @cached_property
    def _defaults(self) -> list[tuple[Settings, Globs, Settings]]:
        listed = sorted(self.settings["defaults"], key=lambda entry: len(entry["scope"]["path"].text()))[::-1]
        return [(entry["scope"], Globs(entry["scope"]["path"].texts()), entry["values"]) for entry in listed]

    def _placeholders(self, path: str, collection: str, stem: str) -> dict[str, str]:
        front, name = self.front_matter(path), base_name(stem)
        dated = _POST_NAME.match(name) if collection else None
        date = re.match(r"(\d{4})-(\d\d?)-(\d\d?)", front["date"].text()) or dated
        year, month, day = date.groups()[:3] if date else ("", "", "")
        slug = front["slug"].text(dated[4] if dated else name)
        categories = self._relative(path).partition("_posts/")[0].split("/") if collection == "posts" else []
        listed = self._setting(path, "categories")
        categories += listed.text().split() if isinstance(listed.value, str) else listed.texts()
        categories += self._setting(path, "category").texts()
        return {
            "path": stem if collection or not self._setting(path, "permalink") else parent(stem),
            "basename": name,
            "collection": collection,
            "name": _slugified(name).lower(),
            "title": re.sub(r"[^\w.~!$&'()+,;=@]+", "-", slug).strip("-"),
            "slug": _slugified(slug).lower(),
            "categories": "/".join(dict.fromkeys(map(str.lower, categories))),
            "slugified_categories": "/".join(_slugified(category).lower() for category in categories),
            "year": year,
            "short_year": year[2:],
            "month": month.zfill(2),
            "i_month": month.lstrip("0"),
            "day": day.zfill(2),
            "i_day": day.lstrip("0"),
            "output_ext": ".html",
        }

    @cached_property
    def _has_theme(self) -> bool:
        is_named = self.settings["theme"] or self.settings["remote_theme"]
        return bool(is_named) and not any(name.endswith(".gemspec") for name in self.disk.names(self.folder))

    def _or_theme(self, target: Found | Missing, address: str) -> Target:
        is_asset = address.lstrip("/").startswith("assets/") and extension(address) in (".css", ".js")
        return (
            Missing(target.name, made_by="The theme")
            if isinstance(target, Missing) and is_asset and self._has_theme
            else target
        )

    def _is_static(self, path: str) -> bool:
        return is_within(path, self._source) and self.disk.is_file(path) and self._is_copied(path)

    def _is_copied(self, path: str) -> bool:
        return self._is_read(path) and not (self.owns(path) and self.front_matter(path).is_present)

    def _static_at(self, output: str) -> str:
        sources = [without_extension(output) + ending for ending in _OUTPUT_EXTENSIONS.get(extension(output), ())]
        in_collection = joined(self._collections_folder, f"_{output[1:]}")
        found = next(filter(None, map(super()._static_at, [output, *sources])), "")
        if extension(output) in _OUTPUT_EXTENSIONS[".css"] and self.front_matter(found).is_present:
            return ""  # it is published as CSS
        return found or (in_collection if self._is_static(in_collection) else self._other_pages.get(output, ""))

    @cached_property
    def _other_pages(self) -> dict[str, str]:
        """The source of each feed, script or data file, by the address that its front matter gives it."""
        paths = (path for path in self.files if extension(path) in (".xml", ".json", ".txt", ".js", ".liquid"))
        return {joined("/", link): path for path in paths if (link := self.front_matter(path)["permalink"].text())}

    def _missing_at(self, address: str) -> Target:
        pattern = re.escape(as_folder(self.settings["paginate_path"].text("/page:num"))).replace(":num", r"\d+")
        if self.settings["paginate"] and re.fullmatch(pattern, as_folder(address)):
            return Generated(address)
        if any(":" in known for known in self.pages.values()):
            return Missing(address, "address", maybe_made_by="A placeholder in a permalink")
        return self._or_theme(Missing(address, "address", made_by=self.computed), address)

    def _skips(self, folder: str) -> bool:
        return folder == self._destination or (super()._skips(folder) and not self._is_read(folder))


def _slugified(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-")
