"""Finds the site that a file belongs to, by the generators' configurations at or above it."""

from collections.abc import Iterator

from blink.documents.files.disk import Disk
from blink.documents.files.paths import absolute, extension, is_within, parent, repository_of
from blink.documents.files.walk import OTHER_RST, File
from blink.documents.formats.slugs import SLUG_RULES
from blink.documents.generators.registry import BY_EXTENSION, CONFIG_PREFIXES, load_generator
from blink.documents.generators.site import Site
from blink.documents.reading.document import Publishing

# A site's own folder often lies beside its content, and names that as `../docs`.
_SITE_FOLDERS = ("website", "site", "www", "web", "docusaurus", "docs-site")
_WORKSPACES = ("apps", "packages", "sites")


class Sites:
    """The sites of a checkout. Each configuration is read once."""

    def __init__(self, disk: Disk, publishing: Publishing) -> None:
        self._disk, self._publishing = disk, publishing
        self._prefixes = {
            name: starts for name, starts in CONFIG_PREFIXES.items() if publishing.generator in (name, "auto")
        }
        self._in_folder: dict[str, list[Site]] = {}
        self._around: dict[str, list[Site]] = {}
        self._unconfigured: dict[tuple[str, str], Site] = {}
        self._of_file: dict[str, Site | None] = {}

    def site_of(self, file: File) -> Site | None:
        """Return the site of which a file is a source, or the configuration."""
        if file.path not in self._of_file:
            sites = self.around(parent(file.path))
            if not sites and self._publishing.generator in CONFIG_PREFIXES:
                sites = [
                    self._without_config(self._publishing.generator, absolute(self._publishing.root or file.start))
                ]
            owners = (site for site in sites if file.path == site.config or site.owns(file.path))
            self._of_file[file.path] = next(owners, None) or self._by_extension(file)
        return self._of_file[file.path]

    def disown(self, file: File) -> None:
        """Have a file read as a forge shows it, though it lies in a site."""
        self._of_file[file.path] = self._by_extension(file)

    def _by_extension(self, file: File) -> Site | None:
        name = BY_EXTENSION.get(extension(file.path))
        return (
            self._without_config(name, file.root if is_within(file.path, file.root) else file.start) if name else None
        )

    def serving(self, path: str) -> tuple[Site, str] | None:
        """Return the site that publishes a file as it is, with its address there."""
        for site in self.around(parent(path)):
            for prefix, folder in site.static:
                if is_within(path, folder):
                    return site, prefix + path[len(folder) + 1 :]
        return None

    def is_rst(self, path: str) -> bool:
        return path.endswith(OTHER_RST) and any(site.owns(path) for site in self.around(parent(path)))

    def is_template(self, path: str) -> bool:
        return any(is_within(path, folder) for site in self.around(parent(path)) for folder in site.templates)

    def around(self, folder: str) -> list[Site]:
        """Return the sites that may hold the files of a folder, the nearest first."""
        if folder not in self._around:
            is_top = not folder or ".git" in self._disk.names(folder)
            beside = [site for other in self._folders_beside(folder, is_top) for site in self._in(other)]
            above = [] if is_top else self.around(parent(folder))
            self._around[folder] = list(dict.fromkeys([*beside, *self._in(folder), *above]))
        return self._around[folder]

    def _folders_beside(self, folder: str, is_top: bool) -> Iterator[str]:
        for name, is_folder in sorted(self._disk.names(folder).items()) if folder else ():
            if is_folder and (is_top or name in _SITE_FOLDERS):
                yield f"{folder}/{name}"
            if is_top and name in _WORKSPACES:
                yield from (f"{folder}/{name}/{inner}" for inner in sorted(self._disk.names(f"{folder}/{name}")))

    def _in(self, folder: str) -> list[Site]:
        if folder not in self._in_folder:
            names = self._disk.names(folder) if folder else {}
            signs = (name for name, starts in self._prefixes.items() if any(file.startswith(starts) for file in names))
            configs = ((kind, kind.config_in(self._disk, folder)) for kind in map(load_generator, signs))
            self._in_folder[folder] = [self._make(kind, folder, config) for kind, config in configs if config]
        return self._in_folder[folder]

    def _without_config(self, name: str, folder: str) -> Site:
        if (name, folder) not in self._unconfigured:
            self._unconfigured[name, folder] = self._make(load_generator(name), folder, "")
        return self._unconfigured[name, folder]

    def _make(self, kind: type[Site], folder: str, config: str) -> Site:
        site = kind(self._disk, folder, config, repository_of(folder) or parent(folder) or folder)
        if self._publishing.site_url:
            site.publish_at(self._publishing.site_url)
        if self._publishing.root:
            site.static.append(("/", absolute(self._publishing.root)))
        if self._publishing.slugs != "github":
            site.slug_rule = SLUG_RULES[self._publishing.slugs]
        return site
