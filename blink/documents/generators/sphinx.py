"""Sphinx, with sources in reStructuredText or MyST."""

import re
from collections.abc import Iterator
from functools import cached_property

from blink.documents.config.settings import Settings
from blink.documents.files.disk import Disk
from blink.documents.files.globs import Globs
from blink.documents.files.paths import as_folder, base_name, extension, is_within, joined, parent, without_extension
from blink.documents.formats.directives import add_roles, normal_label
from blink.documents.formats.markup import INCLUDE, Markup
from blink.documents.formats.myst import read_myst, read_sphinx_rst
from blink.documents.formats.registry import read_markup
from blink.documents.formats.slugs import SlugRule, docutils_slug
from blink.documents.generators.site import Site
from blink.documents.generators.targets import Found, Generated, Link, Missing, OffSite, Target

_IS_SPHINX = re.compile(r"^\s*(?:project|extensions|html_theme|master_doc|root_doc)\b *[=:]|sphinx", re.M | re.I)
_BUILT_IN_PAGES = ("genindex", "modindex", "py-modindex", "search")
_MAKES_PAGES = re.compile(r"autosummary|autoapi|apidoc|autodoc2|gallery|exhale|breathe|ablog|collections|tags")
_MYST_SCHEME = re.compile(r"^(?:project|path):")
_MAKES_NO_LABELS = re.compile(
    r"^sphinx\.ext\.(?!intersphinx|autodoc|autosummary)|myst|theme|copybutton|design|tabs|opengraph|mermaid|notfound"
    r"|sitemap|rediraffe|redirects|issues|towncrier|spelling|togglebutton|favicon|jquery|nbsphinx"
)
_SOURCE_FOLDERS = ("source", "src")
_PYTHON_NAME = re.compile(r"[A-Za-z_][\w.]*(?:\(\))?").fullmatch


