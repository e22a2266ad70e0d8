"""AsciiDoc files with no configuration, and Antora, which makes a site of them."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from blink.documents.config.settings import Settings, read_settings
from blink.documents.files.paths import extension, is_within, joined, parent, without_extension
from blink.documents.formats.asciidoc import XREF, attribute_values, read_asciidoc, section_ids
from blink.documents.formats.markup import INCLUDE, Markup, RawLink
from blink.documents.formats.registry import EXTENSIONS
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Link, Missing, Target

_RESOURCE_ID = re.compile(r"(?:([^@:$]+)@)?(?:(?:([^@:$]+):)?([^@:$]*):)?(?:([^@:$]+)\$)?(.*)", re.DOTALL)
_FAMILIES = {XREF: "page", "image": "image"}


class Asciidoctor(Site):
    """Links name files by their paths. A file that others include may use their anchors and their images."""

    NAME = "Asciidoctor"
    CONFIG_NAMES: ClassVar[tuple[str, ...]] = ()
    EXTENSIONS = EXTENSIONS["asciidoc"]

    def _configure(self, settings: Settings) -> None:
        self.content = [self.folder]

    def read(self, path: str, text: str) -> Markup:
        return read_asciidoc(text)

    def address_of(self, path: str) -> str:
        return f"/{without_extension(self._relative(path))}.html"

    def is_also_read_on_forge(self, path: str) -> bool:
        return not self.config

    def heading_ids(self, markup: Markup) -> set[str]:
        return section_ids(markup)

    def resolve(self, link: Link) -> Target:
        if not link.path:
            return Found(link.page)
        if link.element == "image" and not link.path.startswith("/"):
            folders = [*attribute_values(self.disk.text(link.page), "imagesdir"), ""]
            target = self.any_file(*(joined(parent(link.page), f"{folder}/{link.path}") for folder in folders))
            is_computed = isinstance(target, Missing) and re.search(r"\{|://", "".join(folders))
            return Missing(link.path, made_by="The attribute imagesdir") if is_computed else target
        path = joined(self.folder if link.path.startswith("/") else parent(link.page), link.path)
        sources = (path.removesuffix(".html") + ending for ending in self.EXTENSIONS if link.element != INCLUDE)
        return self.any_file(path, *sources)

    def _skips(self, folder: str) -> bool:
        return False


class Antora(Asciidoctor):
    """One version of a component. A link names a resource as `version@component:module:family$path`."""

    NAME = "Antora"
    CONFIG_NAMES = ("antora.yml",)

    def _configure(self, settings: Settings) -> None:
        self.content = [f"{self.folder}/modules"]
        self._name = settings["name"].text()
        given = settings["asciidoc"]["attributes"].items()
        self._attributes = {name: value.text().removesuffix("@") for name, value in given if value.text()}
        self._navigation = set(settings["nav"].texts())
        self._collects = bool(settings["ext"]["collector"])

    def read(self, path: str, text: str) -> Markup:
        return read_asciidoc(text, self._attributes)

    def config_links(self) -> list[RawLink]:
        return [RawLink(str(name), getattr(name, "line", 1), element="nav") for name in self.settings["nav"].texts()]

    def is_published(self, path: str) -> bool:
        return self._module_and_family(path)[1] == "page" or self._relative(path, self.folder) in self._navigation

    def is_shown_in_other_pages(self, path: str) -> bool:
        return self._module_and_family(path)[1] == "partial"

    def address_of(self, path: str) -> str:
        name = re.sub(r"^([^/]+)/pages/", r"\1/", without_extension(self._relative(path)))
        return f"/{name.removeprefix('ROOT/')}.html"

    def resolve(self, link: Link) -> Target:
        if not link.path:
            return Found(link.page)
        if link.element == "nav":
            return self.any_file(joined(self.folder, link.path))
        if link.element == "link" or link.path.startswith("/"):  # which is left to the browser
            target = self.follow(link)
            return (
                Missing(target.name, "address", made_by="The rest of the site")
                if isinstance(target, Missing) and link.path[0] == "/"
                else target
            )
        found = _RESOURCE_ID.fullmatch(link.path)
        assert found
        version, component, module, family, name = found.groups()
        folder = self._components.get(component or self._name)
        if not folder or (version and version != self.settings["version"].text()):
            return Missing(f"{self.folder}/{link.path}", made_by="Another component or version")
        own_module, own_family = self._module_and_family(link.page)
        if name.startswith("./") or (link.element == INCLUDE and name == link.path):
            name = joined(parent(link.page), name)[len(f"{self.content[0]}/{own_module}/{own_family}s") :]
            if link.element == INCLUDE and not family:
                return self.any_file(joined(parent(link.page), link.path))
        family = family or _FAMILIES.get(link.element, own_family)
        base = f"{folder}/modules/{module or ('ROOT' if component else own_module)}"
        name += ".adoc" if family == "page" and not extension(name) else ""
        paths = [joined(f"{base}/{inner}", name) for inner in (f"{family}s", f"assets/{family}s", f"pages/_{family}s")]
        if path := self.disk.first_file(*paths) or self._aliases_of_pages.get(paths[0]):
            return Found(path)
        return Missing(paths[0], made_by="The collector extension" if self._collects else "")

    def _static_at(self, output: str) -> str:
        found = re.fullmatch(r"(?:/([^/]+))?/_(images|attachments)/(.+)", output)
        return self.disk.first_file(f"{self.content[0]}/{found[1] or 'ROOT'}/{found[2]}/{found[3]}") if found else ""

    def _module_and_family(self, path: str) -> tuple[str, str]:
        module, folder, *_ = [*self._relative(path).split("/"), "", ""]
        return module, "partial" if "/_partials/" in path else folder.removesuffix("s")

    @cached_property
    def _components(self) -> dict[str, str]:
        """The folder of this component, and of those beside it."""
        above = parent(self.folder)
        folders = (f"{above}/{name}" for name in self.disk.names(above) if is_within(above, self.top))
        beside = {read_settings(self.disk, f"{folder}/antora.yml")["name"].text(): folder for folder in folders}
        return beside | {self._name: self.folder}

    @cached_property
    def _aliases_of_pages(self) -> dict[str, str]:
        return {old: page for page in self.pages for old in self._old_paths(page)}

    def _old_paths(self, page: str) -> Iterator[str]:
        for names in attribute_values(self.disk.text(page).replace("\\\n", ""), "page-aliases"):
            for found in filter(None, (_RESOURCE_ID.fullmatch(name.strip()) for name in names.split(","))):
                module = found[3] or ("ROOT" if found[2] else self._module_and_family(page)[0])
                yield f"{self.content[0]}/{module}/pages/{found[5].removesuffix('.adoc')}.adoc"
