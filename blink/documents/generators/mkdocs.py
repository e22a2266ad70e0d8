"""MkDocs, with the plugins and Markdown extensions that most of its sites use."""

import re
from collections.abc import Iterator
from functools import cached_property, partial
from unicodedata import normalize

from blink.documents.config.javascript import Call
from blink.documents.config.settings import Located, Settings, overlaid, read_settings
from blink.documents.files.globs import gitignore_spec
from blink.documents.files.paths import as_folder, base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.markdown import defined_labels
from blink.documents.formats.markup import INCLUDE, GeneratedAnchors, Heading, Markup, RawLink
from blink.documents.formats.slugs import SlugRule, mkdocs_slug
from blink.documents.generators.mkdocs_markdown import Dialect
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Generated, Link, Missing, Target
from blink.links.urls import is_web

# Plugins that are known to add no page, or whose pages are worked out here.
_PLAIN_PLUGIN = re.compile(
    r"search|social|minify.*|git-.*|glightbox|mike|redirects|autorefs|mkdocstrings|macros|include-markdown|tags|meta"
    r"|privacy|offline|optimize|typeset|info|group|awesome-.*|literate-nav|section-index|exclude.*|mermaid2|blog|i18n"
    r"|markdownextradata|table-reader|open-in-new-tab|htmlproofer|markdown-exec|callouts|enumerate-headings"
)
_LINKS_BY_NAME = frozenset(("autolinks", "ezlinks", "roamlinks"))
_MAX_INHERITED = 10


