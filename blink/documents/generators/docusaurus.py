"""Docusaurus, with its docs, blog and pages plugins."""

import re
from collections.abc import Iterator
from functools import cached_property

from blink.documents.config.settings import SCRIPTS, Settings, read_settings
from blink.documents.files.paths import as_folder, base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.markdown import read_markdown
from blink.documents.formats.markup import INCLUDE, GeneratedAnchors, Markup
from blink.documents.formats.mdx import read_mdx_with_components
from blink.documents.formats.slugs import github_slug
from blink.documents.generators.components import Components
from blink.documents.generators.docusaurus_content import Section, plugins_of, sections_of
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Link, Missing, Target
from blink.links.urls import is_web

_MDX_BLOCK = re.compile(r"^(`{3,})mdx-code-block\n(.*?)^\1$", re.MULTILINE | re.DOTALL)
# Plugins that are known to add no page, or whose pages are worked out here.
_PLAIN_PLUGIN = re.compile(r"@docusaurus/|content-(?:docs|blog|pages)$|redirects|sass|zoom|search|ideal-image|pwa")
_CODED_PAGES = (".js", ".jsx", ".ts", ".tsx")


class Docusaurus(Site):
    """Resolves a link to a Markdown file or an asset by its path, and any other by the page's address."""

    NAME = "Docusaurus"
    CONFIG_NAMES = tuple(f"docusaurus.config{ending}" for ending in SCRIPTS)
    EXTENSIONS = (".md", ".mdx")
    FOOTNOTE_IDS = ("user-content-fn-{}", "user-content-fnref-{}", "footnote-label", "fn-{}")
    GENERATED = r"/(?:404\.html|sitemap\.xml|search/?|opensearch\.xml)"

    def _configure(self, settings: Settings) -> None:
        self._plugins = list(plugins_of(settings))
        self._sections = sorted(sections_of(self, self._plugins), key=lambda section: -len(section.folder))
        self.content = [section.folder for section in self._sections]
        self.static = [("/", self._folder(name, "static")) for name in settings["staticDirectories"]]
        self.static = self.static or [("/", f"{self.folder}/static")]
        self.home = self.folder
        self.templates = [f"{self.folder}/src/theme"]
        self.publish_at(settings["url"].text())
        self.publish_at(settings["baseUrl"].text("/"))
        self.page_makers = [
            f"The plugin {name}".rstrip() for name, _ in self._plugins if not _PLAIN_PLUGIN.search(name)
        ]
        for name, options in self._plugins:
            for key in ("path", "routeBasePath") if "content-" in name else ():
                self._note_if_computed(options[key], key)
            if options["createRedirects"] or any(item.is_computed for item in options["redirects"]):
                self.page_makers.append("A computed redirect")
        if self.config and (settings.is_partial or settings["markdown"]["parseFrontMatter"]):
            self.page_makers.append("A part of the configuration that blink cannot read")
        self._components = Components(
            self.disk, {"@site/": self.folder, "/": self.folder}, r"@theme/|@docusaurus/|Tab|Details|Head"
        )

    def _section(self, path: str) -> Section:
        return next((section for section in self._sections if is_within(path, section.folder)), self._sections[0])

    def is_published(self, path: str) -> bool:
        return self._section(path).includes(path) and not self.front_matter(path)["draft"].flag()

    def read(self, path: str, text: str) -> Markup:
        if extension(path) == ".md" and self.settings["markdown"]["format"].text() in ("md", "detect"):
            markup = read_markdown(text)
        else:
            markup, components = read_mdx_with_components(_MDX_BLOCK.sub(r"\n\2", text))
            self._components.add(markup, path, components)
            if any(component.name == "APITable" for component in components):
                markup.generated.append(GeneratedAnchors("The component APITable"))
        # This prefix asks for a plain link to a file of the site, in place of a route.
        markup.links = [
            link._replace(inner=link.href.removeprefix("pathname://") or "/", is_html=True)
            if link.href.startswith("pathname://")
            else link
            for link in markup.links
        ]
        return markup

    def heading_ids(self, markup: Markup) -> set[str]:
        headings = [heading for heading in markup.headings if not heading.id]
        keeps_case = self.settings["markdown"]["anchors"]["maintainCase"].flag()
        rule = self.slug_rule._replace(slug=_slug_in_case) if keeps_case else self.slug_rule
        numbered = zip(headings, rule.anchors(heading.text for heading in headings), strict=True)
        # A title takes a slug, but the theme shows it with no id.
        titles = {anchor for heading, anchor in numbered if heading.level == 1}
        if keeps_case:
            return set(rule.anchors(heading.text for heading in headings)) - titles
        return self._slugs(headings) - titles

    def address_of(self, path: str) -> str:
        address = self._section(path).address_of(path, self.front_matter(path))
        if self.settings["trailingSlash"].value is True:
            return as_folder(address)
        return address.rstrip("/") or "/" if self.settings["trailingSlash"].value is False else address

    def aliases(self) -> Iterator[tuple[str, str]]:
        for _, options in self._plugins:
            for redirect in options["redirects"]:
                to = redirect["to"].text()
                yield from (
                    (joined("/", old), to if is_web(to) else joined("/", to)) for old in redirect["from"].texts()
                )
        for locale in self.settings["i18n"]["locales"].texts():
            if locale != self.settings["i18n"]["defaultLocale"].text():
                yield from ((f"/{locale}{address}", address) for address in [*self.pages.values(), *self._listings])

    def resolve(self, link: Link) -> Target:
        if link.element == INCLUDE or link.path.startswith("@site/"):
            found = self._components.file_of(link.path, link.page)
            return Found(found) if found else Missing(joined(self.folder, link.path.removeprefix("@site/")))
        if not link.is_html and extension(link.path) in self.EXTENSIONS:
            target = self._markdown_file(link)
            if isinstance(target, Found) or not isinstance(self._by_address(link), Found):
                return target
        elif not link.is_html and (link.element == "image" or extension(link.path) not in ("", ".html")):
            if link.path.startswith("/"):
                asset = self.any_file(*(joined(folder, link.path) for _, folder in self.static))
            else:
                asset = self.any_file(joined(parent(link.page), link.path))
            if isinstance(asset, Found) or link.element == "image":
                return asset
        return self._by_address(link)

    def _markdown_file(self, link: Link) -> Target:
        section = self._section(link.page)
        roots = [section.folder, section.original, self.folder]
        own = [parent(link.page), parent(link.page).replace(section.folder, section.original, 1)]
        folders = own if link.path.startswith(".") else roots if link.path.startswith("/") else [*own, *roots]
        paths = [joined(folder, link.path) for folder in folders]
        return self.source_at(next((path for path in paths if path in self.pages), paths[0]))

    def _by_address(self, link: Link) -> Target:
        if not link.path.startswith("/") or link.element in ("a", "img"):
            return self.follow(link)
        # The theme's link puts the base path before it, which for a translation ends in its locale.
        path = link.path[len(self.base) - 1 :] if link.path.startswith(self.base) else link.path
        locale = self._section(link.page).locale
        translated = self.file_at(f"/{locale}{path}") if locale else None
        return translated if isinstance(translated, Found) else self.file_at(path)

    def _outputs_for(self, address: str) -> tuple[str, ...]:
        """The router takes a page's address with or without a last slash or `.html`."""
        return f"{as_folder(address)}index.html", f"{address.rstrip('/')}.html"

    def _is_copied(self, path: str) -> bool:
        return True

    def _is_generated(self, address: str) -> bool:
        plain = address.removesuffix(".html").removesuffix("/index").rstrip("/") or "/"
        if plain in self._listings or super()._is_generated(address):
            return True
        return any(section.lists(plain) for section in self._sections)

    def _missing_at(self, address: str) -> Target:
        if "/category/" in address and self._has_computed_sidebars:
            return Missing(address, "address", made_by="A computed sidebar")
        return super()._missing_at(address)

    @cached_property
    def _has_computed_sidebars(self) -> bool:
        return any(options["sidebarItemsGenerator"] for _, options in self._plugins) or any(
            read_settings(self.disk, section.sidebars).is_partial for section in self._sections
        )

    @cached_property
    def _listings(self) -> set[str]:
        """The addresses of the pages in code, and of the indexes of categories."""
        found = set()
        for path in self.files:
            section = self._section(path)
            if section.kind == "pages" and extension(path) in _CODED_PAGES and section.includes(path):
                found.add(section.address_of(path, self.front_matter("")))
            elif without_extension(base_name(path)) == "_category_":
                found.update(section.category_addresses(read_settings(self.disk, path), base_name(parent(path))))
        for section in self._sections:
            found.update(section.category_addresses(read_settings(self.disk, section.sidebars)))
        return {address.rstrip("/") or "/" for address in found}


def _slug_in_case(heading: str) -> str:
    return "".join(letter if letter.isupper() else github_slug(letter) for letter in heading)
