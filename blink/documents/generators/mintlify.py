"""Mintlify: its navigation, and how it resolves links."""

import re
from collections.abc import Iterable, Iterator

from blink.documents.config.host_redirects import PathPattern
from blink.documents.config.settings import Settings, overlaid, read_settings
from blink.documents.files.disk import Disk
from blink.documents.files.paths import extension, is_within, joined, parent, without_extension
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

    def _read_config(self) -> Settings:
        settings = super()._read_config()
        return settings if settings.problem else Settings(self._with_parts(settings.value, self.folder, set()))

    def _with_parts(self, value: object, folder: str, read: set[str]) -> object:
        """Put the files that `$ref` names in its place. Each is read once, since they may form a circle."""
        if isinstance(value, list):
            return [self._with_parts(item, folder, read) for item in value]
        if not isinstance(value, dict):
            return value
        own = {key: self._with_parts(item, folder, read) for key, item in value.items() if key != "$ref"}
        path = joined(folder, str(value.get("$ref", "")))
        if "$ref" not in value or path in read or not is_within(path, self.folder):
            return own
        read.add(path)
        part = self._with_parts(read_settings(self.disk, path).value, parent(path), read)
        return overlaid(part, own) if own else part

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