class MkDocs(Site):
    """Rewrites a Markdown link that names a file in `docs_dir`, and leaves every other as written."""

    NAME = "MkDocs"
    CONFIG_NAMES = ("mkdocs.yml", "mkdocs.yaml")
    PLUGINS_ADD_SOURCES = True
    FOOTNOTE_IDS = ("fn:{}", "fnref:{}")
    GENERATED = (
        r"/(?:404\.html|sitemap\.xml(?:\.gz)?|objects\.inv|search/search_index\.json"
        r"|(?:assets/images|img)/favicon\.\w+)"
    )

    def _read_config(self) -> Settings:
        settings, path = read_settings(self.disk, self.config), self.config
        inherited = settings
        for _ in range(_MAX_INHERITED):
            if not (name := inherited["INHERIT"].text()):
                break
            inherited = read_settings(self.disk, path := joined(parent(path), name))
            settings = Settings(overlaid(inherited.value, settings.value))
        return settings

    def _configure(self, settings: Settings) -> None:
        self._docs = self._folder(settings["docs_dir"], "docs", "docs_dir")
        self.content, self.static = [self._docs], [("/", self._docs)]
        if settings["theme"]["custom_dir"].text():
            self.templates = [self._folder(settings["theme"]["custom_dir"], "overrides")]
            self.static.append(("/", self.templates[0]))
        self.publish_at(settings["site_url"].text())
        self._plugins = _by_name(settings["plugins"])
        self._extensions = _by_name(settings["markdown_extensions"])
        self._directory_urls = settings["use_directory_urls"].flag("offline" not in self._plugins)
        self._absolute_links_are_files = any(
            value == "relative_to_docs" for _, value in settings["validation"].leaves()
        )
        excluded = f"{settings['exclude_docs'].text()}\n{settings['draft_docs'].text()}".strip()
        self._excluded = gitignore_spec(map(str.strip, excluded.split("\n"))) if excluded else None
        self._dialect = Dialect(self._extensions.keys() | self._plugins.keys())
        self._configure_slugs(self._extensions.get("toc", Settings()))
        self.page_makers = [f"The plugin {name}" for name in self._plugins if not _PLAIN_PLUGIN.fullmatch(name)]
        hooks = {name: self.disk.text(joined(self.folder, name)) for name in settings["hooks"].texts()}
        self.page_makers += (f"The hook {name}" for name in hooks if re.search("on_(files|post_build)", hooks[name]))
        self._rewrites_pages = any("on_page_markdown" in source for source in hooks.values())
        self._expands_comments = any("on_page_markdown" in source and "<!--" in source for source in hooks.values())
        i18n = self._plugins.get("i18n", Settings())
        self._locales = [language["locale"].text() for language in i18n["languages"] if language["locale"]]
        self._locales = self._locales or [name for name, _ in i18n["languages"].items()]
        defaults = (language["locale"].text() for language in i18n["languages"] if language["default"].flag())
        self._default_locale = next(defaults, i18n["default_language"].text())

    def _configure_slugs(self, toc: Settings) -> None:
        function, separator = toc["slugify"].value, toc["separator"].text("-") or "-"
        name = function.name if isinstance(function, Call) else "markdown.extensions.toc.slugify"
        self.has_own_slugs = not name.startswith(("pymdownx.", "markdown."))
        if name.startswith("pymdownx."):
            lowers = toc["slugify"]["kwds"]["case"].text("none") != "none" or name.endswith(("uslugify", "gfm"))
            self.slug_rule = SlugRule(partial(_pymdownx_slug, separator=separator, lowers=lowers), "_")
        else:
            self.slug_rule = SlugRule(partial(mkdocs_slug, separator=separator, keeps_unicode="unicode" in name), "_")

    def read(self, path: str, text: str) -> Markup:
        markup = self._dialect.read(text)
        if self._expands_comments and markup.comments:
            markup.generated.append(GeneratedAnchors("A hook that expands comments"))
        return markup

    def heading_ids(self, markup: Markup) -> set[str]:
        if "attr_list" in self._dialect.features:
            return self._slugs(markup.headings)
        return self._slugs(Heading(heading.text + heading.attributes) for heading in markup.headings)

    def is_published(self, path: str) -> bool:
        name = self._relative(path)
        if self._excluded and (is_excluded := self._excluded.check_file(name).include) is not None:
            return not is_excluded
        if "/." in f"/{name}" or name.startswith("templates/"):
            return False
        if self._is_post(path) and self.front_matter(path)["draft"].flag():
            return False
        return base_name(name) != "README.md" or not self.disk.is_file(f"{parent(path)}/index.md")

    def address_of(self, path: str) -> str:
        locale, name = self._translation(self._relative(path))
        stem = self._post_address(path) if self._is_post(path) else without_extension(name)
        prefix = "" if locale in ("", self._default_locale) else f"/{locale}"
        if base_name(stem) in ("index", "README"):
            return prefix + as_folder(parent(stem)) + ("" if self._directory_urls else "index.html")
        return prefix + (as_folder(stem) if self._directory_urls else f"/{stem}.html")

    def aliases(self) -> Iterator[tuple[str, str]]:
        for old, new in self._plugins.get("redirects", Settings())["redirect_maps"].items():
            name, mark, fragment = new.text().partition("#")
            to = name if is_web(name) else self.address_of(joined(self._docs, name))
            yield self.address_of(joined(self._docs, old)), to + mark + fragment
        for locale in self._locales:
            yield from ((f"/{locale}{address}", address) for address in self.pages.values())

    def config_links(self) -> list[RawLink]:
        own = read_settings(self.disk, self.config)["nav"]  # what is inherited has its lines in another file
        entries = ((title, entry) for title, entry in own.leaves() if isinstance(entry, Located))
        # The rest is for plugins: `...`, `!include other/mkdocs.yml`, `reference/*`.
        plain = ((title, entry) for title, entry in entries if not re.search(r"^\.\.\.|^!|\*|\.ya?ml$", entry))
        return [RawLink(str(entry), entry.line, title, "nav") for title, entry in plain]

    def is_defined(self, label: str) -> bool:
        # These plugins turn any heading or documented object into a reference.
        has_autorefs = "mkdocstrings" in self._plugins or "autorefs" in self._plugins
        return has_autorefs or self._rewrites_pages or label.casefold() in self._appended

    def resolve(self, link: Link) -> Target:
        if link.element == INCLUDE:
            return self.any_file(*(joined(folder, link.path) for folder in (*self._snippet_folders, parent(link.page))))
        if link.element == "include-markdown":
            folder = parent(link.page) if link.path.startswith(".") else self._docs
            return self.any_file(joined(folder, link.path), joined(parent(link.page), link.path))
        is_absolute = link.path.startswith("/")
        if link.is_html or not link.path or (is_absolute and not self._absolute_links_are_files):
            return self._as_written(link)
        path = joined(self._docs if is_absolute or link.element == "nav" else parent(link.page), link.path)
        if found := self._file_for(link, path):
            return Found(found)
        if not self.owns(path):
            as_written = self._as_written(link)
            if not isinstance(as_written, Missing) or extension(path) in ("", ".html"):
                return as_written
        if self.disk.is_file(path) and not is_within(path, self._docs):
            return Missing(path, message="The file is there, but MkDocs publishes only what is in docs_dir.")
        return self.source_at(path)

    def _as_written(self, link: Link) -> Target:
        return self.follow(link, "/" if link.element == "nav" else "")

    def _file_for(self, link: Link, path: str) -> str:
        """Return the file or folder to which MkDocs or a plugin rewrites a link, or "" if there is none."""
        if found := next(filter(self._is_in_site, self._translations(path, link.page)), None):
            return found
        if link.element == "nav" and link.path.endswith("/") and self.disk.is_folder(path):
            return path
        if _LINKS_BY_NAME & self._plugins.keys():
            named = (file for file in self.files if link.path in (base_name(file), base_name(without_extension(file))))
            return next(named, "")
        return ""

    def _is_in_site(self, path: str) -> bool:
        return path in self.pages or (is_within(path, self._docs) and self.disk.is_file(path) and self._is_copied(path))

    def _is_copied(self, path: str) -> bool:
        return not self.owns(path) and (not is_within(path, self._docs) or self.is_published(path))

    def _skips(self, folder: str) -> bool:
        return super()._skips(folder) and not self._excluded

    def _missing_at(self, address: str) -> Target:
        if self._blog and re.fullmatch(r"(?:archive|category|author|page)/.+", address.removeprefix(f"/{self._blog}/")):
            return Missing(address, "address", made_by="The blog plugin")
        if address.endswith("/") and f"{address}index.html".removeprefix(f"/{self._blog}") == "/index.html":
            return Generated(address) if self._blog else super()._missing_at(address)
        if "mike" in self._plugins and address.count("/") > 1 and self._is_other_version(address):
            return Missing(address, "address", made_by="Another version of the site, which mike deploys,")
        return super()._missing_at(address)

    def _is_other_version(self, address: str) -> bool:
        version, _, rest = address[1:].partition("/")
        return not self.disk.is_folder(f"{self._docs}/{version}") and bool(self._published_at(f"/{rest}"))

    @cached_property
    def _blog(self) -> str:
        return self._plugins["blog"]["blog_dir"].text("blog").strip("/") if "blog" in self._plugins else ""

    def _is_post(self, path: str) -> bool:
        if not self._blog or not self.owns(path):
            return False
        posts = self._plugins["blog"]["post_dir"].text("{blog}/posts").replace("{blog}", self._blog)
        return is_within(path, joined(self._docs, posts))

    def _post_address(self, path: str) -> str:
        blog, front = self._plugins["blog"], self.front_matter(path)
        year, month, day = [*re.findall(r"\d+", front["date"].text() or front["date"]["created"].text()), "", "", ""][
            :3
        ]
        date = blog["post_url_date_format"].text("yyyy/MM/dd")
        heading = re.search(r"^# +(.+)", self.disk.text(path)[len(front.text) :], re.MULTILINE)
        title = front["title"].text() or (heading[1] if heading else without_extension(base_name(path)))
        values = {
            "date": date.replace("yyyy", year).replace("MM", month).replace("dd", day),
            "slug": front["slug"].text() or _pymdownx_slug(title, "-", lowers=True),
            "file": without_extension(base_name(path)),
            "categories": "/".join(_pymdownx_slug(name, "-", lowers=True) for name in front["categories"].texts()[:1]),
        }
        pattern = blog["post_url_format"].text("{date}/{slug}")
        return joined(self._blog, re.sub(r"\{(\w+)\}", lambda name: values.get(name[1], ""), pattern))

    def _translation(self, name: str) -> tuple[str, str]:
        """Split `fr/a.md` or `a.fr.md` into its locale and `a.md`."""
        for locale in self._locales:
            if name.startswith(f"{locale}/"):
                return locale, name[len(locale) + 1 :]
            if without_extension(name).endswith(f".{locale}"):
                return locale, without_extension(without_extension(name)) + extension(name)
        return "", name

    def _translations(self, path: str, page: str) -> Iterator[str]:
        """Yield a file in the language of the page, then as it is named, then in the default language."""
        name = self._translation(self._relative(path))[1] if self._locales else ""
        locale = self._translation(self._relative(page))[0] if self._locales else ""
        if locale:
            yield f"{without_extension(path)}.{locale}{extension(path)}"
        yield path
        if self._locales:
            yield f"{without_extension(path)}.{self._default_locale}{extension(path)}"
            yield from (joined(self._docs, f"{self._default_locale}/{name}"), joined(self._docs, name))

    @cached_property
    def _snippet_folders(self) -> list[str]:
        names = [name for key in ("snippets", "include") for name in self._extensions.get(key, Settings())["base_path"]]
        # `!relative $docs_dir` and its kind are read as their text.
        paths = [name.text().replace("$docs_dir", self._relative(self._docs, self.folder)) for name in names]
        return [joined(self.folder, path.replace("$config_dir", ".")) for path in (*paths, ".")]

    @cached_property
    def _appended(self) -> set[str]:
        names = self._extensions.get("snippets", Settings())["auto_append"].texts()
        texts = (self.disk.text(joined(folder, name)) for name in names for folder in self._snippet_folders)
        return defined_labels("\n\n".join(texts))


def _by_name(listed: Settings) -> dict[str, Settings]:
    """Return plugins or extensions by the last part of their names, from a list or from a table."""
    entries = [(item.text(), Settings()) for item in listed if item.text()]
    entries += (entry for item in listed for entry in item.items())
    return {re.split(r"[./]", name)[-1]: options for name, options in entries}


def _pymdownx_slug(heading: str, separator: str, lowers: bool) -> str:
    words = re.sub(r"[^\w\- ]", "", normalize("NFC", heading).strip())
    return (words.lower() if lowers else words).replace(" ", separator)
