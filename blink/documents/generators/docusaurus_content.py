"""The folders that the content plugins of Docusaurus read, and the addresses that they give."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from blink.documents.config.front_matter import FrontMatter
from blink.documents.config.javascript import Call
from blink.documents.config.settings import Settings, read_settings
from blink.documents.files.globs import Globs
from blink.documents.files.paths import as_folder, base_name, is_within, joined, parent, without_extension
from blink.documents.formats.slugs import github_slug
from blink.documents.generators.site import Site

_DEFAULT_FOLDERS = {"docs": "docs", "blog": "blog", "pages": "src/pages"}
_DEFAULT_EXCLUDED = ("**/_*", "**/*.test.*")
_NUMBER_PREFIX = re.compile(r"^(?!\d+[-_.]\d+)\d+\s*[-_.]+\s*(?=[^-_.\s])")  # but not of a date or a version
_DATED_POST = re.compile(r"(.*?)(\d{4})[-/](\d\d?)[-/](\d\d?)[-/]?(.*)")
_MAX_SIDEBAR_ITEMS = 20_000


@dataclass(frozen=True)
class Section:
    """One folder of docs, posts or pages: of one plugin, one version and one language."""

    kind: str
    folder: str
    route: str  # ends with a slash
    options: Settings
    included: Globs
    excluded: Globs
    original: str  # the folder that this one translates, or itself
    sidebars: str = ""
    locale: str = ""

    def includes(self, path: str) -> bool:
        name = path[len(self.folder) + 1 :]
        return not self.excluded.match(name) and (not self.included or self.included.match(name))

    def address_of(self, path: str, front: FrontMatter) -> str:
        stem, slug = without_extension(path[len(self.folder) + 1 :]), front["slug"].text()
        if self.kind == "docs":
            return self.route[:-1] + self._doc_slug(stem, slug, front)
        stem = f"/{stem}".removesuffix("/index")
        if self.kind == "blog" and (dated := _DATED_POST.fullmatch(stem)):
            stem = "/".join([*dated.groups()[1:4], dated[1] + dated[5]])
        return joined(self.route, slug or stem) if slug or stem else self.route

    def _doc_slug(self, stem: str, slug: str, front: FrontMatter) -> str:
        if slug.startswith("/"):
            return slug
        segments = stem.split("/")
        is_index = segments[-1].lower() in ("index", "readme", "".join(segments[-2:-1]).lower())
        if front["parse_number_prefixes"].flag(True) and self.options["numberPrefixParser"].value is not False:
            segments = [_NUMBER_PREFIX.sub("", segment) for segment in segments]
        folder = as_folder("/".join(segments[:-1]))
        if is_index and not slug:
            return folder
        return joined(folder, slug or front["id"].text(segments[-1])) + ("/" if slug.endswith("/") else "")

    def lists(self, address: str) -> bool:
        """Return whether the plugin makes a list of posts, tags or authors at an address."""
        if self.kind == "pages" or not f"{address}/".startswith(self.route):
            return False
        lists = r"|archive|page/\d+|(?:tags|authors)(?:/.+)?|(?:rss|atom)\.xml|feed\.json"
        return bool(re.fullmatch(lists if self.kind == "blog" else r"tags(?:/.+)?", address[len(self.route) :]))

    def category_addresses(self, sidebars: Settings, folder_name: str = "") -> Iterator[str]:
        pending = [sidebars]
        for item in pending:
            if item["link"]["type"].text() == "generated-index":
                label = item["label"].text(_NUMBER_PREFIX.sub("", folder_name))
                yield joined(self.route, item["link"]["slug"].text(f"category/{github_slug(label)}"))
            if len(pending) < _MAX_SIDEBAR_ITEMS:
                pending += (inner for _, value in item.items() for inner in value if not isinstance(inner.value, str))


def plugins_of(settings: Settings) -> Iterator[tuple[str, Settings]]:
    """Yield the name and the options of each plugin, with those of the classic preset."""
    presets = [_name_and_options(item) for item in settings["presets"]]
    for options in [options for name, options in presets if "classic" in name or options["docs"]] or [Settings()]:
        enabled = (kind for kind in _DEFAULT_FOLDERS if options[kind].value is not False)
        yield from ((f"content-{kind}", options[kind]) for kind in enabled)
    yield from ((name, options) for name, options in presets if "classic" not in name)
    for item in settings["plugins"]:
        # A plugin that is there under a condition is a computed value with the plugin among its options.
        is_conditional = item.is_computed and any(isinstance(inner.value, str) for inner in item)
        yield _name_and_options(Settings([inner.value for inner in item]) if is_conditional else item)


def _name_and_options(entry: Settings) -> tuple[str, Settings]:
    name, *rest = list(entry) or [Settings()]
    return name.value.name if isinstance(name.value, Call) else name.text(), rest[0] if rest else Settings()


def sections_of(site: Site, plugins: list[tuple[str, Settings]]) -> Iterator[Section]:
    for name, options in plugins:
        if not (found := re.search(r"content-(docs|blog|pages)$", name)):
            continue
        kind, plugin_id = found[1], options["id"].text("default")
        folder = joined(site.folder, options["path"].text(_DEFAULT_FOLDERS[kind]))
        if not site.config and kind == "docs" and not site.disk.is_folder(folder):
            folder = site.folder
        if not is_within(folder, site.top):
            continue
        route = as_folder(options["routeBasePath"].text("" if kind == "pages" else kind))
        excluded = Globs(options["exclude"].texts() or _DEFAULT_EXCLUDED)
        section = Section(kind, folder, route, options, Globs(options["include"].texts()), excluded, folder)
        translations = f"docusaurus-plugin-content-{kind}" + ("" if plugin_id == "default" else f"-{plugin_id}")
        for version, each in _versions(site, section, plugin_id) if kind == "docs" else [("", section)]:
            yield each
            for locale in site.disk.names(f"{site.folder}/i18n"):
                translated = joined(site.folder, f"i18n/{locale}/{translations}/{version}")
                if site.disk.is_folder(translated):
                    yield replace(each, folder=translated, route=f"/{locale}{each.route}", locale=locale)


def _versions(site: Site, current: Section, plugin_id: str) -> Iterator[tuple[str, Section]]:
    """Yield the name of each version's folder, with its section."""
    options, prefix = current.options, "" if plugin_id == "default" else f"{plugin_id}_"
    released = read_settings(site.disk, f"{site.folder}/{prefix}versions.json").texts()
    if options["disableVersioning"].flag():
        released = []
    fallback = released[0] if released else "current"
    latest = fallback if options["lastVersion"].is_computed else options["lastVersion"].text(fallback)
    for name in ["current", *released]:
        default = "" if name == latest else "next" if name == "current" else name
        route = as_folder(f"{current.route}/{options['versions'][name]['path'].text(default)}")
        if name == "current":
            setting = options["sidebarPath"]
            written = (
                setting.value.arguments[-1] if isinstance(setting.value, Call) and setting.value.arguments else None
            )
            yield (
                name,
                replace(current, route=route, sidebars=joined(site.folder, Settings(written).text(setting.text()))),
            )
        else:
            folder = joined(site.folder, f"{prefix}versioned_docs/version-{name}")
            sidebars = joined(parent(parent(folder)), f"{prefix}versioned_sidebars/{base_name(folder)}-sidebars.json")
            yield base_name(folder), replace(current, folder=folder, original=folder, route=route, sidebars=sidebars)