class Sphinx(Site):
    """Resolves documents and labels by name. A plain link is left as written, but for MyST's."""

    NAME = "Sphinx"
    CONFIG_NAMES = ("conf.py",)
    EXTENSIONS = (".rst", ".md", ".ipynb")
    PLUGINS_ADD_SOURCES = True
    GENERATED = r"/(?:(?:genindex|py-modindex|search)(?:\.html|/)?|objects\.inv|_(?:modules|sources|downloads)/.*)"

    @classmethod
    def config_in(cls, disk: Disk, folder: str) -> str:
        config = super().config_in(disk, folder)
        return config if config and _IS_SPHINX.search(disk.text(config)) else ""

    def _configure(self, settings: Settings) -> None:
        root = settings["root_doc"].text() or settings["master_doc"].text("index")
        # The command line names the sources, which need not lie beside conf.py.
        folders = (self.folder, *(f"{self.folder}/{name}" for name in _SOURCE_FOLDERS))
        roots = ((folder, f"{folder}/{root}{ending}") for folder in folders for ending in (".rst", ".md", ".txt"))
        self._source = next((folder for folder, path in roots if self.disk.is_file(path)), self.folder)
        self.content = [self._source]
        self.static = [("/_static/", self._folder(name, "_static")) for name in settings["html_static_path"]]
        self.static += (("/", self._folder(name, "_extra")) for name in settings["html_extra_path"])
        self.templates = [self._folder(name, "_templates") for name in settings["templates_path"]]
        self.slug_rule = SlugRule(docutils_slug)
        self._extensions = settings["extensions"].texts()
        self._is_partial = settings.is_partial or any(item.is_computed for item in settings["extensions"])
        self._excluded = Globs([*settings["exclude_patterns"].texts(), "_build", "**/_sources"])
        self._included = Globs(settings["include_patterns"].texts())
        named = [*settings["source_suffix"].texts(), *(suffix for suffix, _ in settings["source_suffix"].items())]
        self._suffixes = [".rst", *named]
        if self._is_partial or not self.config or self._uses("myst|recommonmark|m2r|mdinclude"):
            self._suffixes.append(".md")
        if self._uses("myst_nb|nbsphinx"):
            self._suffixes.append(".ipynb")
        self.page_makers = [f"The extension {name}" for name in self._extensions if _MAKES_PAGES.search(name)]

    def _uses(self, pattern: str) -> bool:
        return any(re.search(pattern, name) for name in self._extensions)

    def owns(self, path: str) -> bool:
        return extension(path) in self._suffixes and is_within(path, self._source)

    def is_published(self, path: str) -> bool:
        name = self._relative(path)
        is_template = any(is_within(path, folder) for folder in self.templates)
        return not (is_template or self._excluded.match(name)) and (not self._included or self._included.match(name))

    def read(self, path: str, text: str) -> Markup:
        if extension(path) == ".ipynb":
            markup = read_markup("notebook", text)
        else:
            markup = read_myst(text) if extension(path) == ".md" else read_sphinx_rst(text)
        add_roles(markup)
        markup.links = [
            link._replace(inner=_MYST_SCHEME.sub("", link.href)) if _MYST_SCHEME.match(link.href) else link
            for link in markup.links
        ]
        return markup

    def is_defined(self, label: str) -> bool:
        return bool(self.settings["rst_epilog"] or self.settings["rst_prolog"])

    def address_of(self, path: str) -> str:
        return f"/{without_extension(self._relative(path))}.html"

    def heading_ids(self, markup: Markup) -> set[str]:
        ids = {docutils_slug(heading.text) for heading in markup.headings} | set(map(docutils_slug, markup.labels))
        depth = self.settings["myst_heading_anchors"].text("0")
        deepest = int(depth) if depth.isdecimal() and not self.settings["myst_heading_anchors"].is_computed else 6
        named = (heading.text for heading in markup.headings if 0 < heading.level <= deepest)
        return ids | markup.labels | set(SlugRule(_myst_slug).anchors(named))

    def aliases(self) -> Iterator[tuple[str, str]]:
        for old, new in self.settings["rediraffe_redirects"].items():
            yield f"/{without_extension(old)}.html", f"/{without_extension(new.text())}.html"

    def resolve(self, link: Link) -> Target:
        path = joined(self._source if link.path.startswith("/") else parent(link.page), link.path)
        if link.element == "ref":
            return self._label(link.path + (f"#{link.fragment}" if link.fragment else ""))
        if link.element in ("doc", "toctree"):
            # The name of a document cannot climb above the root.
            folder = "/" if link.path.startswith("/") else parent(self.address_of(link.page))
            return self._document(link, joined(self._source, joined(folder, link.path)))
        if (
            link.element == "img"
            and "html_image" in self.settings["myst_enable_extensions"].texts()
            and self.disk.is_file(path)
        ):
            return Found(path)
        if link.is_html:
            return self._as_written(link)
        if link.element in (INCLUDE, "literalinclude", "download", "image"):
            return self.any_file(path)
        return self._myst_link(link, path)

    def _document(self, link: Link, path: str) -> Target:
        stem = without_extension(path) if link.element == "toctree" and extension(path) in self._suffixes else path
        if found := self._page_named(stem):
            return Found(found)
        if base_name(stem) in _BUILT_IN_PAGES:
            return Generated(f"/{base_name(stem)}.html")
        if self._is_in_other_project(link.path):
            return OffSite("")
        if "external_toc" in " ".join(self._extensions) or self.settings["source_suffix"].is_computed:
            return Missing(stem, made_by="A computed setting")
        unpublished = self.disk.first_file(*(stem + suffix for suffix in self._suffixes))
        # A document is looked for in other projects only if the name or the configuration asks for that.
        disabled = self.settings["intersphinx_disabled_reftypes"]
        if (
            link.element == "doc"
            and not unpublished
            and (":" in link.path or (disabled and "std:doc" not in disabled.texts()))
        ):
            cause = "Another project, by way of intersphinx,"
            return Missing(stem + ".rst", made_by=cause if ":" in link.path else "", maybe_made_by=cause)
        return self.source_at(unpublished or stem + (extension(link.page) or ".rst"))

    def _page_named(self, stem: str) -> str:
        return next((stem + suffix for suffix in self._suffixes if stem + suffix in self.pages), "")

    def _label(self, written: str) -> Target:
        label = normal_label(written)
        if label in self.labels:
            return Found(self.labels[label], "")
        if label in _BUILT_IN_PAGES:
            return Generated(f"/{label}.html")
        if self._is_in_other_project(written):
            return OffSite("")
        makers = [name for name in self._extensions if not _MAKES_NO_LABELS.search(name)]
        makers.sort(key=lambda name: "intersphinx" not in name)
        made_by = f"The extension {makers[0]}" if makers else "An extension" if self._is_partial else ""
        return Missing(label, "label", maybe_made_by=made_by)

    def _is_in_other_project(self, name: str) -> bool:
        prefix, colon, _ = name.partition(":")
        mapping = self.settings["intersphinx_mapping"]
        return bool(colon) and (bool(mapping[prefix]) or mapping.is_partial)

    def _myst_link(self, link: Link, path: str) -> Target:
        """Follow `[text](target)`, which may name a file, a document or a label."""
        if not link.path:
            is_label = normal_label(link.fragment) in self.labels
            return self._label(link.fragment) if is_label else self._api_name(link.fragment) or Found(link.page)
        if self.disk.is_file(path):
            return self.source_at(path) if self.owns(path) else Found(path)
        if found := self._page_named(path):
            return Found(found)
        if normal_label(link.path) in self.labels:
            return self._label(link.path)
        if self._uses("myst") and not self.settings["myst_all_links_external"].flag():
            if extension(path) in self._suffixes:
                return Missing(path)
            # A label may hold a slash, too.
            may_be_label = "/" not in link.path or not (extension(path) or self.disk.is_folder(parent(path)))
            if may_be_label and extension(path) != ".html" and not link.path.startswith((".", "/")):
                return self._api_name(link.path) or self._label(link.path)
        return self._as_written(link)

    def _api_name(self, name: str) -> Missing | None:
        is_api = _PYTHON_NAME(name) and re.search(r"[._(]", name) and self._uses("autodoc|autoapi|intersphinx")
        return Missing(name, "object", made_by="The documentation of an API") if is_api else None

    def _as_written(self, link: Link) -> Target:
        """Follow a link from the page as either HTML builder writes it, since the command line picks the builder."""
        stem = self.address_of(link.page).removesuffix(".html")
        target = self.follow(link)
        if isinstance(target, Missing):
            from_folder = self.follow(link, as_folder(stem.removesuffix("/index")))
            target = from_folder if isinstance(from_folder, Found) else target
        climbs = link.path.count("../") > stem.count("/") - 1
        is_beyond = (link.path.startswith("/") or climbs) and not self.origin and not self.owns(link.path)
        return OffSite("") if isinstance(target, Missing) and is_beyond and extension(link.path) != ".rst" else target

    def _outputs_for(self, address: str) -> tuple[str, ...]:
        return address, as_folder(address.removesuffix(".html").removesuffix("/index")) + "index.html"

    def _static_at(self, output: str) -> str:
        if output.startswith("/_images/"):
            return next((path for path in self.files if base_name(path) == base_name(output)), "")
        return super()._static_at(output)

    def _is_copied(self, path: str) -> bool:
        return True

    @cached_property
    def labels(self) -> dict[str, str]:
        """The page of each label."""
        found: dict[str, str] = {}
        prefixes = self.settings["autosectionlabel_prefix_document"].flag()
        for page, markup in self.outlines.whole(self.pages).items():
            found |= dict.fromkeys(markup.labels, page)
            if self._uses("autosectionlabel"):
                prefix = f"{without_extension(self._relative(page))}:" if prefixes else ""
                found |= {normal_label(prefix + heading.text): page for heading in markup.headings}
            if extension(page) == ".md":
                found |= dict.fromkeys({heading.id.lower() for heading in markup.headings} - {""}, page)
        return found


def _myst_slug(heading: str) -> str:
    return re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-")
