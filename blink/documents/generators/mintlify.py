"""Mintlify: its navigation, and how it resolves links."""

import re
from collections.abc import Iterable, Iterator

from blink.documents.config.host_redirects import PathPattern
from blink.documents.config.settings import Settings
from blink.documents.files.disk import Disk
from blink.documents.files.paths import extension, joined, without_extension
from blink.documents.formats.markup import Markup, RawLink
from blink.documents.formats.mdx import read_mdx_with_components
from blink.documents.formats.slugs import github_slug
from blink.documents.generators.components import Components
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Link, Missing, Target
from blink.links.urls import is_web

_ENDPOINT = re.compile(r"(?:^|\s)(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS|(?i:webhook)) ")


class Mintlify(Site):
    """A page's address is its path without the extension. Titled components have anchors, as headings do."""

    NAME = "Mintlify"
    CONFIG_NAMES = ("docs.json", "mint.json")
    EXTENSIONS = (".mdx", ".md")
    FOOTNOTE_IDS = ("user-content-fn-{}", "user-content-fnref-{}")
    GENERATED = r"/(?:|sitemap\.xml|robots\.txt|llms(?:-full)?\.txt|mcp|skill\.md|.*/rss\.xml)"

    @classmethod
    def config_in(cls, disk: Disk, folder: str) -> str:
        config = super().config_in(disk, folder)
        return config if '"navigation"' in disk.text(config) else ""

    def _configure(self, settings: Settings) -> None:
        self.content, self.static = [self.folder], [("/", self.folder)]
        self.has_own_slugs = True  # its rule keeps some signs, and has changed over time
        self._redirects = [
            (PathPattern(rule["source"].text()), rule["destination"].text()) for rule in settings["redirects"]
        ]
        self._has_api = any(key in ("openapi", "asyncapi", "source") for key, _ in settings.leaves())
        self._components = Components(self.disk, {"/": self.folder}, r"[A-Z]")

    def is_published(self, path: str) -> bool:
        is_snippet = self._relative(path).startswith("snippets/")
        return not is_snippet and (extension(path) == ".mdx" or self.front_matter(path).is_present)

    def is_only_read_on_forge(self, path: str) -> bool:
        return extension(path) == ".md"

    def read(self, path: str, text: str) -> Markup:
        markup, components = read_mdx_with_components(text)
        self._components.add(markup, path, components)
        for given in (component.attributes for component in components):
            markup.anchors.update(_slug(given[name]) for name in ("title", "label") if name in given)
            fields = (given[name] for name in ("name", "path", "query", "body", "header") if name in given)
            markup.anchors.update(f"param-{_slug(re.sub(r'(?<=[a-z])(?=[A-Z])', '-', name))}" for name in fields)
        return markup

    def heading_ids(self, markup: Markup) -> set[str]:
        return self._slugs(markup.headings) | {_slug(heading.text) for heading in markup.headings}

    def spellings(self, fragment: str, link: Link) -> Iterable[str]:
        return fragment, _slug(fragment), github_slug(fragment)

    def config_links(self) -> list[RawLink]:
        text = self.disk.text(self.config)
        lines = {
            name: number
            for number, line in reversed(list(enumerate(text.split("\n"), 1)))
            for name in re.findall(r'"([^"]*)"', line)
        }
        names = (name for key, name in self.settings["navigation"].leaves() if key in ("pages", "root"))
        return [
            RawLink(name, lines.get(name, 1), element="nav", inner=name if is_web(name) else joined("/", name))
            for name in names
            if not _ENDPOINT.search(name)
        ]

    def address_of(self, path: str) -> str:
        return f"/{without_extension(self._relative(path))}"

    def aliases(self) -> Iterator[tuple[str, str]]:
        """Yield each folder, which leads to its index or else to its first page."""
        for address in sorted(self.pages.values(), key=lambda address: address.endswith("/index")):
            yield address.rpartition("/")[0] + "/", address

    def resolve(self, link: Link) -> Target:
        if link.element == "include":
            return self.any_file(self._components.file_of(link.path, link.page) or joined(self.folder, link.path))
        return self.follow(link._replace(path=re.sub(r"(?<=.)(?:\.mdx?|/)$", "", link.path)))

    def _redirect_from(self, address: str) -> str | None:
        rewritten = (source.rewrite(address, destination) for source, destination in self._redirects)
        return next(filter(None, rewritten), None) or super()._redirect_from(address)

    def _missing_at(self, address: str) -> Target:
        if (
            self._has_api
            and not extension(address)
            and not self.disk.is_folder(joined(self.folder, address.rpartition("/")[0]))
        ):
            return Missing(address, "address", made_by="The API's description")
        return super()._missing_at(address)


def _slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", re.sub("['’]", "", text.lower())))
