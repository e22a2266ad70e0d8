"""Which documents a run checks: those that are named, less what the user and the generators leave out."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from blink.documents.files.globs import gitignore_spec
from blink.documents.files.paths import absolute, is_within, parent
from blink.documents.files.walk import FOR_THE_FORGE, File
from blink.documents.formats.registry import format_of
from blink.documents.generators.site import Site
from blink.documents.reading.checkout import Checkout
from blink.documents.reading.document import Document


class PathPatterns(NamedTuple):
    """Patterns as in .gitignore, or regular expressions, with the folder from which they are taken."""

    folder: str
    patterns: Sequence[str]
    are_regular: bool = False

    def remove_from(self, files: list[File]) -> list[File]:
        matches = self._matcher()

        def name_of(file: File) -> str:
            return file.path.removeprefix(self.folder if is_within(file.path, self.folder) else file.start).lstrip("/")

        return [file for file in files if not matches(name_of(file))]

    def _matcher(self) -> Callable[[str], bool]:
        if self.are_regular:
            expressions = list(map(re.compile, self.patterns))
            return lambda name: any(each.search(name) or each.search(f"./{name}") for each in expressions)
        # `./docs` and an absolute path both name a path from the folder.
        return gitignore_spec(
            re.sub(rf"^(?:\.|{re.escape(self.folder)})/+", "/", each) for each in self.patterns
        ).match_file


class Selection:
    """Reads the files that their generators would publish, and counts the others."""

    def __init__(self, checkout: Checkout, files: list[File], paths: Sequence[str]) -> None:
        self._checkout, sites = checkout, checkout.sites
        self._named = set(map(absolute, paths))
        for file in files:
            site = sites.site_of(file)
            if site and file.path not in site.pages and self._is_for_the_forge(file, site):
                sites.disown(file)
        wanted = [
            file for file in files if sites.site_of(file) or self._is_named(file) or not self._is_unpublished(file)
        ]
        read = checkout.read_all(wanted)
        # If the user names a folder that holds only drafts, they are checked.
        self.documents = [document for document in read if self._is_shown(document.file)] or read
        self.left_out = len(files) - len(self.documents)
        self.sites = Counter(filter(None, (sites.site_of(document.file) for document in self.documents)))
        self.documents += filter(None, map(self._config_of, self.sites))

    def _is_named(self, file: File) -> bool:
        return file.path in self._named

    def _is_unpublished(self, file: File) -> bool:
        """Return whether a file that is no source is a template, or stray HTML among a site's sources."""
        sites = self._checkout.sites
        if format_of(file.path) != "html" or sites.serving(file.path):
            return sites.is_template(file.path)
        folders = (folder for site in sites.around(parent(file.path)) for folder in site.content if folder != site.top)
        is_stray = any(is_within(file.path, folder) and is_within(folder, file.start) for folder in folders)
        return is_stray or sites.is_template(file.path)

    def _is_for_the_forge(self, file: File, site: Site) -> bool:
        is_beside_config = parent(file.path) == site.folder or "/.github/" in file.path
        return site.is_only_read_on_forge(file.path) or (is_beside_config and bool(FOR_THE_FORGE.search(file.path)))

    def _is_shown(self, file: File) -> bool:
        site = self._checkout.sites.site_of(file)
        if not site or file.path in site.pages or self._is_named(file):
            return True
        return site.is_shown_in_other_pages(file.path) or file.path in site.outlines.includers

    def _config_of(self, site: Site) -> Document | None:
        """Return a configuration that holds links, if the whole site is being checked."""
        start = next((path for path in self._named if site.content and is_within(site.content[0], path)), None)
        if not start or not site.config_links():
            return None
        return self._checkout.read(File(site.config, self._checkout.top.shown(site.config), site.folder, start))
